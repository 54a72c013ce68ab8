"""Loads on every day: short gaps are bridged, and long ones end the record or stop the reading."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.reading.data_settings import Exclusion
from objectives.reading.notes import Notes, counted, iso, listing, quoted
from objectives.reading.size_limits import LIMITS, check_shape

SHORT_GAP = 14  # days, for a daily load
LONGEST_GAP = 93  # days, however seldom a load is read
MISSED_READINGS = 6
HABITUAL_GAP = 2.5  # usual intervals: one value missed, of a load that is seldom read
SHORT_REACH = 3  # days for which a daily load's first or last value is held
LONGEST_DROUGHT = 366


@dataclass
class Load:
    name: str
    values: pd.Series
    """Indexed by day since 1970, in order."""
    is_rain: bool = False
    blank_is_dry: bool = False
    """Rain that is written down only when it falls."""
    least_interval: float = 1.0

    def stretch(
        self, first: int, last: int, max_gap: int | None, excluded: Sequence[Exclusion] = ()
    ) -> pd.Series:
        """The run of values without a long gap that serves the days from `first` to `last`."""
        days = self.values.index.to_numpy()
        allowed, reach = self._limits(self._intervals(days), max_gap)
        long = np.diff(days) - 1 > allowed[:-1]
        among_readings = (days[:-1] >= first) & (days[1:] <= last)
        for period in excluded:
            long &= ~(among_readings & period.covers(days[:-1] + 1) & period.covers(days[1:] - 1))
        breaks = np.flatnonzero(long)
        starts, ends = np.r_[0, breaks + 1], np.r_[breaks, len(days) - 1]
        begun = np.flatnonzero(days[starts] - reach[starts] <= first)
        if not len(begun):
            raise LongGap(self.name, first, min(days[0] - 1, last), is_late=True)
        start, end = starts[begun[-1]], ends[begun[-1]]
        if days[end] + reach[end] < last:
            if end + 1 == len(days):
                raise LongGap(self.name, days[end] + 1, last)
            raise LongGap(self.name, days[end] + 1, days[end + 1] - 1, resumes=True)
        return self.values.iloc[start : end + 1]

    def long_gaps(self, last: int, max_gap: int | None) -> list[tuple[int, int]]:
        """The first and last day of each period in which the load is unknown, up to `last`.

        `max_gap` lets a long gap pass but does not make it known, unless such gaps are the habit.
        """
        days = self.values.index.to_numpy()
        interval = self._intervals(days)
        allowed, reach = self._limits(interval, max_gap)
        short = np.maximum(self._limits(interval, None)[0], HABITUAL_GAP * interval)
        long = np.diff(days) - 1 > np.minimum(allowed, short)[:-1]
        firsts = np.r_[days[:-1][long], days[-1] + reach[-1]] + 1
        lasts = np.r_[days[1:][long] - 1, last].clip(max=last)
        return [(int(a), int(b)) for a, b in zip(firsts, lasts, strict=True) if a <= b]

    def _limits(self, interval: np.ndarray, max_gap: int | None) -> tuple[np.ndarray, np.ndarray]:
        """For each value, the longest gap bridged after it and the days for which it is held."""
        allowed = np.clip(MISSED_READINGS * interval, SHORT_GAP, LONGEST_GAP)
        reach = np.clip(np.ceil(1.5 * interval), SHORT_REACH, LONGEST_GAP // 2)
        if max_gap is not None:
            allowed = np.full(len(interval), max_gap)
        if self.blank_is_dry:
            allowed = reach = np.maximum(allowed, LONGEST_DROUGHT)
        return allowed, reach

    def _intervals(self, days: np.ndarray) -> np.ndarray:
        """The usual days between values around each one. A monthly gauge may become a daily one."""
        if days[-1] - days[0] < len(days):
            return np.full(len(days), self.least_interval)
        steps = pd.Series(np.diff(days, append=np.nan))
        before = steps.shift(1).rolling(5, min_periods=3).median()
        after = steps[::-1].shift(1).rolling(5, min_periods=2).median()[::-1]
        usual = max(steps.median(), self.least_interval)
        return np.fmax(np.fmax(before, after).to_numpy(), usual)


class LongGap(InputError):
    def __init__(
        self, name: str, first: int, last: int, resumes: bool = False, is_late: bool = False
    ) -> None:
        length = last - first + 1
        self.load, self.last, self.is_late = name, last, is_late
        self.gap = f"no values from {iso(first)} to {iso(last)} ({counted(length, 'day')})"
        bridge = f", or set max_gap = {length} to bridge it" if resumes else ""
        super().__init__(
            f"load {quoted(name)} has {self.gap}, and readings depend on them. Add the values, "
            f"or under [data] leave that load out or exclude that period{bridge}."
        )


def check_loads_begin(loads: Sequence[Load], first: int, last: int, max_gap: int | None) -> None:
    """Names all the loads that begin after the readings, so that one exclusion serves them all.

    The first load is the level. The readings run from `first` to `last`.
    """
    late = {}
    for load in loads:
        try:
            load.stretch(first, last, max_gap)
        except LongGap as gap:
            if gap.is_late:
                late[load.name] = int(gap.last)
    if not late:
        return
    begins = listing(f"{quoted(name)} on {iso(day + 1)}" for name, day in late.items())
    if max(late.values()) >= last:
        advice = "Check the years, or leave out a load that begins after the last reading"
    else:
        end = iso(max(late.values()))
        advice = f"To keep every load, add exclude = [{{ end = {end} }}] under [data]"
        # Only a load that begins later than the level costs readings of its own.
        level = late.get(loads[0].name, int(first) - 1)
        if later := [name for name, day in late.items() if day > level + SHORT_GAP]:
            names = listing(map(quoted, later), separator=", ")
            advice += f". To keep the readings from {iso(level + 1)} on, leave out {names}"
            advice += f" and exclude only up to {iso(level)}" if level >= first else ""
    raise InputError(
        f"the readings begin on {iso(first)}, before the loads that they depend on: {begins}. "
        f"{advice}."
    )


def complete_loads(
    loads: Sequence[Load],
    first: int,
    last: int,
    max_gap: int | None,
    excluded: Sequence[Exclusion],
    notes: Notes,
) -> tuple[np.ndarray, np.ndarray]:
    """The days and [day, load], from `first` to `last` and as far beyond as every load is known."""
    whole_periods = [period for period in excluded if not period.columns]
    stretches = [load.stretch(first, last, max_gap, whole_periods) for load in loads]
    slack = [LONGEST_DROUGHT * load.blank_is_dry for load in loads]
    starts = [values.index[0] - extra for values, extra in zip(stretches, slack, strict=True)]
    ends = [values.index[-1] + extra for values, extra in zip(stretches, slack, strict=True)]
    start, end = min(first, max(starts)), max(last, min(ends))
    check_span(start, end, len(loads))
    for edge, limit, beyond in (
        (f"starts on {iso(start)}", np.argmax(starts), [x.values.index[0] < start for x in loads]),
        (f"ends on {iso(end)}", np.argmin(ends), [x.values.index[-1] > end for x in loads]),
    ):
        if any(beyond):
            notes.add(f"The record {edge}, where a load breaks off", quoted(loads[int(limit)].name))
    days = np.arange(start, end + 1)
    filled = [fill(load, known, days, notes) for load, known in zip(loads, stretches, strict=True)]
    return days, np.column_stack(filled)


def check_span(first: int, last: int, columns: int) -> None:
    if last - first > 365.25 * LIMITS["years"]:
        raise InputError(
            f"the dates run from {iso(first)} to {iso(last)}, and the limit is "
            f"{LIMITS['years']} years. Is a year mistyped?"
        )
    check_shape("the record, at one row a day,", last - first + 1, columns)


def within(days: np.ndarray, periods: Sequence[tuple[int, int]]) -> np.ndarray:
    inside = np.zeros(len(days), bool)
    for first, last in periods:
        inside |= (days >= first) & (days <= last)
    return inside


def fill(
    load: Load,
    known: pd.Series,
    days: np.ndarray,
    notes: Notes,
    noted: Sequence[tuple[int, int]] = (),
) -> np.ndarray:
    """The load on every day. The `noted` gaps have notes of their own."""
    present = np.isin(days, known.index) | within(days, noted)
    if absent := int((~present).sum()):
        longest = np.diff(np.flatnonzero(np.r_[True, present, True])).max() - 1
        notes.add(
            "Days without a rain value count as dry" if load.is_rain else "Loads are interpolated",
            f"{quoted(load.name)} on {counted(absent, 'day')}"
            + (f", at most {longest} in a row" if absent > 1 else ""),
        )
    if load.is_rain:
        return known.reindex(days, fill_value=0.0).to_numpy()
    return np.interp(days, known.index, known.to_numpy())
