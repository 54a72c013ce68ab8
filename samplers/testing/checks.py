"""What a sampler must do. Each check takes a function that builds it from keywords."""

import copy
import math
from collections.abc import Callable

import numpy as np
import optuna
from optuna import Study, Trial
from optuna.distributions import FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler, RandomSampler

from samplers.testing.studies import GRID_SIZE, bowl, configurations, grid, in_flight, mixed, run

Build = Callable[..., BaseSampler]
Check = Callable[[Build], None]

SHORT = 20
"""Trials: enough for several generations of the default population."""
LONG, LATE, SEEDS = 60, 15, range(3)
"""A search is judged by the last `LATE` of `LONG` trials, over these seeds."""
DEGENERATE_VALUES = (
    [1.0],
    [math.nan],
    [math.inf],
    [-math.inf, 1, math.inf, 2, 3],
    [1e308, -1e308, 0, 5e-324],
)


def stays_in_range(build: Build) -> None:
    """For every kind of parameter, and for one that only some trials use."""
    for objective in (bowl, grid, mixed):
        for trial in run(build(seed=0, n_trials=SHORT), objective, SHORT).trials:
            for name, allowed in trial.distributions.items():
                if isinstance(allowed, FloatDistribution | IntDistribution):
                    value = trial.params[name]
                    _require(allowed.low <= value <= allowed.high, f"{name} = {value} in {allowed}")


def repeats_with_its_seed(build: Build) -> None:
    first, again, other = (
        configurations(run(build(seed=seed, n_trials=SHORT), mixed, SHORT)) for seed in (1, 1, 2)
    )
    _require(first == again, "one seed gives two searches. Draw all random numbers from the seed")
    _require(first != other, "two seeds give one search")


def survives_failed_and_pruned_trials(build: Build) -> None:
    def objective(trial: Trial) -> float:
        if trial.number % 4 == 0:
            return math.nan  # fails before any parameter is chosen
        value = mixed(trial)
        if trial.number % 4 == 1:
            raise optuna.TrialPruned
        return value if trial.number % 4 == 2 else math.nan

    study = run(build(seed=0, n_trials=LONG), objective, LONG)
    values = [trial.value for trial in study.trials[2::4]]
    _require(None not in values, "a trial fails because an earlier one failed or was pruned")


def spreads_parallel_trials(build: Build) -> None:
    """With more trials running than a population has members."""
    study = in_flight(build(seed=0, n_trials=SHORT), bowl, SHORT, running=8)
    _require(_distinct(study) == SHORT, "trials that run at the same time get the same parameters")


def beats_random_search(build: Build) -> None:
    """On a bowl, in both directions. Skip it for a sampler that is not meant to learn."""
    chance = _late_loss(lambda seed, n_trials: RandomSampler(seed), "minimize")
    for direction in ("minimize", "maximize"):
        loss = _late_loss(build, direction)
        _require(
            loss < chance / 2,
            f"told to {direction}, its late trials miss the optimum by {loss:.3g}, "
            f"and those of random search by {chance:.3g}",
        )


def resumes_exactly(build: Build) -> None:
    """A new sampler for every trial, or a copy, searches as a single one does."""
    unbroken = run(build(seed=0, n_trials=SHORT), mixed, SHORT)
    resumed = optuna.create_study()
    for _ in range(SHORT):
        resumed.sampler = copy.deepcopy(build(seed=0, n_trials=SHORT))
        resumed.optimize(mixed, 1)
    _require(
        configurations(resumed) == configurations(unbroken),
        "a resumed study differs from an unbroken one. Keep no state on the sampler",
    )


def maximizing_mirrors_minimizing(build: Build) -> None:
    down = run(build(seed=1, n_trials=SHORT), mixed, SHORT)
    up = run(build(seed=1, n_trials=SHORT), lambda t: -mixed(t), SHORT, direction="maximize")
    _require(
        configurations(up) == configurations(down),
        "maximizing -f differs from minimizing f. Compare trials by rank, not by value",
    )


def ignores_infeasible_values(build: Build) -> None:
    def search(reward: float) -> Study:
        def objective(trial: Trial) -> float:
            value = bowl(trial)
            trial.set_constraint("x is not negative", -trial.params["x"])
            return value - reward * (trial.params["x"] < 0)

        return run(build(seed=0, n_trials=SHORT), objective, SHORT)

    _require(
        configurations(search(reward=0)) == configurations(search(reward=1000)),
        "it follows the values of trials that break a constraint. Compare trials by rank",
    )


def survives_degenerate_values(build: Build) -> None:
    """Equal, missing, infinite and extreme ones."""
    for values in DEGENERATE_VALUES:
        study = optuna.create_study(sampler=build(seed=0, n_trials=SHORT))
        for number in range(SHORT):
            mixed(trial := study.ask())
            study.tell(trial, values[number % len(values)])
        _require(_distinct(study) == SHORT, f"it repeats itself where the values are {values}")


def tries_a_whole_grid_before_repeating(build: Build) -> None:
    for running in (1, 5):
        study = in_flight(build(seed=0, n_trials=LONG), grid, GRID_SIZE + 4, running)
        first = set(configurations(study)[:GRID_SIZE])
        _require(len(first) == GRID_SIZE, "it repeats a configuration while others are untried")


FOR_ANY_SAMPLER: tuple[Check, ...] = (
    stays_in_range,
    repeats_with_its_seed,
    survives_failed_and_pruned_trials,
    spreads_parallel_trials,
    beats_random_search,
)
FOR_POPULATIONS: tuple[Check, ...] = (
    resumes_exactly,
    maximizing_mirrors_minimizing,
    ignores_infeasible_values,
    survives_degenerate_values,
    tries_a_whole_grid_before_repeating,
)


def _late_loss(build: Build, direction: str) -> float:
    sign = 1 if direction == "minimize" else -1
    studies = (
        run(build(seed=seed, n_trials=LONG), lambda t: sign * bowl(t), LONG, direction=direction)
        for seed in SEEDS
    )
    return float(np.median([sign * t.values[0] for study in studies for t in study.trials[-LATE:]]))


def _distinct(study: Study) -> int:
    return len(set(configurations(study)))


def _require(holds: bool, fault: str) -> None:
    """Unlike `assert`, this survives python -O."""
    if not holds:
        raise AssertionError(fault)
