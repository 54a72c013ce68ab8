"""The pruners that a study can name."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

from optuna import pruners
from optuna.exceptions import ExperimentalWarning

from objectives.errors import InputError, unknown
from objectives.tuning.pruning import HopelessPruner
from optsvc.config.specification import SearchSettings
from samplers import CurvePruner
from samplers.pausing import PausingPruner
from samplers.portfolio import FAMILY
from samplers.pruner import CAUTION, WARMUP


def _curves(caution: float = CAUTION, warmup: float = WARMUP, pause: int = 1) -> CurvePruner:
    if pause not in (0, 1):
        raise ValueError(f"pause must be 0 or 1, not {pause!r}")
    return (PausingPruner if pause else CurvePruner)(caution, warmup, within=FAMILY)


def _percentile(
    percentile: float = 25.0, n_startup_trials: int = 5, n_warmup_steps: int = 0
) -> Any:
    return pruners.PercentilePruner(percentile, n_startup_trials, n_warmup_steps)


def _patient(patience: int = 3, min_delta: float = 0.0) -> Any:
    return pruners.PatientPruner(pruners.MedianPruner(), patience, min_delta)


PRUNERS: dict[str, Callable[..., pruners.BasePruner]] = {
    "none": pruners.NopPruner,
    "curves": _curves,
    "hopeless": HopelessPruner,
    "median": pruners.MedianPruner,
    "percentile": _percentile,
    "successive-halving": pruners.SuccessiveHalvingPruner,
    "hyperband": pruners.HyperbandPruner,
    "patient": _patient,
    "threshold": pruners.ThresholdPruner,
    "wilcoxon": pruners.WilcoxonPruner,
}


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
