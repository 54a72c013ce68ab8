"""Spaces with so few points that a study can try them all."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution

Space = Mapping[str, BaseDistribution]


def whole_space(space: Space, most: int) -> list[dict[str, Any]] | None:
    """Every point of the space, if it has no more than `most`."""
    axes = {name: _values(distribution, most) for name, distribution in space.items()}
    if math.prod(len(values) for values in axes.values()) > most:
        return None
    return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]


def is_discrete(distribution: Any) -> bool:
    return isinstance(distribution, CategoricalDistribution) or bool(distribution.step)


def _values(distribution: Any, most: int) -> Sequence[Any]:
    """A parameter's values, or a stand-in that is longer than `most`."""
    if isinstance(distribution, CategoricalDistribution):
        return list(dict.fromkeys(distribution.choices))
    low, high, step = distribution.low, distribution.high, distribution.step
    if not step or (count := round((high - low) / step) + 1) > most:
        return range(most + 1)
    return [min(low + index * step, high) for index in range(count)]
