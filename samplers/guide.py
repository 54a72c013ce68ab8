"""How guided SAO finds one trial's position: rounds of SAO moves, screened by a surrogate."""

from collections.abc import Callable

import numpy as np

from samplers.core.acquisition import Improvement, VolumeGain, anticipate
from samplers.core.evidence import Evidence, informative
from samplers.core.hazards import Safety
from samplers.core.novelty import claimed_positions
from samplers.core.points import Points
from samplers.core.surrogate import LOCAL, WIDE, Prior, Surrogate
from samplers.core.tactics import Situation, Tactic
from samplers.population import Population, Turn
from samplers.sao import drift, elite_pool, melt_rate

SWARM, MOVES_A_ROUND = 10, 128
ROUNDS, ROUNDS_AMONG_NEIGHBOURS = 4, 2
"""Of drawing and scoring moves. Each round's best moves are the next one's swarm."""
SCATTERED_SHARE, USUAL_SCATTER = 0.3, 0.2
"""So many moves are plain steps from the best, whose size does not depend on the swarm's."""
REDRAWS_A_MOVE, HIGHEST_REDRAW_RATE = 0.9, 0.3
"""Parameters redrawn at random in a move on average, and the most chance of each."""
REDRAW_REACH = 1.7
"""Beyond the bounds, so that some land on them: more of a good thing is often best."""

WIDE_OFFSET, NARROW_OFFSET = 2, 1
"""See `Evidence.warped`. The exploiting group looks more closely at the best losses."""
EXPLORING_BOLDNESS = 1.25

NEIGHBOURS = 36
CLOSE_NEIGHBOURS, STEP_SHARE = 6, 0.5
"""A step among neighbours is at most this share of the radius that holds so many trials."""
NEIGHBOURS_REDRAW_SHARE = 0.5

SCOUTS, SCOUTING_REACH, BAD_QUANTILE = 32, 0.75, 0.7
TERRACE_PENALTY = 100
EVEN_ODDS = np.log(0.5)
SCORE_DECIMALS = 9

Score = Callable[[Points], np.ndarray]
Positions = np.ndarray


def swarm_moves(members: Positions, progress: float, rng: np.random.Generator) -> Positions:
    """Many SAO moves of `members` (best first), by eq. 24 or eq. 26 with even odds."""
    best, centroid, pool = members[0], members.mean(axis=0), elite_pool(members[0], members)
    movers = members[rng.integers(len(members), size=MOVES_A_ROUND)]
    by_eq_24 = rng.random((MOVES_A_ROUND, 1)) < 0.5
    # Eq. 26 shrinks the best towards zero. A search space has no natural zero, so use the centroid.
    melted = best + melt_rate(progress) * (centroid - best)
    origin = np.where(by_eq_24, pool[rng.integers(len(pool), size=MOVES_A_ROUND)], melted)
    theta = rng.uniform(np.where(by_eq_24, 0, -1), 1)
    return origin + drift(movers, best, centroid, theta, rng.standard_normal(movers.shape))


def scatter_some(positions: Positions, best: np.ndarray, rng: np.random.Generator) -> Positions:
    sizes = USUAL_SCATTER * rng.lognormal(size=(len(positions), 1))
    scattered = best + sizes * rng.standard_normal(positions.shape)
    return np.where(rng.random(sizes.shape) < SCATTERED_SHARE, scattered, positions)


def keep_some(positions: Positions, best: np.ndarray, rng: np.random.Generator) -> Positions:
    """Few parameters matter at a time, so a move keeps a random share of the best's coordinates."""
    return np.where(rng.random(positions.shape) < rng.random((len(positions), 1)), best, positions)


def limit_step(
    positions: Positions, anchor: np.ndarray, radius: float, weights: np.ndarray
) -> Positions:
    """Positions further than `radius` from the anchor are drawn in to that distance."""
    lengths = np.linalg.norm((positions - anchor) * weights, axis=1, keepdims=True)
    return anchor + (positions - anchor) * radius / np.maximum(lengths, radius or 1)


class Guide:
    """Serves one trial. The arguments are those of `PopulationSampler.moves`."""

    def __init__(self, population: Population, turn: Turn, rng: np.random.Generator) -> None:
        encoding, trials = population.encoding, population.trials
        self._encoding, self._turn, self._rng = encoding, turn, rng
        results = informative(trials)
        evidence = Evidence(encoding, results, population.positions(results), trials.directions)
        self._evidence, self._all = evidence, np.arange(len(results))
        others = [trial for trial in trials.unfinished if trial.number != turn.number]
        claims = claimed_positions(others, encoding)
        self._running = (
            evidence.points_of(np.array(claims)) if claims else evidence.points.take(self._all[:0])
        )
        self._situation = Situation(evidence, self._running)

    def positions(self) -> Positions:
        """Where the trial may go, best first."""
        return {
            Tactic.WIDE: self._wide,
            Tactic.RIVAL: self._rival,
            Tactic.SCOUT: self._scout,
            Tactic.AXES: self._axes,
            Tactic.NEIGHBOURHOOD: self._neighbourhood,
        }[self._situation.choose(self._turn.group == "exploit", self._rng)]()

    def _wide(self) -> Positions:
        members, score = self._aim(self._all, WIDE_OFFSET, WIDE, EXPLORING_BOLDNESS)
        terrace = self._situation.depth_on_terrace
        return self._climb(members, self._roam, lambda p: score(p) - TERRACE_PENALTY * terrace(p))

    def _rival(self) -> Positions:
        def is_inside(points: Points) -> np.ndarray:
            return (points.used == self._situation.rival).all(axis=1)

        members, score = self._aim(self._all, WIDE_OFFSET, WIDE, counts=is_inside)
        return self._climb(members, self._roam, lambda p: np.where(is_inside(p), score(p), -np.inf))

    def _scout(self) -> Positions:
        drawn = SCOUTING_REACH * self._rng.uniform(-1, 1, (SCOUTS, self._encoding.width))
        points = self._evidence.points_of(drawn)
        excesses = [
            np.maximum(model.predict(points)[0] - np.quantile(model.fitted, BAD_QUANTILE), 0)
            for model in self._models(self._all, WIDE_OFFSET, WIDE)
        ]
        risks = np.maximum(EVEN_ODDS - Safety(self._evidence, self._all, WIDE)(points), 0)
        return drawn[(np.min(excesses, axis=0) + risks).argsort(kind="stable")]

    def _axes(self) -> Positions:
        members, score = self._aim(self._all, NARROW_OFFSET, WIDE)
        anchor, owners = members[0], self._encoding.owners

        def draw(swarm: Positions) -> Positions:
            chosen = self._rng.integers(len(self._encoding.space), size=(2, MOVES_A_ROUND, 1))
            return np.where((chosen == owners).any(axis=0), self._roam(swarm), anchor)

        return self._climb(members, draw, score)

    def _neighbourhood(self) -> Positions:
        """Its model can follow detail that the wide one takes for noise."""
        evidence, rng = self._evidence, self._rng
        relevances = self._models(self._all, WIDE_OFFSET, WIDE)[0].relevances
        distances = evidence.distances(evidence.points, relevances)
        nearest = distances.argsort(kind="stable")[:NEIGHBOURS]
        # Moves that fail become near neighbours themselves, so the radius shrinks.
        radius = STEP_SHARE * distances[nearest[:CLOSE_NEIGHBOURS][-1]]
        weights = (relevances * evidence.points.used[0])[self._encoding.owners]
        members, score = self._aim(np.sort(nearest), NARROW_OFFSET, LOCAL)

        def draw(swarm: Positions) -> Positions:
            drawn = keep_some(swarm_moves(swarm, self._turn.progress, rng), swarm[0], rng)
            drawn = limit_step(drawn, evidence.positions[0], radius, weights)
            # Short steps could not change a discrete parameter.
            return self._redraw_some(drawn, NEIGHBOURS_REDRAW_SHARE * self._encoding.discrete)

        def score_within(points: Points) -> np.ndarray:
            # A trial beyond the neighbours would not enter this model, which would then stay
            # uncertain there and choose the same place again.
            is_beyond = evidence.distances(points, relevances) > distances[nearest[-1]]
            return np.where(is_beyond, -np.inf, score(points))

        return self._climb(members, draw, score_within, ROUNDS_AMONG_NEIGHBOURS)

    def _models(self, rows: np.ndarray, offset: float, prior: Prior) -> list[Surrogate]:
        """One for each objective."""
        evidence = self._evidence
        rows = evidence.modelled(rows)
        points, doubts = evidence.points.take(rows), evidence.doubts[rows]
        return [
            Surrogate(evidence.layout, points, evidence.warped(rows, offset, axis), doubts, prior)
            for axis in range(evidence.losses.shape[1])
        ]

    def _aim(
        self,
        rows: np.ndarray,
        offset: float,
        prior: Prior,
        boldness: float = 1,
        counts: Score = lambda points: np.ones(len(points.used), bool),
    ) -> tuple[Positions, Score]:
        """The first swarm and the score, from a model of the trials in `rows`. The trials to be
        beaten are those that `counts` is true of."""
        evidence, running = self._evidence, self._running
        models, safety = self._models(rows, offset, prior), Safety(evidence, rows, prior)
        modelled, counted = evidence.modelled(rows), counts(evidence.points)
        # The best observed losses may be luck.
        fitted = np.transpose([model.fitted for model in models])
        if (to_beat := (counted & evidence.safe)[modelled]).any():
            known = fitted[to_beat]
            order = known[:, 0].argsort() if len(models) == 1 else np.arange(len(known))
            leaders = modelled[to_beat][order]
        else:  # any safe trial would be a gain
            known, leaders = fitted.max(axis=0, keepdims=True), rows[counted[rows]]
        if len(running.used):
            to_beat = counts(running) & (safety(running) > EVEN_ODDS)
            known = np.vstack([known, anticipate(models, running)[to_beat]])
        members = evidence.positions[leaders[:SWARM]]
        if len(models) == 1:
            return members, Improvement(models[0], known.min(), boldness, safety)
        return members, VolumeGain(models, known, safety, self._rng)

    def _roam(self, swarm: Positions) -> Positions:
        rng = self._rng
        drawn = scatter_some(swarm_moves(swarm, self._turn.progress, rng), swarm[0], rng)
        return self._redraw_some(keep_some(drawn, swarm[0], rng), 1)

    def _redraw_some(self, positions: Positions, shares: np.ndarray | float) -> Positions:
        """Redraws a parameter here and there, which brings back values that the swarm has lost."""
        count, rng = len(self._encoding.space), self._rng
        rates = shares * min(REDRAWS_A_MOVE / count, HIGHEST_REDRAW_RATE)
        redrawn = (rng.random((len(positions), count)) < rates)[:, self._encoding.owners]
        return np.where(redrawn, REDRAW_REACH * rng.uniform(-1, 1, positions.shape), positions)

    def _climb(
        self,
        swarm: Positions,
        draw: Callable[[Positions], Positions],
        score: Score,
        rounds: int = ROUNDS,
    ) -> Positions:
        pool, scores = np.empty((0, self._encoding.width)), np.empty(0)
        for _ in range(rounds):
            drawn = self._encoding.confine(draw(swarm), self._rng)
            pool = np.vstack([pool, drawn])
            scores = np.append(scores, score(self._evidence.points_of(drawn)))
            swarm = pool[np.argsort(-scores)[:SWARM]]
        # Moves that round to one configuration score alike, and one of them is enough.
        return pool[np.unique(-scores.round(SCORE_DECIMALS), return_index=True)[1]]
