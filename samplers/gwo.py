"""The grey wolf optimizer of Mirjalili, Mirjalili and Lewis (2014)."""

from collections.abc import Iterator

import numpy as np

from samplers.adapter import OptionallyDualSampler
from samplers.plan import Group
from samplers.population import Move, Population, Turn


def reach(progress: float, group: Group | None) -> float:
    """The coefficient `a`. Above 1 a wolf may leave the leaders; below 1 it closes in."""
    left = 1 - progress
    return {None: 2 * left, "explore": 1 + left, "exploit": left}[group]


def hunt(
    position: np.ndarray, leaders: np.ndarray, a: float, r1: np.ndarray, r2: np.ndarray
) -> np.ndarray:
    """The mean of three steps, one about each of alpha, beta and delta."""
    distances = np.abs(2 * r2 * leaders - position)
    return (leaders - a * (2 * r1 - 1) * distances).mean(axis=0)


class GWOSampler(OptionallyDualSampler):
    """Each wolf circles the three best positions found so far, ever more closely."""

    def moves(self, population: Population, turn: Turn, rng: np.random.Generator) -> Iterator[Move]:
        leaders = population.leaders(3)
        position = population.member(turn.slot, rng).position
        while True:
            r1, r2 = rng.random((2, *leaders.shape))
            yield Move(hunt(position, leaders, reach(turn.progress, turn.group), r1, r2))
