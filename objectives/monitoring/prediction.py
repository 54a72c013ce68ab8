"""Forecasts with bands, for new readings or for a scenario of future loads."""

import warnings

import numpy as np
import pandas as pd

from objectives.forecasting.bands import DEFAULT_LEVEL
from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring import new_data
from objectives.monitoring.declarations import absorbing
from objectives.monitoring.new_data import Day, Notify, Source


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
    update = new_data.lay_over(model, sources, day_first)
    record, given = update.record, np.flatnonzero(update.new_rows)
    period = new_data.asked_period(model, record, given, given[-1] + 1, start)
    for note in (*update.notes, *new_data.period_notes(model, record, period)):
        notify(note)
    model = absorbing(model, record, notify)
    fresh_origin = record.read_rows[-1] + 1
    parts = new_data.split(period, fresh_origin)
    days = pd.concat([model.forecast(record, part, level) for part in parts], ignore_index=True)
    return days.assign(unprecedented=model.envelope.exceeded(record, period).ravel())
