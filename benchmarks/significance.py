"""How often the comparisons' statistics report a difference where there is none.

python -m benchmarks.significance
"""

import argparse

import numpy as np
import optuna
from scipy.signal import lfilter

from optsvc.comparison.bootstrap import BlockBootstrap
from optsvc.comparison.significance import LEVEL, compare_pairs
from optsvc.config.sampling import make_sampler

TRIALS, SEEDS = 15, 10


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


def equally_good_models(repeats: int, days: int = 915) -> None:
    """Weekly errors at two points, each an AR(1) process with the given memory."""
    rng, bootstrap = np.random.default_rng(0), BlockBootstrap(days, horizon=30)
    for memory in 7, 30, 90, 365:
        alarms = naive_alarms = 0
        for _ in range(repeats):
            shocks = rng.normal(size=(2, 3 * days, 2))
            errors = lfilter([1], [1, -np.exp(-1 / memory)], shocks, axis=1)[:, -days:]
            errors[:, np.arange(days) % 7 > 0] = np.nan
            alarms += bootstrap.difference(*errors).p <= LEVEL
            gaps = np.subtract(*errors[:, ::7] ** 2).ravel()
            naive_alarms += abs(gaps.mean()) > 1.96 * gaps.std() / np.sqrt(len(gaps))
        print(
            f"errors that last {memory} days: {alarms / repeats:.1%} of intervals miss zero; "
            f"{naive_alarms / repeats:.1%} if the readings were taken as independent"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000, help="a multiple of 80")
    parser.add_argument("--repeats", type=int, default=1000)
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    equally_good_models(arguments.repeats)
    sampler_against_itself(arguments.runs)
