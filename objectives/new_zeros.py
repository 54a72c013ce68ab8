"""Where declared re-zeros and replacements fall among a record's readings."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from objectives.record import Event, Record

MOST_MEASURING, MEASURING_DAYS = 3, 7
"""The readings that measure a new zero, and the days after the first in which they lie. More
would measure it better, but would also take in more of a real movement."""


@dataclass(frozen=True, eq=False)
class NewZero:
    point: str
    event: Event
    row: int
    measuring: np.ndarray
    """The rows of its first readings. Empty until it has one."""

    @property
    def first(self) -> float:
        return int(self.measuring[0]) if len(self.measuring) else np.inf

    @property
    def known_after(self) -> float:
        """The last row that could add to its measurement, whatever readings follow."""
        is_full = len(self.measuring) == MOST_MEASURING
        return int(self.measuring[-1]) if is_full else self.first + MEASURING_DAYS


def new_zeros(record: Record) -> list[NewZero]:
    """In the order in which to measure them. One before a point's first reading changes nothing."""
    zeros = []
    for point, readings in zip(record.roles.points, record.readings.T, strict=True):
        rows = [record.row(event.date) for event in record.events.get(point, ())]
        read = np.flatnonzero(~np.isnan(readings)) if rows else np.empty(0, int)
        for event, row in zip(record.events.get(point, ()), rows, strict=True):
            if len(after := read[read >= row][:MOST_MEASURING]):
                stop = min((other for other in rows if other > after[0]), default=np.inf)
                after = after[(after <= after[0] + MEASURING_DAYS) & (after < stop)]
            if (read < row).any():
                zeros.append(NewZero(point, event, row, after))
    return sorted(zeros, key=lambda zero: (zero.first, zero.event.size is None))


def with_past_events(record: Record) -> Record:
    """One that no reading follows changes no score, and so must not make it another study."""
    events = {}
    for point, own in record.events.items():
        read = record.dates[~np.isnan(record.readings[:, record.roles.points.index(point)])]
        events[point] = tuple(x for x in own if len(read) and x.date <= read[-1].date())
    return replace(record, events=events)


def origins_of(period: range, horizon: int) -> np.ndarray:
    """[day]: the row from which each day of a period is predicted."""
    return np.array(period) - np.arange(len(period)) % horizon


def zero_is_unknown(
    zeros: Iterable[NewZero], record: Record, period: range, horizon: int
) -> np.ndarray:
    """[day, point]: whether it is read on a zero that was not yet measured at its origin."""
    unknown = np.zeros((len(period), len(record.roles.points)), bool)
    for zero in zeros:
        if zero.event.size is None:
            days = (np.array(period) >= zero.row) & (
                origins_of(period, horizon) <= zero.known_after
            )
            unknown[days, record.roles.points.index(zero.point)] = True
    return unknown
