"""A regression of one point's readings themselves, which shows what lasts: creep and steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from objectives.record import YEAR
from objectives.screening.changes import robust_scale

LOGARITHMIC_DAYS, EXPONENTIAL_DAYS = (100, 300, 1000), (200, 600)
"""Ordinary ageing fades, as ln(1 + t / τ) or exp(-t / τ), with one of these for τ."""
ONSETS_TRIED = 80
LEAST_DAYS, LEAST_READINGS = 120, 5
"""Between two changes of rate, and after the last."""
MOST_ONSETS = 4
SIGNIFICANCE = 7.0
"""In standard errors that allow for autocorrelation, for each change of rate."""
LEAST_MOVEMENT = 3.5
"""In standard deviations of the readings about the trend."""
STOPPED = 0.25
"""Creep has stopped when its rate is below this share of its fastest."""


def ramp(rows: np.ndarray, onset: int | np.ndarray) -> np.ndarray:
    return np.maximum(np.subtract.outer(rows, onset), 0) / YEAR


@dataclass(frozen=True)
class Trend:
    onsets: list[int]
    """The rows on which the rate of creep changes."""
    rates: np.ndarray
    """By how much, a year."""
    ageing: float
    """The weight of the design's last column before the creep."""
    design: np.ndarray
    residuals: np.ndarray

    @property
    def squares(self) -> float:
        return float(self.residuals @ self.residuals)


class Levels:
    """Every series is freed of the loads' terms once, so that each trend tried is a small fit.

    The terms' ridge penalties are rows below the readings, which makes that a projection.
    """

    def __init__(
        self, rows: np.ndarray, terms: np.ndarray, penalties: np.ndarray, surprise: float
    ) -> None:
        """`surprise` is the standard deviation of a reading, given the ones before."""
        self.rows, self.surprise, self.least_scale = rows, surprise, surprise / 2
        design = np.column_stack([np.ones(len(rows)), terms])
        self.basis = np.linalg.qr(np.vstack([design, np.diag(np.append(0, penalties**0.5))]))[0]

    def find_creep(self, readings: np.ndarray, steps: Sequence[int] = ()) -> Trend:
        """The simplest trend that no further change of rate clearly improves on."""
        values = self._freed(readings)
        shifts = self._freed(self.rows[:, None] >= np.array(steps, int))
        bases = [np.column_stack([shifts, ageing]) for ageing in self._ageings.T]

        def fit(onsets: list[int]) -> Trend:
            ramps = self._freed(ramp(self.rows, np.array(sorted(onsets), int)))
            trends = [_solve(base, ramps, sorted(onsets), values) for base in bases]
            if onsets and min(onsets) < self.rows[0] + YEAR:
                # Ageing that cancels early creep would pass off acceleration as a steady rate.
                trends = [trend for trend in trends if trend.ageing * trend.rates[0] >= 0]
                trends.append(_solve(shifts, ramps, sorted(onsets), values))
            return min(trends, key=lambda trend: trend.squares)

        found = fit([])
        while len(found.onsets) < MOST_ONSETS:
            # Creep that starts and stops is seen only when both ends are tried together.
            for count in (1, 2):
                options = {
                    self._best_onsets(values, base, found.onsets, count)
                    for base in (*bases, shifts)
                }
                fits = (fit([*found.onsets, *more]) for more in sorted(options))
                richer = min(fits, key=lambda trend: trend.squares)
                if self._is_better(richer, found):
                    found = richer
                    break
            else:
                break
        rates = np.abs(found.rates.cumsum())
        if len(rates) > 1 and rates[-1] < STOPPED * rates.max():
            return replace(found, rates=np.append(found.rates[:-1], -found.rates[:-1].sum()))
        return found

    def step_scores(self, readings: np.ndarray, trend: Trend) -> np.ndarray:
        """The signed t of each column of the trend's design. Its steps come first."""
        inverse = np.linalg.pinv(trend.design.T @ trend.design)
        weights = inverse @ trend.design.T @ self._freed(readings)
        return weights / np.sqrt(np.abs(np.diag(inverse)) * self._long_run_variance(trend) + 1e-60)

    def scatter(self, trend: Trend) -> float:
        """The standard deviation of the readings about the loads' effect and the trend."""
        unfitted = np.sqrt(len(self.rows) / self._freedom(trend))
        return max(unfitted * robust_scale(trend.residuals[: len(self.rows)]), self.least_scale)

    def _freed(self, series: np.ndarray) -> np.ndarray:
        padded = np.zeros((len(self.basis), *series.shape[1:]))
        padded[: len(series)] = series
        return padded - self.basis @ (self.basis.T @ padded)

    @cached_property
    def _ageings(self) -> np.ndarray:
        days = (self.rows - self.rows[0])[:, None]
        shapes = np.log1p(days / LOGARITHMIC_DAYS), -np.exp(-days / EXPONENTIAL_DAYS)
        return self._freed(np.hstack(shapes))

    @cached_property
    def _candidates(self) -> tuple[np.ndarray, np.ndarray]:
        first = self.rows[0]
        last = max(min(self.rows[-1] - LEAST_DAYS, self.rows[-LEAST_READINGS]), first)
        onsets = np.unique(np.linspace(first, last, ONSETS_TRIED).round().astype(int))
        return onsets, self._freed(ramp(self.rows, onsets))

    def _best_onsets(
        self, values: np.ndarray, base: np.ndarray, found: list[int], count: int
    ) -> tuple[int, ...]:
        """The one or two further onsets that lower the squared error most."""
        onsets, ramps = self._candidates
        taken = np.linalg.qr(np.column_stack([base, ramps[:, np.isin(onsets, found)]]))[0]
        ramps = ramps - taken @ (taken.T @ ramps)
        is_free = (np.abs(onsets[:, None] - np.array(found)) >= LEAST_DAYS).all(axis=1)
        ramps *= is_free / (np.linalg.norm(ramps, axis=0) + 1e-12)
        alone = ramps.T @ values
        gains = alone**2
        if count == 2:
            alike = ramps.T @ ramps
            gains = gains[:, None] + (alone - alike * alone[:, None]) ** 2 / (1 + 1e-9 - alike**2)
            gains *= np.outer(is_free, is_free) & (onsets[:, None] + LEAST_DAYS <= onsets)
        best = np.unravel_index(gains.argmax(), gains.shape) if gains.any() else ()
        return tuple(int(onsets[each]) for each in best)

    def _is_better(self, richer: Trend, found: Trend) -> bool:
        added = len(richer.onsets) - len(found.onsets)
        gain = (found.squares - richer.squares) / self._long_run_variance(richer)
        movement = np.ptp(found.residuals - richer.residuals) / self.scatter(richer)
        # Readings that wander by themselves seem to follow a broken line, as a random walk does.
        needed = SIGNIFICANCE * max(self.scatter(richer) / self.surprise, 1)
        return bool(added and gain > added * needed**2 and movement > LEAST_MOVEMENT)

    def _freedom(self, trend: Trend) -> float:
        used = (self.basis[: len(self.rows)] ** 2).sum() + trend.design.shape[1]
        return max(len(self.rows) - used, 1)

    def _long_run_variance(self, trend: Trend) -> float:
        """The residuals' variance, times how many neighbours are worth one independent residual."""
        count = len(self.rows)
        covariance = np.fft.irfft(np.abs(np.fft.rfft(trend.residuals[:count], 2 * count)) ** 2)
        positive = covariance[1 : np.argmax(np.append(covariance[:count], 0) <= 0)]
        total = trend.squares + 2 * positive.sum()
        return max(total / self._freedom(trend), self.least_scale**2)


def _solve(base: np.ndarray, ramps: np.ndarray, onsets: list[int], values: np.ndarray) -> Trend:
    design = np.column_stack([base, ramps])
    weights = np.linalg.lstsq(design, values)[0]
    others, rates = np.split(weights, [base.shape[1]])
    return Trend(onsets, rates, others[-1:].sum(), design, values - design @ weights)
