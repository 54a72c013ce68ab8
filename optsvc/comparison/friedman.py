"""Mean ranks over problems, with Friedman's test and Nemenyi's critical difference."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy import stats

from optsvc.comparison.significance import LEVEL


@dataclass(frozen=True)
class Ranking:
    mean_ranks: pd.Series
    """By sampler, best first. The best on a problem has rank 1, and ties share their ranks."""
    p: float
    critical_difference: float

    def groups(self) -> list[tuple[float, float]]:
        """The widest spans of mean ranks that hold no critical difference."""
        ranks = self.mean_ranks.to_numpy()
        spans: dict[float, float] = {}
        for rank in ranks:
            within = ranks[(rank <= ranks) & (ranks < rank + self.critical_difference)]
            if len(within) > 1:
                spans.setdefault(within[-1], rank)
        return [(low, high) for high, low in spans.items()]


def rank(merits: pd.DataFrame) -> Ranking:
    """From one merit for each problem (row) and sampler (column)."""
    ranks = merits.rank(axis=1, ascending=False)
    problems, samplers = ranks.shape
    spread = np.sqrt(samplers * (samplers + 1) / (12 * problems))
    critical = _critical_range(samplers) * spread
    return Ranking(ranks.mean().sort_values(kind="stable"), _p(ranks.to_numpy()), float(critical))


@cache
def _critical_range(samplers: int) -> float:
    return stats.studentized_range.isf(LEVEL, samplers, np.inf)


def _p(ranks: np.ndarray) -> float:
    if np.ptp(ranks) == 0:
        return 1.0
    if ranks.shape[1] == 2:  # Friedman's test is then the sign test.
        wins, losses = (ranks == 1).sum(axis=0)
        return float(stats.binomtest(wins, wins + losses).pvalue)
    return float(stats.friedmanchisquare(*ranks.T).pvalue)
