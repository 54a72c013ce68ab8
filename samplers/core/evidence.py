"""What the surrogate learns from: a bounded choice of trials, as points and scaled losses."""

from collections.abc import Sequence
from heapq import nlargest

import numpy as np
from optuna.trial import FrozenTrial

from samplers.core.branches import Branches
from samplers.core.curves import Outlook
from samplers.core.encoding import Encoding
from samplers.core.points import Layout, Points
from samplers.core.ranking import Direction, Standing, losses
from samplers.core.trial_index import FinishedTrial, TrialIndex

BEST_TRIALS, RECENT_TRIALS = 70, 30
BAD_QUANTILE = 0.9
"""Where among the usable losses a trial without one is put."""
LEAST_DISTINCT_LOSSES = 3
"""Fewer give no scale, so only their order is used."""
CURVE_DOUBT = 2
"""The errors of curves that were stopped alike do not average out, so each is trusted less."""
OVERFLOW_DIVISOR = 8
"""Keeps a gap plus its offset finite, even between the largest floats of either sign."""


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


class Evidence:
    """Trials as the objective saw them.

    Args:
        encoding: The search space.
        results: The trials, best first.
        positions: One row for each.
        directions: The study's.
    """

    def __init__(
        self,
        encoding: Encoding,
        results: list[FinishedTrial],
        positions: np.ndarray,
        directions: Sequence[Direction],
    ) -> None:
        self.encoding, self.results = encoding, results
        used = np.array([[name in r.trial.params for name in encoding.space] for r in results])
        standings = np.array([result.rank.standing for result in results])
        self.ran = standings != Standing.FAILED
        """Whether a trial is sure to have chosen all its parameters."""
        feasible = standings == Standing.FEASIBLE
        self.losses = np.array([losses(r.trial, directions) for r in results]) / OVERFLOW_DIVISOR
        """A column for each objective. NaN where a trial has none that can be believed."""
        self.losses[~feasible] = np.nan
        self.doubts = np.zeros(len(results))
        """The variance of a pruned trial's standardized loss, which is read from its curve."""
        if len(directions) == 1 and (pruned := standings == Standing.PRUNED).any():
            rows = np.flatnonzero(feasible | pruned)
            outlook = Outlook([results[row].trial for row in rows], directions[0])
            self.losses[pruned, 0] = outlook.lagging_losses()[pruned[rows]] / OVERFLOW_DIVISOR
            self.doubts[rows] = CURVE_DOUBT * outlook.doubts()

        snapped = encoding.snap(positions)
        self._branches = Branches(encoding, snapped[self.ran], used[self.ran])
        self.layout = Layout(encoding, self._branches.conditional)
        self.points = self.layout.points(snapped, used)
        on = used[:, encoding.owners]
        proven = positions[on.argmax(axis=0), np.arange(encoding.width)]
        self.positions = np.where(on, positions, proven)
        """An unused parameter has its value in the best trial that used it, not an untested one."""

    def points_of(self, positions: np.ndarray) -> Points:
        snapped = self.encoding.snap(positions)
        return self.layout.points(snapped, self._branches.used_by(snapped))

    def distances(self, points: Points, relevances: np.ndarray) -> np.ndarray:
        """From the best trial, with each parameter weighed by its relevance."""
        steps = points.place - self.points.place[0]
        return np.linalg.norm(steps * relevances[self.layout.place_owners], axis=1)

    def warped(self, rows: np.ndarray, offset: float, objective: int = 0) -> np.ndarray:
        """Standardized losses, with a logarithm compressing the worst. A trial without a usable
        value stands in as a bad one, so that its neighbourhood is avoided.

        Args:
            rows: Which trials, best first.
            offset: The logarithm is nearly straight within so many median gaps of the best loss.
            objective: Its index.
        """
        own = self.losses[rows, objective]
        usable = np.isfinite(own)
        if len(set(own[usable])) < LEAST_DISTINCT_LOSSES:
            ranks = (self.results[row].rank for row in rows)
            keys = [
                (0, 0, loss) if rank.standing == Standing.FEASIBLE else rank[:3]
                for rank, loss in zip(ranks, own, strict=True)
            ]
            logs = np.array(list(map(sorted(keys).index, keys)), dtype=float)
        else:
            gaps = own[usable] - own[usable].min()
            values = np.log(gaps + offset * np.median(gaps[gaps > 0]))
            bad = 0 if usable.all() else np.quantile(values, BAD_QUANTILE)
            logs = np.where(own < 0, values.min(), bad)
            logs[usable] = values
        return (logs - logs.mean()) / (logs.std() or 1)
