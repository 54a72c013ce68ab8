"""Ends a training whose learning curve is not heading for the best value."""

import math
from numbers import Real
from typing import Any

import numpy as np
from optuna import Study
from optuna.pruners import BasePruner
from optuna.trial import FrozenTrial, TrialState

from samplers.core.curves import RUNGS, Outlook, longest_training, planned_steps, steps_done
from samplers.core.pauses import continued_from, without_superseded
from samplers.core.ranking import LARGEST_LOSS, as_loss, best_first, is_feasible

CAUTION, WARMUP = 1.2, 0.125
BEST_TRIALS, RECENT_TRIALS = 30, 70
"""The completed and the pruned trials that it learns from, which bounds its cost."""


class CurvePruner(BasePruner):
    """Learns from the study's own curves how much a training can still gain.

    It works with any sampler, and prunes nothing until one trial has completed. Trainings that
    differ in length are compared at equal shares of it, if each sets the user attribute "epochs".

    Args:
        caution: A trial ends if it would not become the best even with so many standard
            deviations of luck.
        warmup: The share of its steps that every trial is given.
        within: If it names a parameter, only trials with the same value of it are compared.
    """

    _least_gain = 0.007
    """A whole training must promise this share of the best loss, or of the losses' range if that
    is less. Otherwise every trial on a plateau would run to its end."""

    def __init__(self, caution: float = CAUTION, warmup: float = WARMUP, within: str = "") -> None:
        for name, value, most in ("caution", caution, math.inf), ("warmup", warmup, 1):
            if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= value < most:
                raise ValueError(f"{name} must be a number from 0 to below {most}, not {value!r}")
        self._caution, self._within = caution, within
        self._rungs = RUNGS[warmup <= RUNGS]
        self._due: dict[object, float] = {}
        """The step of each trial's next rung. Until then the study need not be read."""

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        rivals = self._rivals_at_rung(study, trial, self._rungs)
        if not rivals or not is_feasible(rivals[0]):
            return False
        if has_diverged(trial, study):
            return True
        outlook = Outlook([*rivals, trial], study.direction)
        return bool(outlook.losses(-self._caution)[-1] > self._to_beat(outlook)[-1])

    def _rivals_at_rung(
        self, study: Study, trial: FrozenTrial, shares: np.ndarray
    ) -> list[FrozenTrial] | None:
        """None unless the trial has reached another of these rungs since it was last asked."""
        key, done = (trial.number, trial.datetime_start), steps_done(trial)
        if done < self._due.get(key, 1):
            return None
        trials = study.get_trials(False)
        rivals = self._rivals(study, trial.params.get(self._within), trials)
        if not (planned := planned_steps(trial, longest_training(rivals))):
            return None
        # The rung at which a training was paused has been judged.
        earlier = [other for other in trials if other.number == continued_from(trial)]
        rungs = shares * planned
        rungs = rungs[rungs > max(map(steps_done, earlier), default=0)]
        self._due[key] = rungs[rungs > done].min(initial=math.inf)
        if not (rungs <= done).any() or done >= planned:
            return None
        return [rival for rival in rivals if rival.number != continued_from(trial)]

    def _rivals(self, study: Study, kind: Any, trials: list[FrozenTrial]) -> list[FrozenTrial]:
        """The best completed trials, in order, and then the latest pruned ones."""
        alike = [
            other
            for other in without_superseded(trials)
            if other.intermediate_values and other.params.get(self._within) == kind
        ]
        pruned = [other for other in alike if other.state == TrialState.PRUNED]
        return best_first(alike, study.direction)[:BEST_TRIALS] + pruned[-RECENT_TRIALS:]

    def _to_beat(self, outlook: Outlook) -> np.ndarray:
        """The loss that makes the rest of each training worth its steps. The best comes first."""
        best = outlook.latest[0]
        if np.isnan(best):
            return outlook.remaining * np.nan
        scale = min(abs(best), np.nanmax(outlook.latest) - np.nanmin(outlook.latest))
        return np.asarray(best - self._least_gain * scale * outlook.remaining)


def has_diverged(trial: FrozenTrial, study: Study) -> bool:
    latest = trial.intermediate_values[max(trial.intermediate_values)]
    return not as_loss(latest, study.direction) < LARGEST_LOSS
