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
from objectives.monitoring.declarations import sets_a_zero
from objectives.monitoring.load_view import LoadView
from objectives.monitoring.new_data import split
from objectives.reading import Update
from objectives.screening.faults import leave_out, offsets

DAILY_SWING = 4.0
"""How far a logger's values stray from their day's mean by themselves, in standard deviations."""
MOST_SWING = 0.08
"""A share of the point's usual range, so that a wild logger does not excuse itself."""


def judge_readings(
    view: LoadView, update: Update, asked: range, level: float, run: int | None
) -> pd.DataFrame:
    """One row for each reading that is asked for, or has come since its point's fit.

    Fitted readings are judged apart, so that showing them changes no later status.
    """
    bands, model, record = view.bands, view.bands.model, update.record
    ends = [model.fitted_rows_of(point) for point in record.roles.points]
    parts = [split(range(min(asked.start, end), asked.stop), end) for end in ends]
    period = range(min(asked.start, *ends), asked.stop)
    measured, no_loads = record.readings[period], record.lacks_loads
    shifts = offsets(model.faults or (), record) + view.taken_back
    predicted = model.bounded(view.predicted[period.start - view.rows.start :])
    expected, jump_widths = _from_recent(view, shifts, parts)[:, period]
    expected = model.bounded(expected)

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
    is_zero = sets_a_zero(model.faults or (), record)[period]
    for point, own_parts in enumerate(parts):
        for part in own_parts:
            days = np.array(part) - period.start
            days = days[~np.isnan(measured[days, point])]
            status[days[is_zero[days, point]], point] = NEW_ZERO
            days = days[~is_zero[days, point]]
            own = days, point
            sudden = {PEAK: peak[own] * is_peak[own], FAR: far[own], JUMP: jump[own]}
            doubts = excuses[own], inexcusable[own]
            compared = ComparedReadings(days, deviations[own], sudden, *doubts)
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
    return table[status.ravel() != ""].reset_index(drop=True)


def _from_recent(view: LoadView, shifts: np.ndarray, parts: list[list[range]]) -> np.ndarray:
    """[2, row, point]: the expected value and the half-width of the second view."""
    bands, record = view.bands, view.record
    usable = ~np.isnan(leave_out(bands.model.faults or (), record).readings)
    usable &= ~record.lacks_loads[:, None]
    terms, found = bands.terms(record), np.full((2, *shifts.shape), np.nan)
    for place, (point, jumps) in enumerate(zip(record.roles.points, bands.jump_views, strict=True)):
        readings, undone = record.readings[:, place] - shifts[:, place], view.undone.get(point)
        back, zeros = undone.rows.stop if undone else 0, _measured_zeros(view, point)
        pieces = parts[place]
        for row in back, *(zero + 1 for zero in zeros):
            pieces = [piece for whole in pieces for piece in split(whole, row)]
        for part in pieces:
            if undone and part.start >= back:  # The filter starts again from before the step.
                usable[undone.rows, place] = False
            # It may have followed an instrument that failed, so it starts again from the new one.
            if part.start - 1 in zeros:
                usable[: part.start, place] = np.arange(part.start) == part.start - 1
            found[:, part, place] = jumps.follow(terms, readings, usable[:, place], part)
    found[0] += shifts
    return found


def _measured_zeros(view: LoadView, point: str) -> list[int]:
    """The last row that measured each of its new zeros since the fit."""
    model, row = view.bands.model, view.record.row
    return [
        row(fault.measured_until)
        for fault in model.faults or ()
        if fault.point == point
        and fault.measured_until
        and row(fault.first) >= model.fitted_rows_of(point)
    ]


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
