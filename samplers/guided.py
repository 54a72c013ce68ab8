"""SAO that draws many moves and evaluates the one that a surrogate expects most of."""

from collections.abc import Iterator

import numpy as np

from samplers.adapter import PopulationSampler
from samplers.core import schedule
from samplers.core.encoding import Encoding
from samplers.core.evidence import Evidence, informative
from samplers.core.novelty import claimed_positions
from samplers.core.population import Move, Population, Turn
from samplers.sao import drift, elite_pool, melt_rate

MOVES_A_ROUND = 128
SWARM = 10
NEIGHBOURS = 30
NOISE_DAMPING = 3
FIRST_REACH = 0.8  # a first point near a bound tells little about the inside


def swarm_moves(members: np.ndarray, progress: float, rng: np.random.Generator) -> np.ndarray:
    """Many SAO moves of `members` (best first), by eq. 24 or eq. 26 with even odds."""
    best, centroid = members[0], members.mean(axis=0)
    movers = rng.choice(members, MOVES_A_ROUND)
    vapour = rng.random((MOVES_A_ROUND, 1)) < 0.5
    # Snow melts towards the centroid, since no point of a search space is a natural zero.
    melted = best + melt_rate(progress) * (centroid - best)
    origin = np.where(vapour, rng.choice(elite_pool(best, members), MOVES_A_ROUND), melted)
    theta = rng.uniform(np.where(vapour, 0, -1), 1)
    moved = origin + drift(movers, best, centroid, theta, rng.standard_normal(movers.shape))
    # Few parameters matter at a time, so a move keeps a random share of the best's coordinates.
    return np.where(rng.random(moved.shape) < rng.random((MOVES_A_ROUND, 1)), best, moved)


def tether(positions: np.ndarray, anchor: np.ndarray, radius: float) -> np.ndarray:
    """Positions further than `radius` from the anchor are drawn in to that distance."""
    lengths = np.linalg.norm(positions - anchor, axis=1, keepdims=True)
    return anchor + (positions - anchor) * radius / np.maximum(lengths, radius or 1)


def scatter(
    positions: np.ndarray, encoding: Encoding, exploring: bool, rng: np.random.Generator
) -> np.ndarray:
    """Redraws a parameter here and there, which brings back values that the swarm has lost.
    The exploiting group redraws only discrete ones, which its short steps could not change."""
    count = len(encoding.space)
    rate = min(0.9 / count, 0.3) * (1 if exploring else encoding.discrete / 2)
    redrawn = (rng.random((len(positions), count)) < rate)[:, encoding.owners]
    return np.where(redrawn, rng.uniform(-1, 1, positions.shape), positions)


class GuidedSAOSampler(PopulationSampler):
    """The best trials are the population, and a Gaussian process screens its moves.

    The exploring group models the whole study. The exploiting group models only the best
    trial's neighbours and stays among them, so it can follow detail that the wider model
    takes for noise.
    """

    def default_size(self, n_trials: int) -> int:
        return min(schedule.default_size(n_trials), SWARM)

    def explorers(self, size: int, generation: int, progress: float) -> int:
        return round(size * (1 - progress))

    def first_moves(self, width: int, turn: Turn, rng: np.random.Generator) -> Iterator[Move]:
        if turn.generation == 0:  # a Latin hypercube
            strata = np.random.default_rng(self._seed).random((turn.size, width)).argsort(axis=0)
            yield Move(FIRST_REACH * (2 * (strata[turn.slot] + rng.random(width)) / turn.size - 1))
        yield from super().first_moves(width, turn, rng)

    def moves(self, population: Population, turn: Turn, rng: np.random.Generator) -> Iterator[Move]:
        # SciPy takes half a second to import, which a process that never samples should not pay.
        from samplers.core.surrogate import Surrogate, log_expected_improvement

        encoding, exploring = population.encoding, turn.group == "explore"
        evidence = Evidence(population, informative(population.history))
        if not exploring:
            # Moves that fail become near neighbours themselves, so the radius shrinks.
            radius = np.sort(evidence.distances())[:6][-1] / 2
            evidence = evidence.nearest(NEIGHBOURS)

        model = Surrogate(evidence.points, evidence.losses(), encoding.owners)
        fitted, _ = model.predict(evidence.points)
        best = fitted.min()  # the best observed value may be luck
        others = [trial for trial in population.history.unfinished if trial.number != turn.number]
        if running := claimed_positions(others, encoding):
            # Taking running trials to bring no gain sends this one elsewhere.
            busy = evidence.points_of(np.array(running))
            model.assume(busy, np.maximum(model.predict(busy)[0], best))

        # Noise keeps the corners uncertain however often they are tried, and so always tempting.
        curiosity = 1 / (1 + NOISE_DAMPING * model.noise**0.5)
        members = evidence.positions[fitted.argsort()[: 2 * SWARM if exploring else SWARM]]
        pool, scores = np.empty((0, encoding.width)), np.empty(0)
        for _ in range(3 if exploring else 2):  # each round's best moves are the next's swarm
            drawn = swarm_moves(members, turn.progress, rng)
            if not exploring:
                drawn = tether(drawn, evidence.positions[0], radius)
            drawn = encoding.confine(scatter(drawn, encoding, exploring, rng), rng)
            points = evidence.points_of(drawn)
            mean, deviation = model.predict(points)
            promise = log_expected_improvement(mean, curiosity * deviation, best)
            if not exploring:
                # A trial beyond the neighbours would never join them, and so would tempt for ever.
                promise[evidence.distances(points) > evidence.distances().max()] = -np.inf
            pool, scores = np.vstack([pool, drawn]), np.append(scores, promise)
            members = pool[np.argsort(-scores)[:SWARM]]

        # Moves that round to one configuration score alike, and one of them is enough.
        _, distinct = np.unique(-scores.round(9), return_index=True)
        return (Move(pool[index]) for index in distinct)
