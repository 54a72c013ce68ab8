"""What a check says of each point."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from objectives.instruments import usual_interval
from objectives.monitoring.alerts import (
    ALARM,
    ALERT,
    NEW_ZERO,
    NO_LOADS,
    NO_MODEL,
    NORMAL,
    OUTSIDE,
    UNPRECEDENTED,
)
from objectives.monitoring.company import Company, Movement

NO_READINGS, TOO_WIDE, RETIRED = "no readings", "too wide", "retired"
SHIFTED, CREEPING, UNREADABLE, STUCK = "shifted", "creeping", "unreadable", "stuck"
GRAVEST_FIRST = (
    *(ALERT, UNREADABLE, SHIFTED, STUCK, NO_MODEL, NO_READINGS, NO_LOADS, UNPRECEDENTED),
    *(TOO_WIDE, CREEPING, NEW_ZERO, OUTSIDE, NORMAL, RETIRED),
)
LEAST_SILENCE = 14
"""Days. A point that was judged and in order may pause this long, or for three usual intervals."""


@dataclass(frozen=True)
class Finding:
    point: str
    status: str
    text: str
    doubtful: bool = False
    """It is not in alert, but neither is it known to be in order."""
    tier: str = ""
    """`warning` or `alarm`, for a point in alert."""
    is_over: bool = False
    """Whether its alert has ended."""
    since: pd.Timestamp | None = None
    """When that alert began, which may be before the period."""
    company: Company | None = None
    """Whether other points moved at the same time, for a point in alert."""
    gist: str = ""
    """The gravest part of `text`, in a few words."""

    @property
    def needs_attention(self) -> bool:
        return self.status == ALERT or self.doubtful


@dataclass(frozen=True)
class Alert:
    tier: str
    stands: bool
    since: pd.Timestamp
    movement: Movement


@dataclass(frozen=True)
class Concern:
    """One of the things that a finding is made of."""

    status: str
    text: str
    gist: str
    doubtful: bool = True
    alert: Alert | None = None


def gravest_first(findings: list[Finding], first_day: pd.Timestamp) -> list[Finding]:
    """Within a tier, an alert that is new comes before one that earlier checks have told of."""

    def rank(found: Finding) -> tuple[int, ...]:
        is_old = found.since is not None and found.since < first_day
        calm = found.status != ALERT, found.is_over, found.tier != ALARM, is_old, not found.doubtful
        return *calm, GRAVEST_FIRST.index(found.status)

    return sorted(findings, key=rank)


def is_silent(read_rows: np.ndarray, row: int) -> bool:
    """Whether the pause up to `row` is far longer than those between the last readings."""
    return bool(row - read_rows.max(initial=0) > max(LEAST_SILENCE, 3 * usual_interval(read_rows)))


def dates_of(readings: pd.DataFrame) -> str:
    first, last = (f"{day:%Y-%m-%d}" for day in readings["date"].iloc[[0, -1]])
    return f"on {first}" if first == last else f"from {first} to {last}"


def moment(day: pd.Timestamp, time: pd.Timestamp) -> str:
    """`time` is that of a logger's peak, if it is one."""
    return f"{day:%Y-%m-%d}" if pd.isna(time) else f"{time:%Y-%m-%d at %H:%M}"
