"""What an algorithm is given when one member is to move, and what it gives back.

A position is a vector with every coordinate from -1 to 1, whatever the parameters' kinds.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from samplers.core.encoding import Encoding
from samplers.core.trial_index import FinishedTrial, TrialIndex
from samplers.plan import Group


class Move(NamedTuple):
    """Where a member goes.

    Args:
        position: It is clipped to the bounds, and rounded for discrete parameters.
        velocity: One number for each coordinate, handed back at the member's next turn.
    """

    position: np.ndarray
    velocity: np.ndarray | None = None


class Member(NamedTuple):
    """One member, as its finished trials left it.

    Args:
        position: That of its latest trial.
        velocity: What that trial's `Move` had, or else zeros.
        best: The position of its best trial.
    """

    position: np.ndarray
    velocity: np.ndarray
    best: np.ndarray


@dataclass(frozen=True)
class Turn:
    """Who moves, and when.

    Args:
        number: The trial's.
        size: The number of members.
        slot: Which of them moves, from 0.
        generation: From 0.
        progress: The share of the budget spent, from 0 to 1: u / u_max in the papers.
        group: "explore" or "exploit", or None if the sampler has a single population.
    """

    number: int
    size: int
    slot: int
    generation: int
    progress: float
    group: Group | None


class Population:
    """Positions of finished trials. "Best" allows for direction, constraints and pruning.

    With several objectives the best are Pareto-optimal, in an order that each trial draws anew.

    Args:
        trials: Those of the study.
        encoding: Turns parameters into positions. Its `width` is the number of coordinates.
        size: The number of members.
    """

    def __init__(self, trials: TrialIndex, encoding: Encoding, size: int) -> None:
        self.trials, self.encoding, self.size = trials, encoding, size
        self._positions: dict[int, np.ndarray] = {}

    def positions(self, results: Iterable[FinishedTrial]) -> np.ndarray:
        """One row for each of `results`, such as `members()` or part of `trials.ranked`."""
        return np.array([self._position(result) for result in results])

    def members(self) -> list[FinishedTrial]:
        """Each member's latest finished trial, best first. Members without one are left out."""
        latest, _ = self.trials.members(self.size)
        return sorted(latest.values(), key=lambda result: result.rank)

    def leaders(self, count: int) -> np.ndarray:
        """The `count` best positions of the whole study, repeated if there are too few."""
        best = self.positions(self.trials.ranked[:count])
        return best[np.arange(count) % len(best)]

    def member(self, slot: int, rng: np.random.Generator) -> Member:
        """The member in `slot`. If it has no finished trial yet, `rng` puts it anywhere."""
        latest, best = self.trials.members(self.size)
        if slot not in latest:
            anywhere = rng.uniform(-1, 1, self.encoding.width)
            return Member(anywhere, np.zeros_like(anywhere), anywhere.copy())
        state = latest[slot].state
        position, own_best = self.positions([latest[slot], best[slot]])
        return Member(position, self.encoding.vector(state.velocity if state else {}), own_best)

    def _position(self, result: FinishedTrial) -> np.ndarray:
        """The stored position, which is finer than rounded parameters and covers unused ones.
        Where the trial ran with other values (enqueued, or a changed range), those count."""
        number = result.trial.number
        if number not in self._positions:
            stored = self.encoding.vector(result.state.position if result.state else {}, number)
            self._positions[number] = self.encoding.place(stored, result.trial.params)
        return self._positions[number]
