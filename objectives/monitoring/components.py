"""A prediction split into water, temperature and time, by holding loads at their means."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring.new_data import split
from objectives.record import Record
from objectives.screening.faults import offsets
from objectives.threads import one_thread

HALF_YEAR = 182


def from_loads(model: Forecaster, record: Record, period: range) -> np.ndarray:
    """[day, point] with every reading hidden.

    Origins are counted from the end of the fit, so that a reading gets the same prediction in
    every check that covers it.
    """
    blind, horizon = record.hide_readings_from(0), model.model.setup.horizon
    first = max(period.start - (period.start - model.fitted_rows) % horizon, 0)
    parts = split(range(first, period.stop), model.fitted_rows % horizon)
    with one_thread():
        mended = np.vstack([model.model.forecast(blind, part) for part in parts])
    return mended[period.start - first :] + offsets(model.faults or (), record)[period]


def without_water(model: Forecaster, record: Record, period: range) -> np.ndarray:
    """[day, point] with the levels and the rain held."""
    is_thermometer = np.isin(record.roles.loads, record.roles.temperatures)
    held = np.where(is_thermometer, record.loads, _mean_loads(model, record))
    return from_loads(model, replace(record, loads=held), period)


def time_effect(model: Forecaster, record: Record, period: range) -> np.ndarray:
    """[day, point]: the prediction with all loads held, averaged over a year to remove the season,
    with the history's steps and creep. The period may run past the record."""
    length = period.stop + 2 * HALF_YEAR
    all_held = replace(
        record,
        start=record.start - np.timedelta64(HALF_YEAR, "D"),
        loads=np.tile(_mean_loads(model, record), (length, 1)),
        readings=np.full((length, len(record.roles.points)), np.nan),
    )
    with one_thread():
        seasonal = model.model.forecast(all_held, range(period.start, length))
    ageing = uniform_filter1d(seasonal, 2 * HALF_YEAR + 1, axis=0)
    return (ageing + offsets(model.faults or (), all_held)[period.start :])[HALF_YEAR:-HALF_YEAR]


def _mean_loads(model: Forecaster, record: Record) -> np.ndarray:
    return record.loads[record.read_rows[0] : model.fitted_rows].mean(axis=0)
