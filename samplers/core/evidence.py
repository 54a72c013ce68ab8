"""What the surrogate learns from: a bounded choice of trials, as points and scaled losses."""

import math
from collections.abc import Sequence
from functools import cached_property
from heapq import nlargest

import numpy as np
from optuna.trial import FrozenTrial
from scipy.spatial.distance import cdist

from samplers.core.branches import Branches
from samplers.core.curves import Outlook
from samplers.core.encoding import Encoding
from samplers.core.pauses import is_paused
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
PAUSED_DOUBT = 0.1
"""Where nearly all trials are paused alike, they share most of their error, and it cancels."""
APART = 0.4
"""Trials count as separate looks at the space beyond this distance for each parameter."""
OUTLIER_LEAP, SOUND_LOOKS, SOUND_SHARE = 100, 3, 0.25
"""Losses are outliers from a leap of so many times the size and the range of the lower ones,
if those hold so many of the looks, and such a share."""
OVERFLOW_DIVISOR = 8
"""Keeps a gap plus its offset finite, even between the largest floats of either sign."""


def informative(trials: TrialIndex) -> list[FinishedTrial]:
    """The best trials and the latest, best first. A failure counts, unless it was run again
    or came before any parameter was chosen."""
    numbers = trials.results.keys() - trials.superseded
    recent = (trials.results[number] for number in nlargest(RECENT_TRIALS, numbers))
    chosen = {
        result.rank: result
        for result in (*trials.ranked[:BEST_TRIALS], *recent)
        if result.rank.standing != Standing.FAILED or not _is_accident(result.trial, trials)
    }
    return [chosen[rank] for rank in sorted(chosen)]


def _is_accident(trial: FrozenTrial, trials: TrialIndex) -> bool:
    return not trial.params or trials.retried.holds(trial.params, trial.distributions)


def _losses_and_doubts(
    results: list[FinishedTrial], directions: Sequence[Direction]
) -> tuple[np.ndarray, np.ndarray]:
    standings = np.array([result.rank.standing for result in results])
    feasible, pruned = standings == Standing.FEASIBLE, standings == Standing.PRUNED
    known = np.array([losses(result.trial, directions) for result in results], dtype=float)
    known[~feasible], doubts = np.nan, np.zeros(len(results))
    if len(directions) == 1 and pruned.any():
        rows = np.flatnonzero(feasible | pruned)
        outlook = Outlook([results[row].trial for row in rows], directions[0])
        # Only a trial that can go on may lead, since only a completed one can be the result.
        may_lead = any(is_paused(results[row].trial) for row in rows)
        estimates = outlook.losses() if may_lead else outlook.lagging_losses()
        known[pruned, 0] = estimates[pruned[rows]]
        doubts[rows] = (PAUSED_DOUBT if may_lead else CURVE_DOUBT) * outlook.doubts()
    return known, doubts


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
        known, doubts = _losses_and_doubts(results, directions)
        if any(is_paused(result.trial) for result in results):  # such a one may lead
            order = known[:, 0].argsort(kind="stable")
            results = [results[row] for row in order]
            positions, known, doubts = positions[order], known[order], doubts[order]
        self.encoding, self.results = encoding, results
        used = np.array([[name in r.trial.params for name in encoding.space] for r in results])
        standings = np.array([result.rank.standing for result in results])
        self.ran = standings != Standing.FAILED
        """Whether a trial is sure to have chosen all its parameters."""
        feasible = standings == Standing.FEASIBLE
        self.losses = known / OVERFLOW_DIVISOR
        """A column for each objective. NaN where a trial has none that can be believed."""
        self.doubts = doubts
        """The variance of a pruned trial's standardized loss, which is read from its curve."""

        snapped = encoding.snap(positions)
        self._branches = Branches(encoding, snapped[self.ran], used[self.ran])
        self.layout = Layout(encoding, self._branches.conditional)
        self.points = self.layout.points(snapped, used)
        on = used[:, encoding.owners]
        proven = positions[on.argmax(axis=0), np.arange(encoding.width)]
        self.positions = np.where(on, positions, proven)
        """An unused parameter has its value in the best trial that used it, not an untested one."""

        is_wild = (self.losses > list(map(self._highest_sound, self.losses.T))).any(axis=1)
        self._believed = np.where(is_wild[:, None], np.nan, self.losses)
        self.broke = ~self.ran | (feasible & is_wild)
        """Whether a trial failed, or gave a loss so high that its size tells nothing."""
        self.safe = ~self.broke & (standings != Standing.INFEASIBLE)

    def looks(self, among: np.ndarray) -> list[int]:
        """The rows, of those where `among` is true, that were far from the earlier looks."""
        is_new, rows = among.copy(), []
        for row in np.argsort([result.rank.number for result in self.results]).tolist():
            if is_new[row]:
                rows.append(row)
                is_new &= ~self._is_near[row]
        return rows

    def modelled(self, rows: np.ndarray) -> np.ndarray:
        """Those of the rows that a surrogate of the loss learns from: the safe ones, as soon as
        their losses differ. Until then only the ranks of the others give a direction."""
        columns = (own[np.isfinite(own)] for own in self._believed[rows].T)
        return rows[self.safe[rows]] if any(len(set(own)) > 1 for own in columns) else rows

    def points_of(self, positions: np.ndarray) -> Points:
        snapped = self.encoding.snap(positions)
        return self.layout.points(snapped, self._branches.used_by(snapped))

    def distances(self, points: Points, relevances: np.ndarray) -> np.ndarray:
        """From the best trial, with each parameter weighed by its relevance."""
        steps = points.place - self.points.place[0]
        return np.linalg.norm(steps * relevances[self.layout.place_owners], axis=1)

    def warped(self, rows: np.ndarray, offset: float, objective: int = 0) -> np.ndarray:
        """Standardized losses, with a logarithm compressing the worst. A pruned trial without a
        usable value stands in as a bad one, so that its neighbourhood is avoided.

        Args:
            rows: Which trials, best first.
            offset: The logarithm is nearly straight within so many median gaps of the best loss.
            objective: Its index.
        """
        own = self._believed[rows, objective]
        usable = np.isfinite(own)
        if len(set(own[usable])) < LEAST_DISTINCT_LOSSES:
            ranks = (self.results[row].rank for row in rows)
            keys = [
                (0, 0, loss) if rank.standing == Standing.FEASIBLE else rank[:3]
                for rank, loss in zip(ranks, self.losses[rows, objective], strict=True)
            ]
            logs = np.array(list(map(sorted(keys).index, keys)), dtype=float)
        else:
            gaps = own[usable] - own[usable].min()
            values = np.log(gaps + offset * np.median(gaps[gaps > 0]))
            bad = 0 if usable.all() else np.quantile(values, BAD_QUANTILE)
            logs = np.where(own < 0, values.min(), bad)
            logs[usable] = values
        return (logs - logs.mean()) / (logs.std() or 1)

    @cached_property
    def _is_near(self) -> np.ndarray:
        place = self.points.place
        return cdist(place, place) < APART * math.sqrt(self.layout.parameters)

    def _highest_sound(self, own: np.ndarray) -> float:
        """Above it lie infinity, and outliers such as a penalty of 1e10 or a diverged training.
        The logarithm would leave them all of the variance. No finite loss on the front is an
        outlier: one objective is often near zero at an end of it."""
        levels = np.unique(own[np.isfinite(own)])
        sizes = np.maximum(levels - levels[:1], np.abs(levels))
        on_front = np.isfinite(own) & [result.rank.shortfall == 0 for result in self.results]
        least = own[on_front].max(initial=-np.inf) if self.losses.shape[1] > 1 else -np.inf
        may_be_last = (levels >= least) & (np.arange(len(levels)) >= LEAST_DISTINCT_LOSSES - 1)
        for level in levels[:-1][may_be_last[:-1] & (np.diff(levels) / OUTLIER_LEAP > sizes[:-1])]:
            is_lower = own[self.looks(np.isfinite(own))] <= level
            if is_lower.sum() >= max(SOUND_LOOKS, SOUND_SHARE * len(is_lower)):
                return float(level)
        return float(np.finfo(float).max)
