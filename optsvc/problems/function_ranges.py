"""`[search.ranges]` for a user's function: they replace the ranges that it asks for."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from typing import Any

from optuna import Trial
from optuna.distributions import FloatDistribution
from optuna.trial import FrozenTrial

from objectives.errors import InputError, unknown

_RANGE_KEYS = ("low", "high", "log", "step")


class FunctionRanges:
    def __init__(self, ranges: Mapping[str, Any]) -> None:
        for name, given in ranges.items():
            try:
                _check(given)
            except ValueError as error:
                raise _bad_range(name, str(error)) from None
        self._ranges = ranges

    def apply_to(self, trial: Any) -> None:
        """The trial itself is changed, since integrations of Optuna insist on a real `Trial`."""
        if self._ranges:
            trial.suggest_float = partial(self._number, trial, float)
            trial.suggest_int = partial(self._number, trial, int)
            trial.suggest_categorical = partial(self._choice, trial)

    def unused_by(self, trials: Sequence[FrozenTrial]) -> list[str]:
        """A line for each range of a parameter that no trial has asked for."""
        asked = {name for trial in trials for name in trial.params}
        return [
            f"The objective never suggested '{name}', so its range had no effect."
            + "".join(f" Did you mean '{near}'?" for near in get_close_matches(name, asked, n=1))
            for name in self._ranges
            if name not in asked
        ]

    def _number(
        self, trial: Trial, kind: type, name: str, low: Any, high: Any, *rest: Any, **scale: Any
    ) -> Any:
        suggest: Any = Trial.suggest_int if kind is int else Trial.suggest_float
        if name not in self._ranges:
            return suggest(trial, name, low, high, *rest, **scale)
        given = self._ranges[name]
        if not isinstance(given, Mapping):
            values = [_as(kind, name, value) for value in _listed(given)]
            return Trial.suggest_categorical(trial, name, values)
        scale |= dict(zip(("step", "log"), rest, strict=False))
        if "step" in given or given.get("log"):
            scale = {}  # a range is either stepped or logarithmic
        scale["log"] = given.get("log", scale.get("log", False) and given["low"] > 0)
        bounds = {key: _as(kind, name, given[key]) for key in given if key != "log"}
        return suggest(trial, name, **scale | bounds)

    def _choice(self, trial: Trial, name: str, choices: Sequence[Any]) -> Any:
        if name in self._ranges:
            if isinstance(given := self._ranges[name], Mapping):
                raise _bad_range(name, "give one value or a list of choices.")
            for value in _listed(given):
                if value not in choices:
                    raise _bad_range(name, str(unknown("choice", str(value), map(str, choices))))
            choices = [choice for choice in choices if choice in _listed(given)]
        return Trial.suggest_categorical(trial, name, choices)


def _check(given: Any) -> None:
    """What can be known before the function has run."""
    if not isinstance(given, Mapping):
        if not _listed(given):
            raise ValueError("give at least one choice.")
        return
    for key, value in given.items():
        if key not in _RANGE_KEYS:
            raise unknown("key", key, _RANGE_KEYS)
        if type(value) not in ((bool,) if key == "log" else (int, float)):
            raise ValueError(f"{key} is {'true or false' if key == 'log' else 'a number'}.")
    if "low" not in given or "high" not in given:
        raise ValueError("give both low and high.")
    FloatDistribution(**given)


def _listed(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


def _as(kind: type, name: str, value: Any) -> Any:
    if type(value) not in (int, float) or kind(value) != value:
        raise _bad_range(name, f"{value!r} is not a {'whole ' * (kind is int)}number.")
    return kind(value)


def _bad_range(name: str, reason: str) -> InputError:
    return InputError(f"the range of '{name}': {reason}")
