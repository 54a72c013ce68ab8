"""Finding the study that `start_from` names, and giving a new study its best points."""

from dataclasses import replace

from objectives.errors import InputError
from optsvc.events import Reporter
from optsvc.problems import Problem, Submission, describe_problem
from optsvc.problems.inheriting import inherited_points
from optsvc.storage.store import Progress, Store


def submission_of(
    problem: Problem, stored: Progress | None, store: Store, reporter: Reporter
) -> Submission:
    """A study that goes on has its points already, and needs the earlier one no more."""
    submission, spec = problem.submission(), problem.spec
    if not (name := spec.search.start_from) or (stored and _keeps_its_trials(stored, submission)):
        return submission
    try:
        others = [study.name for study in store.find(name) if study.name != spec.name]
    except InputError as error:
        raise InputError(f"start_from: {error}") from None
    if not others:
        raise InputError(f"'{spec.name}' cannot start from itself. Give the new study a --name.")
    if len(others) > 1:
        raise InputError(f"start_from must name one of these studies: {', '.join(others)}.")
    loaded = store.load(others[0])
    earlier = describe_problem(loaded.spec, store.data, problem.code)
    points = inherited_points(problem, earlier, loaded.trials)
    reporter.note(f"The best {len(points)} of {loaded.spec.name} are run first, beside the budget.")
    first = [params for params in submission.first if params not in points]
    return replace(submission, inherited=points, first=first)


def _keeps_its_trials(stored: Progress, submission: Submission) -> bool:
    """One without a result may start afresh."""
    is_unchanged = stored.state != "failed" and not submission.spec.differences(stored.spec)
    return stored.has_results or (stored.created > 0 and is_unchanged)
