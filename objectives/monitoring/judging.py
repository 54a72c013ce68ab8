"""Readings set against both views of what they should be."""

import numpy as np
import pandas as pd

from objectives.monitoring.alerts import (
    FAR,
    JUMP,
    NEW_ZERO,
    NO_LOADS,
    PEAK,
    UNPRECEDENTED,
    WARNING_WIDTHS,
    ComparedReadings,
    judge,
)
from objectives.monitoring.check_bands import CheckBands
from objectives.monitoring.components import from_loads
from objectives.monitoring.declarations import sets_a_zero
from objectives.reading import Update
from objectives.screening.faults import leave_out, offsets

DAILY_SWING = 4.0
"""How far a logger's values stray from their day's mean by themselves, in standard deviations."""
MOST_SWING = 0.08
"""A share of the point's usual range, so that a wild logger does not excuse itself."""


def judge_readings(
    bands: CheckBands, update: Update, period: range, level: float, run: int | None
) -> pd.DataFrame:
    """One row for each reading of the period, judged without regard to any before it but by the
    view from recent readings."""
    model, record = bands.model, update.record
    faults, measured = model.faults or (), record.readings[period]
    shifts = offsets(faults, record)
    predicted = model.bounded(from_loads(model, record, period))
    no_loads = record.lacks_loads
    usable = ~np.isnan(leave_out(faults, record).readings) & ~no_loads[:, None]
    terms, readings = bands.terms(record), record.readings - shifts
    expected, jump_widths = np.stack(
        [
            view.follow(terms, readings[:, point], usable[:, point], period)
            for point, view in enumerate(bands.jump_views)
        ],
        axis=-1,
    )
    expected = model.bounded(expected + shifts[period])

    def distances(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return abs(values - predicted) / bands.from_loads(), abs(values - expected) / jump_widths

    far, jump = distances(measured)
    most_swing = np.maximum(MOST_SWING * np.ptp(bands.usual_range, axis=0), bands.narrower)
    peaks = _peaks(
        update,
        period,
        most_swing,
        (predicted + np.where(np.isnan(expected), predicted, expected)) / 2,
    )
    peak = np.fmax(*distances(peaks["judged"]))
    is_peak = peak > np.fmax(np.fmax(far, jump), WARNING_WIDTHS)
    excuses = np.where(model.envelope.exceeded(record, period), UNPRECEDENTED, "")
    excuses[no_loads[period]] = NO_LOADS
    # Loads may carry a point past its usual range, but not again as far beyond the prediction.
    low, high = bands.usual_range[:, None] + shifts[period]
    extremes = np.array([measured, peaks["judged"]])
    beyond = np.maximum(
        np.minimum(low, predicted) - extremes, extremes - np.maximum(high, predicted)
    )
    inexcusable = np.fmax(*beyond) > high - low + WARNING_WIDTHS * bands.from_loads()

    deviations = (measured - predicted) / bands.from_loads(level)
    status, rule, tier = np.full((3, *measured.shape), "", object)
    status[sets_a_zero(faults, record)[period]] = NEW_ZERO
    for point, column in enumerate(measured.T):
        days = np.flatnonzero(~np.isnan(column) & (status[:, point] != NEW_ZERO))
        own = days, point
        sudden = {PEAK: (peak * is_peak)[own], FAR: far[own], JUMP: jump[own]}
        compared = ComparedReadings(days, deviations[own], sudden, excuses[own], inexcusable[own])
        status[own], rule[own], tier[own] = judge(compared, run)
    columns = {
        "status": status,
        "rule": rule,
        "tier": tier,
        "expected": expected,
        "jump_band": jump_widths,
        "peak": np.where(is_peak, peaks["value"], np.nan),
        "peak_time": np.where(is_peak, peaks["time"], np.datetime64("NaT")),
    }
    table = model.tabulate(record, period, predicted, bands.from_loads(level))
    table = table.assign(**{name: values.ravel() for name, values in columns.items()})
    return table.dropna(subset="measured")


def _peaks(
    update: Update, period: range, most_swing: np.ndarray, centre: np.ndarray
) -> dict[str, np.ndarray]:
    """[day, point] each: the `value` and `time` of the logger's value farthest from the centre,
    and what is `judged` of it, which leaves out the usual swing of a day."""
    peaks = update.peaks[update.peaks["row"].between(period.start, period[-1])]
    days = peaks["row"].to_numpy(int) - period.start
    points = pd.Index(update.record.roles.points).get_indexer(peaks["point"])
    values, swing = peaks["value"].to_numpy(float), DAILY_SWING * peaks["usual"].to_numpy(float)
    swing = np.minimum(swing, most_swing[points])
    judged = np.clip(update.record.readings[period][days, points], values - swing, values + swing)
    farthest_last = np.argsort(np.abs(judged - centre[days, points]), kind="stable")
    given = {"value": values, "time": peaks["time"].to_numpy("datetime64[s]"), "judged": judged}
    found = {}
    for name, column in given.items():
        found[name] = np.full(centre.shape, None, column.dtype)
        found[name][days[farthest_last], points[farthest_last]] = column[farthest_last]
    return found
