"""How often the comparisons' statistics report a difference where there is none.

python -m benchmarks.significance
"""

import argparse
from collections import Counter
from itertools import product

import numpy as np
import optuna
import pandas as pd
from scipy.signal import lfilter

from optsvc.comparison.intervals import Intervals
from optsvc.comparison.problem_runs import ProblemRuns, RunValues
from optsvc.comparison.seeds import seed_offset
from optsvc.comparison.significance import LEVEL, compare_pairs
from optsvc.comparison.standings import Standings
from optsvc.config.sampling import make_sampler
from optsvc.problems.suites import SuiteFunction, suite_functions

TRIALS, SEEDS, DAYS = 15, 10, 915
SHAPES = (4, 2, 4), (24, 2, 1), (6, 5, 5), (24, 3, 10)
"""Problems, samplers and seeds."""
TRAINING_LUCK = 0.2
"""The standard deviation of the logarithm of a training's RMSE."""


def final_value(seed: int) -> float:
    study = optuna.create_study(sampler=make_sampler("sao", seed=seed, n_trials=TRIALS))
    study.optimize(lambda t: sum((t.suggest_float(x, -5, 5) - 1) ** 2 for x in "xy"), TRIALS)
    return -study.best_value


def sampler_against_itself(runs: int) -> None:
    values = np.array([final_value(seed) for seed in range(runs)])
    for groups in 2, 8:
        draws = values.reshape(-1, groups, SEEDS)
        named = [{str(group): own for group, own in enumerate(draw)} for draw in draws]
        alarms = sum(any(pair.differs for pair in compare_pairs(draw)) for draw in named)
        print(f"sao as {groups} samplers of {SEEDS} seeds: {alarms} of {len(draws)} find a pair")


def sampler_against_itself_over_problems(repeats: int, pool: int = 200) -> None:
    """Runs of SAO on each BBOB function are dealt at random to samplers that only pose as such."""
    rng, functions = np.random.default_rng(0), suite_functions("bbob", 2)
    tried = [[values_tried(each, seed) for seed in range(pool)] for each in functions]
    for problems, samplers, seeds in SHAPES:
        names, alarms = [f"s{number}" for number in range(samplers)], Counter[str]()
        for _ in range(repeats):
            results = []
            for place in rng.choice(len(functions), problems, replace=False):
                dealt = zip(rng.permutation(pool), names * seeds, strict=False)
                runs = [RunValues(name, 0, tried[place][run], np.empty(0)) for run, name in dealt]
                results.append(ProblemRuns("", "", -1, TRIALS, runs))
            standings = Standings(results, names)
            alarms["verdict"] += any(p.differs for p in standings.pairs + standings.speed_pairs)
            alarms["diagram"] += standings.ranks_differ
            wins, _, losses = standings.wins_ties_losses(*names[:2])
            alarms["counts"] += wins + losses
        print(
            f"{problems} problems, {samplers} samplers, {seeds} seeds: any verdict in "
            f"{alarms['verdict'] / repeats:.1%}; parted in {alarms['diagram'] / repeats:.1%}; "
            f"{alarms['counts'] / repeats / problems:.1%} of problems count as a win or a loss"
        )


def values_tried(function: SuiteFunction, seed: int) -> np.ndarray:
    sampler = make_sampler("sao", seed=seed_offset(function.name) + seed, n_trials=TRIALS)
    study = optuna.create_study(sampler=sampler)
    study.optimize(function, TRIALS)
    return np.array([trial.value for trial in study.get_trials(deepcopy=False)])


def lasting_errors(rng: np.random.Generator, memory: float) -> np.ndarray:
    """[model, seed, day, point] of two equally good models: weekly at two points, each an AR(1)
    process of variance 1 that forgets in `memory` days."""
    errors, kept = np.full((2, 1, DAYS, 2), np.nan), np.exp(-7 / memory)
    shocks = rng.normal(size=errors[:, :, ::7].shape)
    shocks[:, :, 1:] *= np.sqrt(1 - kept**2)
    errors[:, :, ::7] = lfilter([1], [1, -kept], shocks, axis=2)
    return errors


def two_models(repeats: int) -> None:
    rng, intervals = np.random.default_rng(1), Intervals(DAYS, horizon=30)
    for memory, share in product((7, 30, 90, 365, 3650), (1, 0.5)):
        pairs = (lasting_errors(rng, memory) for _ in range(repeats))
        found = pd.DataFrame([intervals.difference(share * a, b) for a, b in pairs])
        misses = (found["low"] > share - 1) | (found["high"] < share - 1)
        print(
            f"errors that last {memory} days, in the ratio {share}: the interval misses in "
            f"{misses.sum() / found['low'].count():.1%} of those given, "
            f"and there is none in {found['low'].isna().mean():.1%}; "
            f"called different in {(found['p'] <= LEVEL).mean():.1%}"
        )
    for seeds in 1, 2, 3, 5, 10:
        lucks = rng.lognormal(0, TRAINING_LUCK, (repeats, 2, seeds, 1, 1))
        p = np.array([intervals.difference(*lasting_errors(rng, 7) * luck).p for luck in lucks])
        print(f"equal but for training, {seeds} seeds: different in {np.mean(p <= LEVEL):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parts = "models", "problem", "problems"
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--runs", type=int, default=4000, help="a multiple of 80")
    parser.add_argument("--repeats", type=int, default=1000)
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    if "models" in arguments.parts:
        two_models(arguments.repeats)
    if "problem" in arguments.parts:
        sampler_against_itself(arguments.runs)
    if "problems" in arguments.parts:
        sampler_against_itself_over_problems(arguments.repeats)
