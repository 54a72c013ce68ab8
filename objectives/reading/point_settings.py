"""A `[data.point.NAME]` table: what belongs to one instrument."""

import datetime
from typing import Literal

from pydantic import Field

from objectives.settings import Listed, Names, Settings


class Thresholds(Settings):
    """In the point's unit, as its readings are written."""

    below: float | None = None
    above: float | None = None
    rate: float | None = Field(default=None, gt=0)
    """The largest change a day, either way."""


class Limits(Settings):
    """Passing one raises an alert of its tier, whatever the model says."""

    warning: Thresholds = Thresholds()
    alarm: Thresholds = Thresholds()


class Event(Settings):
    """From `date` on, the readings have another zero."""

    date: datetime.date
    kind: Literal["re-zero", "replacement"] = "re-zero"
    size: float | None = None
    """What it adds to the readings. Unless given, it is measured from them."""


class PointSettings(Settings):
    unit: str | None = None
    other_names: Names = ()
    events: Listed[Event] = ()
    retired: bool | datetime.date = False
    """Out of service, for good or from that day on."""
    limits: Limits = Limits()

    def is_retired_on(self, day: datetime.date) -> bool:
        return self.retired if isinstance(self.retired, bool) else self.retired <= day
