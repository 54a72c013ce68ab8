"""The population as an algorithm sees it when one member is to move."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from samplers.core.encoding import Encoding
from samplers.core.history import History, Result
from samplers.core.plan import Group


class Move(NamedTuple):
    position: np.ndarray
    velocity: np.ndarray | None = None


@dataclass(frozen=True)
class Turn:
    """Who moves, and when. `progress` runs from 0 to 1, as u / u_max does in the papers."""

    number: int
    size: int
    slot: int
    generation: int
    progress: float
    group: Group | None


class Population:
    """Positions of finished trials. A member is where its latest finished trial left it."""

    def __init__(self, history: History, encoding: Encoding, size: int) -> None:
        self.history, self.encoding, self.size = history, encoding, size
        self._positions: dict[int, np.ndarray] = {}

    def positions(self, results: Iterable[Result]) -> np.ndarray:
        return np.array([self._position(result) for result in results])

    def members(self) -> list[Result]:
        """Best first. Slots whose first trial is still running are left out."""
        latest, _ = self.history.members(self.size)
        return sorted(latest.values(), key=lambda result: result.rank)

    def leaders(self, count: int) -> np.ndarray:
        """The best positions of the whole study, repeated if there are too few."""
        best = self.positions(self.history.ranked[:count])
        return best[np.arange(count) % len(best)]

    def member(self, slot: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """A slot's position, velocity and best position. An empty slot starts anywhere."""
        latest, best = self.history.members(self.size)
        if slot not in latest:
            anywhere = rng.uniform(-1, 1, self.encoding.width)
            return anywhere, np.zeros_like(anywhere), anywhere
        plan = latest[slot].plan
        velocity = self.encoding.vector(plan.velocity if plan else {})
        return self._position(latest[slot]), velocity, self._position(best[slot])

    def _position(self, result: Result) -> np.ndarray:
        """The stored position, which is finer than rounded parameters and covers unused ones.
        Where the trial ran with other values (enqueued, or a changed range), those count."""
        number = result.trial.number
        if number not in self._positions:
            stored = self.encoding.vector(result.plan.position if result.plan else {}, number)
            self._positions[number] = self.encoding.place(stored, result.trial.params)
        return self._positions[number]
