"""What a study is: the `[search]` table, and the specification that the database keeps."""

import json
import math
import re
from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, StrictInt

from objectives.errors import InputError
from objectives.models import Variant
from objectives.settings import Settings, TaskSettings
from optsvc.config.sampling import DEFAULT_SAMPLER
from samplers.core.schedule import TRIALS_FOR_BUDGET

_UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
DEFAULT_TRIALS, FEWEST_DEFAULT_TRIALS, POINTS_AT_FULL_LENGTH = 40, 16, 60
BUDGETS = ("trials", "epoch_budget", "time_budget")
# These may change when a study is resumed. Any other change would mix results that do not compare.
_ADJUSTABLE = {"trials", "workers", "time_limit", "trial_time_limit", "objective"}
_ADJUSTABLE |= {"target", "plateau", "min_improvement", "checkpoint_every", "checkpoint_limit"}
_ADJUSTABLE |= {"metric_names", "epoch_budget", "time_budget"}
ANY_NUMBER = 10**6
"""The `trials` of a study that has only a budget in epochs or in time."""
LONGEST_METRIC_NAME = 60


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([a-z]*)", value.strip())
    if not match or match[2] not in _UNITS:
        raise InputError(f"'{value}' is not a duration. Write it like 90s, 30m, 8h or 2d.")
    return float(match[1]) * _UNITS[match[2]]


def _python_number(value: Any) -> Any:
    """As from `for seed in np.arange(5)`."""
    return value.item() if isinstance(value, np.integer) else value


def _one_or_several(direction: Any) -> Any:
    """A list of one direction means that direction."""
    if direction is None:
        return None
    ways = list(direction) if isinstance(direction, list | tuple) else [direction]
    if not ways or not all(isinstance(w, str) and w in ("minimize", "maximize") for w in ways):
        raise InputError(
            f'write "minimize" or "maximize", or a list with one of them for each value that the '
            f"objective returns, not {direction!r}."
        )
    return ways if len(ways) > 1 else ways[0]


def _distinct_lines(names: list[str]) -> list[str]:
    for name in names:
        if not (name.strip() and name.isprintable() and len(name) <= LONGEST_METRIC_NAME):
            raise InputError(f"a name is one line of 1 to {LONGEST_METRIC_NAME} characters.")
        if names.count(name) > 1:
            raise InputError(f"two objectives are called '{name}'.")
    return names


def _default_pruner(settings: dict[str, Any]) -> str:
    return "none" if settings.get("objective") else "hopeless"


Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_seconds)]
Whole = Annotated[StrictInt, BeforeValidator(_python_number)]
Count = Annotated[Whole, Field(ge=1, lt=2**30)]
Finite = Annotated[float, Field(allow_inf_nan=False)]
Seed = Annotated[Whole, Field(ge=0, lt=2**31)]
Way = Literal["minimize", "maximize"]


def default_trials(points: int) -> int:
    """For `auto`. A trial costs as much as its points, and late trials gain little."""
    affordable = DEFAULT_TRIALS * POINTS_AT_FULL_LENGTH // max(points, POINTS_AT_FULL_LENGTH)
    return max(affordable, FEWEST_DEFAULT_TRIALS)


class SearchSettings(Settings):
    model: str = "auto"
    objective: str | None = None
    sampler: str = DEFAULT_SAMPLER
    trials: Whole = Field(DEFAULT_TRIALS, ge=1, lt=2**31)
    epoch_budget: Count | None = None
    time_budget: Seconds | None = None
    workers: Whole | None = Field(None, ge=0)
    seed: Seed = 0
    training_seed: Seed | None = None
    score: Literal["pooled", "rolling"] | None = None
    space: str = "default"
    ranges: dict[str, Any] = Field(default_factory=dict)
    start_from_defaults: bool = True
    population_size: Whole | None = Field(None, ge=1)
    dual_population: bool = False
    pruner: str = Field(default_factory=_default_pruner)
    pruner_options: dict[str, int | float] = Field(default_factory=dict)
    time_limit: Seconds | None = None
    trial_time_limit: Seconds | None = None
    checkpoint_every: Seconds = 60.0
    checkpoint_limit: Finite = Field(4000.0, ge=0)
    target: Finite | None = None
    plateau: Count | None = None
    min_improvement: Finite = Field(0.0, ge=0)
    start_from: str | None = Field(None, min_length=1)
    start_from_best: Count = 5
    direction: Annotated[Way | list[Way] | None, BeforeValidator(_one_or_several)] = None
    metric_names: Annotated[list[str], AfterValidator(_distinct_lines)] | None = None

    @property
    def directions(self) -> Sequence[str]:
        """One for each objective."""
        direction = self.direction or "maximize"
        return direction if isinstance(direction, list) else [direction]

    @property
    def has_budget(self) -> bool:
        """In epochs or in time."""
        return bool(self.epoch_budget or self.time_budget)

    @property
    def model_seed(self) -> int:
        return self.seed if self.training_seed is None else self.training_seed

    def allows_more_than(self, old: "SearchSettings") -> bool:
        """Whether it raises or lifts any of its budgets."""
        return any((getattr(self, k) or math.inf) > (getattr(old, k) or math.inf) for k in BUDGETS)


class StudySpec(Settings):
    """Plain data. A file's name is only a label here: no worker opens the file that it names."""

    name: str
    group: str
    """The study file's name, which its studies of other models, samplers and seeds share."""
    first_name: str | None = None
    """What it was called before it was renamed, and still is by the command that began it."""
    search: SearchSettings
    task: TaskSettings | None = None
    data: str | None = None
    """The digest of the monitoring record."""
    data_settings: dict[str, Any] | None = None
    """The `[data]` table, so that the saved model can read new files of the same form."""
    retirements: dict[str, date] = Field(default_factory=dict)
    """Those with which the record was read. `data_settings` may have others by now."""
    code: str | None = None
    """The digest of a user's objective."""
    space: dict[str, Any] = Field(default_factory=dict)
    """The searched parameters' distributions, filled in on submission."""
    definition: dict[str, Any] = Field(default_factory=dict)
    """With `space`, all that the model's class said of the search when the study began."""
    samplers: dict[str, Variant] = Field(default_factory=dict)
    models: dict[str, Variant] = Field(default_factory=dict)
    """The variants that the study uses."""
    plugins: dict[str, str] = Field(default_factory=dict)
    """The digest of each sampler or model that is a user's file or Python object, by its label."""
    helpers: dict[str, dict[str, str]] | None = None
    """The digest of each of the user's modules that a plug-in or the objective imports, by the
    plug-in's label or "objective", and then by module. Release 0.1.0 did not store them."""
    scoring: int = 1
    """The version of the way in which a trial's value is worked out."""
    version: str | None = None
    """Of the optsvc that last submitted it, which its workers must have. None for 0.1.0."""
    sequential: bool = False
    """Whether its trials run one at a time."""
    inherited: int = 0
    """How many of its first trials came from `search.start_from`, filled in on submission."""

    @property
    def length(self) -> int:
        """The trials that it is to have."""
        return self.search.trials + self.inherited

    @property
    def planned_trials(self) -> int:
        """Its own, as far as they can be foreseen."""
        return TRIALS_FOR_BUDGET if self.search.trials == ANY_NUMBER else self.search.trials

    @property
    def direction(self) -> str:
        """Of its first objective, which is usually the only one."""
        return self.search.directions[0]

    @property
    def maximize(self) -> bool:
        return self.direction == "maximize"

    @property
    def has_several_objectives(self) -> bool:
        """Then it has a Pareto front, and no best trial."""
        return len(self.search.directions) > 1

    @property
    def written_direction(self) -> str | Sequence[str]:
        """As in a study file: a word, or a list for several objectives."""
        return self.search.directions if self.has_several_objectives else self.direction

    @property
    def objective_labels(self) -> list[str]:
        """For axes and headings, where there are several objectives."""
        numbered = [f"Objective {index}" for index in range(len(self.search.directions))]
        return self.search.metric_names or numbered

    def with_search(self, **changes: Any) -> Self:
        return self.model_copy(update={"search": self.search.model_copy(update=changes)})

    def is_called(self, name: str) -> bool:
        return name in (self.name, self.group, self.first_name)

    def other_modules(self, label: str, digests: dict[str, str]) -> list[str]:
        """The helpers of a plug-in or the objective that these digests add, lack or change."""
        own = (self.helpers or {}).get(label, digests)
        return sorted({name for name, _ in own.items() ^ digests.items()})

    def differences(self, old: "StudySpec") -> list[str]:
        """Why this specification cannot continue the study that `old` began."""
        found = []
        if self.data != old.data:
            found.append("the data differ")
            found += _changes("data", _data_table(old), _data_table(self))
        if self.code != old.code:
            found.append(f"the code of {self.search.objective or old.search.objective} differs")
        edited = (n for n, digest in self.plugins.items() if old.plugins.get(n, digest) != digest)
        found += [f"the code of {label} differs" for label in edited]
        for label in (self.helpers or {}).keys() & (old.helpers or {}).keys():
            edited_modules = old.other_modules(label, (self.helpers or {})[label])
            found += [f"the module {name} differs" for name in edited_modules]
        if self.scoring != old.scoring:
            found.append("this optsvc scores trials in another way")
        for table in "samplers", "models":
            found += _changes(table, _variant_tables(old, table), _variant_tables(self, table))
        if self.task and old.task:
            found += _changes("task", old.task.model_dump(), self.task.model_dump())
        before, after = (spec.search.model_dump(exclude=_ADJUSTABLE) for spec in (old, self))
        found += _changes("search", before, after)
        return found or _changes("space", old.space, self.space)


def _variant_tables(spec: StudySpec, table: str) -> dict[str, Any]:
    return {name: {"use": v.use, **v.options} for name, v in getattr(spec, table).items()}


def _data_table(spec: StudySpec) -> dict[str, Any]:
    return _filled_in((spec.data_settings or {}) | {"files": None})


def _filled_in(table: dict[str, Any]) -> dict[str, Any]:
    """An earlier release did not store the keys that it did not have."""
    values = {key: _filled_in(x) if isinstance(x, dict) else x for key, x in table.items()}
    return {key: value for key, value in values.items() if value not in (None, [], {})}


def _changes(path: str, old: Any, new: Any) -> list[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        keys = old | new
        return [c for key in keys for c in _changes(f"{path}.{key}", old.get(key), new.get(key))]
    return [] if old == new else [f"{path} was {_shown(old)} and is now {_shown(new)}"]


def _shown(value: Any) -> str:
    return "unset" if value is None else json.dumps(value, default=str, ensure_ascii=False)
