"""The snow ablation optimizer. Equation numbers are those of the SAO-STformer paper."""

import math
from collections.abc import Iterator

import numpy as np

from samplers.adapter import OptionallyDualSampler
from samplers.population import Move, Population, Turn

FIRST_DEGREE_DAY, DEGREE_DAY_RISE = 0.35, 0.25
"""Eq. 25's degree-day factor rises from 0.35 to 0.6."""


def melt_rate(progress: float) -> float:
    """Eq. 25 with exp(-u/u_max). As printed, with a plus sign, the rate would grow past 1."""
    degree_day_factor = FIRST_DEGREE_DAY + DEGREE_DAY_RISE * math.expm1(progress) / (math.e - 1)
    return degree_day_factor * math.exp(-progress)


def elite_pool(best: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Eq. 24: the best position, the second and third members, and the better half's centroid."""
    better_half = members[: max(len(members) // 2, 1)]
    return np.vstack([best, members[1:3], better_half.mean(axis=0)])


def drift(
    position: np.ndarray,
    best: np.ndarray,
    centroid: np.ndarray,
    theta: float | np.ndarray,
    brownian: np.ndarray,
) -> np.ndarray:
    """The random term that eqs. 24 and 26 share."""
    return brownian * (theta * (best - position) + (1 - theta) * (centroid - position))


class SAOSampler(OptionallyDualSampler):
    """Vapour scatters about the elite (exploring); snow melts from the best (exploiting).

    With `dual_population=False` there is no Algorithm 2: a member makes either move at even odds.
    """

    dual_population = True

    def explorers(self, size: int, generation: int, progress: float) -> int:
        """Algorithm 2: half at the first move, then one more each generation."""
        return min(size // 2 + max(generation - 1, 0), size)

    def moves(self, population: Population, turn: Turn, rng: np.random.Generator) -> Iterator[Move]:
        members = population.positions(population.members())
        best, centroid = population.leaders(1)[0], members.mean(axis=0)
        position = population.member(turn.slot, rng).position
        explores = turn.group == "explore" if turn.group else rng.random() < 0.5
        while True:
            if explores:  # eq. 24
                origin, theta = rng.choice(elite_pool(best, members)), rng.uniform(0, 1)
            else:  # eq. 26
                origin, theta = melt_rate(turn.progress) * best, rng.uniform(-1, 1)
            brownian = rng.standard_normal(len(position))  # eq. 23
            yield Move(origin + drift(position, best, centroid, theta, brownian))
