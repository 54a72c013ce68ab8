"""A model's search space, with the study file's ranges laid over it."""

from collections.abc import Mapping
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import BaseTrial

from objectives.errors import InputError, unknown
from objectives.models.base import Model, Params, Space

RANGE_KEYS = ("low", "high", "log", "step")


def resolve_space(
    model: type[Model], name: str, ranges: Mapping[str, Any], history: bool
) -> tuple[Space, Params]:
    """The searched parameters, and those that the space or the ranges fix."""
    if name not in model.spaces:
        raise InputError(f"this model has no space '{name}'. It has: {', '.join(model.spaces)}.")
    space = dict(model.spaces[name])
    for parameter, given in ranges.items():
        if parameter not in model.defaults:
            raise unknown("parameter", parameter, model.defaults)
        try:
            space[parameter] = _distribution(given, model.defaults[parameter], space.get(parameter))
        except ValueError as error:
            raise InputError(f"the range of '{parameter}': {error}") from None
    if not history:
        space = {key: value for key, value in space.items() if key not in model.history_params}
    fixed = {key: _only_value(value) for key, value in space.items() if value.single()}
    return {key: value for key, value in space.items() if key not in fixed}, fixed


def suggest(trial: BaseTrial, name: str, distribution: BaseDistribution) -> Any:
    match distribution:
        case CategoricalDistribution(choices=choices):
            return trial.suggest_categorical(name, choices)
        case IntDistribution(low=low, high=high, step=step, log=log):
            return trial.suggest_int(name, low, high, step=step, log=log)
        case FloatDistribution(low=low, high=high, step=step, log=log):
            return trial.suggest_float(name, low, high, step=step, log=log)
    raise TypeError(f"cannot suggest from {distribution}")


def nearest_inside(distribution: Any, value: Any) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return value if value in distribution.choices else distribution.choices[0]
    low, step = distribution.low, distribution.step
    value = low + step * round((value - low) / step) if step else value
    return min(max(value, low), distribution.high)


def middle(distribution: Any) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[len(distribution.choices) // 2]
    low, high = distribution.low, distribution.high
    return nearest_inside(
        distribution, (low * high) ** 0.5 if distribution.log else (low + high) / 2
    )


def _only_value(distribution: Any) -> Any:
    is_choice = isinstance(distribution, CategoricalDistribution)
    return distribution.choices[0] if is_choice else distribution.low


def _distribution(given: Any, default: Any, usual: BaseDistribution | None) -> BaseDistribution:
    if not isinstance(given, Mapping):
        choices = given if isinstance(given, list | tuple) else [given]
        return CategoricalDistribution([_checked(choice, default, usual) for choice in choices])
    for key in given:
        if key not in RANGE_KEYS:
            raise unknown("key", key, RANGE_KEYS)
    if isinstance(default, bool | str):
        raise ValueError("give one value or a list of choices.")
    if "low" not in given or "high" not in given:
        raise ValueError("give both low and high.")
    bounds = {key: _checked(given[key], default, usual) for key in given if key != "log"}
    stays_log = getattr(usual, "log", False) and "step" not in given and bounds["low"] > 0
    kind = IntDistribution if isinstance(default, int) else FloatDistribution
    return kind(**bounds, log=_checked(given.get("log", stays_log), True, None))


def _checked(value: Any, default: Any, usual: BaseDistribution | None) -> Any:
    """The value, if it is of the default's kind."""
    if type(default) is float and type(value) is int:
        value = float(value)
    if type(value) is not type(default):
        kind = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
        raise ValueError(f"{value!r} is not {kind[type(default)]}.")
    known = getattr(usual, "choices", None)
    if isinstance(value, str) and known and value not in known:
        raise unknown("choice", value, known)
    return value
