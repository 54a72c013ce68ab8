"""How large the population is, and how far the search has come."""

import math

USUAL_TRIALS = 100
DEFAULT_SIZES = (5, 30)
"""The least and the most."""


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
