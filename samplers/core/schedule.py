"""How large the population is, and how far the search has come."""

import math

from optuna.trial import FrozenTrial

USUAL_TRIALS = 100
DEFAULT_SIZES = (5, 30)
"""The least and the most."""
LENGTH = "expected_trials"
"""The system attribute by which a trial is told how long its study is now expected to be."""
TRIALS_FOR_BUDGET = 60
"""Stands in for that length before any of a budget in epochs or time has been spent."""


def default_size(n_trials: int) -> int:
    """About as many members as generations."""
    least, most = DEFAULT_SIZES
    return min(max(round(math.sqrt(n_trials)), least), most)


def progress(turn: int, n_trials: int) -> float:
    """The share of the budget spent. Past its end the budget doubles, so the search goes on
    from half way instead of standing still with a step of zero."""
    while turn >= n_trials:
        n_trials *= 2
    return turn / n_trials


def length(trial: FrozenTrial, default: float = math.inf) -> float:
    """A trial that has been told a length lies within it."""
    told = trial.system_attrs.get(LENGTH)
    return default if told is None else max(told, trial.number + 1)


def expected_length(ended: int, spent: float) -> int:
    """Of a study in which so many trials have ended, and spent this share of its budget."""
    return max(math.ceil(ended / spent), ended) if spent else TRIALS_FOR_BUDGET
