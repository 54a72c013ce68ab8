"""The samplers that a study can name, and how a class or function becomes a study's sampler."""

import copy
import inspect
import warnings
from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from optuna import samplers as optuna_samplers
from optuna.distributions import BaseDistribution
from optuna.exceptions import ExperimentalWarning
from optuna.samplers import BaseSampler

import samplers
from objectives.errors import InputError, unknown
from objectives.models import Variant
from optsvc.config.user_code import one_line
from samplers.adapter import PopulationSampler, whole_number
from samplers.core import schedule
from samplers.core.per_worker import PerWorkerSampler
from samplers.core.reseeded import ReseededSampler

ENTRY_POINT_GROUP = "optsvc.samplers"


SAMPLERS: dict[str, Callable[..., BaseSampler]] = {
    "sao": samplers.SAOSampler,
    "guided-sao": samplers.GuidedSAOSampler,
    "gwo": samplers.GWOSampler,
    "ga": samplers.GASampler,
    "pso": samplers.PSOSampler,
    "bo": partial(optuna_samplers.GPSampler, warn_independent_sampling=False),
    "tpe": optuna_samplers.TPESampler,
    "random": optuna_samplers.RandomSampler,
    "cmaes": partial(optuna_samplers.CmaEsSampler, warn_independent_sampling=False),
    "qmc": partial(optuna_samplers.QMCSampler, scramble=True, warn_independent_sampling=False),
    "nsga2": optuna_samplers.NSGAIISampler,
}
DEFAULT_SAMPLER = "guided-sao"
COMPARED_BY_DEFAULT = ("sao", "guided-sao", "gwo", "ga", "pso", "bo", "tpe", "random")

# These remember nothing between trials, so each trial can have its own, and a resume is exact.
_STATELESS = (optuna_samplers.GPSampler, optuna_samplers.TPESampler, optuna_samplers.RandomSampler)
# Their seed orders one sequence of points, which all workers must share.
_ONE_SEQUENCE = (optuna_samplers.GridSampler, optuna_samplers.QMCSampler)


def sampler_names() -> list[str]:
    """The built-in and the installed ones."""
    return list(dict.fromkeys([*SAMPLERS, *_installed()]))


def find_sampler(name: str) -> Any:
    """The class or function of a built-in or installed sampler."""
    if name in SAMPLERS:
        return SAMPLERS[name]
    if name not in _installed():
        raise unknown("sampler", name, sampler_names())
    try:
        return _installed()[name].load()
    except Exception as error:
        raise InputError(f"the installed sampler '{name}' fails: {one_line(error)}") from error


def sampler_variant(name: str, variants: Mapping[str, Variant]) -> Variant:
    """What a sampler's name stands for. One that is no variant stands for itself."""
    found, followed = Variant(name), set()
    while found.use in variants:
        if found.use in followed:
            raise InputError(f"the sampler '{name}' uses itself. Name another in `use`.")
        followed.add(found.use)
        found = Variant(variants[found.use].use, {**variants[found.use].options, **found.options})
    return found


def takes(maker: Any, option: str) -> bool:
    """Whether `[search]` may give this sampler `population_size` or `dual_population`."""
    return option in _keywords(maker)[0] or (option == "dual_population" and _is_dual(maker))


def make_sampler(
    name: str,
    maker: Any = None,
    *,
    seed: int | None,
    n_trials: int | None = None,
    search_space: Mapping[str, BaseDistribution] | None = None,
    options: Mapping[str, Any] | None = None,
) -> BaseSampler:
    """A sampler that any number of workers can each build with the same arguments.

    Args:
        name: A built-in or installed sampler, or what to call `maker` in messages.
        maker: A class or function that gives an Optuna sampler, or a sampler to copy.
        seed: Passed on if the maker accepts it, like the next two.
        n_trials: The study's budget.
        search_space: The distributions, where they are known before the first trial.
        options: Further keywords, which the maker must accept.
    """
    maker = find_sampler(name) if maker is None else maker
    if not (callable(maker) or isinstance(maker, BaseSampler)):
        raise InputError(f"sampler '{name}' is not an Optuna sampler, a class or a function.")
    named, takes_any = _keywords(maker)
    options = dict(options or {})
    if (
        options.get("dual_population") is True
        and _is_dual(maker)
        and "dual_population" not in named
    ):
        del options["dual_population"]  # it always has two groups
    for option in options.keys() - named if not takes_any else ():
        if not named or option in ("population_size", "dual_population"):
            raise InputError(f"sampler '{name}' takes no {option}. Remove it, or choose another.")
        raise unknown(f"option of sampler '{name}':", option, sorted(named))
    if maker is optuna_samplers.NSGAIISampler:
        # Optuna's population of 50 would leave a usual budget no second generation.
        size = schedule.default_size(n_trials or schedule.USUAL_TRIALS)
        options.setdefault("population_size", size)
    offered = {"n_trials": n_trials, "search_space": search_space}
    # No local function, since an objective may pickle its trial for a child process.
    build = partial(_build, maker, offered, None if takes_any else named, options)
    try:
        sampler = build(whole_number("seed", seed, 0))
    except Exception as error:
        reason = error if isinstance(error, ValueError) else one_line(error)
        raise InputError(f"sampler '{name}': {reason}") from error
    if not isinstance(sampler, BaseSampler):
        raise InputError(
            f"sampler '{name}' gives a {type(sampler).__name__}, not an Optuna sampler."
        )
    if isinstance(sampler, PopulationSampler):
        return sampler
    is_seeded = (takes_any or "seed" in named) and "seed" not in options
    if isinstance(maker, type | partial) and type(sampler) in _STATELESS and is_seeded:
        return ReseededSampler(build, seed)
    return PerWorkerSampler(
        build, seed, shares_seed=not is_seeded or isinstance(sampler, _ONE_SEQUENCE)
    )


def _build(
    maker: Any,
    offered: dict[str, Any],
    named: set[str] | None,
    options: dict[str, Any],
    seed: int | None,
) -> BaseSampler:
    """`named` is None for a maker that takes any keyword."""
    if isinstance(maker, BaseSampler):
        return copy.deepcopy(maker)
    offered = {"seed": seed} | offered
    accepted = {key: offered[key] for key in offered if named is None or key in named}
    with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
        return maker(**accepted | options)


def _is_dual(maker: Any) -> bool:
    return getattr(maker, "dual_population", None) is True


def _keywords(maker: Any) -> tuple[set[str], bool]:
    """The keywords that it names, and whether it takes any other.

    A class's `**kwargs` are taken to go to its base class.
    """
    if isinstance(maker, BaseSampler) or not callable(maker):
        return set(), False
    functions = [maker]
    if isinstance(maker, type):
        inits = (vars(base).get("__init__") for base in maker.__mro__[:-1])
        functions = [partial(init, None) for init in inits if init]
    named: set[str] = set()
    for function in functions:
        parameters = inspect.signature(function).parameters.values()
        named |= {p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
        if not any(p.kind == p.VAR_KEYWORD for p in parameters):
            return named, False
    return named, bool(functions)


@cache
def _installed() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}
