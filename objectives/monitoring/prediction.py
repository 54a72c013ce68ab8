"""Forecasts with bands, for new readings or for a scenario of future loads."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from objectives.forecasting.bands import DEFAULT_LEVEL
from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring import new_data
from objectives.monitoring.check_bands import CheckBands
from objectives.monitoring.declarations import absorbing
from objectives.monitoring.load_view import LoadView
from objectives.monitoring.new_data import Day, Notify, Source
from objectives.monitoring.undone_steps import UndoneStep, recent_steps
from objectives.new_zeros import origins_of
from objectives.record import Record


def predict(
    model: Forecaster,
    *sources: Source,
    start: Day | None = None,
    level: float = DEFAULT_LEVEL,
    day_first: bool | None = None,
    notify: Notify = warnings.warn,
) -> pd.DataFrame:
    """One row per day and point: the columns of `Forecaster.forecast`, and `unprecedented`.

    Days that have readings are predicted as a test period is. The day after the last reading
    is an origin, so the forecast proper draws on every reading there is.

    Args:
        model: A saved or refitted model.
        sources: New loads and readings: paths, or DataFrames with dates in a column or the index.
        start: The first day. By default it is the sources' first that the model is not fitted on.
        level: The share of readings that the bands should hold.
        day_first: Whether a date such as 01/02/2024 begins with its day.
        notify: Takes each note on the sources. By default notes are warnings.
    """
    update = new_data.lay_over(model, sources, day_first, skip_unreadable=model.left_out)
    record, given = update.record, np.flatnonzero(update.new_rows)
    period = new_data.asked_period(model, record, given, given[-1] + 1, start)
    for note in (*update.notes, *new_data.period_notes(model, record, period)):
        notify(note)
    model = absorbing(model, record, notify)
    fresh_origin = record.read_rows[-1] + 1
    parts = new_data.split(period, fresh_origin)
    undone = _undone_steps(model, record)
    for step in undone:
        notify(
            f"{step.point} has returned from its step of {record.dates[step.rows[0]]:%Y-%m-%d}, "
            f"and is predicted without it after {record.dates[step.rows[-1]]:%Y-%m-%d}."
        )
    days = pd.concat([_forecast(model, record, x, level, undone) for x in parts], ignore_index=True)
    return days.assign(unprecedented=model.envelope.exceeded(record, period).ravel())


def _undone_steps(model: Forecaster, record: Record) -> list[UndoneStep]:
    steps = recent_steps(model)
    first = min(map(model.fitted_rows_of, steps), default=len(record))
    if not model.load_bands or first >= len(record):
        return []
    return list(LoadView(CheckBands(model), record, range(first, len(record))).undone.values())


def _forecast(
    model: Forecaster, record: Record, period: range, level: float, undone: list[UndoneStep]
) -> pd.DataFrame:
    """A step is taken back at the origins after its return is confirmed, and at none before."""
    origins = origins_of(period, model.model.setup.horizon).repeat(len(record.roles.points))
    undone = sorted(undone, key=lambda step: step.rows.stop)
    counts, parts = np.searchsorted([step.rows.stop for step in undone], origins, "right"), []
    for count in np.unique(counts):  # Most often all origins know the same steps.
        faults = [f for x in undone[:count] for f in (x.taken_back(record), x.left_out(record))]
        mended = replace(model, faults=(*(model.faults or ()), *faults)) if faults else model
        parts.append(mended.forecast(record, period, level)[counts == count])
    return pd.concat(parts)
