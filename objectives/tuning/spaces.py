"""A model's search space, with the study file's ranges laid over it."""

from collections.abc import Mapping
from math import inf
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import BaseTrial
from pandas import Interval

from objectives.errors import InputError, unknown
from objectives.model import Model, Params, Space

RANGE_KEYS = ("low", "high", "log", "step")
POSITIVE = Interval(0, inf, "neither")
LIMITS = {
    name: limit
    for limit, names in {
        Interval(0, inf, "left"): ("ridge", "weight_decay", "l2_leaf_reg", "epsilon", "levels"),
        Interval(0, 1, "left"): ("level_floor", "dropout1", "dropout2"),
        Interval(0, 1, "right"): ("feature_share",),
        Interval(0, 1, "both"): ("mode_weight",),
        Interval(0, 2, "both"): ("products",),
    }.items()
    for name in names
}
"""What a parameter can be, in every model that has it. Any other number must be positive."""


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
            for value in extremes(space[parameter]):
                _check_limits(model, parameter, value)
        except ValueError as error:
            raise InputError(f"the range of '{parameter}': {error}") from None
    if not history:
        space = {key: value for key, value in space.items() if key not in model.history_params}
    fixed = {key: extremes(value)[0] for key, value in space.items() if value.single()}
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


def extremes(distribution: Any) -> tuple[Any, ...]:
    """Every choice, or both ends of a range."""
    is_choice = isinstance(distribution, CategoricalDistribution)
    return distribution.choices if is_choice else (distribution.low, distribution.high)


def _check_limits(model: type[Model], parameter: str, value: Any) -> None:
    if isinstance(value, str):
        known = getattr(model.spaces["default"].get(parameter), "choices", None)
        if known and value not in known:
            raise unknown("choice", value, known)
    elif type(value) in (int, float) and value not in (limit := LIMITS.get(parameter, POSITIVE)):
        allowed = f"{'at least' if limit.closed_left else 'above'} {limit.left:g}"
        if limit.right < inf:
            allowed += f" and {'at most' if limit.closed_right else 'under'} {limit.right:g}"
        raise ValueError(f"it must be {allowed}, and {value:g} is not.")


def _distribution(given: Any, default: Any, usual: BaseDistribution | None) -> BaseDistribution:
    if not isinstance(given, Mapping):
        choices = given if isinstance(given, list | tuple) else [given]
        return CategoricalDistribution([_checked(choice, default) for choice in choices])
    for key in given:
        if key not in RANGE_KEYS:
            raise unknown("key", key, RANGE_KEYS)
    if isinstance(default, bool | str):
        raise ValueError("give one value or a list of choices.")
    if "low" not in given or "high" not in given:
        raise ValueError("give both low and high.")
    bounds = {key: _checked(given[key], default) for key in given if key != "log"}
    stays_log = getattr(usual, "log", False) and "step" not in given and bounds["low"] > 0
    kind = IntDistribution if isinstance(default, int) else FloatDistribution
    return kind(**bounds, log=_checked(given.get("log", stays_log), True))


def _checked(value: Any, default: Any) -> Any:
    """The value, if it is of the default's kind."""
    if type(default) is float and type(value) is int:
        value = float(value)
    if type(value) is not type(default):
        kind = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
        raise ValueError(f"{value!r} is not {kind[type(default)]}.")
    return value
