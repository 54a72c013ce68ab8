"""Whether two models' errors differ, given the luck of the test period and of the seeds.

The period's luck is measured twice, and the wider result counts. A block bootstrap assumes
nothing of the errors' distribution, but misses what outlasts a block. The errors' covariances at
all lags see that, but take them as Gaussian.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from optsvc.comparison.significance import LEVEL

RESAMPLES = 2000
FEWEST_BLOCKS, USUAL_BLOCKS = 4, 5
SHORTEST_BLOCK, YEAR = 30, 365
FEWEST_INDEPENDENT = 5
"""Errors that are worth fewer independent ones give no interval."""


@dataclass(frozen=True)
class Difference:
    """One RMSE minus another. Where the readings are too few for an interval, p is 1."""

    estimate: float
    low: float = np.nan
    high: float = np.nan
    p: float = 1.0


class Luck(NamedTuple):
    """Of one source, in the difference of two RMSEs."""

    variance: float
    degrees_of_freedom: float


def rmse(errors: np.ndarray) -> float:
    return float(np.sqrt(np.nanmean(errors**2)))


class Intervals:
    def __init__(self, days: int, horizon: int) -> None:
        # Few long blocks: with ten, errors that last a season tripled the false differences.
        self.block = max(horizon, SHORTEST_BLOCK, min(YEAR, days // USUAL_BLOCKS))
        self.blocks = days // self.block
        size = RESAMPLES, -(-days // self.block), 1
        starts = np.random.default_rng(0).integers(days, size=size)
        drawn = (starts + np.arange(self.block)).reshape(RESAMPLES, -1)[:, :days] % days
        self._weights = np.array([np.bincount(row, minlength=days) for row in drawn], float)

    def read_blocks(self, errors: np.ndarray) -> int:
        days = np.flatnonzero(~np.isnan(errors).all(axis=(0, 2)))
        return min(self.blocks, len(np.unique(days // self.block)))

    def difference(self, errors: np.ndarray, reference: np.ndarray) -> Difference:
        """Both are [seed, day, point], NaN where there is no reading. Their seeds may differ."""
        estimate = rmse(errors) - rmse(reference)
        if np.array_equal(errors, reference, equal_nan=True):
            return Difference(0, 0, 0)
        if self.read_blocks(errors) < FEWEST_BLOCKS:
            return Difference(estimate)
        equal, unequal = _lasting_luck(errors, reference)
        if equal.degrees_of_freedom < FEWEST_INDEPENDENT:
            return Difference(estimate)
        seeds = [_seeds_luck(each) for each in (errors, reference) if len(each) > 1]
        by_blocks, by_lags, by_lags_if_unequal = (
            _total([period, *seeds])
            for period in (self._blocks_luck(errors, reference), equal, unequal)
        )
        to_zero, away = (max(_reach(by_blocks), _reach(by)) for by in (by_lags, by_lags_if_unequal))
        below, above = (to_zero, away) if estimate > 0 else (away, to_zero)
        p = max(_p(estimate, by_blocks), _p(estimate, by_lags))
        return Difference(estimate, estimate - below, estimate + above, p)

    def _blocks_luck(self, errors: np.ndarray, reference: np.ndarray) -> Luck:
        """Whole stretches of days are resampled with all their readings, alike for both models."""
        squares = [np.nansum(each**2, axis=2).mean(axis=0) for each in (errors, reference)]
        counts = self._weights @ (~np.isnan(errors[0])).sum(axis=1)
        ours, theirs = (
            np.sqrt((self._weights @ s)[counts > 0] / counts[counts > 0]) for s in squares
        )
        # Percentiles of so few blocks are far too narrow, so they are treated as a small sample.
        blocks = self.read_blocks(errors)
        return Luck(np.var(ours - theirs) * blocks / (blocks - 1), blocks - 1)


def _lasting_luck(errors: np.ndarray, reference: np.ndarray) -> tuple[Luck, Luck]:
    """For the end of the interval that faces zero, and for the other.

    The MSEs differ by the mean of (a - b)(a + b). Bartlett's formula gives its variance from
    the covariances of those two factors, over all lags and pairs of points. They are taken about
    zero and not about the mean, since an offset that lasts may be luck too.
    """
    a, b = errors.mean(axis=0), reference.mean(axis=0)
    is_read, length = ~np.isnan(a), fft.next_fast_len(2 * len(a), real=True)
    series = np.nan_to_num([a - b, a + b, is_read])
    spectra, totals = fft.rfft(series.transpose(0, 2, 1), length), np.zeros((2, 2))
    for point in range(a.shape[1]):
        lagged = fft.irfft(spectra[:, [point]].conj() * spectra[:, point:], length).reshape(3, -1)
        factors, pairs = lagged[:2], lagged[2]
        weights = (pairs > 0.5) / np.maximum(pairs, 0.5)
        weights[length:] *= 2  # Two points give the same in either order.
        totals += (factors * weights) @ factors.T
    readings, products = is_read.sum(), np.tensordot(series[:2], series[:2], ((1, 2), (1, 2)))
    if totals[0, 1] <= 0:
        return Luck(0, readings), Luck(0, readings)
    variance = totals[0, 1] / (readings * (rmse(errors) + rmse(reference))) ** 2
    squares = products.diagonal()
    independent = min(squares.prod() / totals[0, 1], readings)
    # Pitman and Morgan's test: equal variances leave the two factors uncorrelated.
    unexplained = max(1 - products[0, 1] ** 2 / squares.prod(), 0)
    # Bartlett's second term is zero for equal models, and at most the first for unequal ones. And
    # a factor that lasts may have stayed small by luck, so the slower one sets the degrees.
    slower = (squares**2 / totals.diagonal()).min()
    return Luck(unexplained * variance, independent), Luck(2 * variance, max(slower - 2, 1))


def _seeds_luck(errors: np.ndarray) -> Luck:
    squares = np.nanmean(errors**2, axis=(1, 2))
    variance = squares.var(ddof=1) / len(squares) / (4 * squares.mean()) if squares.any() else 0
    return Luck(variance, len(squares) - 1)


def _total(sources: list[Luck]) -> Luck:
    """By Welch and Satterthwaite."""
    variances, degrees = np.array(sources).T
    if not (total := variances.sum()):
        return Luck(0, degrees.min())
    return Luck(total, 1 / ((variances / total) ** 2 / degrees).sum())


def _reach(luck: Luck) -> float:
    return float(special.stdtrit(luck.degrees_of_freedom, 1 - LEVEL / 2) * np.sqrt(luck.variance))


def _p(estimate: float, luck: Luck) -> float:
    if not luck.variance:
        return float(estimate == 0)
    return float(2 * special.stdtr(luck.degrees_of_freedom, -abs(estimate) / luck.variance**0.5))
