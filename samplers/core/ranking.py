"""The one definition of feasible, best and Pareto-optimal over Optuna trials.

A direction is Optuna's `StudyDirection`, or the word "minimize" or "maximize".
"""

import math
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

Direction = StudyDirection | str

_SIGNS: dict[Direction, int] = {
    StudyDirection.MINIMIZE: 1,
    StudyDirection.MAXIMIZE: -1,
    "minimize": 1,
    "maximize": -1,
}


class Standing(IntEnum):
    """Any trial of one standing ranks above every trial of the next."""

    FEASIBLE = 0
    INFEASIBLE = 1
    PRUNED = 2
    FAILED = 3


class Rank(NamedTuple):
    """A finished trial's place. Ranks compare field by field, and the lower is the better."""

    standing: Standing
    shortfall: float
    """An infeasible trial's violation, or minus the last step of a pruned one."""
    loss: float
    """The value, negated where it is maximized. Infinite if there is none."""
    number: int
    """Of equal trials, the earliest wins."""


def violation(trial: FrozenTrial) -> float:
    """By how much the trial's constraints exceed zero, in total."""
    return sum(max(excess, 0.0) for excess in trial.constraints.values())


def is_feasible(trial: FrozenTrial) -> bool:
    """Whether the trial completed and broke no constraint. Only such a trial can be the best."""
    return trial.state == TrialState.COMPLETE and not violation(trial)


def rank(trial: FrozenTrial, direction: Direction) -> Rank:
    """The place of a finished trial in a study of one objective."""
    loss = math.inf if trial.value is None else _SIGNS[direction] * trial.value
    if is_feasible(trial):
        return Rank(Standing.FEASIBLE, 0.0, loss, trial.number)
    if trial.state == TrialState.COMPLETE:
        return Rank(Standing.INFEASIBLE, violation(trial), loss, trial.number)
    if trial.state == TrialState.PRUNED:
        # Values from different steps do not compare, and lasting longer is the better sign.
        return Rank(Standing.PRUNED, -(trial.last_step or 0), loss, trial.number)
    return Rank(Standing.FAILED, 0.0, loss, trial.number)


def best_first(trials: Iterable[FrozenTrial], direction: Direction) -> list[FrozenTrial]:
    """The feasible trials of a study of one objective, from best to worst."""
    return sorted(filter(is_feasible, trials), key=lambda trial: rank(trial, direction))


def best_trial(trials: Iterable[FrozenTrial], direction: Direction) -> FrozenTrial | None:
    """The best feasible trial of a study of one objective, if there is any."""
    return next(iter(best_first(trials, direction)), None)


def pareto_front(
    trials: Iterable[FrozenTrial], directions: Sequence[Direction]
) -> list[FrozenTrial]:
    """The feasible trials that no other beats on one objective while matching on the rest.

    They keep their order. With one objective, they are all that tie for best.
    """
    feasible = list(filter(is_feasible, trials))
    if not feasible:
        return []
    losses = np.array([trial.values for trial in feasible]) * [_SIGNS[way] for way in directions]
    front: list[int] = []
    # In lexical order a trial can be beaten only by an earlier one, so one pass is enough.
    for index in np.lexsort(losses.T):
        rivals, own = losses[front], losses[index]
        if not ((rivals <= own).all(axis=1) & (rivals < own).any(axis=1)).any():
            front.append(index)
    return [feasible[index] for index in sorted(front)]
