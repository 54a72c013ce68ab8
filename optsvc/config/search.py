"""How a plan searches: its sampler, its pruner and the trials it starts from."""

from __future__ import annotations

import inspect
import itertools
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from optuna import pruners
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.exceptions import ExperimentalWarning
from optuna.samplers import BaseSampler

from objectives.errors import InputError, unknown
from objectives.tuning.pruning import HopelessPruner
from optsvc.config.sampling import make_sampler
from optsvc.config.specification import SearchSettings
from samplers.portfolio import PortfolioSampler

if TYPE_CHECKING:
    from objectives.objective import DamObjective
    from objectives.tuning.auto import AutoObjective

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


def sampler_for(
    search: SearchSettings, objective: DamObjective | AutoObjective | None
) -> BaseSampler:
    """`objective` is None for a user's own, which reveals its space as it runs."""
    build = partial(
        make_sampler,
        search.sampler,
        population_size=search.population_size,
        dual_population=search.dual_population,
    )
    # Built for `auto` too, so that a wrong option is refused before any trial.
    sampler = build(
        seed=search.seed,
        n_trials=search.trials,
        search_space=objective.space if objective else None,
    )
    if families := getattr(objective, "families", None):
        return PortfolioSampler(families, build, search.trials, search.seed)
    return sampler


def pruner_for(search: SearchSettings) -> pruners.BasePruner:
    if search.pruner not in PRUNERS:
        raise unknown("pruner", search.pruner, PRUNERS)
    if search.pruner == "hopeless" and search.objective:
        raise InputError("pruner 'hopeless' is for dam models. Choose another, such as median.")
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


def first_trials(search: SearchSettings, objective: Any) -> list[dict[str, Any]]:
    """The parameters that a new study of a dam model tries before it asks its sampler."""
    # `auto` starts each of its families from that family's defaults.
    starts = search.start_from_defaults and search.model != "auto"
    return objective.starting_params[: search.trials] if starts else []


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
