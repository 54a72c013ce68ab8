"""The search called `auto`: many model families in one study, and an average of the best trials."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from optuna.distributions import CategoricalDistribution
from optuna.trial import BaseTrial, FrozenTrial

from objectives.errors import InputError, unknown
from objectives.model import Params, Space
from objectives.models import ModelRegistry, Supplied
from objectives.models.registry import AUTO
from objectives.screening.screened_task import ScreenedTask
from objectives.task import Task
from objectives.tuning.definition import SearchDefinition, describe_space, prefixed, unprefixed
from objectives.tuning.ending import conclude
from objectives.tuning.ensemble import DEFAULT_MODEL, Candidate, Ensemble
from objectives.tuning.outcome import Outcome
from objectives.tuning.spaces import suggest
from objectives.tuning.tunable import TunableModel, best_first
from objectives.tuning.validation import Score, Validation
from samplers.portfolio import FAMILY, Family

FAMILIES: dict[str, tuple[str, ...] | None] = {
    DEFAULT_MODEL: None,
    "persistence": None,
    "hstt": ("lag_scale", "residual_memory"),
    "kalman": ("level_floor", "smoothness"),
    "svr": ("c", "gamma", "residual_memory"),
    "mlp": ("weight_decay", "residual_memory"),
    "kalman-stformer": ("learning_rate",),
}
"""In the order of their first trials, with the parameters that are searched, or None for all."""
COSTS = {"kalman": 3, "mlp": 5, "catboost": 5, "rf": 5}
COSTS |= dict.fromkeys(["sagru", "stformer", "kalman-stformer"], 15)
"""About what a trial costs beside a quick one. A family's share of the trials is divided by it."""
MOST_FITTED_AGAIN = 8
"""Of the best trials whose errors were not kept."""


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
        score: `rolling` by default. See `DamObjective`.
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
        score: Score | None = None,
        name: str = AUTO,
    ) -> None:
        self.task, self.seed, self.model = ScreenedTask.of(task), seed, name
        self.validation = Validation(
            self.task, definition.score if definition else score or "rolling"
        )
        self.kept: dict[str, bytes] = {}
        """The validation errors of each configuration that this process has tried."""
        ranges = dict(ranges or {})
        if space != "default" and FAMILY not in ranges:
            raise InputError(f"space '{space}' belongs to one model. Name it, as in --model sagru.")
        given = ranges.pop(FAMILY, None)
        if definition:
            given = definition.space[FAMILY]["choices"]
        names, self.models = _families(given, ranges, task, ModelRegistry.of(models))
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
        for family, each in self.tunables.items():
            each.validation = self.validation
            if given is None and family not in ranges and (searched := FAMILIES[family]):
                each.space = {key: each.space[key] for key in searched if key in each.space}
        self.families = {
            family: Family(
                prefixed(family, each.space),
                prefixed(family, each.default_params),
                COSTS.get(family, 1),
            )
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
            score=self.validation.score,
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
        drawn = self.suggest(trial)
        name, params = _split(drawn)
        errors = self.tunables[name].measure(params, trial, from_loads=True)
        self.kept[_key(drawn)] = self.validation.pack(errors)
        return self.validation.value(errors.usual)

    def estimate_trial_seconds(self) -> None:
        """What a trial costs depends on which families win."""

    def finish(
        self, trials: Sequence[FrozenTrial], kept: Mapping[int, bytes] | None = None
    ) -> Outcome:
        """Average the best trials, refit them, and score that once on the test period.

        `kept` holds the errors of trials that other processes ran, by their number.
        """
        ensemble = Ensemble(self.validation, list(self.candidates(trials, kept or {})))
        return conclude(self.model, ensemble, self.tunables, trials)

    def candidates(
        self, trials: Sequence[FrozenTrial], kept: Mapping[int, bytes]
    ) -> Iterator[Candidate]:
        """Each configuration once, from the best down."""
        seen, families = set(), set()
        for place, trial in enumerate(best_first(trials)):
            (family, params), key = _split(trial.params), _key(trial.params)
            tunable, packed = self.tunables[family], kept.get(trial.number) or self.kept.get(key)
            is_default = family == DEFAULT_MODEL and params == tunable.default_params
            is_wanted = place < MOST_FITTED_AGAIN or family not in families or is_default
            if key not in seen and (packed or is_wanted):
                packed = packed or self.validation.pack(tunable.measure(params, from_loads=True))
                yield Candidate(trial.number, family, params, packed, is_default)
            seen.add(key)
            families.add(family)

    def _joined(self, attribute: str) -> dict[str, Any]:
        parts = (prefixed(name, getattr(each, attribute)) for name, each in self.tunables.items())
        return {key: value for part in parts for key, value in part.items()}


def _families(
    given: Any, ranges: Mapping[str, Any], task: Task, models: ModelRegistry
) -> tuple[list[str], ModelRegistry]:
    """Their names, and a registry that also knows those given as classes."""
    if given is None:
        has_thermometers = bool(task.record.roles.temperatures)
        usual = [n for n in FAMILIES if has_thermometers or not models[n].needs_thermometers]
        # A table of ranges brings its family in.
        given = usual + [
            n for n, own in ranges.items() if models.knows(n) and isinstance(own, Mapping)
        ]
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


def _key(params: Params) -> str:
    return repr(sorted(params.items()))
