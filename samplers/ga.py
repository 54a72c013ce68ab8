"""A real-coded genetic algorithm: tournament, blend crossover, Gaussian mutation, elitism."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from samplers.adapter import OptionallyDualSampler
from samplers.plan import Group
from samplers.population import Move, Population, Turn

CROSSOVER_RATE = 0.9
MEMBERS_PER_ELITE, LEAST_ELITE = 5, 2
LAST_SPREAD, SPREAD_LOST = 0.02, 0.4
"""Of a mutation: at the end of the search, and how much more at its start."""


class Breeding(NamedTuple):
    tournament: int
    overshoot: float  # the alpha of BLX-alpha
    mutations: float  # genes changed in a child, on average
    spread: float  # the standard deviation of a mutation


def breeding(progress: float, group: Group | None) -> Breeding:
    spread = SPREAD_LOST * (1 - progress) + LAST_SPREAD
    return {
        None: Breeding(tournament=3, overshoot=0.5, mutations=1.0, spread=spread),
        "explore": Breeding(tournament=2, overshoot=0.5, mutations=2.0, spread=0.5),
        "exploit": Breeding(tournament=4, overshoot=0.3, mutations=1.0, spread=spread / 2),
    }[group]


def tournament(ranked: np.ndarray, entrants: np.ndarray) -> np.ndarray:
    """The best of the entrants, which are indices into positions sorted best first."""
    return ranked[entrants.min()]


def blend(mother: np.ndarray, father: np.ndarray, overshoot: float, r: np.ndarray) -> np.ndarray:
    """Each gene lies between its parents', or up to `overshoot` of their gap beyond either."""
    return mother + ((1 + 2 * overshoot) * r - overshoot) * (father - mother)


def mutate(child: np.ndarray, settings: Breeding, r: np.ndarray, normal: np.ndarray) -> np.ndarray:
    return child + (r < settings.mutations / len(child)) * settings.spread * normal


class GASampler(OptionallyDualSampler):
    """Each trial is a child of two tournament winners. The elite survive without a new trial."""

    def moves(self, population: Population, turn: Turn, rng: np.random.Generator) -> Iterator[Move]:
        elite = population.trials.ranked[: max(turn.size // MEMBERS_PER_ELITE, LEAST_ELITE)]
        pool = {result.rank: result for result in elite + population.members()}
        parents = population.positions(pool[rank] for rank in sorted(pool)[: turn.size])
        settings, width = breeding(turn.progress, turn.group), len(parents[0])
        while True:
            entrants = rng.integers(len(parents), size=(2, settings.tournament))
            child, mate = (tournament(parents, drawn) for drawn in entrants)
            if rng.random() < CROSSOVER_RATE:
                child = blend(child, mate, settings.overshoot, rng.random(width))
            yield Move(mutate(child, settings, rng.random(width), rng.standard_normal(width)))
