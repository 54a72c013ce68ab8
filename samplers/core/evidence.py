"""What the surrogate learns from: a bounded choice of trials, as points and tamed losses."""

from heapq import nlargest

import numpy as np
from optuna.trial import FrozenTrial

from samplers.core.history import History, Result
from samplers.core.population import Population
from samplers.core.ranking import Standing

BEST, RECENT = 70, 30
BAD_QUANTILE = 0.9


def informative(history: History) -> list[Result]:
    """The best trials and the latest, best first. A failure counts, unless it was run again
    or came before any parameter was chosen."""
    recent = (history.results[number] for number in nlargest(RECENT, history.results))
    chosen = {
        result.rank: result
        for result in (*history.ranked[:BEST], *recent)
        if result.rank.standing != Standing.FAILED or not _is_accident(result.trial, history)
    }
    return [chosen[rank] for rank in sorted(chosen)]


def _is_accident(trial: FrozenTrial, history: History) -> bool:
    return not trial.params or history.retried.holds(trial.params, trial.distributions)


def warp(results: list[Result]) -> np.ndarray:
    """Standardized losses, with a logarithm drawing in the bad tail. A trial without a usable
    value stands in as a bad one, so that its neighbourhood is avoided."""
    losses = np.array([result.rank.loss for result in results])
    complete = np.array([result.rank.standing == Standing.FEASIBLE for result in results])
    usable = complete & np.isfinite(losses)
    if len(set(losses[usable])) < 3:  # too few values for a scale, so the order must do
        ranks = [result.rank[:-1] for result in results]
        logs = np.array([ranks.index(rank) for rank in ranks], dtype=float)
    else:
        gaps = losses[usable] / 8 - losses[usable].min() / 8  # divided against overflow
        values = np.log(gaps + 2 * np.median(gaps[gaps > 0]))
        logs = np.where(complete & (losses < 0), values.min(), np.quantile(values, BAD_QUANTILE))
        logs[usable] = values
    return (logs - logs.mean()) / (logs.std() or 1)


class Evidence:
    """Trials, best first, as the objective saw them: rounded, with unused parameters blanked."""

    def __init__(self, population: Population, results: list[Result]) -> None:
        self._population, self._results = population, results
        self._encoding = encoding = population.encoding
        self.positions = population.positions(results)
        used = [[name in result.trial.params for name in encoding.space] for result in results]
        self._used = np.array(used)[:, encoding.owners]
        self._snapped = encoding.snap(self.positions)
        self.points = self._snapped * self._used

    def losses(self) -> np.ndarray:
        return warp(self._results)

    def distances(self, points: np.ndarray | None = None) -> np.ndarray:
        """From the best trial to the given points, or else to every trial."""
        return np.linalg.norm((self.points if points is None else points) - self.points[0], axis=1)

    def nearest(self, count: int) -> "Evidence":
        kept = sorted(self.distances().argsort(kind="stable")[:count])
        return Evidence(self._population, [self._results[index] for index in kept])

    def points_of(self, positions: np.ndarray) -> np.ndarray:
        """An untried position is taken to use the parameters that the nearest trial used."""
        snapped = self._encoding.snap(positions)
        if self._used.all():
            return snapped
        # Branches usually turn on a discrete parameter that every trial has, so those weigh most.
        discrete = self._encoding.discrete[self._encoding.owners]
        weights = np.where(discrete, 100, 1) * np.where(self._used.all(axis=0), 1, 0.01)
        distances = self._snapped**2 @ weights - 2 * (snapped * weights) @ self._snapped.T
        return snapped * self._used[distances.argmin(axis=1)]
