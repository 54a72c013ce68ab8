"""Small objectives, and ways to run them."""

import math
from collections import deque

import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

GRID = {
    "n": IntDistribution(1, 4),
    "share": FloatDistribution(0.1, 0.3, step=0.2),
    "label": CategoricalDistribution(["a", "b", None]),
}


def bowl(trial):
    return (trial.suggest_float("x", -5, 5) - 3) ** 2 + (trial.suggest_float("y", -5, 5) + 2) ** 2


def grid(trial):
    size = trial.suggest_int("n", 1, 4) * trial.suggest_float("share", 0.1, 0.3, step=0.2)
    return size + (trial.suggest_categorical("label", ["a", "b", None]) == "a")


def mixed(trial):
    value = math.log10(trial.suggest_float("rate", 1e-4, 1, log=True) * 50) ** 2
    if trial.suggest_categorical("kind", ["a", "b", "c"]) == "b":
        return value + trial.suggest_int("depth", 1, 9) / 10
    return value + 1


def run(sampler, objective, trials, **options):
    study = optuna.create_study(sampler=sampler, **options)
    study.optimize(objective, trials)
    return study


def in_flight(sampler, objective, trials, running):
    study, started = optuna.create_study(sampler=sampler), deque()
    for number in range(trials):
        trial = study.ask()
        started.append((trial, objective(trial)))
        while started and (len(started) == running or number == trials - 1):
            study.tell(*started.popleft())
    return study


def configurations(study):
    return [tuple(sorted(trial.params.items())) for trial in study.trials]


def work_on_each(url, kinds, objective, trials, space=None):
    storage = optuna.storages.RDBStorage(url)
    for kind in kinds:
        name = f"{kind.__name__} {objective.__name__}"
        sampler = kind(seed=0, n_trials=18, search_space=space)
        optuna.load_study(study_name=name, storage=storage, sampler=sampler).optimize(
            objective, trials
        )
