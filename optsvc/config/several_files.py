"""The study files of a comparison over problems, which share their samplers."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from optuna import Trial

from objectives.errors import InputError
from optsvc.config.plugins import LocalCode
from optsvc.config.study_file import GivenStudy, StudyFile, read_study, read_tables, study_from

_KEYS_FOR_ANY_OBJECTIVE = {"trials", "workers", "seed", "sampler", "population_size"}
_KEYS_FOR_ANY_OBJECTIVE |= {"dual_population"}


def read_samplers(
    study: GivenStudy, objective: Callable[[Trial], float], name: str | None, **flags: Any
) -> StudyFile:
    """A study's variants of samplers and its budget, for minimizing another objective."""
    tables = _tables(study)
    search = tables.get("search", {})
    if isinstance(search, Mapping) and _names_a_problem(tables):
        search = {key: search[key] for key in search.keys() & _KEYS_FOR_ANY_OBJECTIVE}
    kept = {key: value for key, value in tables.items() if key not in ("data", "task", "models")}
    flags |= {"objective": objective, "direction": "minimize"}
    return study_from(kept | {"search": search}, _path(study), name, flags)


def read_several(studies: Sequence[GivenStudy], name: str | None, **flags: Any) -> list[StudyFile]:
    """One for each study that has a problem, with a name of its own and the variants of all."""
    problems, lists = [], []
    for study in studies:
        tables = _tables(study)
        if _names_a_problem(tables) or "samplers" not in tables:
            problems.append(study)
        elif "search" in tables:
            raise InputError(
                f"{_path(study) or 'a study'} only lists samplers, so its [search] would not be "
                "used. Give those keys as options, or in each problem's own study file."
            )
        else:
            lists.append(read_samplers(study, _no_objective, None))
    if not problems:
        raise InputError("name a study file with [data] or an objective, or --problems bbob.")
    files = [read_study(study, **flags) for study in problems]
    variants = _merged("the variant", [file.samplers for file in files + lists])
    plugins = tuple(_merged("the plug-in", [file.plugins for file in files + lists]).values())
    names = _distinct_names(problems, files)
    if name:
        names = [f"{name}-{own}" for own in names] if len(names) > 1 else [name]
    return [
        replace(file, name=own, samplers=variants, code=LocalCode(file.code.objective, plugins))
        for file, own in zip(files, names, strict=True)
    ]


def _no_objective(trial: Trial) -> float:
    raise InputError("a list of samplers has no objective.")


def _path(study: GivenStudy) -> Path | None:
    is_path = isinstance(study, str | PathLike) and ".py:" not in str(study)
    return Path(str(study)).expanduser() if is_path else None


def _tables(study: GivenStudy) -> dict[str, Any]:
    if isinstance(study, Mapping):
        return dict(study)
    return read_tables(path) if (path := _path(study)) else {"search": {"objective": study}}


def _names_a_problem(tables: Mapping[str, Any]) -> bool:
    search = tables.get("search")
    return "data" in tables or (isinstance(search, Mapping) and "objective" in search)


def _merged(what: str, tables: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for name, own in (item for table in tables for item in table.items()):
        first = merged.setdefault(name, own)
        if getattr(first, "digest", first) != getattr(own, "digest", own):
            raise InputError(f"{what} '{name}' differs between the study files. Rename one.")
    return merged


def _distinct_names(studies: Sequence[GivenStudy], files: Sequence[StudyFile]) -> list[str]:
    """Files of one name are told apart by their folders, and functions by their own names."""
    uses, names = Counter(file.name for file in files), []
    for study, file in zip(studies, files, strict=True):
        if uses[file.name] == 1:
            names.append(file.name)
        elif path := _path(study):
            names.append(f"{path.resolve().parent.name}-{file.name}")
        else:
            names.append(file.code.objective.name if file.code.objective else file.name)
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"two problems are called '{twice[0]}'. List each once, and give each study a `name`."
        )
    return names
