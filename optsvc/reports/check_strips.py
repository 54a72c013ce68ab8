"""A small picture of each point. Matplotlib takes a second for a figure, so these are plain SVG."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from objectives.monitoring import Check
from objectives.monitoring.alerts import ALERT
from objectives.monitoring.findings import Finding
from objectives.monitoring.fixed_limits import Breaches
from objectives.screening.naming import amount
from optsvc.reports.check_plots import EARLIER, LIMIT_COLOURS, MARKS, marked_status

WIDTH, HEIGHT = 1000, 200
"""The units of a strip, which is stretched to the page's width."""
RECENT_DAYS, LEAST_READINGS, LEAD_IN = 180, 12, 30
"""A strip goes back at least this far, and to before an alert began."""
MARGIN = 0.06
DOT_PIXELS = 3.2


@dataclass(frozen=True)
class Strip:
    title: str
    days: tuple[str, str]
    ends: tuple[str, str]
    """The values at the top and at the bottom."""
    checked: tuple[int, int]
    """Where the checked period starts, and how wide it is."""
    band: tuple[int, int] | None
    """Its top and its height."""
    limits: list[tuple[str, int]]
    """Colour and height."""
    dots: list[tuple[str, float, str]]
    """Colour, size in pixels, and a path."""


class Strips:
    def __init__(self, check: Check) -> None:
        self._check, self._readings = check, dict(iter(check.readings.groupby("point")))
        points = check.record.roles.points
        self._half_widths = dict(zip(points, check.half_widths, strict=True))
        predicted = check.days["predicted"].to_numpy().reshape(-1, len(points))
        self._predicted = pd.DataFrame(predicted, check.days["date"][:: len(points)], points)

    def of(self, finding: Finding) -> Iterator[Strip]:
        """The deviations if it has a model, and the readings if it has fixed limits or no model."""
        check, point = self._check, finding.point
        whole, unit = check.whole.until(check.period.stop), check.whole.unit_of(point)
        values = whole.readings[:, whole.roles.points.index(point)]
        read = pd.Series(values, check.whole.dates[: len(values)]).dropna()
        if read.empty:
            return
        starts = [check.last_day - pd.Timedelta(days=RECENT_DAYS), read.index[-LEAST_READINGS:][0]]
        starts += [
            day - pd.Timedelta(days=LEAD_IN) for day in (check.first_day, finding.since) if day
        ]
        read, first = read[min(starts) :], min(starts)
        marks = pd.DataFrame({"value": read, "status": EARLIER})
        if (own := self._readings.get(point)) is not None:
            marks.loc[own["date"], "status"] = marked_status(own).to_numpy()
            peaks = own[own["peak"].notna() & (own["status"] == ALERT)]
            marks.loc[peaks["date"], "value"] = peaks["peak"].to_numpy()
        limits = check.limits.get(point, ())
        if width := self._half_widths.get(point):
            deviations = marks.assign(value=marks["value"] - self._predicted[point]).dropna()
            if len(deviations):
                title = f"Reading less prediction; band {amount(width, unit, '±', width)}"
                yield self._strip(
                    title, deviations, max(first, self._predicted.index[0]), width, {}
                )
        if limits or not width:
            levels = {each.limit: each.tier for each in reversed(limits) if each.key != "rate"}
            yield self._strip(_readings_title(unit, limits), marks, first, None, levels)

    def _strip(
        self,
        title: str,
        marks: pd.DataFrame,
        first: pd.Timestamp,
        width: float | None,
        levels: Mapping[float, str],
    ) -> Strip:
        last, values = self._check.last_day, marks["value"].to_numpy()
        status = marks["status"].to_numpy()
        # An old spike is drawn at the edge, and does not flatten the rest.
        usual = np.quantile(values, [0.03, 0.97], method="nearest")
        seen = [*usual, *values[status != EARLIER], *levels, *([-width, width] if width else [])]
        span = float(np.ptp(seen)) or abs(seen[0]) or 1
        low, high = min(seen) - MARGIN * span, max(seen) + MARGIN * span

        def height(value: np.ndarray | float) -> np.ndarray:
            return np.clip(np.round(HEIGHT * (high - value) / (high - low)), 0, HEIGHT).astype(int)

        def across(days: pd.Index) -> np.ndarray:
            return np.round(WIDTH * np.array((days - first) / (last - first))).astype(int)

        places, start = np.c_[across(marks.index), height(values)], self._check.first_day
        dots = [
            (colour, DOT_PIXELS * size, "".join(f"M{x} {y}h0" for x, y in own.tolist()))
            for name, (_, colour, size) in MARKS.items()
            if len(own := places[status == name])
        ]
        left = int(across(pd.DatetimeIndex([start]))[0])
        top, bottom = (int(height(each)) for each in (width or 0, -(width or 0)))
        sign = "+" if width else ""
        return Strip(
            title,
            (f"{first:%Y-%m-%d}", f"{last:%Y-%m-%d}"),
            (amount(high, "", sign, span), amount(low, "", sign, span)),
            (left, WIDTH - left),
            (top, max(bottom - top, 1)) if width else None,
            [(LIMIT_COLOURS[tier], int(height(level))) for level, tier in levels.items()],
            dots,
        )


def _readings_title(unit: str, limits: Sequence[Breaches]) -> str:
    stated = (f"{each.tier} {each}{' a day' * (each.key == 'rate')}" for each in reversed(limits))
    return "; ".join([f"Reading in {unit}" if unit else "Reading", *stated])
