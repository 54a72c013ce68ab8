"""A `[data.point.NAME]` table: what belongs to one instrument."""

import datetime
from itertools import pairwise
from operator import attrgetter
from typing import Any, Self

from pydantic import Field, FiniteFloat, field_validator, model_validator

from objectives.errors import InputError
from objectives.record import Event
from objectives.settings import Listed, Names, Settings

LONGEST_UNIT = 30


class Thresholds(Settings):
    """In the point's unit, as its readings are written."""

    below: FiniteFloat | None = None
    above: FiniteFloat | None = None
    rate: FiniteFloat | None = Field(default=None, gt=0)
    """The largest change a day, either way."""


class Limits(Settings):
    """Passing one raises an alert of its tier, whatever the model says."""

    warning: Thresholds = Thresholds()
    alarm: Thresholds = Thresholds()

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        """From the lowest to the highest, and from the slowest to the fastest."""
        values = ("alarm.below", "warning.below", "warning.above", "alarm.above")
        for keys in values, ("warning.rate", "alarm.rate"):
            given = [(key, x) for key in keys if (x := attrgetter(key)(self)) is not None]
            for (low_key, low), (high_key, high) in pairwise(given):
                if low > high or (low == high and low_key[-5:] != high_key[-5:] == "above"):
                    raise InputError(
                        f"{low_key} ({low:g}) must be less than {high_key} ({high:g}). A reading "
                        "passes a limit by falling under `below` or rising over `above`, and "
                        "passes the warning before the alarm."
                    )
        return self


class PointSettings(Settings):
    unit: str | None = None
    other_names: Names = ()
    events: Listed[Event] = ()
    retired: bool | datetime.date = False
    """Out of service, for good or from that day on."""
    limits: Limits = Limits()

    @field_validator("unit")
    @classmethod
    def _check_unit(cls, unit: str | None) -> str | None:
        if unit is not None and not (0 < len(unit.strip()) <= LONGEST_UNIT and unit.isprintable()):
            raise InputError(f'a unit is 1 to {LONGEST_UNIT} characters, such as "m" or "L/s".')
        return unit and unit.strip()

    @field_validator("events")
    @classmethod
    def _sort_events(cls, events: tuple[Event, ...]) -> tuple[Event, ...]:
        events = tuple(sorted(events, key=attrgetter("date")))
        for one, other in pairwise(events):
            if one.date == other.date:
                raise InputError(f"two events are dated {one.date}. Declare them as one.")
        return events

    @field_validator("retired", mode="before")
    @classmethod
    def _check_retired(cls, value: Any) -> bool | datetime.date:
        """A number such as 2020 must not pass for seconds since 1970."""
        if isinstance(value, bool | datetime.date):
            return value
        try:
            return datetime.date.fromisoformat(value)
        except (TypeError, ValueError):
            raise InputError(f"write true or a date such as 2024-03-01, not {value!r}.") from None

    @property
    def retired_from(self) -> datetime.date | None:
        """The first day whose readings are left out, if any."""
        return None if isinstance(self.retired, bool) else self.retired

    def is_retired_on(self, day: datetime.date) -> bool:
        return self.retired if isinstance(self.retired, bool) else self.retired <= day
