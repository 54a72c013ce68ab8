"""Telling a change of retirements, after which a study may resume, from a change of its data."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date

import numpy as np

from objectives.errors import InputError
from objectives.new_zeros import with_past_events
from objectives.record import Record
from objectives.settings import TaskSettings
from objectives.task import Task


def differ_only_by(old: Record, new: Record, *retirements: Mapping[str, date]) -> bool:
    """Whether the records are the same but for the readings that either one leaves out."""
    if old.roles != new.roles or old.start != new.start:
        return False
    for days in retirements:
        old, new = old.without_readings_from(days), new.without_readings_from(days)
    length = min(len(old), len(new))  # the last reading may have set a record's end
    if not all(np.isnan(record.readings[length:]).all() for record in (old, new)):
        return False
    return len({with_past_events(record.until(length)).digest for record in (old, new)}) == 1


def split_alike(
    old: Record, old_task: TaskSettings, new: Record, new_task: TaskSettings
) -> TaskSettings:
    """The new settings, with the old dates if both are only the default shares of the readings."""
    for keys in ("validation_from", "test_from"), ("validation_from",), ("test_from",):
        with suppress(InputError):
            if all(
                Task(record, task.model_copy(update=dict.fromkeys(keys))).settings == task
                for record, task in ((old, old_task), (new, new_task))
            ):
                return new_task.model_copy(update={key: getattr(old_task, key) for key in keys})
    return new_task
