"""Whether samplers differ: exact Mann-Whitney tests between their runs, under Holm's correction.

Final values are skewed, often tied, and infinitely bad for a run that failed, so only their
ranks are used. A signed-rank test on equal seeds would need 11 seeds before eight samplers could
show any difference; this one needs 7.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import combinations, count, islice, product
from math import comb

import numpy as np
from scipy import special

LEVEL = 0.05
MOST_FOR_EXACT = 80

Merits = Mapping[str, np.ndarray]
"""One for each run, by sampler. Higher is better."""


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


def compare_pairs(merits: Merits) -> list[Pair]:
    """Every pair of samplers on one problem."""
    return compare_over_problems([merits])[0]


def compare_over_problems(*measures: Sequence[Merits]) -> list[list[Pair]]:
    """Every pair of samplers by each measure, which has its merits on each problem.

    The correction covers all the measures together.
    """
    names = list(combinations(measures[0][0], 2))
    tests = []
    for problems, (a, b) in product(measures, names):
        samples = [(merits[a], merits[b]) for merits in problems]
        meetings = [len(ours) * len(theirs) for ours, theirs in samples]
        share = float(np.average([superiority(*sample) for sample in samples], weights=meetings))
        order = (a, b) if share >= 0.5 else (b, a)
        tests.append((*order, max(share, 1 - share), stratified_p(samples)))
    corrected = holm([test[-1] for test in tests])
    pairs = (Pair(*test, p) for test, p in zip(tests, corrected, strict=True))
    return [list(islice(pairs, len(names))) for _ in measures]


def superiority(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.mean(a[:, None] > b) + np.mean(a[:, None] == b) / 2)


def rank_sum_p(a: np.ndarray, b: np.ndarray) -> float:
    """Two-sided. SciPy's exact test ignores ties, and its approximation calls three tied runs
    against three others different (p = 0.047), which chance does one time in ten."""
    return stratified_p([(a, b)])


def stratified_p(samples: Sequence[tuple[np.ndarray, np.ndarray]]) -> float:
    """The same over problems: runs are ranked within each, and the rank sums are added."""
    strata = [(_doubled_ranks(np.concatenate([a, b])), len(a)) for a, b in samples]
    strata = [(ranks, picked) for ranks, picked in strata if np.ptp(ranks)]
    if not strata:
        return 1.0
    middle = sum(picked * (len(ranks) + 1) for ranks, picked in strata)
    distance = abs(sum(ranks[:picked].sum() for ranks, picked in strata) - middle)
    if sum(len(ranks) for ranks, _ in strata) > MOST_FOR_EXACT:
        variance = sum(n * (len(ranks) - n) / (len(ranks) - 1) * ranks.var() for ranks, n in strata)
        return min(1.0, float(2 * special.ndtr((1 - distance) / np.sqrt(variance))))
    chances = reduce(np.convolve, (_sum_chances(tuple(np.sort(r)), n) for r, n in strata))
    return min(1.0, float(chances[np.abs(np.arange(len(chances)) - middle) >= distance].sum()))


def _doubled_ranks(values: np.ndarray) -> np.ndarray:
    """Whole numbers, though tied ranks end in .5."""
    ordered = np.sort(values)
    return ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") + 1


@lru_cache(256)
def _sum_chances(ranks: tuple[int, ...], picked: int) -> np.ndarray:
    """Of each sum that so many of the ranks can have, drawn at random."""
    ways = np.zeros((picked + 1, sum(ranks) + 1))  # [runs picked, their rank sum]
    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    return ways[-1] / ways[-1].sum()


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected so that the chance of any false difference among them stays within the level."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)].tolist()


def fewest_seeds(samplers: int) -> int:
    """With fewer, not even a sampler whose every run beats every run of another counts."""
    return next(n for n in count(1) if comb(samplers, 2) * 2 / comb(2 * n, n) <= LEVEL)
