"""The plan of a generation with two groups: who explores, and who exploits."""

from typing import Literal

import numpy as np

Group = Literal["explore", "exploit"]


def dwindling_explorers(size: int, progress: float) -> int:
    """Half the population at first, and nobody at the end."""
    return round(size / 2 * (1 - progress))


def group_of(slot: int, size: int, generation: int, explorers: int) -> Group:
    """Each generation is split afresh. The seed plays no part, so all workers split it alike."""
    order = np.random.default_rng(generation).permutation(size)
    return "explore" if order[slot] < explorers else "exploit"
