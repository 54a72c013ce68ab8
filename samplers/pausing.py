"""Pauses trainings, and chooses between going on with one and trying a new configuration."""

import math
from collections.abc import Container
from typing import Any, NamedTuple

import numpy as np
from optuna import Study
from optuna.trial import FrozenTrial, TrialState

from samplers.core import schedule
from samplers.core.curves import Outlook, longest_training, planned_steps, steps_done
from samplers.core.internals import is_enqueued
from samplers.core.pauses import continued_from, resumable, without_superseded
from samplers.core.ranking import best_first, is_feasible
from samplers.pruner import CurvePruner, has_diverged

RUNG_STRIDE = 2
"""A pause is considered at every second rung, which is each time that a training has doubled."""
OPENING_TRIALS = 10
"""So many only run to their first rung, so that there is a choice."""
DEEP_SHARE, SHARE_TRIALS = 0.4, 100
"""A training goes beyond its first rung only while less than this share of the steps of so many
latest trials did."""
CLOSING_TRIALS = 3
"""The last ones are not paused, since only a completed trial can be the result."""
MOST_KEPT = 10
"""Of the paused trials' checkpoints."""


class Prospects(NamedTuple):
    """Of unfinished trainings of one kind."""

    hopeful: list[int]
    """The numbers of their trials, from the one that would end best with luck."""
    leader: int | None
    """Of those that are expected to beat the best completed trial, the first."""
    choice: int | None
    """Of those that would beat it with luck, the first."""


class PausingPruner(CurvePruner):
    """A `CurvePruner` for trials that can go on from a checkpoint. The arguments are the same.

    Whoever runs the trials asks `to_continue` before each, and `pause` in place of `prune`. Its
    answers follow from the study alone, so any worker can ask.
    """

    _least_gain = 0.001  # `DEEP_SHARE` already bounds what a plateau can waste

    def pause(self, study: Study, trial: FrozenTrial) -> list[int] | None:
        """None if the trial is to go on. Or else the numbers of the paused trials and its own,
        from the most promising. Those beyond `MOST_KEPT` need no checkpoint."""
        # Whoever enqueues a configuration wants its value, and it may well start slowly.
        is_wanted = is_enqueued(trial) and continued_from(trial) is None
        if is_wanted or schedule.length(trial) - trial.number <= CLOSING_TRIALS:
            return [] if self.prune(study, trial) else None
        rivals = self._rivals_at_rung(study, trial, self._rungs[::RUNG_STRIDE])
        if rivals is None:
            return None
        trials = study.get_trials(False)
        if has_diverged(trial, study):
            return []
        if not any(map(is_feasible, rivals)) and self._is_oldest(trial, trials):
            return None  # so that a search that is cut short has a result
        kept = resumable(trials)
        prospects = self._prospects(study, rivals, [*self._like(trial, kept), trial])
        if prospects.leader == trial.number and not self._is_at_first_rung(trial, rivals):
            return None
        if prospects.choice == trial.number and self._may_deepen(trial, trials):
            return None
        # The kinds take turns, so that each keeps its most promising.
        places = {number: place for place, number in enumerate(prospects.hopeful)}
        for kind in {each.params.get(self._within) for each in kept if each.number not in places}:
            order = self._prospects_of(study, kind, trials, kept).hopeful
            places |= {number: place for place, number in enumerate(order)}
        return sorted(places, key=lambda number: (places[number], -number))

    def to_continue(
        self, study: Study, trial: FrozenTrial, lost: Container[int] = ()
    ) -> FrozenTrial | None:
        """The paused trial from which a new one is to go on, or None for a new configuration.

        Args:
            study: That of the trial.
            trial: It has no parameters yet.
            lost: The numbers of trials whose checkpoints have turned out to be missing.
        """
        trials = study.get_trials(False)
        kept = {each.number: each for each in resumable(trials) if each.number not in lost}
        is_closing = schedule.length(trial) - trial.number <= CLOSING_TRIALS
        if not kept or not (is_closing or self._may_deepen(trial, trials)):
            return None
        paused = [*kept.values()]
        leading = [*best_first(trials, study.direction), *paused]
        for kind in dict.fromkeys(each.params.get(self._within) for each in leading):
            if (choice := self._prospects_of(study, kind, trials, paused).choice) is not None:
                return kept[choice]
        return None

    def _prospects_of(
        self, study: Study, kind: Any, trials: list[FrozenTrial], kept: list[FrozenTrial]
    ) -> Prospects:
        if not (alike := [each for each in kept if each.params.get(self._within) == kind]):
            return Prospects([], None, None)
        return self._prospects(study, self._rivals(study, kind, trials), alike)

    def _prospects(
        self, study: Study, rivals: list[FrozenTrial], unfinished: list[FrozenTrial]
    ) -> Prospects:
        numbers = [each.number for each in unfinished]
        others = [rival for rival in rivals if rival.number not in numbers]
        outlook, own = Outlook([*others, *unfinished], study.direction), slice(len(others), None)
        if any(map(is_feasible, others)):
            hopes, means = outlook.losses(-self._caution)[own], outlook.losses()[own]
            bars = self._to_beat(outlook)[own]
        else:
            hopes = means = outlook.latest[own]
            bars = np.full(len(numbers), math.inf)

        def first(losses: np.ndarray) -> int | None:
            return next((numbers[row] for row in losses.argsort() if losses[row] < bars[row]), None)

        return Prospects([numbers[row] for row in hopes.argsort()], first(means), first(hopes))

    def _like(self, trial: FrozenTrial, trials: list[FrozenTrial]) -> list[FrozenTrial]:
        kind = trial.params.get(self._within)
        return [other for other in trials if other.params.get(self._within) == kind]

    def _is_oldest(self, trial: FrozenTrial, trials: list[FrozenTrial]) -> bool:
        return not any(
            other.state == TrialState.RUNNING and other.number < trial.number
            for other in self._like(trial, trials)
        )

    def _is_at_first_rung(self, trial: FrozenTrial, rivals: list[FrozenTrial]) -> bool:
        rungs = self._rungs[::RUNG_STRIDE] * planned_steps(trial, longest_training(rivals))
        return bool(np.sum(rungs <= steps_done(trial)) <= 1)

    def _may_deepen(self, trial: FrozenTrial, trials: list[FrozenTrial]) -> bool:
        if trial.number < OPENING_TRIALS:
            return False
        latest = without_superseded(trials[-SHARE_TRIALS:])
        longest = longest_training(latest)
        done = np.array([steps_done(each) for each in latest])
        first = np.ceil(
            self._rungs.min(initial=1) * np.array([planned_steps(each, longest) for each in latest])
        )
        return bool(np.maximum(done - first, 0).sum() < DEEP_SHARE * done.sum())
