"""A model's search space, with the study file's ranges laid over it."""

from collections.abc import Collection, Mapping
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import BaseTrial

from objectives.errors import InputError, unknown
from objectives.model import Model, Params, Space

RANGE_KEYS = ("low", "high", "log", "step")
KINDS = {bool: "true or false", int: "a whole number", float: "a number"}


def resolve_space(
    model: type[Model], name: str, ranges: Mapping[str, Any], idle: Collection[str] = ()
) -> tuple[Space, Params]:
    """The searched parameters, and those that the space or the ranges fix, but for `idle`."""
    if name not in model.spaces:
        raise InputError(f"this model has no space '{name}'. It has: {', '.join(model.spaces)}.")
    space = dict(model.spaces[name])
    for parameter, given in ranges.items():
        if parameter not in model.defaults:
            raise unknown("parameter", parameter, model.defaults)
        try:
            space[parameter] = _distribution(given, _kind(model, parameter), space.get(parameter))
            for value in extremes(space[parameter]) if parameter in model.limits else ():
                model.limits[parameter].check(value)
        except ValueError as error:
            raise InputError(f"the range of '{parameter}': {error}") from None
    space = {key: value for key, value in space.items() if key not in idle}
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
    if not isinstance(value, int | float):
        return middle(distribution)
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


def _distribution(
    given: Any, kind: type | None, usual: BaseDistribution | None
) -> BaseDistribution:
    if not isinstance(given, Mapping):
        choices = given if isinstance(given, list | tuple) else [given]
        return CategoricalDistribution([_checked(choice, kind) for choice in choices])
    for key in given:
        if key not in RANGE_KEYS:
            raise unknown("key", key, RANGE_KEYS)
    if kind is bool:
        raise ValueError("give one value or a list of choices.")
    if "low" not in given or "high" not in given:
        raise ValueError("give both low and high.")
    bounds = {key: given[key] for key in given if key != "log"}
    kind = kind or (int if all(type(bound) is int for bound in bounds.values()) else float)
    bounds = {key: _checked(bound, kind) for key, bound in bounds.items()}
    stays_log = getattr(usual, "log", False) and "step" not in given and bounds["low"] > 0
    log = _checked(given.get("log", stays_log), bool)
    return (IntDistribution if kind is int else FloatDistribution)(**bounds, log=log)


def _kind(model: type[Model], parameter: str) -> type | None:
    """The default's type. None where that says nothing of other values, as in scikit-learn's
    `max_depth=None` and `gamma="scale"`."""
    kind = type(model.defaults[parameter])
    return kind if kind in KINDS else None


def _checked(value: Any, kind: type | None) -> Any:
    if kind is float and type(value) is int:
        value = float(value)
    if kind and type(value) is not kind:
        raise ValueError(f"{value!r} is not {KINDS[kind]}.")
    if not isinstance(value, bool | int | float | str | None):
        raise ValueError(f"{value!r} is not a number, text, true or false.")
    return value
