"""The samplers that a study file can name."""

from collections.abc import Callable, Mapping
from functools import partial

from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, GPSampler, RandomSampler, TPESampler

from objectives.errors import InputError, unknown
from samplers import GASampler, GuidedSAOSampler, GWOSampler, PSOSampler, SAOSampler
from samplers.adapter import OptionallyDualSampler, PopulationSampler, whole_number
from samplers.core.reseeded import ReseededSampler

_POPULATIONS: dict[str, type[PopulationSampler]] = {
    "sao": SAOSampler,
    "guided-sao": GuidedSAOSampler,
    "gwo": GWOSampler,
    "ga": GASampler,
    "pso": PSOSampler,
}
# Both models allow for running trials by default. GPSampler imports torch when it first fits.
_OPTUNA: dict[str, Callable[..., BaseSampler]] = {
    "bo": partial(GPSampler, warn_independent_sampling=False),
    "tpe": TPESampler,
    "random": RandomSampler,
}

SAMPLERS = (*_POPULATIONS, *_OPTUNA)
DEFAULT_SAMPLER = "guided-sao"


def make_sampler(
    name: str,
    *,
    seed: int | None,
    n_trials: int | None = None,
    search_space: Mapping[str, BaseDistribution] | None = None,
    population_size: int | None = None,
    dual_population: bool = False,
) -> BaseSampler:
    """A sampler that any number of workers can each build with the same arguments."""
    if name not in SAMPLERS:
        raise unknown("sampler", name, SAMPLERS)
    if name in _OPTUNA and (population_size is not None or dual_population):
        option = "dual_population" if dual_population else "population_size"
        raise InputError(
            f"sampler '{name}' has no population, so it takes no {option}. "
            f"Remove it, or choose from: {', '.join(_POPULATIONS)}."
        )
    try:
        if name in _OPTUNA:
            return ReseededSampler(_OPTUNA[name], whole_number("seed", seed, 0))
        kind = _POPULATIONS[name]
        # The two SAO samplers always have two groups, so asking for them changes nothing.
        dual = (
            {"dual_population": dual_population} if issubclass(kind, OptionallyDualSampler) else {}
        )
        return kind(
            n_trials=n_trials,
            population_size=population_size,
            seed=seed,
            search_space=search_space,
            **dual,
        )
    except ValueError as error:
        raise InputError(f"sampler '{name}': {error}") from error
