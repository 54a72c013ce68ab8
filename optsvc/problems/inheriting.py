"""Starting from an earlier study's best trials.

Only their parameters are taken, and they are scored again. No digest can show that an old value
still holds: a function may read files, and a dam may have another record or split.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from optuna.trial import FrozenTrial

from objectives.errors import InputError
from optsvc.problems.problem import Problem
from samplers.core.internals import is_within
from samplers.core.ranking import best_first, is_feasible, losses, pareto_front


def inherited_points(
    problem: Problem, earlier: Problem, trials: Sequence[FrozenTrial]
) -> list[dict[str, Any]]:
    """The different parameters of the best of `earlier`'s trials, as far as they fit `problem`."""
    refusal = f"cannot start from '{earlier.spec.name}':"
    if (problem.task is None) != (earlier.task is None):
        raise InputError(f"{refusal} it tunes {earlier.subject}, not {problem.subject}.")
    if _has_seen_the_test_period(earlier, problem):
        raise InputError(
            f"{refusal} its trials were ranked on readings of this study's test period. "
            "Name a study whose test_from is no later."
        )
    if not any(map(is_feasible, trials)):
        raise InputError(f"{refusal} none of its trials has completed within its constraints.")
    points: list[dict[str, Any]] = []
    for trial in _in_order(trials, earlier.spec.search.directions):
        if (point := _fitting(trial.params, problem)) and point not in points:
            points.append(point)
        if len(points) == problem.spec.search.start_from_best:
            break
    if not points:
        raise InputError(f"{refusal} none of its parameters is searched here.")
    return points


def _in_order(trials: Sequence[FrozenTrial], directions: Sequence[str]) -> Iterator[FrozenTrial]:
    """The best first. With several objectives that is the front, and then the front of the rest."""
    if len(directions) == 1:
        yield from best_first(trials, directions[0])
        return
    while front := pareto_front(trials, directions):
        yield from _spread_out(front, directions)
        taken = {trial.number for trial in front}
        trials = [trial for trial in trials if trial.number not in taken]


def _spread_out(front: Sequence[FrozenTrial], directions: Sequence[str]) -> Iterator[FrozenTrial]:
    """The best on each objective, and then always the farthest from those before it."""
    table = np.array([losses(trial, directions) for trial in front])
    places = table.argsort(axis=0).argsort(axis=0)  # unlike values, they share one scale
    ends, gaps = list(dict.fromkeys(places.argmin(axis=0))), np.full(len(front), np.inf)
    for _ in front:
        chosen = int(ends.pop(0) if ends else gaps.argmax())
        gaps = np.minimum(gaps, np.abs(places - places[chosen]).sum(axis=1))
        yield front[chosen]


def _has_seen_the_test_period(earlier: Problem, problem: Problem) -> bool:
    """Two records that share a point's name are taken to be of one dam."""
    if not (earlier.task and problem.task):
        return False
    old, new = earlier.task, problem.task
    is_same_dam = not set(old.record.roles.points).isdisjoint(new.record.roles.points)
    return is_same_dam and old.record.dates[old.validation[-1]] >= new.record.dates[new.test[0]]


def _fitting(params: dict[str, Any], problem: Problem) -> dict[str, Any]:
    """A function's ranges become known only in its trials, which then do the same."""
    if (space := problem.space) is None:
        return dict(params)
    kept = {k: v for k, v in params.items() if k in space and is_within(space[k], v)}
    family = problem.family_parameter
    return kept if family is None or family in kept else {}
