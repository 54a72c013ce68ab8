"""Differential evolution (Storn and Price, 1997) as a sampler of your own.

python differential_evolution.py      runs the contract tests
optsvc tune study.toml --sampler differential_evolution.py:DifferentialEvolution
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from samplers import Move, Population, PopulationSampler, Turn


class DifferentialEvolution(PopulationSampler):
    """DE/best/1/bin: the best position, moved by the difference between two other members.

    Args:
        weight: F, by which that difference is multiplied.
        crossover: CR, the chance that a coordinate comes from that mutant and not from the member.
        options: Those of `PopulationSampler`.
    """

    dual_population = False

    def __init__(self, *, weight: float = 0.7, crossover: float = 0.9, **options: Any) -> None:
        super().__init__(**options)
        self.weight, self.crossover = weight, crossover

    def moves(self, population: Population, turn: Turn, rng: np.random.Generator) -> Iterator[Move]:
        # A member is replaced only by a better trial, so it stands at its best position so far.
        members = np.array([population.member(slot, rng).best for slot in range(turn.size)])
        own, others = members[turn.slot], np.delete(members, turn.slot, axis=0)
        [best] = population.leaders(1)
        while True:
            first, second = rng.choice(others, 2, replace=False)
            crossed = rng.random(len(own)) < self.crossover
            crossed[rng.integers(len(own))] = True  # at least one coordinate changes
            yield Move(np.where(crossed, best + self.weight * (first - second), own))


if __name__ == "__main__":
    from samplers.testing import check_sampler

    check_sampler(DifferentialEvolution)
    print("DifferentialEvolution passes the contract tests.")
