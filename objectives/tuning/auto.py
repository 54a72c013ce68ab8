"""The search called `auto`: many model families in one study, and a blend of the best."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from optuna.distributions import CategoricalDistribution
from optuna.trial import BaseTrial, FrozenTrial

from objectives.errors import InputError, unknown
from objectives.model import Model, Params, Space
from objectives.models import MODELS, model_class
from objectives.models.blend import choose_weights
from objectives.objective import DamObjective, best_first
from objectives.pictures import Picture, Table
from objectives.record import Record
from objectives.screening.task import ScreenedTask
from objectives.task import Task
from objectives.tuning.outcome import Outcome
from objectives.tuning.spaces import suggest
from samplers.portfolio import FAMILY, Family

FAMILIES = ("hst", "hstt", "htt", "kalman", "svr", "rf", "catboost", "mlp", "sagru", "stformer")
"""Cheapest first, so that a small budget stays quick."""
FINALISTS = 4


class AutoObjective:
    """A trial is one family and its parameters, named like `svr.gamma`.

    In `ranges`, `family` lists the families to try, and a family's name holds its own ranges.
    """

    def __init__(
        self,
        task: Task,
        space: str = "default",
        ranges: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> None:
        self.task, self.seed = ScreenedTask.of(task), seed
        ranges = dict(ranges or {})
        if space != "default" and FAMILY not in ranges:
            raise InputError(f"space '{space}' belongs to one model. Name it, as in --model sagru.")
        names = _family_names(ranges.pop(FAMILY, None), task)
        for name, given in ranges.items():
            if name not in names or not isinstance(given, Mapping) or "low" in given:
                raise InputError(
                    f"auto cannot place the range '{name}'. Name a model, or put the range under "
                    f"one of its families, as in [search.ranges.svr]: {', '.join(names)}."
                )
        self.objectives = {
            name: DamObjective(self.task, name, space, ranges.get(name), seed) for name in names
        }
        self.families = {
            name: Family(_prefixed(name, each.space), _prefixed(name, each.default_params))
            for name, each in self.objectives.items()
        }
        self.space: Space = {FAMILY: CategoricalDistribution(names)}
        for family in self.families.values():
            self.space.update(family.space)

    def suggest(self, trial: BaseTrial) -> Params:
        name = suggest(trial, FAMILY, self.space[FAMILY])
        space = self.families[name].space
        return {FAMILY: name} | {key: suggest(trial, key, space[key]) for key in space}

    def __call__(self, trial: BaseTrial) -> float:
        name, params = _split(self.suggest(trial))
        return self.objectives[name].evaluate(params, trial)

    def estimate_trial_seconds(self) -> None:
        """What a trial costs depends on which families win."""

    def finish(self, trials: Sequence[FrozenTrial]) -> Outcome:
        leaders: dict[str, FrozenTrial] = {}
        for trial in best_first(trials):
            leaders.setdefault(trial.params[FAMILY], trial)
        finalists = dict(_split(trial.params) for trial in list(leaders.values())[:FINALISTS])
        task = self.task
        models = {name: self.objectives[name].build(params) for name, params in finalists.items()}
        for model in models.values():
            model.fit(task.training_record)
        weights, blended = self._weigh(models, task.tuning_record)
        load_weights = 0 * weights
        if from_loads := {name: each for name, each in models.items() if each.works_from_loads}:
            load_weights.update(
                self._weigh(from_loads, task.tuning_record.hide_readings_from(0))[0]
            )
        used = (weights + load_weights).any(axis=1)
        chosen = {name: self.objectives[name].fixed | finalists[name] for name in used[used].index}
        members = [
            {
                "model": name,
                "params": params,
                "weights": weights.loc[name].tolist(),
                "load_weights": load_weights.loc[name].tolist(),
            }
            for name, params in chosen.items()
        ]
        weights = weights[weights.any(axis=1)]
        r2 = task.validate(blended).pooled_r2
        why = _explain(leaders, weights, len(finalists))
        outcome = Outcome.of(task, "auto", {"members": members}, self.seed, r2, why)
        return replace(
            outcome,
            best_params={k: v for name in chosen for k, v in _prefixed(name, chosen[name]).items()},
            choice=_tables(trials, leaders, weights),
        )

    def _weigh(self, models: dict[str, Model], record: Record) -> tuple[pd.DataFrame, np.ndarray]:
        """Weights [family, point], and the blend's validation forecast from this record."""
        period = self.task.validation
        predicted = np.array([model.forecast(record, period) for model in models.values()])
        weights = choose_weights(self.task.tuning_record.readings[period] - predicted)
        table = pd.DataFrame(weights, pd.Index(models, name=FAMILY), record.roles.points)
        return table, (weights[:, None] * predicted).sum(axis=0)


def _family_names(given: Any, task: Task) -> list[str]:
    if given is None:
        has_thermometers = bool(task.record.roles.temperatures)
        return [n for n in FAMILIES if has_thermometers or not model_class(n).needs_thermometers]
    names = [str(name) for name in (given if isinstance(given, list) else [given])]
    others = [name for name in MODELS if name != "auto"]
    for name in names or [""]:
        if name not in others:
            raise unknown(FAMILY, name, others)
    return list(dict.fromkeys(names))


def _prefixed(family: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{family}.{name}": value for name, value in values.items()}


def _split(params: Params) -> tuple[str, Params]:
    own = {key.partition(".")[2]: value for key, value in params.items() if key != FAMILY}
    return params[FAMILY], own


def _explain(leaders: dict[str, FrozenTrial], weights: pd.DataFrame, finalists: int) -> str:
    name, best = next(iter(leaders.items()))
    first = f"Of {len(leaders)} model families, {name} did best alone ({best.value:.4f})."
    if list(weights.index) == [name]:
        return f"{first} Blending did not lower its validation error, so it is used alone."
    shares = weights.mean(axis=1).sort_values(ascending=False)
    blend = ", ".join(f"{family} {share:.0%}" for family, share in shares.items())
    return (
        f"{first} Each point takes the mix of the best {finalists} that suits its validation "
        f"readings: on average {blend}."
    )


def _tables(
    trials: Sequence[FrozenTrial], leaders: dict[str, FrozenTrial], weights: pd.DataFrame
) -> list[Picture]:
    tried = [trial.params.get(FAMILY) for trial in trials]
    rows = {
        name: {"trials": tried.count(name), "best trial": best.number, "validation R²": best.value}
        for name, best in leaders.items()
    }
    return [
        Table(
            "Model families tried",
            "Each family is tried once untuned. The better it ranks, the more trials follow.",
            pd.DataFrame.from_dict(rows, orient="index").rename_axis(FAMILY),
        ),
        Table(
            "Weights of the blend",
            "Chosen for each point on the validation period. The test period played no part.",
            weights.T.rename_axis("point"),
        ),
    ]
