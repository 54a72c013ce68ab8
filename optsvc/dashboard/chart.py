"""Curves as SVG paths and the places of their labels.

The page stretches the paths and sets the labels as ordinary text, so both suit any screen. A
figure of Matplotlib's would take a hundred times as long, every few seconds.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import ticker

from optsvc.comparison.curves import worth_seeing
from optsvc.dashboard.live_curves import SamplerCurve
from optsvc.reports.figures import value_span
from optsvc.reports.sampler_looks import SamplerLook, sampler_looks

_MOST_TICKS = 8
_LARGEST = 1e200
"""An objective may give the largest float as a penalty, which leaves no room for a margin."""


@dataclass(frozen=True)
class Trace:
    curve: SamplerCurve
    look: SamplerLook
    median: str
    band: str
    behind: list[str]
    tip: str
    """A dot at the median's end, by which a curve of one point shows."""


class Chart:
    """Places are in percent of the plot, from its top left corner."""

    def __init__(self, curves: Sequence[SamplerCurve], sign: int, budget: int, whole: bool) -> None:
        self._budget = budget
        drawn = [curve.bands for curve in curves if curve.included]
        ends = worth_seeing(drawn, sign, whole)
        self.is_empty = ends is None
        self._low, self._high, self.is_log = value_span(
            *np.clip(ends or (0, 0), -_LARGEST, _LARGEST)
        )
        if self._high - self._low <= 1e-12 * abs(self._high):
            margin = abs(self._high) / 100 or 1
            self._low, self._high = self._low - margin, self._high + margin
        looks = sampler_looks(curve.sampler for curve in curves)
        self.traces = [self._trace(curve, looks[curve.sampler]) for curve in curves]

    @property
    def x_ticks(self) -> list[tuple[float, str]]:
        counts = np.array(ticker.MaxNLocator(5, integer=True).tick_values(0, self._budget))
        counts = counts[(counts >= 0) & (counts <= self._budget)]
        return [(x, f"{count:.0f}") for x, count in zip(self._x(counts), counts, strict=True)]

    @property
    def y_ticks(self) -> list[tuple[float, str]]:
        if self.is_log:
            powers = ticker.MaxNLocator(_MOST_TICKS, integer=True)
            values = np.power(10.0, powers.tick_values(*np.log10([self._low, self._high])))
            if self._high < 1000 * self._low:
                values = np.outer(values, [1, 3]).ravel()
        else:
            steps = ticker.MaxNLocator(_MOST_TICKS, steps=[1, 2, 5, 10])
            values = np.array(steps.tick_values(self._low, self._high))
        values = values[(self._low <= values) & (values <= self._high)]
        return list(zip(self._y(values), _labels(values), strict=True))

    def _x(self, counts: np.ndarray) -> np.ndarray:
        return np.round(100 * counts / (1.01 * self._budget), 2)

    def _y(self, values: np.ndarray) -> np.ndarray:
        low, high = self._low, self._high
        with np.errstate(all="ignore"):
            if self.is_log:
                values, low, high = np.log(np.maximum(values, 0)), np.log(low), np.log(high)
            return np.round(np.clip(100 * (high - values) / (high - low), -5, 105), 2)

    def _trace(self, curve: SamplerCurve, look: SamplerLook) -> Trace:
        low, median, high = curve.bands
        has_both = np.isfinite(low) & np.isfinite(high)
        lower, upper = (self._steps(curve.counts[has_both], e[has_both]) for e in (low, high))
        middle = self._steps(curve.counts, median)
        behind = [_path(self._steps(*line)) for line in curve.behind]
        tip = _path(middle[-1:] * 2)
        return Trace(curve, look, _path(middle), _path(lower + upper[::-1]), behind, tip)

    def _steps(self, counts: np.ndarray, values: np.ndarray) -> list[tuple[float, float]]:
        """The corners of a staircase."""
        known = np.isfinite(values)
        x, y = self._x(counts[known]), self._y(values[known])
        starts = np.flatnonzero(np.diff(y, prepend=np.inf))
        ends = [*starts[1:], -1]
        return [(x[at], y[i]) for i, end in zip(starts, ends, strict=False) for at in (i, end)]


def _path(corners: Sequence[tuple[float, float]]) -> str:
    return "M" + " ".join(f"{x:g},{y:g}" for x, y in corners) if corners else ""


def _labels(values: np.ndarray) -> list[str]:
    """With no more digits than make them exact."""
    gap = np.diff(values).min(initial=np.inf)
    for digits in range(6, 17):
        labels = [f"{value + 0:.{digits}g}" for value in values]
        if np.allclose(np.array(labels, float), values, rtol=1e-15, atol=gap / 100):
            break
    return labels
