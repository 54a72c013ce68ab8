"""What is being tuned. Only this package tells a dam model from a user's function."""

from typing import Any

from objectives.settings import TaskSettings
from optsvc.config.plugins import LocalCode
from optsvc.config.sampling import sampler_variant, takes
from optsvc.config.specification import ANY_NUMBER, StudySpec
from optsvc.config.study_file import StudyFile, search_settings
from optsvc.problems.function import FunctionProblem
from optsvc.problems.problem import POPULATION_KEYS, Problem, ReadData, Submission, sampler_maker

__all__ = [
    "Problem",
    "ReadData",
    "Submission",
    "describe_problem",
    "local_problem",
    "problem_for",
]


def problem_for(spec: StudySpec, read_data: ReadData, code: LocalCode) -> Problem:
    """The problem, ready for trials. An `InputError` says why this process cannot serve it."""
    problem = describe_problem(spec, read_data, code)
    problem.load()
    return problem


def describe_problem(spec: StudySpec, read_data: ReadData, code: LocalCode) -> Problem:
    """The problem, with its data and code loaded only when they are needed."""
    return _kind(is_dam=spec.data is not None)(spec, code, read_data)


def local_problem(
    file: StudyFile,
    label: str | None = None,
    *,
    task: TaskSettings | None = None,
    sequential: bool = False,
    **changes: Any,
) -> Problem:
    """One study of a study file.

    Args:
        file: The study file.
        label: Goes into the study's name, to tell it from the file's other studies.
        task: In place of the file's.
        sequential: Whether its trials are to run one at a time.
        changes: Replace keys of `[search]`.
    """
    search = search_settings(file.search.model_dump(exclude_unset=True) | changes)
    if search.has_budget and "trials" not in search.model_fields_set:
        search = search.model_copy(update={"trials": ANY_NUMBER})
    file.require_known("sampler", search.sampler)
    sampler = sampler_variant(search.sampler, file.samplers)
    own = file.plugins.get(sampler.use)
    spec = StudySpec(
        name="",
        group=file.name,
        search=search,
        task=task or file.task,
        sequential=sequential,
        samplers={search.sampler: sampler} if search.sampler in file.samplers else {},
        plugins={own.label: own.digest} if own else {},
    )
    if search.sampler != file.written.get("sampler"):
        # The file's population was meant for its own sampler. Another takes what it can of it.
        maker = sampler_maker(spec, file.code)
        unset = {key: value for key, value in POPULATION_KEYS.items() if not takes(maker, key)}
        spec = spec.with_search(**unset)
    kind = _kind(is_dam=file.record is not None)
    spec, subject = kind.specify(spec, file, keep_ranges="ranges" in changes)
    parts = (file.name, label, subject, search.sampler + (own.name_suffix if own else ""))
    name = "-".join([*filter(None, parts), f"seed{search.seed}"])
    return kind(spec.model_copy(update={"name": name}), file.code, file.read_data).with_identity()


def _kind(is_dam: bool) -> type[Problem]:
    if not is_dam:
        return FunctionProblem
    from optsvc.problems.dam import DamProblem  # a worker for a function does without pandas

    return DamProblem
