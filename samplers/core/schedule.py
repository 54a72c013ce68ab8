"""How large the population is, how far the search has come, and who explores."""

import math

import numpy as np

from samplers.core.plan import Group

USUAL_TRIALS = 100


def default_size(n_trials: int) -> int:
    """About as many members as generations."""
    return min(max(round(math.sqrt(n_trials)), 5), 30)


def progress(turn: int, n_trials: int) -> float:
    """The share of the budget spent. Past its end the budget doubles, so the search goes on
    from half way instead of standing still with a step of zero."""
    while turn >= n_trials:
        n_trials *= 2
    return turn / n_trials


def dwindling_explorers(size: int, progress: float) -> int:
    """Half the population at first, and nobody at the end."""
    return round(size / 2 * (1 - progress))


def group(slot: int, size: int, generation: int, explorers: int) -> Group:
    """Each generation is split afresh. The seed plays no part, so all workers split it alike."""
    order = np.random.default_rng(generation).permutation(size)
    return "explore" if order[slot] < explorers else "exploit"
