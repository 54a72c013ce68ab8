"""The function from an Optuna trial to a validation R²."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from optuna.trial import BaseTrial, FrozenTrial

from objectives.model import Params
from objectives.models import ModelRegistry, Supplied
from objectives.models.registry import AUTO
from objectives.task import Task
from objectives.tuning.auto import AutoObjective
from objectives.tuning.definition import SearchDefinition
from objectives.tuning.outcome import Outcome
from objectives.tuning.spaces import suggest
from objectives.tuning.tunable import TunableModel, best_first
from objectives.tuning.validation import Score


class DamObjective(TunableModel):
    """Fits one model on the training period. Maximise it with any sampler.

    Args:
        task: The record and its periods.
        model: A model's name, or its class.
        space: Which of the model's spaces to search.
        ranges: Changes to that space, as in `[search.ranges]`.
        seed: The seed of every fit.
        models: Users' classes and variants that `model` may name.
        definition: A stored `definition`, which takes the place of `space`, `ranges` and the
            model's present defaults.
        score: `pooled` is paper 1's R² on the validation period. `rolling` takes earlier periods
            too, and each point counts alike. By default it is `pooled` where points share a unit.
    """

    def suggest(self, trial: BaseTrial) -> Params:
        return {name: suggest(trial, name, self.space[name]) for name in self.space}

    def __call__(self, trial: BaseTrial) -> float:
        return self.validation.value(self.measure(self.suggest(trial), trial).usual)

    def finish(self, trials: Sequence[FrozenTrial]) -> Outcome:
        """Refit the best of a study's trials, and score it once on the test period."""
        complete = best_first(trials)
        best = complete[0]
        why = f"Trial {best.number} has the highest validation R² of {len(complete)} completed."
        untuned = next((trial for trial in complete if trial.params == self.default_params), None)
        if untuned and self.space:
            why += (
                f" Untuned, it has {untuned.values[0]:.4f}."
                if untuned is not best
                else " It is the untuned model, so the search bought nothing."
            )
        params, seed = self.all_params(best.params), self.setup.seed
        outcome = Outcome.of(self.task, self.model, params, seed, best.values[0], why, self.models)
        return replace(outcome, best_params=self.fixed | best.params, score=self.validation.score)


def objective_for(
    task: Task,
    model: Any,
    space: str = "default",
    ranges: Mapping[str, Any] | None = None,
    seed: int = 0,
    *,
    models: Supplied = None,
    definition: SearchDefinition | None = None,
    score: Score | None = None,
) -> DamObjective | AutoObjective:
    """The objective of any model, `auto` and its variants included. See `DamObjective`."""
    name, registry = ModelRegistry.of(models).including(model)
    variant = registry.variant(name)
    if variant.use != AUTO:
        return DamObjective(
            task, name, space, ranges, seed, models=registry, definition=definition, score=score
        )
    space, options = variant.laid_over(space, ranges)
    return AutoObjective(
        task, space, options, seed, models=registry, definition=definition, score=score, name=name
    )
