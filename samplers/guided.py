"""SAO that draws many moves and evaluates the one that a surrogate expects most of."""

from collections.abc import Iterator
from heapq import nlargest

import numpy as np

from samplers import schedule
from samplers.adapter import PopulationSampler
from samplers.history import Result, Standing
from samplers.novelty import intended_params
from samplers.population import Move, Population, Turn
from samplers.sao import drift, elite_pool, melt_rate
from samplers.surrogate import Surrogate, log_expected_improvement

G = dict(
    best=70,
    recent=30,
    moves=128,
    rounds=3,
    wq=0.5,
    wk=1.0,
    keep=0.0,
    mut=0.1,
    init=0.8,
    pop=10,
    size=10,
    greed=1.0,
    floor=0.0,
    ex=1.0,
    pr=0.5,
    shr=0.0,
)


def warp(results: list[Result]) -> np.ndarray:
    """Standardized losses with the bad tail drawn in by a logarithm."""
    losses = np.array([result.loss for result in results])
    complete = np.array([result.standing == Standing.COMPLETE for result in results])
    usable = complete & np.isfinite(losses)
    if len(np.unique(losses[usable])) < 2:
        ranks = [result.rank[:-1] for result in results]
        warped = (
            np.searchsorted(np.arange(len(ranks)), [sorted(ranks).index(r) for r in ranks]) * 1.0
        )
    else:
        gaps = losses[usable] / 2 - losses[usable].min() / 2
        unit = np.quantile(gaps[gaps > 0], G["wq"]) * G["wk"]
        logs = np.log(gaps + unit)
        warped = np.where(complete & (losses < 0), logs.min(), logs.max() + G["pr"] * logs.std())
        warped[usable] = logs
    return (warped - warped.mean()) / (warped.std() or 1)


class GuidedSAOSampler(PopulationSampler):
    def default_size(self, n_trials: int) -> int:
        return min(schedule.default_size(n_trials), G["size"])

    def first_moves(self, width: int, turn: Turn, rng: np.random.Generator) -> Iterator[Move]:
        if turn.generation == 0:
            strata = np.random.default_rng([self._seed]).random((turn.size, width)).argsort(axis=0)
            yield Move(G["init"] * (2 * (strata[turn.slot] + rng.random(width)) / turn.size - 1))
        yield from super().first_moves(width, turn, rng)

    def moves(self, population: Population, turn: Turn, rng: np.random.Generator) -> Iterator[Move]:
        history, encoding = population.history, population.encoding
        recent = [history.results[n] for n in nlargest(G["recent"], history.results)]
        chosen = {r.rank: r for r in history.ranked[: G["best"]] + recent}
        results = [chosen[rank] for rank in sorted(chosen)]
        positions = population.positions(results)
        owners = np.repeat(np.arange(len(encoding.space)), [p.width for _, p, _ in encoding])
        points = encoding.snap(positions)
        model = Surrogate(points, warp(results), owners)
        fitted, _ = model.predict(points)
        running = [
            encoding.place(np.zeros(encoding.width), params)
            for trial in history.unfinished
            if trial.number != turn.number and (params := intended_params(trial, encoding))
        ]
        best = fitted.min()
        if running:
            busy = encoding.snap(np.array(running))
            guess = model.predict(busy)[0]
            model.assume(busy, np.maximum(guess, best))
        members = positions[fitted.argsort()[: G["pop"]]]
        pool, scores = np.empty((0, encoding.width)), np.empty(0)
        n = G["moves"]
        for _ in range(G["rounds"]):
            leader, centroid = members[0], members.mean(axis=0)
            own = rng.choice(members, n)
            explore = rng.random((n, 1)) < 0.5
            theta = np.where(explore, rng.uniform(0, 1, (n, 1)), rng.uniform(-1, 1, (n, 1)))
            melted = centroid + (1 - melt_rate(turn.progress)) * (leader - centroid)
            origin = np.where(explore, rng.choice(elite_pool(leader, members), n), melted)
            drawn = origin + drift(own, leader, centroid, theta, rng.standard_normal(own.shape))
            if G["keep"]:
                drawn = np.where(
                    rng.random(own.shape) < rng.random((n, 1)) * G["keep"], leader, drawn
                )
            fresh = (
                rng.random((n, len(encoding.space)))
                < G["mut"] * (G["ex"] if turn.group == "exploit" else 1)
            )[:, owners]
            drawn = encoding.confine(np.where(fresh, rng.uniform(-1, 1, own.shape), drawn), rng)
            mean, deviation = model.predict(encoding.snap(drawn))
            greed = G["greed"] if turn.group == "exploit" else 1
            pool = np.vstack([pool, drawn])
            scores = np.r_[scores, log_expected_improvement(mean, greed * deviation, best)]
            members = pool[np.argsort(-scores)[: G["pop"]]]
        return (Move(pool[index]) for index in np.argsort(-scores))
