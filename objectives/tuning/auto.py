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
from objectives.models import ModelRegistry, Supplied
from objectives.models.blend import choose_weights
from objectives.models.registry import AUTO
from objectives.pictures import Picture, PlainTable
from objectives.record import Record
from objectives.screening.screened_task import ScreenedTask
from objectives.task import Task
from objectives.tuning.definition import SearchDefinition, describe_space, prefixed, unprefixed
from objectives.tuning.outcome import Outcome
from objectives.tuning.spaces import suggest
from objectives.tuning.tunable import TunableModel, best_first
from samplers.portfolio import FAMILY, Family

FAMILIES = ("hst", "hstt", "htt", "kalman", "svr", "rf", "catboost", "mlp", "sagru", "stformer")
"""Cheapest first, so that a small budget stays quick."""
FINALISTS = 4


class AutoObjective:
    """A trial is one family and its parameters, named like `svr.gamma`.

    Args:
        task: The record and its periods.
        space: Which space of each family to search.
        ranges: `family` lists the families to try, by name or as classes. A family's name holds
            its own ranges.
        seed: The seed of every fit.
        models: Users' classes and variants that `family` may name.
        definition: A stored `definition`, which takes the place of `space`, `ranges` and the
            families' present defaults.
        name: What the result is called: `auto`, or a variant of it in `models`.
    """

    def __init__(
        self,
        task: Task,
        space: str = "default",
        ranges: Mapping[str, Any] | None = None,
        seed: int = 0,
        *,
        models: Supplied = None,
        definition: SearchDefinition | None = None,
        name: str = AUTO,
    ) -> None:
        self.task, self.seed, self.model = ScreenedTask.of(task), seed, name
        ranges = dict(ranges or {})
        if space != "default" and FAMILY not in ranges:
            raise InputError(f"space '{space}' belongs to one model. Name it, as in --model sagru.")
        given = ranges.pop(FAMILY, None)
        if definition:
            given = definition.space[FAMILY]["choices"]
        names, self.models = _families(given, task, ModelRegistry.of(models))
        for family, own in ranges.items():
            if family not in names or not isinstance(own, Mapping) or "low" in own:
                raise InputError(
                    f"auto cannot place the range '{family}'. Name a model, or put the range under "
                    f"one of its families, as in [search.ranges.svr]: {', '.join(names)}."
                )
        self.tunables = {
            family: TunableModel(
                self.task,
                family,
                space,
                ranges.get(family),
                seed,
                models=self.models,
                definition=definition.of_family(family) if definition else None,
            )
            for family in names
        }
        self.families = {
            family: Family(prefixed(family, each.space), prefixed(family, each.default_params))
            for family, each in self.tunables.items()
        }
        self.space: Space = {FAMILY: CategoricalDistribution(names)} | self._joined("space")

    @property
    def definition(self) -> SearchDefinition:
        """To store with a study, and to give back when the study goes on."""
        return SearchDefinition(
            space=describe_space(self.space),
            fixed=self._joined("fixed"),
            defaults=self._joined("defaults"),
            revisions={family: each.revision for family, each in self.tunables.items()},
        )

    def require_comparable(self) -> None:
        """Refuse further trials if a family has changed since the definition was stored."""
        for each in self.tunables.values():
            each.require_comparable()

    def suggest(self, trial: BaseTrial) -> Params:
        name = suggest(trial, FAMILY, self.space[FAMILY])
        space = self.families[name].space
        return {FAMILY: name} | {key: suggest(trial, key, space[key]) for key in space}

    def __call__(self, trial: BaseTrial) -> float:
        name, params = _split(self.suggest(trial))
        return self.tunables[name].evaluate(params, trial)

    def estimate_trial_seconds(self) -> None:
        """What a trial costs depends on which families win."""

    def finish(self, trials: Sequence[FrozenTrial]) -> Outcome:
        leaders: dict[str, FrozenTrial] = {}
        for trial in best_first(trials):
            leaders.setdefault(trial.params[FAMILY], trial)
        finalists = dict(_split(trial.params) for trial in list(leaders.values())[:FINALISTS])
        task = self.task
        models = {name: self.tunables[name].build(params) for name, params in finalists.items()}
        for model in models.values():
            model.fit(task.training_record)
        weights, blended = self._weigh(models, task.tuning_record)
        load_weights = 0 * weights
        if from_loads := {name: each for name, each in models.items() if each.works_from_loads}:
            load_weights.update(
                self._weigh(from_loads, task.tuning_record.hide_readings_from(0))[0]
            )
        used = (weights + load_weights).any(axis=1)
        chosen = {name: self.tunables[name].fixed | finalists[name] for name in used[used].index}
        members = [
            {
                "model": name,
                "params": self.tunables[name].all_params(params),
                "weights": weights.loc[name].tolist(),
                "load_weights": load_weights.loc[name].tolist(),
            }
            for name, params in chosen.items()
        ]
        weights = weights[weights.any(axis=1)]
        r2 = task.validate(blended).pooled_r2
        why = _explain(leaders, weights, len(finalists))
        outcome = Outcome.of(
            task, self.model, {"members": members}, self.seed, r2, why, self.models
        )
        return replace(
            outcome,
            best_params={k: v for name in chosen for k, v in prefixed(name, chosen[name]).items()},
            choice=_tables(trials, leaders, weights),
        )

    def _joined(self, attribute: str) -> dict[str, Any]:
        parts = (prefixed(name, getattr(each, attribute)) for name, each in self.tunables.items())
        return {key: value for part in parts for key, value in part.items()}

    def _weigh(self, models: dict[str, Model], record: Record) -> tuple[pd.DataFrame, np.ndarray]:
        """Weights [family, point], and the blend's validation forecast from this record."""
        period = self.task.validation
        predicted = np.array([model.forecast(record, period) for model in models.values()])
        weights = choose_weights(self.task.tuning_record.readings[period] - predicted)
        table = pd.DataFrame(weights, pd.Index(models, name=FAMILY), record.roles.points)
        return table, (weights[:, None] * predicted).sum(axis=0)


def _families(given: Any, task: Task, models: ModelRegistry) -> tuple[list[str], ModelRegistry]:
    """Their names, and a registry that also knows those given as classes."""
    if given is None:
        has_thermometers = bool(task.record.roles.temperatures)
        return [n for n in FAMILIES if has_thermometers or not models[n].needs_thermometers], models
    names = []
    for family in (given if isinstance(given, list | tuple) else [given]) or [""]:
        is_plain = isinstance(family, int | float | Mapping | list)
        name, models = models.including(str(family) if is_plain else family)
        if not models.knows(name) or models.variant(name).use == AUTO:
            others = (other for other in models.names if models.variant(other).use != AUTO)
            raise unknown(FAMILY, name, others)
        names.append(name)
    return list(dict.fromkeys(names)), models


def _split(params: Params) -> tuple[str, Params]:
    return params[FAMILY], unprefixed(params[FAMILY], params)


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
        PlainTable(
            "Model families tried",
            "Each family is tried once untuned. The better it ranks, the more trials follow.",
            pd.DataFrame.from_dict(rows, orient="index").rename_axis(FAMILY),
        ),
        PlainTable(
            "Weights of the blend",
            "Chosen for each point on the validation period. The test period played no part.",
            weights.T.rename_axis("point"),
        ),
    ]
