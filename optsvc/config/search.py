"""How a study searches: its sampler's variant, its pruner, and the points of a small space."""

import inspect
import itertools
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from optuna import pruners
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.exceptions import ExperimentalWarning

from objectives.errors import InputError, unknown
from objectives.models import Variant
from objectives.tuning.pruning import HopelessPruner
from optsvc.config.specification import SearchSettings

Space = Mapping[str, BaseDistribution]


def _percentile(
    percentile: float = 25.0, n_startup_trials: int = 5, n_warmup_steps: int = 0
) -> Any:
    return pruners.PercentilePruner(percentile, n_startup_trials, n_warmup_steps)


def _patient(patience: int = 3, min_delta: float = 0.0) -> Any:
    return pruners.PatientPruner(pruners.MedianPruner(), patience, min_delta)


PRUNERS: dict[str, Callable[..., pruners.BasePruner]] = {
    "none": pruners.NopPruner,
    "hopeless": HopelessPruner,
    "median": pruners.MedianPruner,
    "percentile": _percentile,
    "successive-halving": pruners.SuccessiveHalvingPruner,
    "hyperband": pruners.HyperbandPruner,
    "patient": _patient,
    "threshold": pruners.ThresholdPruner,
    "wilcoxon": pruners.WilcoxonPruner,
}


def sampler_variant(name: str, variants: Mapping[str, Variant]) -> Variant:
    """What a sampler's name stands for. One that is no variant stands for itself."""
    found, followed = Variant(name), set()
    while found.use in variants:
        if found.use in followed:
            raise InputError(f"the sampler '{name}' uses itself. Name another in `use`.")
        followed.add(found.use)
        found = Variant(variants[found.use].use, {**variants[found.use].options, **found.options})
    return found


def pruner_for(search: SearchSettings) -> pruners.BasePruner:
    if search.pruner not in PRUNERS:
        raise unknown("pruner", search.pruner, PRUNERS)
    make = PRUNERS[search.pruner]
    known = inspect.signature(make).parameters
    for option in search.pruner_options:
        if not known:
            raise InputError(f"pruner '{search.pruner}' takes no pruner_options.")
        if option not in known:
            raise unknown("pruner option", option, known)
    try:
        with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
            return make(**search.pruner_options)
    except (TypeError, ValueError) as error:
        raise InputError(f"pruner '{search.pruner}': {error}") from None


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
