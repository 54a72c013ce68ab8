"""The parts of Optuna that presume one objective, in a study that has several."""

import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import optuna
from optuna.samplers import BaseSampler
from optuna.study import StudyDirection

from objectives.errors import InputError
from optsvc.config.user_code import one_line
from samplers.adapter import PopulationSampler

_PROBING_TRIALS = 3


def check_sampler(
    name: str, build: Callable[[], BaseSampler], directions: Sequence[StudyDirection]
) -> None:
    """Optuna's samplers do not declare what they take, so it is tried on a toy study in memory.

    One that cannot run the toy with one objective either, such as a grid, is given the benefit.
    """
    if isinstance(sampler := build(), PopulationSampler):
        return
    if (error := _error_in(sampler, directions)) and not _error_in(build(), directions[:1]):
        raise InputError(
            f"sampler '{name}' fails with several objectives. Choose another, such as nsga2 or "
            f"tpe. It raised {one_line(error)}"
        )


def ignore_reports(trial: Any) -> None:
    """Optuna would fail the trial. No curve is kept, since samplers read one by one direction."""
    trial.report, trial.should_prune = _report, _should_prune


def _report(value: float, step: int) -> None:
    _warn_once()


@cache
def _warn_once() -> None:
    """Python would warn in every trial, since samplers reset its memory of warnings."""
    warnings.warn("trial.report has no effect in a study of several objectives.", stacklevel=3)


def _should_prune() -> bool:
    return False


def _error_in(sampler: BaseSampler, directions: Sequence[StudyDirection]) -> Exception | None:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            study = optuna.create_study(directions=directions, sampler=sampler)
            for _ in range(_PROBING_TRIALS):
                trial = study.ask()
                study.tell(trial, [trial.suggest_float("x", 0, 1)] * len(directions))
    except Exception as error:
        return error
    finally:
        optuna.logging.set_verbosity(verbosity)
    return None
