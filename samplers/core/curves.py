"""Where an unfinished learning curve would end, judged by the curves that went further."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from optuna.distributions import FloatDistribution, IntDistribution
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
SCATTER = 0.02
"""The variance of the remaining gain between trials whose curves and parameters are alike."""
PLACE_VARIANCE, PLACE_REACH = 0.1, 0.3
"""Of how that gain depends on the parameters, and over what share of their ranges it changes."""
LEVEL_VARIANCE, SLOPE_VARIANCE = 0.1, 0.3
"""Of how it depends on a curve's level and slope."""
PRIOR_WEIGHT = 3
"""The scale of these variances is learnt too, and theirs counts as so many curves."""
LEAST_SPREAD = 0.09
"""Of the final losses, as a variance."""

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


def _closeness(trials: Sequence[FrozenTrial]) -> np.ndarray:
    """Of each two trials' parameters, from 0 to 1. One that only one of them has is far apart."""
    space = {name: each for trial in trials for name, each in trial.distributions.items()}
    space = {name: each for name, each in sorted(space.items()) if not each.single()}
    if not space:
        return np.eye(len(trials))
    squares = np.zeros((len(trials), len(trials)))
    for name, distribution in space.items():
        has = np.array([name in trial.params for trial in trials])
        own = [
            t.distributions[name].to_internal_repr(t.params[name]) for t in compress(trials, has)
        ]
        places = np.full(len(trials), -1.0)
        if isinstance(distribution, FloatDistribution | IntDistribution):
            scale = np.log if distribution.log else np.asarray
            low, high = scale([distribution.low, distribution.high])
            places[has] = (scale(own) - low) / (high - low)
        else:
            places[has] = own
        squares += np.minimum(np.abs(places[:, None] - places), 1) ** 2
    return np.exp(-squares / (2 * PLACE_REACH**2 * len(space)))


class Outlook:
    """The final losses of trials, of which some have not run to their end.

    The gain that remains after a rung is a Gaussian process over the level and slope there, and the
    trial's parameters. Later rungs come first, so that a stopped trial can inform the shorter ones.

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
        self.remaining = 1 - np.append(RUNGS, 1)[last]
        """The share of each training that lies beyond that."""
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
        self._closeness = _closeness(trials)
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
        return self._variances / np.maximum(spread, LEAST_SPREAD)

    def _unwarped(self, logs: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(logs, np.log(LARGEST_LOSS))) - self._offset + self._least

    def _extend(self, logs: np.ndarray, rung: int, stopped: np.ndarray) -> None:
        level = logs[:, rung]
        traits = np.c_[level, np.nan_to_num(logs[:, max(rung - SLOPE_RUNGS, 0)] - level)]
        further = np.isfinite(self._finals + level)
        if not further.any():
            return
        remaining = -np.log(RUNGS[rung]) / EARLY
        gains = (self._finals - level)[further]
        traits = (traits - traits[further].mean(axis=0)) * np.sqrt([LEVEL_VARIANCE, SLOPE_VARIANCE])
        own = PLACE_VARIANCE * self._closeness + SCATTER * np.eye(len(level))
        covariance = 1 + remaining * (traits @ traits.T + own)  # the 1 is for their mean
        known = covariance[np.ix_(further, further)] + np.diag(self._variances[further])
        cross = covariance[np.ix_(further, stopped)]
        solved = np.linalg.solve(known, np.c_[gains - gains.mean(), cross])
        misfit = (gains - gains.mean()) @ solved[:, 0]
        surprise = (PRIOR_WEIGHT + misfit) / (PRIOR_WEIGHT + len(gains) - 1)
        unexplained = covariance.diagonal()[stopped] - (cross * solved[:, 1:]).sum(axis=0)
        self._finals[stopped] = level[stopped] + gains.mean() + solved[:, 0] @ cross
        self._variances[stopped] = np.maximum(unexplained, 0) * surprise
