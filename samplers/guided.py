"""SAO that draws many moves and evaluates the one that a surrogate expects most of."""

import math
from collections.abc import Iterator

import numpy as np

from samplers.adapter import SMALLEST_POPULATION, PopulationSampler
from samplers.population import Move, Population, Turn

LARGEST_POPULATION = 10
FIRST_REACH = 0.8
"""The share of each range that the first generation covers. A point near a bound tells little."""
EXPLOITING_RISE, EARLY_EXPLOITING_SHARE = 60, 0.6
"""Up to that share, the exploiting group grows no slower than in a study of so many trials."""


class GuidedSAOSampler(PopulationSampler):
    """The best trials are the population, and a Gaussian process screens its moves.

    The exploring group searches the whole space, and looks elsewhere on a plateau, in a stall or
    for a neglected branch. The exploiting group refines the best trial. The arguments are those
    of `PopulationSampler`.
    """

    def default_size(self, n_trials: int) -> int:
        """Small, since the first generation is drawn blindly."""
        return min(max(math.isqrt(n_trials) // 2, SMALLEST_POPULATION), LARGEST_POPULATION)

    def explorers(self, size: int, generation: int, progress: float) -> int:
        early = min(generation * size / EXPLOITING_RISE, EARLY_EXPLOITING_SHARE)
        return round(size * (1 - max(progress, early)))

    def first_moves(self, width: int, turn: Turn, rng: np.random.Generator) -> Iterator[Move]:
        """Each generation that has no results to go by is a Latin hypercube."""
        shared = np.random.default_rng([turn.generation, self._seed, turn.size])
        strata = shared.random((turn.size, width)).argsort(axis=0)
        yield Move(FIRST_REACH * (2 * (strata[turn.slot] + rng.random(width)) / turn.size - 1))
        yield from super().first_moves(width, turn, rng)

    def moves(self, population: Population, turn: Turn, rng: np.random.Generator) -> Iterator[Move]:
        # SciPy takes half a second to import, which a process that never samples should not pay.
        from samplers.guide import Guide

        return map(Move, Guide(population, turn, rng).positions())
