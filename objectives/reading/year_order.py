"""Which end of 19/01/05 is the year, judged by the calendar that each reading makes."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

Order = Literal["year", "day", "month"]
"""The part that comes first."""

YEARLY = 300  # days from date to date: too seldom for a monitoring record
MONTHLY = 31
LEAST_DATES = 12  # before the pattern of a column overrules another possible order
SLIPS = 0.05  # the share of dates that may be mistyped
DISORDER = 0.02  # daily dates, read from the wrong end, step back once a month
CLEARLY = 1.5


class Calendar(NamedTuple):
    """What a column's distinct dates look like under one order."""

    impossible: float
    """The share that do not exist."""
    disorder: float
    """The share of steps from row to row that go against the others."""
    step: float
    """The usual days from one date to the next."""
    evenness: float
    """The share of their span that the dates cover at that step."""

    @classmethod
    def of(cls, days: Sequence[int | None]) -> "Calendar":
        possible = np.array([day for day in days if day is not None], int)
        impossible = 1 - len(possible) / len(days)
        if len(possible) < 2:
            return cls(impossible, 0, 0, 1)
        backwards = float(np.mean(np.diff(possible) < 0))
        steps = np.diff(np.sort(possible))
        step = float(np.median(steps))
        return cls(impossible, min(backwards, 1 - backwards), step, min(step / steps.mean(), 1))

    @property
    def is_yearly(self) -> bool:
        return self.step >= YEARLY

    def beats(self, other: "Calendar") -> bool:
        if abs(self.impossible - other.impossible) > SLIPS:
            return self.impossible < other.impossible
        if self.is_yearly != other.is_yearly:
            return other.is_yearly
        if (self.disorder > DISORDER) != (other.disorder > DISORDER):
            return other.disorder > DISORDER
        if self.impossible != other.impossible:
            return self.impossible < other.impossible
        return self.disorder > DISORDER and self.evenness > CLEARLY * other.evenness


def year_place(
    calendars: Mapping[Order, Calendar], dates: int, is_stated: bool
) -> Literal["first", "likely first", "either", "last"]:
    """`calendars` has the year first and the rival orders, or the one rival that `is_stated`."""
    own = calendars["year"]
    rivals = [calendar for order, calendar in calendars.items() if order != "year"]
    if own.impossible >= 0.5 or any(rival.beats(own) for rival in rivals):
        return "last"
    if not all(own.beats(rival) for rival in rivals):
        is_neater = all(
            own.evenness > rival.evenness * (1 if rival.disorder > DISORDER else CLEARLY)
            for rival in rivals
        )
        return "likely first" if is_neater else "either"
    possible = [rival for rival in rivals if rival.impossible < 0.5]
    # Day-first dates that were sorted as text are in order by their day, but sparse or uneven.
    is_regular = own.step <= MONTHLY and all(
        rival.is_yearly or rival.evenness <= 1.1 * own.evenness for rival in possible
    )
    if is_stated and (dates < LEAST_DATES or any(rival.is_yearly for rival in possible)):
        return "likely first"
    return "first" if not possible or (is_regular and dates >= LEAST_DATES) else "likely first"
