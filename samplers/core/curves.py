"""Where an unfinished learning curve would end, judged by the curves that went further."""

from collections.abc import Sequence

import numpy as np
from optuna.trial import FrozenTrial, TrialState

from samplers.core.ranking import LARGEST_LOSS, Direction, as_loss

EPOCHS = "epochs"
"""The user attribute that may hold how many steps a trial would take."""
RUNGS = 0.72 ** np.arange(12, 0, -1)
"""The shares of a training at which curves are compared."""
SLOPE_RUNGS = 2
"""A curve's slope is taken over so many, which is the later half of it."""

# Priors, in logarithms of the loss's gap to the best. They hold at a twentieth of a training, and
# shrink with the logarithm of what remains.
EARLY = np.log(20)
SCATTER = 0.09
"""The variance of the remaining gain between curves that look alike."""
SCATTER_WEIGHT = 3
"""That counts as so many curves."""
LEVEL_VARIANCE, SLOPE_VARIANCE = 0.1, 0.3
"""Of how the remaining gain depends on a curve's level and slope."""

LEAST_LAG = 0.7
"""A stopped trial is taken to end at least so many deviations behind the best."""


def steps_done(trial: FrozenTrial) -> int:
    """Steps may count from 0 or from 1."""
    return max(trial.intermediate_values, default=0) + (0 in trial.intermediate_values)


def planned_steps(trial: FrozenTrial, longest: int) -> float:
    """What the trial says, or else the `longest` of the completed trials."""
    said = trial.user_attrs.get(EPOCHS)
    return said if isinstance(said, int | float) and said >= 1 else longest


def longest_training(trials: Sequence[FrozenTrial]) -> int:
    return max((steps_done(t) for t in trials if t.state == TrialState.COMPLETE), default=0)


def _curve(trial: FrozenTrial, longest: int) -> np.ndarray:
    """The first report from each rung on, and then the trial's value. NaN where there is none."""
    curve = np.full(len(RUNGS) + 1, np.nan)
    if reports := trial.intermediate_values:
        steps = sorted(reports)
        due = RUNGS * planned_steps(trial, longest) - (steps[0] == 0)
        reached = [reports[steps[i]] for i in np.searchsorted(steps, due) if i < len(steps)]
        if trial.state == TrialState.COMPLETE:  # even if it ended early
            curve[:] = trial.values[0]
        elif not np.isfinite(reports[steps[-1]]):
            return curve
        curve[: len(reached)] = reached
    return np.where(np.abs(curve) < LARGEST_LOSS, curve, np.nan)


class Outlook:
    """The final losses of trials, of which some have not run to their end.

    The gain that remains after a rung is regressed on the level and slope there, with most weight
    on similar curves. Later rungs come first, so that a stopped trial can inform the shorter ones.

    Args:
        trials: Completed, pruned and running ones.
        direction: The study's.
    """

    def __init__(self, trials: Sequence[FrozenTrial], direction: Direction) -> None:
        longest = longest_training(trials)
        curves = as_loss(1, direction) * np.array([_curve(trial, longest) for trial in trials])
        is_known = np.isfinite(curves)
        last = len(RUNGS) - is_known[:, ::-1].argmax(axis=1)
        self.latest = curves[np.arange(len(trials)), last]
        """Each trial's loss at the last rung that it reached, or at its end."""
        self._ended = np.isfinite(curves[:, -1])
        self._finals, self._variances = np.full(len(trials), np.nan), np.zeros(len(trials))
        self._least, self._offset = 0.0, 1.0
        if not self._ended.any():
            return
        self._least = np.nanmin(curves)
        gaps = self.latest[self.latest > self._least] - self._least
        self._offset = np.median(gaps) if len(gaps) else 1.0
        logs = np.log(curves - self._least + self._offset)
        self._finals = logs[:, -1].copy()
        for rung in sorted(set(last[last < len(RUNGS)]), reverse=True):
            self._extend(logs, rung, last == rung)

    def losses(self, deviations: float = 0) -> np.ndarray:
        """So many deviations above the expected. NaN where the curves say nothing."""
        return self._unwarped(self._finals + deviations * np.sqrt(self._variances))

    def lagging_losses(self) -> np.ndarray:
        """Like `losses`, but no stopped trial leads: only a finished one can be the result."""
        best = self._finals[self._ended].min(initial=np.inf)
        return self._unwarped(np.maximum(self._finals, best + LEAST_LAG * np.sqrt(self._variances)))

    def doubts(self) -> np.ndarray:
        """The variance of each loss, as a share of the variance among them."""
        spread = np.nanvar(self._finals) if self._ended.any() else 0
        return self._variances / np.maximum(spread, SCATTER)

    def _unwarped(self, logs: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(logs, np.log(LARGEST_LOSS))) - self._offset + self._least

    def _extend(self, logs: np.ndarray, rung: int, stopped: np.ndarray) -> None:
        level = logs[:, rung]
        traits = np.c_[level, np.nan_to_num(logs[:, max(rung - SLOPE_RUNGS, 0)] - level)]
        further = np.isfinite(self._finals + level)
        if not further.any():
            return
        remaining = -np.log(RUNGS[rung]) / EARLY
        gains, scatter = (self._finals - level)[further], SCATTER * remaining
        # One regression for each stopped trial, centred on it, so the intercept is its gain.
        apart = traits[further] - traits[stopped, None]
        weights = 1 / (scatter + self._variances[further] + remaining * (apart**2).sum(axis=2))
        design = np.insert(apart, 0, 1, axis=2)
        weighted = (design * weights[..., None]).transpose(0, 2, 1)
        precision = np.diag([0, 1 / LEVEL_VARIANCE, 1 / SLOPE_VARIANCE]) / remaining
        covariance, moments = np.linalg.inv(weighted @ design + precision), weighted @ gains
        fit = (covariance @ moments[..., None])[..., 0]
        misfit = np.maximum(weights @ gains**2 - (fit * moments).sum(axis=1), 0)
        surprise = (SCATTER_WEIGHT + misfit) / (SCATTER_WEIGHT + len(gains) - 1)
        self._finals[stopped] = level[stopped] + fit[:, 0]
        self._variances[stopped] = (scatter + covariance[:, 0, 0]) * surprise
