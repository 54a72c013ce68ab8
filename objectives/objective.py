"""The function from an Optuna trial to a validation R²."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from optuna import TrialPruned
from optuna.trial import BaseTrial, FrozenTrial, TrialState

from objectives.errors import InputError
from objectives.metrics import Scores
from objectives.model import Model, Params, Setup
from objectives.models import model_class
from objectives.screening.task import ScreenedTask
from objectives.task import Task
from objectives.tuning.outcome import Outcome
from objectives.tuning.pruning import EPOCHS
from objectives.tuning.spaces import extremes, middle, nearest_inside, resolve_space, suggest
from samplers.core import ranking


class DamObjective:
    """Fits one model on the training period. Maximise it with any sampler."""

    def __init__(
        self,
        task: Task,
        model: str,
        space: str = "default",
        ranges: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> None:
        self.task, self.model = ScreenedTask.of(task), model
        self.setup = Setup(task.settings.horizon, task.settings.history, seed)
        self.model_class = model_class(model)
        self.space, self.fixed = resolve_space(
            self.model_class, space, ranges or {}, self.setup.history
        )
        if self.model_class.needs_thermometers and not task.record.roles.temperatures:
            raise InputError(f"{model} needs [data] temperatures. Name some, or use hst.")
        # A model refuses what it cannot do as it is built: better now than trial after trial.
        self.build(self.default_params)
        for name, distribution in self.space.items():
            for value in extremes(distribution):
                self.build(self.default_params | {name: value})

    @property
    def default_params(self) -> Params:
        return self._inside(self.model_class.defaults)

    @property
    def starting_params(self) -> list[Params]:
        """The untuned model, and then its first guess if the space sets that apart."""
        guess = self._inside(self.model_class.defaults | self.model_class.first_guess)
        return [self.default_params] + [guess] * (guess != self.default_params)

    def build(self, params: Params) -> Model:
        return self.model_class(self.fixed | params, self.setup)

    def suggest(self, trial: BaseTrial) -> Params:
        return {name: suggest(trial, name, self.space[name]) for name in self.space}

    def __call__(self, trial: BaseTrial) -> float:
        return self.evaluate(self.suggest(trial), trial)

    def evaluate(self, params: Params, trial: BaseTrial) -> float:
        model = self.build(params)
        if "epochs" in model.params:
            trial.set_user_attr(EPOCHS, model.params["epochs"])

        def report(epoch: int) -> None:
            trial.report(self._validate(model).pooled_r2, epoch)
            if epoch < model.params["epochs"] and trial.should_prune():
                raise TrialPruned

        model.fit(self.task.training_record, report)
        scores = self._validate(model)
        rmse = scores.per_point["rmse"]
        trial.set_user_attr("rmse", dict(zip(rmse.index, np.round(rmse, 6), strict=True)))
        return scores.pooled_r2

    def estimate_trial_seconds(self) -> float | None:
        model = self.build({name: middle(self.space[name]) for name in self.space})
        return model.estimate_fit_seconds(self.task.training_record)

    def finish(self, trials: Sequence[FrozenTrial]) -> Outcome:
        complete = best_first(trials)
        best = complete[0]
        why = f"Trial {best.number} has the highest validation R² of {len(complete)} completed."
        params = self.fixed | best.params
        return Outcome.of(self.task, self.model, params, self.setup.seed, best.values[0], why)

    def _inside(self, params: Params) -> Params:
        return {name: nearest_inside(self.space[name], params[name]) for name in self.space}

    def _validate(self, model: Model) -> Scores:
        task = self.task
        return task.validate(model.forecast(task.tuning_record, task.validation))


def best_first(trials: Sequence[FrozenTrial]) -> list[FrozenTrial]:
    """The feasible trials, from the highest validation R² down. There must be one."""
    if feasible := ranking.best_first(trials, "maximize"):
        return feasible
    any_complete = any(trial.state == TrialState.COMPLETE for trial in trials)
    lack = "has met its constraints" if any_complete else "has completed"
    raise InputError(f"no trial {lack} yet, so there is no model to finish.")
