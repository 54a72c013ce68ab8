"""Whether samplers differ: exact Mann-Whitney tests between their runs, under Holm's correction.

Final values are skewed, often tied, and infinitely bad for a run that failed, so only their
ranks are used. A signed-rank test on equal seeds would need 11 seeds before eight samplers could
show any difference; this one needs 7.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, count
from math import comb

import numpy as np
from scipy import stats

LEVEL = 0.05
MOST_FOR_EXACT = 80


@dataclass(frozen=True)
class Pair:
    ahead: str
    behind: str
    superiority: float
    """Vargha and Delaney's A: how often a run of `ahead` beats one of `behind`, ties as half."""
    p: float
    corrected_p: float

    @property
    def differs(self) -> bool:
        return self.corrected_p <= LEVEL


def compare_pairs(merits: Mapping[str, np.ndarray]) -> list[Pair]:
    """Every pair of samplers, from one merit per run. Higher is better."""
    tests = []
    for a, b in combinations(merits, 2):
        share = superiority(merits[a], merits[b])
        names = (a, b) if share >= 0.5 else (b, a)
        tests.append((*names, max(share, 1 - share), rank_sum_p(merits[a], merits[b])))
    corrected = holm([test[-1] for test in tests])
    return [Pair(*test, p) for test, p in zip(tests, corrected, strict=True)]


def superiority(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.mean(a[:, None] > b) + np.mean(a[:, None] == b) / 2)


def rank_sum_p(a: np.ndarray, b: np.ndarray) -> float:
    """Two-sided. SciPy's exact test ignores ties, and its approximation calls three tied runs
    against three others different (p = 0.047), which chance does one time in ten."""
    doubled = (2 * stats.rankdata(np.concatenate([a, b]))).astype(int)  # Tied ranks end in .5.
    if np.ptp(doubled) == 0:
        return 1.0
    if len(doubled) > MOST_FOR_EXACT:
        return float(stats.mannwhitneyu(doubled[: len(a)], doubled[len(a) :]).pvalue)
    ways = np.zeros((len(a) + 1, doubled.sum() + 1))  # [runs picked, their rank sum]
    ways[0, 0] = 1
    for rank in doubled:
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    distance = np.abs(np.arange(ways.shape[1]) - len(a) * (len(doubled) + 1))
    return float(ways[-1, distance >= distance[doubled[: len(a)].sum()]].sum() / ways[-1].sum())


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected so that the chance of any false difference among them stays within the level."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)].tolist()


def fewest_seeds(samplers: int) -> int:
    """With fewer, not even a sampler whose every run beats every run of another counts."""
    return next(n for n in count(1) if comb(samplers, 2) * 2 / comb(2 * n, n) <= LEVEL)
