"""Ends a training whose learning curve is not heading for the best value."""

import math
from numbers import Real

import numpy as np
from optuna import Study
from optuna.pruners import BasePruner
from optuna.trial import FrozenTrial, TrialState

from samplers.core.curves import RUNGS, Outlook, longest_training, planned_steps, steps_done
from samplers.core.ranking import LARGEST_LOSS, as_loss, best_first

BEST_TRIALS, RECENT_TRIALS = 30, 70
"""The completed and the pruned trials that it learns from, which bounds its cost."""
LEAST_GAIN = 0.007
"""A whole training must promise this share of the best loss, or of the losses' range if that is
less. Otherwise every trial on a plateau would run to its end."""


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

    def __init__(self, caution: float = 1.2, warmup: float = 0.125, within: str = "") -> None:
        for name, value, most in ("caution", caution, math.inf), ("warmup", warmup, 1):
            if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= value < most:
                raise ValueError(f"{name} must be a number from 0 to below {most}, not {value!r}")
        self._caution, self._within = caution, within
        self._rungs = RUNGS[warmup <= RUNGS]
        self._due: dict[object, float] = {}
        """The step of each trial's next rung. Until then the study need not be read."""

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        key, done = (trial.number, trial.datetime_start), steps_done(trial)
        if done < self._due.get(key, 1):
            return False
        rivals = self._rivals(study, trial)
        if not (longest := longest_training(rivals)):
            return False
        planned = planned_steps(trial, longest)
        rungs = self._rungs * planned
        is_judged = (rungs <= done).any() and done < planned
        if is_judged and self._is_beaten(study, trial, rivals, remaining=1 - done / planned):
            return True
        self._due[key] = rungs[rungs > done].min(initial=math.inf)
        return False

    def _rivals(self, study: Study, trial: FrozenTrial) -> list[FrozenTrial]:
        """The best completed trials, in order, and then the latest pruned ones."""
        kind = trial.params.get(self._within)
        alike = [
            other
            for other in study.get_trials(False, (TrialState.COMPLETE, TrialState.PRUNED))
            if other.intermediate_values and other.params.get(self._within) == kind
        ]
        pruned = [other for other in alike if other.state == TrialState.PRUNED]
        return best_first(alike, study.direction)[:BEST_TRIALS] + pruned[-RECENT_TRIALS:]

    def _is_beaten(
        self, study: Study, trial: FrozenTrial, rivals: list[FrozenTrial], remaining: float
    ) -> bool:
        latest = trial.intermediate_values[max(trial.intermediate_values)]
        if not as_loss(latest, study.direction) < LARGEST_LOSS:
            return True  # it has diverged
        outlook = Outlook([*rivals, trial], study.direction)
        best, hope = outlook.latest[0], outlook.losses(-self._caution)[-1]
        if np.isnan(best + hope):
            return False
        scale = min(abs(best), np.nanmax(outlook.latest) - np.nanmin(outlook.latest))
        return bool(hope > best - LEAST_GAIN * scale * remaining)
