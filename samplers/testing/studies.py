"""Small objectives, and ways to run them."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import optuna
from optuna import Study, Trial
from optuna.samplers import BaseSampler

Objective = Callable[[Trial], float]

GRID_SIZE = 24


def bowl(trial: Trial) -> float:
    """Two floats, with the least value away from the centre."""
    return (trial.suggest_float("x", -5, 5) - 3) ** 2 + (trial.suggest_float("y", -5, 5) + 2) ** 2


def grid(trial: Trial) -> float:
    """Three discrete parameters, which make `GRID_SIZE` configurations."""
    size = trial.suggest_int("n", 1, 4) * trial.suggest_float("share", 0.1, 0.3, step=0.2)
    return size + (trial.suggest_categorical("label", ["a", "b", None]) == "a")


def mixed(trial: Trial) -> float:
    """A logarithmic float, a label, and an integer that only one label uses."""
    value = math.log10(trial.suggest_float("rate", 1e-4, 1, log=True) * 50) ** 2
    if trial.suggest_categorical("kind", ["a", "b", "c"]) == "b":
        return value + trial.suggest_int("depth", 1, 9) / 10
    return value + 1


def run(sampler: BaseSampler, objective: Objective, trials: int, **options: Any) -> Study:
    """A study of so many `trials`, one at a time. `options` go to `optuna.create_study`."""
    study = optuna.create_study(sampler=sampler, **options)
    study.optimize(objective, trials)
    return study


def in_flight(sampler: BaseSampler, objective: Objective, trials: int, running: int) -> Study:
    """A study of so many `trials`, with `running` of them unfinished at a time."""
    study = optuna.create_study(sampler=sampler)
    started: deque[tuple[Trial, float]] = deque()
    for number in range(trials):
        trial = study.ask()
        started.append((trial, objective(trial)))
        while started and (len(started) == running or number == trials - 1):
            study.tell(*started.popleft())
    return study


def configurations(study: Study) -> list[tuple[tuple[str, Any], ...]]:
    """Each trial's parameters, in a form that compares and hashes."""
    return [tuple(sorted(trial.params.items())) for trial in study.trials]
