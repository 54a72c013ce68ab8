"""The contract tests of a sampler, for its author to run. They need no test framework."""

import inspect
import warnings
from collections.abc import Callable, Collection
from typing import Any

import optuna
from optuna.exceptions import ExperimentalWarning
from optuna.samplers import BaseSampler

from samplers.adapter import PopulationSampler
from samplers.testing.checks import FOR_ANY_SAMPLER, FOR_POPULATIONS

__all__ = ["check_sampler"]


def check_sampler(maker: Callable[..., BaseSampler], *, skip: Collection[str] = ()) -> None:
    """Run small studies with a sampler, and raise an `AssertionError` that lists its faults.

    A `PopulationSampler` must pass more checks than another Optuna sampler.

    Args:
        maker: A class or function that gives the sampler. It gets those of the keywords `seed`
            and `n_trials` that it accepts.
        skip: Names of checks to leave out, such as "beats_random_search".
    """
    if isinstance(maker, BaseSampler):
        raise TypeError(f"pass the class {type(maker).__name__} or a function, not a sampler")
    known = [check.__name__ for check in FOR_ANY_SAMPLER + FOR_POPULATIONS]
    skipped = {skip} if isinstance(skip, str) else set(skip)
    if unknown := sorted(skipped.difference(known)):
        raise ValueError(f"unknown check '{unknown[0]}'. Choose from: {', '.join(known)}")
    parameters = inspect.signature(maker).parameters
    takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())

    def build(**offered: Any) -> BaseSampler:
        with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
            return maker(**{key: offered[key] for key in offered if takes_any or key in parameters})

    is_population = isinstance(build(seed=0, n_trials=1), PopulationSampler)
    faults: dict[str, Exception] = {}
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.CRITICAL)
    try:
        for check in FOR_ANY_SAMPLER + (FOR_POPULATIONS if is_population else ()):
            if check.__name__ not in skipped:
                try:
                    with warnings.catch_warnings():
                        warnings.filterwarnings("ignore", "The value nan is not acceptable")
                        check(build)
                except Exception as error:
                    faults[check.__name__] = error
    finally:
        optuna.logging.set_verbosity(verbosity)
    if faults:
        lines = (f"\n  {name}: {_describe(error)}" for name, error in faults.items())
        crashes = (error for error in faults.values() if not isinstance(error, AssertionError))
        raise AssertionError("the sampler fails:" + "".join(lines)) from next(crashes, None)


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, AssertionError) else f"{type(error).__name__}: {error}"
