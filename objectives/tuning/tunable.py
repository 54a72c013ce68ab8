"""One model on one task: its space, and its score for given parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from optuna import TrialPruned
from optuna.trial import BaseTrial, FrozenTrial, TrialState

from objectives.checkpoint import Checkpoint
from objectives.errors import InputError
from objectives.model import Model, Params
from objectives.models import ModelRegistry, Supplied
from objectives.screening.screened_task import ScreenedTask
from objectives.task import Task
from objectives.threads import one_thread
from objectives.tuning.definition import FIRST_REVISION, SearchDefinition, describe_space
from objectives.tuning.spaces import extremes, middle, nearest_inside, resolve_space
from objectives.tuning.validation import Errors, Score, Validation
from samplers.core.curves import EPOCHS


class TunableModel:
    """What a search of one model and each family of `auto` share. See `DamObjective`."""

    def __init__(
        self,
        task: Task,
        model: Any,
        space: str = "default",
        ranges: Mapping[str, Any] | None = None,
        seed: int = 0,
        *,
        models: Supplied = None,
        definition: SearchDefinition | None = None,
        score: Score | None = None,
    ) -> None:
        self.task = ScreenedTask.of(task)
        self.setup = task.setup(seed)
        usual: Score = "rolling" if task.record.shared_unit is None else "pooled"
        self.validation = Validation(self.task, definition.score if definition else score or usual)
        self.model, self.models = ModelRegistry.of(models).including(model)
        self.model_class = kind = self.models[self.model]
        self.defaults, self.first_guess, self.revision = (
            kind.defaults,
            kind.first_guess,
            kind.revision,
        )
        if definition is None or definition.fixed is None:
            space, options = self.models.variant(self.model).laid_over(space, ranges)
            has_flows = any(map(task.record.is_flow, task.record.roles.points))
            idle = [*kind.history_params] * (not self.setup.history) + [*kind.flow_params] * (
                not has_flows
            )
            self.space, self.fixed = resolve_space(kind, space, options, idle)
        if definition is None:
            self._refuse_what_cannot_run()
        else:
            self._take_up(definition)

    @property
    def definition(self) -> SearchDefinition:
        """To store with a study, and to give back when the study goes on."""
        return SearchDefinition(
            space=describe_space(self.space),
            fixed=self.fixed,
            defaults=self.defaults,
            first_guess=self.first_guess,
            revisions={self.model: self.revision},
            score=self.validation.score,
        )

    def require_comparable(self) -> None:
        """Refuse further trials if the model has changed since its definition was stored."""
        if self.revision != self.model_class.revision:
            raise InputError(
                f"its trials were scored with revision {self.revision} of {self.model}, and this "
                f"is revision {self.model_class.revision}, so new scores would not compare with "
                "them. It can still be reported. To search again, give the study another name."
            )

    @property
    def default_params(self) -> Params:
        return self._inside(self.defaults)

    @property
    def starting_params(self) -> list[Params]:
        """The untuned model, and then its first guess if the space sets that apart."""
        guess = self._inside(self.defaults | self.first_guess)
        return [self.default_params] + [guess] * (guess != self.default_params)

    def all_params(self, searched: Params) -> Params:
        return self.defaults | self.fixed | searched

    def build(self, params: Params, trial: BaseTrial | None = None) -> Model:
        """An unfitted model with these searched values. Its fit uses the trial's checkpoint."""
        setup = replace(self.setup, checkpoint=Checkpoint.of(trial))
        return self.models.build(self.model, self.all_params(params), setup)

    def measure(
        self, params: Params, trial: BaseTrial | None = None, from_loads: bool = False
    ) -> Errors:
        """Its validation errors. `trial` is told of each epoch, and of each point's RMSE."""
        epochs = self.build(params).params.get("epochs")

        def report(epoch: int, value: float) -> None:
            assert trial
            trial.report(value, epoch)
            if epoch < (epochs or 0) and trial.should_prune():
                raise TrialPruned

        if trial and epochs is not None:
            trial.set_user_attr(EPOCHS, epochs)
        with one_thread():
            errors = self.validation.measure(
                lambda: self.build(params, trial), report if trial else None, from_loads
            )
        if trial:
            rmse = self.validation.scores(errors.usual[-1]).per_point["rmse"]
            trial.set_user_attr("rmse", dict(zip(rmse.index, np.round(rmse, 6), strict=True)))
        return errors

    def estimate_trial_seconds(self) -> float | None:
        model = self.build({name: middle(self.space[name]) for name in self.space})
        # Unscreened, since faults do not change the time.
        seconds = model.estimate_fit_seconds(self.task.record.until(self.task.validation.start))
        return seconds and seconds * len(self.validation.periods)

    def _take_up(self, stored: SearchDefinition) -> None:
        self.space = stored.distributions()
        self.revision = stored.revisions.get(self.model, FIRST_REVISION)
        self.defaults = self.defaults | self.model_class.former_defaults | (stored.defaults or {})
        if stored.fixed is not None:
            self.fixed = stored.fixed
        if stored.first_guess is not None:
            self.first_guess = stored.first_guess

    def _refuse_what_cannot_run(self) -> None:
        if self.model_class.needs_thermometers and not self.task.record.roles.temperatures:
            raise InputError(f"{self.model} needs [data] temperatures. Name some, or use hst.")
        # A model refuses what it cannot do as it is built: better now than trial after trial.
        self.build(self.default_params)
        for name, distribution in self.space.items():
            for value in extremes(distribution):
                self.build(self.default_params | {name: value})

    def _inside(self, params: Params) -> Params:
        return {name: nearest_inside(self.space[name], params[name]) for name in self.space}


def best_first(trials: Sequence[FrozenTrial]) -> list[FrozenTrial]:
    complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
    if not complete:
        raise InputError("no trial has completed yet, so there is no model to finish.")
    return sorted(complete, key=lambda trial: -trial.values[0])
