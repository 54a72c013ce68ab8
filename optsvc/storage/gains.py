"""What a trial has gained between two moments, as plain data that can be stored and replayed."""

import copy
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from optuna.distributions import distribution_to_json, json_to_distribution
from optuna.trial import FrozenTrial, TrialState

Gains = dict[str, Any]
"""New entries by part, the parts that were `cleared` first, and times. See docs/formats.md."""

ATTRIBUTES = ("user_attrs", "system_attrs")
TIMES = ("datetime_start", "datetime_complete")
PARTS = ("params", "intermediate_values", "values", *ATTRIBUTES)
_DICTIONARIES = ("params", "distributions", "intermediate_values", *ATTRIBUTES)

_distribution = lru_cache(maxsize=1024)(json_to_distribution)


def blank_trial(trial_id: int, number: int, state: TrialState) -> FrozenTrial:
    return FrozenTrial(number, state, None, None, None, {}, {}, {}, {}, {}, trial_id)


def id_of(trial: FrozenTrial) -> int:
    """Its row in the database. Optuna has no public name for it."""
    return trial._trial_id


def snapshot(trial: FrozenTrial) -> FrozenTrial:
    """A copy with dictionaries of its own. Optuna goes on writing into those of a running trial."""
    copied = copy.copy(trial)
    for field in _DICTIONARIES:
        setattr(copied, field, dict(getattr(trial, field)))
    return copied


def utc_now() -> str:
    """As Optuna stores a time."""
    return datetime.now(UTC).replace(tzinfo=None).isoformat(" ", "microseconds")


def gains_of(trial: FrozenTrial, earlier: FrozenTrial | None) -> Gains:
    """`earlier` is a snapshot of the same trial."""
    cleared = [
        part for part in ATTRIBUTES if getattr(earlier, part, {}).keys() - getattr(trial, part)
    ]

    def gained(field: str) -> dict[Any, Any]:
        old = {} if field in cleared else getattr(earlier, field, {})
        # By identity, because NaN differs from itself and 1 equals True.
        return {k: v for k, v in getattr(trial, field).items() if k not in old or old[k] is not v}

    gains: Gains = {part: gained(part) for part in ("intermediate_values", *ATTRIBUTES)}
    gains["cleared"] = cleared
    gains["params"] = {
        name: (float(space.to_internal_repr(trial.params[name])), distribution_to_json(space))
        for name, space in gained("distributions").items()
    }
    gains["values"] = dict(enumerate(trial.values or ()))
    return {part: entries for part, entries in gains.items() if entries}


def apply_gains(trial: FrozenTrial, gains: Gains) -> None:
    for part in gains.get("cleared", ()):
        setattr(trial, part, None if part == "values" else {})
        if part == "params":
            trial.distributions = {}
    for part, gained in gains.items():
        if part == "params":
            for name, (number, text) in gained.items():
                distribution = trial.distributions[name] = _distribution(text)
                trial.params[name] = distribution.to_external_repr(number)
        elif part in ATTRIBUTES:
            getattr(trial, part).update(gained)
        elif part in TIMES:  # Optuna stores UTC and hands out local time, both without a zone
            moment = datetime.fromisoformat(gained).replace(tzinfo=UTC)
            setattr(trial, part, moment.astimezone().replace(tzinfo=None))
        elif part == "intermediate_values":
            trial.intermediate_values.update(zip(map(int, gained), gained.values(), strict=True))
        elif part == "values" and trial.state.is_finished():
            trial.values = list(gained.values())
