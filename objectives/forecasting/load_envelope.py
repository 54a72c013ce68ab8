"""The loads that a model was fitted under. Beyond them its predictions are extrapolations."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from objectives.lags import smooth
from objectives.record import Record

LEVEL_MARGIN = 0.02
"""A share of the fitted range. A level this little beyond it is not yet an extrapolation."""
OTHER_MARGIN = 0.15
"""Wider, since among dozens of thermometers one passes its old extreme every year."""
WEATHER_DAYS = 7
RAIN_DAYS = 30
AFTERMATH_DAYS = 30
"""How long a dam takes to recover from a load outside the range."""
ROUNDING = 1e-9
LOADS_NAMED = 4


@dataclass(frozen=True)
class LoadEnvelope:
    """[point, load]: each load's range over the days on which the point was read."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, fitted: Record) -> LoadEnvelope:
        felt = _felt(fitted)
        seen = (felt[~np.isnan(readings)] for readings in fitted.readings.T)
        low, high = zip(*((loads.min(axis=0), loads.max(axis=0)) for loads in seen), strict=True)
        return cls(np.array(low), np.array(high))

    def exceeded(self, record: Record, period: range) -> np.ndarray:
        """[day, point]."""
        return np.column_stack([loads.any(axis=1) for loads in self._by_point(record, period)])

    def describe(self, record: Record, period: range) -> list[str]:
        """A note on the unprecedented loads of a period, if it has any."""
        exceeded = reduce(np.logical_or, self._by_point(record, period))
        days = record.dates[period][exceeded.any(axis=1)]
        if days.empty:
            return []
        names = [record.roles.loads[load] for load in np.flatnonzero(exceeded.any(axis=0))]
        if exceeded[:, 0].any():
            levels = record.loads[period, 0]
            names[0] += (
                f" ({levels.min():g} to {levels.max():g}; every point is fitted on "
                f"{self.low[:, 0].max():g} to {self.high[:, 0].min():g})"
            )
        more = f" and {len(names) - LOADS_NAMED} more" if len(names) > LOADS_NAMED else ""
        return [
            f"Loads are unprecedented on {len(days)} of the days from {days[0]:%Y-%m-%d} to "
            f"{days[-1]:%Y-%m-%d}: {', '.join(names[:LOADS_NAMED])}{more}. "
            "The bands do not hold there."
        ]

    def _by_point(self, record: Record, period: range) -> Iterator[np.ndarray]:
        """[day, load] each. A large excursion still counts while the dam recovers from it."""
        felt = _felt(record)
        lingering = smooth(felt, AFTERMATH_DAYS, before=(self.low + self.high).mean(axis=0) / 2)
        lowest, highest = np.minimum(felt, lingering)[period], np.maximum(felt, lingering)[period]
        share = np.where(np.arange(felt.shape[1]) == 0, LEVEL_MARGIN, OTHER_MARGIN)
        for low, high in zip(self.low, self.high, strict=True):
            margin = share * (high - low) + ROUNDING
            yield (lowest < low - margin) | (highest > high + margin)


def _felt(record: Record) -> np.ndarray:
    """The loads, with the weather smoothed: one hot or wet day does not move a dam."""
    felt, roles = record.loads.copy(), record.roles
    for names, days in (roles.temperatures, WEATHER_DAYS), (roles.rainfall, RAIN_DAYS):
        columns = roles.columns(*names)
        felt[:, columns] = smooth(felt[:, columns], days, before=felt[:days, columns].mean(axis=0))
    return felt
