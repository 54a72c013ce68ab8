"""An engineer's fixed limits and rates of change. They need no model, and take no excuse."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from objectives.monitoring.alerts import ALARM, ALERT, LIMIT, RATE, WARNING
from objectives.reading import Update
from objectives.reading.point_settings import PointSettings

ROUNDING = 1e-9
"""A change that is the rate to the last written digit does not pass it."""
LEAST_LOGGED_DAYS = 3
"""For a logger's usual swing to be known."""


@dataclass(frozen=True)
class Breaches:
    """One limit of one point, and the readings that pass it."""

    key: str
    """`below`, `above` or `rate`."""
    tier: str
    limit: float
    readings: pd.DataFrame
    """All of the point's readings: `date`, whether it has `passed`, the `value` that is judged, and
    the `time` if that is a logger's peak."""

    @property
    def stands(self) -> bool:
        return bool(self.readings["passed"].iloc[-1])

    @property
    def judges_last(self) -> bool:
        """A rate needs a reading before, from the same zero."""
        return bool(self.readings["value"].notna().iloc[-1])

    def since(self, first_day: pd.Timestamp) -> pd.DataFrame:
        """Those that pass it from a day on, with the unbroken spell that leads up to them."""
        passed, spell = self.readings["passed"], (~self.readings["passed"]).cumsum()
        reaching = spell[passed & (self.readings["date"] >= first_day)]
        return self.readings[passed & spell.isin(reaching)]

    def __str__(self) -> str:
        return f"{self.key} {self.limit:.10g}"


def breaches(update: Update, point: str, own: PointSettings, stop: int) -> list[Breaches]:
    """One for each of the point's limits, alarms first, on its readings before row `stop`."""
    record = update.record
    means = record.readings[:stop, record.roles.points.index(point)]
    rows = np.flatnonzero(~np.isnan(means))
    limits = list(_limits(own))
    if not (limits and len(rows)):
        return []
    values, times = _extremes(update.peaks[update.peaks["point"] == point], rows, means[rows])
    rates = _rates(record.dates[rows], values, own)
    judged = {"below": (values, -values), "above": (values, values), "rate": (rates, abs(rates))}
    found = []
    for tier, key, limit in limits:
        shown, sizes = judged[key]
        worst = np.nan_to_num(sizes, nan=-np.inf).argmax(axis=0), np.arange(len(rows))
        passed = sizes[worst] > {"below": -limit, "above": limit}.get(key, limit * (1 + ROUNDING))
        columns = {"passed": passed, "value": shown[worst], "time": times[worst]}
        found.append(
            Breaches(key, tier, limit, pd.DataFrame({"date": record.dates[rows]} | columns))
        )
    return found


def with_breaches(readings: pd.DataFrame, found: dict[str, list[Breaches]]) -> pd.DataFrame:
    """Each reading that passes a limit is in alert, at the higher of its tier and the limit's."""
    readings = readings.assign(limit="")
    for point, limits in found.items():
        own = readings.loc[readings["point"] == point, ["date", "status"]]
        # Warnings and rates first, so that the gravest has the last word.
        for each in reversed(limits):
            passed = each.readings[each.readings["passed"]].set_index("date")
            at = own[own["date"].isin(passed.index)]
            readings.loc[at.index, ["status", "limit"]] = ALERT, str(each)
            readings.loc[at.index[readings.loc[at.index, "tier"] != ALARM], "tier"] = each.tier
            unseen = at[at["status"] != ALERT]
            readings.loc[unseen.index, "rule"] = RATE if each.key == "rate" else LIMIT
            peaks = passed.loc[unseen["date"]].set_axis(unseen.index).dropna(subset="time")
            if each.key != "rate" and len(peaks):
                readings.loc[peaks.index, "peak"] = peaks["value"]
                readings.loc[peaks.index, "peak_time"] = peaks["time"]
    return readings


def _limits(own: PointSettings) -> Iterator[tuple[str, str, float]]:
    for tier in ALARM, WARNING:
        for key, limit in getattr(own.limits, tier):
            if limit is not None:
                yield tier, key, limit


def _extremes(
    peaks: pd.DataFrame, rows: np.ndarray, means: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """[3, reading] each: the day's mean, lowest and highest value, and when they were logged."""
    values = np.vstack([means, np.full((2, len(rows)), np.nan)])
    times = np.full(values.shape, np.datetime64("NaT"), "datetime64[s]")
    ordered = peaks[peaks["row"].isin(rows)].sort_values("value")
    for line, end in (1, "first"), (2, "last"):
        found = ordered.drop_duplicates("row", keep=end)
        places = np.searchsorted(rows, found["row"].to_numpy(int))
        values[line, places], times[line, places] = found["value"], found["time"]
    return values, times


def _rates(dates: pd.DatetimeIndex, values: np.ndarray, own: PointSettings) -> np.ndarray:
    """[3, reading]: the change a day since the reading before. Each extreme is set against the same
    extreme, so that a logger's daily swing is no change."""
    swings, is_logged = values - values[0], ~np.isnan(values[1])
    usual = np.zeros((3, 1))
    if is_logged.sum() >= LEAST_LOGGED_DAYS:
        usual = np.median(swings[:, is_logged], axis=1, keepdims=True)
    earlier = np.where(is_logged, values, values[0] + usual)
    changes = values - np.pad(earlier[:, :-1], ((0, 0), (1, 0)), constant_values=np.nan)
    for event in own.events:
        first = dates.searchsorted(pd.Timestamp(event.date))
        # A logger's day of the event has values from either zero.
        if first < len(dates) and is_logged[first] and dates[first].date() == event.date:
            changes[:, first : first + 2] = np.nan
        else:
            changes[:, first : first + 1] -= np.nan if event.size is None else event.size
    return changes / np.append(1, np.diff(dates) / np.timedelta64(1, "D"))
