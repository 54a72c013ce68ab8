"""The view from recent readings: what a reading should be, given the loads and the ones before.

It follows a slow drift, so its band stays narrow where the one from the loads alone is wide.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from objectives.forecasting.bands import DEFAULT_LEVEL
from objectives.monitoring.alerts import WARNING_WIDTHS
from objectives.screening.changes import ChangeFit, Terms, Walk, robust_scale

WARM_UP = 300
"""Readings that the filter runs over before it judges any."""
TAIL = 0.99
"""Real errors have long tails. The band is widened until this share of them fits a normal law."""


@dataclass(frozen=True)
class JumpView:
    """Of one point."""

    walk: Walk
    weights: np.ndarray
    covariance: np.ndarray
    unit_width: float
    """The half-width for an error whose variance is that of the noise."""
    usual_width: float
    """The half-width after the usual interval."""

    @classmethod
    def of(cls, terms: Terms, fitted: np.ndarray, resolution: float) -> JumpView:
        """`fitted` are the point's mended readings, by day."""
        rows = np.flatnonzero(~np.isnan(fitted))
        fit = ChangeFit.of(terms, rows, fitted[rows])
        surprises, usual = fit.surprises, np.sqrt(fit.surprise_variance)
        tail = min(TAIL, 1 - 2 / len(surprises))
        scale = max(robust_scale(surprises), robust_scale(surprises, max(tail, 0.5)))
        width = scale * stdtrit(len(surprises) / 2, (1 + DEFAULT_LEVEL) / 2)
        width = max(width, resolution / usual)
        return cls(fit.walk, fit.weights, fit.covariance, width, width * usual)

    def follow(
        self, terms: Terms, readings: np.ndarray, usable: np.ndarray, period: range
    ) -> tuple[np.ndarray, np.ndarray]:
        """The expected value and half-width on each day of the period that has a reading.

        Only `usable` readings are learnt from, and no jump is. So a jump stays in view until the
        point returns, or until it could have wandered that far by itself.
        """
        earlier = np.flatnonzero(usable[: period.start] & ~np.isnan(readings[: period.start]))
        judged = period.start + np.flatnonzero(~np.isnan(readings[period]))
        rows = np.append(earlier[-WARM_UP:], judged)
        expected, widths = np.full((2, len(readings)), np.nan)
        if not len(rows):
            return expected[period], widths[period]
        effects = terms.values[rows, terms.loads] @ self.weights[terms.loads]
        recent_terms, recent_reading = terms.values[rows[0]], readings[rows[0]]
        last_row, last_effect, doubt = rows[0], effects[0], 1.0
        for row, effect in zip(rows[1:], effects[1:], strict=True):
            ahead = doubt + self.walk.variances(row - last_row, effect - last_effect)
            change = terms.values[row] - recent_terms
            expected[row] = recent_reading + change @ self.weights
            widths[row] = self.unit_width * (ahead + 1 + change @ self.covariance @ change) ** 0.5
            is_jump = abs(readings[row] - expected[row]) > WARNING_WIDTHS * widths[row]
            if usable[row] and not (is_jump and row >= period.start):
                doubt = gain = ahead / (ahead + 1)
                recent_terms = recent_terms + gain * change
                recent_reading += gain * (readings[row] - recent_reading)
                last_row, last_effect = row, effect
        return expected[period], widths[period]
