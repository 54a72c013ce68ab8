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
LARGEST_LOSS = 1e300
"""Stands in for infinity where losses are subtracted."""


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
    """An infeasible trial's violation, or minus the last step of a pruned one. With several
    objectives, a feasible trial's is the number of trials that dominate it."""
    loss: float
    """The value, negated where it is maximized. Infinite if there is none. With several
    objectives it stands for them all: see `ParetoRanking`."""
    number: int
    """Of equal trials, the earliest wins."""


def violation(trial: FrozenTrial) -> float:
    """By how much the trial's constraints exceed zero, in total."""
    return sum(max(excess, 0.0) for excess in trial.constraints.values())


def is_feasible(trial: FrozenTrial) -> bool:
    """Whether the trial completed and broke no constraint. Only such a trial can be the best."""
    return trial.state == TrialState.COMPLETE and not violation(trial)


def as_loss(value: float, direction: Direction) -> float:
    """The value, negated where it is maximized."""
    return _SIGNS[direction] * value


def losses(trial: FrozenTrial, directions: Sequence[Direction]) -> list[float]:
    """One for each objective. They are infinite for a trial without values."""
    if trial.values is None:
        return [math.inf] * len(directions)
    return [as_loss(value, way) for value, way in zip(trial.values, directions, strict=True)]


def rank(trial: FrozenTrial, direction: Direction) -> Rank:
    """The place of a finished trial in a study of one objective."""
    return _rank(trial, *losses(trial, [direction]))


def _rank(trial: FrozenTrial, loss: float) -> Rank:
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


def dominates(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Whether losses are lower on one objective and higher on none. The last axis is theirs."""
    return np.asarray((left <= right).all(axis=-1) & (left < right).any(axis=-1))


def pareto_front(
    trials: Iterable[FrozenTrial], directions: Sequence[Direction]
) -> list[FrozenTrial]:
    """The feasible trials that no other beats on one objective while matching on the rest.

    They keep their order. With one objective, they are all that tie for best.
    """
    feasible = list(filter(is_feasible, trials))
    if not feasible:
        return []
    table = np.array([losses(trial, directions) for trial in feasible])
    front: list[int] = []
    # In lexical order a trial can be beaten only by an earlier one, so one pass is enough.
    for index in np.lexsort(table.T):
        if not dominates(table[front], table[index]).any():
            front.append(index)
    return [feasible[index] for index in sorted(front)]


class ParetoRanking:
    """The places of finished trials in a study of several objectives.

    A feasible trial ranks by how many others dominate it (Fonseca and Fleming, 1993), so the
    front comes first. Unlike the number of its front, that count is cheap to keep up to date.
    """

    def __init__(self, directions: Sequence[Direction]) -> None:
        self._directions = directions
        self._numbers: list[int] = []
        self._losses = np.empty((0, len(directions)))
        self._dominators = np.empty(0, int)

    def add(self, trial: FrozenTrial) -> Rank:
        """Take in a finished trial. If it is feasible, `ranks` completes the place given here."""
        if is_feasible(trial):
            own = np.array(losses(trial, self._directions))
            self._dominators = np.append(
                self._dominators + dominates(own, self._losses), dominates(self._losses, own).sum()
            )
            self._losses = np.vstack([self._losses, own])
            self._numbers.append(trial.number)
        return _rank(trial, math.inf)

    def ranks(self, trade_off: np.ndarray) -> list[Rank]:
        """Of the feasible trials. Among equals, Chebyshev's distance from the ideal decides.

        Args:
            trade_off: For each objective, a positive share of the front's span that may be lost.
        """
        if not self._numbers:
            return []
        table = self._losses.clip(-LARGEST_LOSS, LARGEST_LOSS)
        front = table[self._dominators == 0]
        spans = np.where(np.ptp(front, axis=0) > 0, np.ptp(front, axis=0), np.ptp(table, axis=0))
        with np.errstate(over="ignore"):
            shares = (table - front.min(axis=0)) / np.where(spans > 0, spans, 1)
            distances = (shares / trade_off).max(axis=1)
        places = zip(self._dominators.tolist(), distances.tolist(), self._numbers, strict=True)
        return [Rank(Standing.FEASIBLE, *place) for place in places]
