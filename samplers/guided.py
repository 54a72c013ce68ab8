"""SAO that draws many moves and evaluates the one that a surrogate expects most of."""

from collections.abc import Iterator

import numpy as np

from samplers.adapter import PopulationSampler
from samplers.core import schedule
from samplers.core.encoding import Encoding
from samplers.core.evidence import Evidence, informative
from samplers.core.novelty import claimed_positions
from samplers.population import Move, Population, Turn
from samplers.sao import drift, elite_pool, melt_rate

MOVES_A_ROUND = 128
ROUNDS_EXPLORING, ROUNDS_EXPLOITING = 3, 2
"""Of drawing and scoring moves. Each round's best moves are the next one's swarm."""
SWARM = 10
FIRST_SWARM_EXPLORING = 20
FIRST_REACH = 0.8
"""The share of each range that the first generation covers. A point near a bound tells little."""

NEIGHBOURS = 30
"""The trials nearest to the best, which are all that the exploiting group models."""
CLOSE_NEIGHBOURS, STEP_SHARE = 6, 0.5
"""It steps at most this share of the radius that holds so many trials."""

REDRAWS_A_MOVE, HIGHEST_REDRAW_RATE = 0.9, 0.3
"""Parameters redrawn at random in an exploring move on average, and the most chance of each."""
EXPLOITING_REDRAW_SHARE = 0.5
NOISE_DAMPING = 3
"""The surrogate's uncertainty is divided by 1 plus this times the noise's standard deviation."""
SCORE_DECIMALS = 9


def swarm_moves(members: np.ndarray, progress: float, rng: np.random.Generator) -> np.ndarray:
    """Many SAO moves of `members` (best first), by eq. 24 or eq. 26 with even odds."""
    best, centroid = members[0], members.mean(axis=0)
    movers = rng.choice(members, MOVES_A_ROUND)
    by_eq_24 = rng.random((MOVES_A_ROUND, 1)) < 0.5
    # Eq. 26 shrinks the best towards zero. A search space has no natural zero, so use the centroid.
    melted = best + melt_rate(progress) * (centroid - best)
    origin = np.where(by_eq_24, rng.choice(elite_pool(best, members), MOVES_A_ROUND), melted)
    theta = rng.uniform(np.where(by_eq_24, 0, -1), 1)
    moved = origin + drift(movers, best, centroid, theta, rng.standard_normal(movers.shape))
    # Few parameters matter at a time, so a move keeps a random share of the best's coordinates.
    return np.where(rng.random(moved.shape) < rng.random((MOVES_A_ROUND, 1)), best, moved)


def limit_step(positions: np.ndarray, anchor: np.ndarray, radius: float) -> np.ndarray:
    """Positions further than `radius` from the anchor are drawn in to that distance."""
    lengths = np.linalg.norm(positions - anchor, axis=1, keepdims=True)
    return anchor + (positions - anchor) * radius / np.maximum(lengths, radius or 1)


def redraw_some(
    positions: np.ndarray, encoding: Encoding, exploring: bool, rng: np.random.Generator
) -> np.ndarray:
    """Redraws a parameter here and there, which brings back values that the swarm has lost.
    The exploiting group redraws only discrete ones, which its short steps could not change."""
    count = len(encoding.space)
    rate = min(REDRAWS_A_MOVE / count, HIGHEST_REDRAW_RATE)
    rates = rate if exploring else rate * EXPLOITING_REDRAW_SHARE * encoding.discrete
    redrawn = (rng.random((len(positions), count)) < rates)[:, encoding.owners]
    return np.where(redrawn, rng.uniform(-1, 1, positions.shape), positions)


class GuidedSAOSampler(PopulationSampler):
    """The best trials are the population, and a Gaussian process screens its moves.

    The exploring group models the whole study. The exploiting group models only the best
    trial's neighbours and stays among them, so it can follow detail that the wider model
    takes for noise. The arguments are those of `PopulationSampler`.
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
        results = informative(population.trials)
        evidence = Evidence(encoding, results, population.positions(results))
        if not exploring:
            # Moves that fail become near neighbours themselves, so the radius shrinks.
            radius = np.sort(evidence.distances())[:CLOSE_NEIGHBOURS][-1] * STEP_SHARE
            evidence = evidence.nearest(NEIGHBOURS)

        model = Surrogate(evidence.points, evidence.losses(), encoding.owners)
        fitted, _ = model.predict(evidence.points)
        best = fitted.min()  # the best observed value may be luck
        others = [trial for trial in population.trials.unfinished if trial.number != turn.number]
        if running := claimed_positions(others, encoding):
            # Assume that running trials bring no gain, so that this one goes elsewhere.
            busy = evidence.points_of(np.array(running))
            model.assume(busy, np.maximum(model.predict(busy)[0], best))

        # Under noise the corners stay uncertain however often they are tried. Without damping,
        # expected improvement would keep choosing them.
        damping = 1 / (1 + NOISE_DAMPING * model.noise**0.5)
        members = evidence.positions[
            fitted.argsort()[: FIRST_SWARM_EXPLORING if exploring else SWARM]
        ]
        pool, scores = np.empty((0, encoding.width)), np.empty(0)
        for _ in range(ROUNDS_EXPLORING if exploring else ROUNDS_EXPLOITING):
            drawn = swarm_moves(members, turn.progress, rng)
            if not exploring:
                drawn = limit_step(drawn, evidence.positions[0], radius)
            drawn = encoding.confine(redraw_some(drawn, encoding, exploring, rng), rng)
            points = evidence.points_of(drawn)
            mean, deviation = model.predict(points)
            improvement = log_expected_improvement(mean, damping * deviation, best)
            if not exploring:
                # A trial beyond the neighbours would not enter this model, which would then
                # stay uncertain there and choose the same place again.
                improvement[evidence.distances(points) > evidence.distances().max()] = -np.inf
            pool, scores = np.vstack([pool, drawn]), np.append(scores, improvement)
            members = pool[np.argsort(-scores)[:SWARM]]

        # Moves that round to one configuration score alike, and one of them is enough.
        _, distinct = np.unique(-scores.round(SCORE_DECIMALS), return_index=True)
        return (Move(pool[index]) for index in distinct)
