"""The loads that a model was fitted under. Beyond them its predictions are extrapolations."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from objectives.factors import smooth
from objectives.record import Record

LEVEL_MARGIN = 0.02
"""A share of the fitted range. A reservoir that fills a hand higher is the same load."""
OTHER_MARGIN = 0.15
"""Wider, since among dozens of thermometers some record falls every year."""
WEATHER_DAYS = 7
RAIN_DAYS = 30
AFTERMATH_DAYS = 30


@dataclass(frozen=True)
class Precedent:
    """Each load's range, in the order of `roles.loads`."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, fitted: Record) -> Precedent:
        """Only days with a reading count: the others showed the model nothing."""
        felt = _felt(fitted)[~np.isnan(fitted.readings).all(axis=1)]
        return cls(felt.min(axis=0), felt.max(axis=0))

    def exceeded(self, record: Record) -> np.ndarray:
        """[day, load]. A large excursion still counts while the dam recovers from it."""
        share = np.where(np.arange(len(self.low)) == 0, LEVEL_MARGIN, OTHER_MARGIN)
        margin = share * (self.high - self.low) + 1e-9
        felt = _felt(record)
        lingering = smooth(felt, AFTERMATH_DAYS, before=(self.low + self.high) / 2)
        too_low = np.minimum(felt, lingering) < self.low - margin
        return too_low | (np.maximum(felt, lingering) > self.high + margin)

    def describe(self, record: Record, period: range) -> list[str]:
        """One sentence on the unprecedented loads of a period, if it has any."""
        exceeded = self.exceeded(record)[period]
        days = record.dates[period][exceeded.any(axis=1)]
        if days.empty:
            return []
        names = [record.roles.loads[load] for load in np.flatnonzero(exceeded.any(axis=0))]
        if exceeded[:, 0].any():
            levels = record.loads[period, 0]
            names[0] += (
                f" ({levels.min():g} to {levels.max():g}, "
                f"fitted on {self.low[0]:g} to {self.high[0]:g})"
            )
        more = f" and {len(names) - 4} more" if len(names) > 4 else ""
        return [
            f"Loads are unprecedented on {len(days)} of the days from {days[0]:%Y-%m-%d} to "
            f"{days[-1]:%Y-%m-%d}: {', '.join(names[:4])}{more}. The bands do not hold there."
        ]


def _felt(record: Record) -> np.ndarray:
    """The loads, with the weather smoothed: one hot or wet day does not move a dam."""
    felt, roles = record.loads.copy(), record.roles
    for names, days in (roles.temperatures, WEATHER_DAYS), (roles.rainfall, RAIN_DAYS):
        columns = [roles.loads.index(name) for name in names]
        felt[:, columns] = smooth(felt[:, columns], days, before=felt[:days, columns].mean(axis=0))
    return felt
