"""The faults of a history, and the record as it would be without them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Literal

import numpy as np

from objectives.record import YEAR, Event, Record
from objectives.settings import Settings

Kind = Literal["spike", "excursion", "alert", "step", "creep"]
LEFT_OUT = ("spike", "excursion", "alert")
"""The kinds whose readings are not fitted. `alert` is a spell that a refit was not to learn."""


class Fault(Settings):
    point: str
    kind: Kind
    first: date
    last: date
    """The same as `first`, but for a spell of readings that are left out."""
    size: float
    """In the point's unit. For creep, the change of rate, a year."""
    accepted: date | None = None
    """The end of the fit in which a user accepted it."""
    accepted_rate: float | None = None
    """For creep, the point's rate a year at that time."""
    declared: Event | None = None
    """For a step, the re-zero or replacement that it stands for."""
    measured_until: date | None = None
    """The last of its first readings, if these alone gave its size. They are left out."""


def offsets(faults: Sequence[Fault], record: Record) -> np.ndarray:
    """[day, point]: what the steps and the creep add to the readings. Creep goes on for good."""
    total = np.zeros(record.readings.shape)
    for fault in faults:
        since = np.arange(len(record)) - record.row(fault.first)
        point = record.roles.points.index(fault.point)
        if fault.kind == "step":
            total[:, point] += fault.size * (since >= 0)
        elif fault.kind == "creep":
            total[:, point] += fault.size * np.maximum(since, 0) / YEAR
    return total


def leave_out(faults: Sequence[Fault], record: Record) -> Record:
    readings = record.readings.copy()
    for fault in faults:
        if last := fault.last if fault.kind in LEFT_OUT else fault.measured_until:
            rows = slice(record.row(fault.first), record.row(last) + 1)
            readings[rows, record.roles.points.index(fault.point)] = np.nan
    return replace(record, readings=readings)


def mend(faults: Sequence[Fault], record: Record) -> Record:
    """What a model is fitted on and predicts. Adding `offsets` gives measured values again."""
    if not faults:
        return record
    return replace(record, readings=leave_out(faults, record).readings - offsets(faults, record))
