"""Particle swarm optimization with an inertia weight (Shi and Eberhart, 1998)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from samplers.adapter import OptionallyDualSampler
from samplers.plan import Group
from samplers.population import Move, Population, Turn


class Flight(NamedTuple):
    inertia: float
    cognitive: float
    social: float
    speed_limit: float  # per axis, whose whole length is 2


def flight(progress: float, group: Group | None) -> Flight:
    return {
        None: Flight(inertia=0.7 - 0.3 * progress, cognitive=1.5, social=1.5, speed_limit=0.5),
        "explore": Flight(inertia=0.8, cognitive=2.0, social=1.0, speed_limit=1.0),
        "exploit": Flight(inertia=0.4, cognitive=1.0, social=2.0, speed_limit=0.4),
    }[group]


def fly(
    position: np.ndarray,
    velocity: np.ndarray,
    own_best: np.ndarray,
    swarm_best: np.ndarray,
    settings: Flight,
    r1: np.ndarray,
    r2: np.ndarray,
) -> Move:
    velocity = (
        settings.inertia * velocity
        + settings.cognitive * r1 * (own_best - position)
        + settings.social * r2 * (swarm_best - position)
    ).clip(-settings.speed_limit, settings.speed_limit)
    arrival = position + velocity
    # A particle that kept its speed into a wall would stay there for generations.
    return Move(arrival.clip(-1, 1), np.where(np.abs(arrival) > 1, -velocity / 2, velocity))


class PSOSampler(OptionallyDualSampler):
    """Each particle keeps part of its velocity and is drawn to its own best and the swarm's."""

    def first_moves(self, width: int, turn: Turn, rng: np.random.Generator) -> Iterator[Move]:
        limit = flight(turn.progress, turn.group).speed_limit
        for move in super().first_moves(width, turn, rng):
            yield Move(move.position, rng.uniform(-limit, limit, width))

    def moves(self, population: Population, turn: Turn, rng: np.random.Generator) -> Iterator[Move]:
        position, velocity, own_best = population.member(turn.slot, rng)
        swarm_best, settings = population.leaders(1)[0], flight(turn.progress, turn.group)
        while True:
            r1, r2 = rng.random((2, len(position)))
            yield fly(position, velocity, own_best, swarm_best, settings, r1, r2)
