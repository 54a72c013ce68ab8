"""What the surrogate learns from: a bounded choice of trials, as points and scaled losses."""

from heapq import nlargest

import numpy as np
from optuna.trial import FrozenTrial

from samplers.core.encoding import Encoding
from samplers.core.ranking import Standing
from samplers.core.trial_index import FinishedTrial, TrialIndex

BEST_TRIALS, RECENT_TRIALS = 70, 30
BAD_QUANTILE = 0.9
"""Where among the usable losses a trial without one is put."""
LEAST_DISTINCT_LOSSES = 3
"""Fewer give no scale, so only their order is used."""
LOG_OFFSET = 2
"""In median gaps to the best loss. The logarithm is nearly straight for smaller gaps."""
OVERFLOW_DIVISOR = 8
"""Keeps a gap plus its offset finite, even between the largest floats of either sign."""
# Branches usually turn on a discrete parameter that every trial has, so those weigh most in
# judging which branch a position is on.
DISCRETE_WEIGHT, CONDITIONAL_WEIGHT = 100, 0.01


def informative(trials: TrialIndex) -> list[FinishedTrial]:
    """The best trials and the latest, best first. A failure counts, unless it was run again
    or came before any parameter was chosen."""
    recent = (trials.results[number] for number in nlargest(RECENT_TRIALS, trials.results))
    chosen = {
        result.rank: result
        for result in (*trials.ranked[:BEST_TRIALS], *recent)
        if result.rank.standing != Standing.FAILED or not _is_accident(result.trial, trials)
    }
    return [chosen[rank] for rank in sorted(chosen)]


def _is_accident(trial: FrozenTrial, trials: TrialIndex) -> bool:
    return not trial.params or trials.retried.holds(trial.params, trial.distributions)


def warp(results: list[FinishedTrial]) -> np.ndarray:
    """Standardized losses, with a logarithm compressing the worst. A trial without a usable
    value stands in as a bad one, so that its neighbourhood is avoided."""
    losses = np.array([result.rank.loss for result in results])
    feasible = np.array([result.rank.standing == Standing.FEASIBLE for result in results])
    usable = feasible & np.isfinite(losses)
    if len(set(losses[usable])) < LEAST_DISTINCT_LOSSES:
        ranks = [result.rank._replace(number=0) for result in results]
        logs = np.array([ranks.index(rank) for rank in ranks], dtype=float)
    else:
        gaps = losses[usable] / OVERFLOW_DIVISOR - losses[usable].min() / OVERFLOW_DIVISOR
        values = np.log(gaps + LOG_OFFSET * np.median(gaps[gaps > 0]))
        logs = np.where(feasible & (losses < 0), values.min(), np.quantile(values, BAD_QUANTILE))
        logs[usable] = values
    return (logs - logs.mean()) / (logs.std() or 1)


class Evidence:
    """Trials as the objective saw them. A point is a position, rounded, with unused parameters
    set to zero.

    Args:
        encoding: The search space.
        results: The trials, best first.
        positions: One row for each.
    """

    def __init__(
        self, encoding: Encoding, results: list[FinishedTrial], positions: np.ndarray
    ) -> None:
        self._encoding, self._results, self.positions = encoding, results, positions
        used = [[name in result.trial.params for name in encoding.space] for result in results]
        self._used = np.array(used)[:, encoding.owners]
        self._snapped = encoding.snap(positions)
        self.points = self._snapped * self._used

    def losses(self) -> np.ndarray:
        return warp(self._results)

    def distances(self, points: np.ndarray | None = None) -> np.ndarray:
        """From the best trial to the given points, or else to every trial."""
        return np.linalg.norm((self.points if points is None else points) - self.points[0], axis=1)

    def nearest(self, count: int) -> "Evidence":
        """The `count` trials nearest to the best, which is one of them."""
        kept = sorted(self.distances().argsort(kind="stable")[:count])
        return Evidence(self._encoding, [self._results[i] for i in kept], self.positions[kept])

    def points_of(self, positions: np.ndarray) -> np.ndarray:
        """An untried position is taken to use the parameters that the nearest trial used."""
        snapped = self._encoding.snap(positions)
        if self._used.all():
            return snapped
        weights = np.where(self._encoding.discrete[self._encoding.owners], DISCRETE_WEIGHT, 1)
        weights = weights * np.where(self._used.all(axis=0), 1, CONDITIONAL_WEIGHT)
        # Squared distances, less the term that is the same for every trial.
        distances = self._snapped**2 @ weights - 2 * (snapped * weights) @ self._snapped.T
        return snapped * self._used[distances.argmin(axis=1)]
