"""K and α by grey wolves on permutation entropy (paper 2, section 2.1)."""

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, IntDistribution

from objectives.models.neural.decomposition.entropy import permutation_entropy
from objectives.models.neural.decomposition.vmd import vmd
from samplers import GWOSampler

SPACE: dict[str, BaseDistribution] = {
    "modes": IntDistribution(3, 10),
    "alpha": IntDistribution(2000, 10_000, step=100),
}
WOLVES, EVALUATIONS = 6, 36
WEEK = 7


def fitness(spans: np.ndarray, parts: np.ndarray) -> float:
    """The modes' mean entropy, plus the share of the weekly movement that they leave.

    Entropy alone is lowest for a few narrow modes that explain little, and runs to that corner.
    """
    whole, left = (
        np.std(series[:, WEEK:] - series[:, :-WEEK], axis=1) for series in (spans, parts[:, -1])
    )
    unexplained = left / np.where(whole > 0, whole, 1)
    return float(permutation_entropy(parts[:, :-1]).mean() + unexplained.mean())


def choose_modes(spans: np.ndarray) -> tuple[int, int]:
    """K and α for [span, day]. The seed is fixed, so that all workers of a study agree."""
    sampler = GWOSampler(n_trials=EVALUATIONS, population_size=WOLVES, seed=0, search_space=SPACE)
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # This is not the user's study.
    study = optuna.create_study(sampler=sampler)
    optuna.logging.set_verbosity(verbosity)
    for _ in range(EVALUATIONS):
        trial = study.ask(SPACE)
        parts = vmd(spans, np.zeros(trial.params["modes"]), trial.params["alpha"]).parts
        study.tell(trial, fitness(spans, parts))
    return study.best_params["modes"], study.best_params["alpha"]
