"""The status of each reading of one point. It depends on that reading and earlier ones only."""

from dataclasses import dataclass

import numpy as np

NORMAL, OUTSIDE, ALERT = "normal", "outside", "alert"
UNPRECEDENTED, NO_LOADS, NO_MODEL = "unprecedented", "no loads", "no model"
NEW_ZERO = "new zero"
"""The status of a reading from which a declared re-zero's size is measured."""
FAR, JUMP, PEAK, RUN, DRIFT = "far", "jump", "peak", "run", "drift"
LIMIT, RATE = "limit", "rate"
WARNING, ALARM = "warning", "alarm"

WARNING_WIDTHS, ALARM_WIDTHS = 2.5, 5.0
"""Half-widths of a 95% band, whatever band is drawn."""
RUN_READINGS, RUN_DAYS, RUN_WIDTHS = 3, 12, 1.5
"""A run's least length and mean distance. A model's errors come in spells, and a spell just beyond
the band is most often that. If it lasts, it is a drift."""
OFFSET_DAYS, OFFSET_READINGS = 180, 4
RISE_DAYS, RISE_READINGS = 730, 8
RISE_WEIGHT = 0.3
"""A deviation that is growing raises an alert sooner than a steady one."""
DRIFT_LIMIT, DRIFT_CLEARED = 0.9, 0.6
"""Shares of the band's half-width. Averaging removes noise, but not the model's slow errors. An
alert goes on down to the second, so that it does not come and go at the limit."""


@dataclass(frozen=True)
class ComparedReadings:
    """One value for each reading."""

    days: np.ndarray
    deviations: np.ndarray
    """From the prediction by the loads alone, in half-widths of the band that is drawn."""
    distances: dict[str, np.ndarray]
    """For each rule that needs no second reading, in half-widths of its 95% band."""
    excuses: np.ndarray
    """`UNPRECEDENTED` or `NO_LOADS` where the model may be at fault, and else empty."""
    inexcusable: np.ndarray
    """Whether no loads at all would explain the reading."""


def judge(
    readings: ComparedReadings, run: int | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each reading's status, the rule that it trips, and the tier of its alert.

    A reading with an excuse neither starts an alert nor clears one. It stays in an alert that
    began before, for as long as it trips a rule. Otherwise its excuse is its status, and any rule
    that it trips is still given. With `run`, any so many readings in a row beyond the band alert.
    """
    days, deviations, distances = readings.days, readings.deviations, readings.distances
    excused = (readings.excuses != "") & ~readings.inexcusable
    rule = _lasting(days, deviations, run)
    rule[~excused] = _lasting(days[~excused], deviations[~excused], run)
    rule = np.select([each > WARNING_WIDTHS for each in distances.values()], [*distances], rule)
    status = np.select(
        [excused, rule != "", np.abs(deviations) > 1], [readings.excuses, ALERT, OUTSIDE], NORMAL
    )
    for index in np.flatnonzero(excused & (rule != "")):
        if index and status[index - 1] == ALERT:
            status[index] = ALERT
    farthest = np.fmax.reduce([*distances.values()])
    tier = np.select([status != ALERT, farthest > ALARM_WIDTHS], ["", ALARM], WARNING)
    return status, rule, tier


def _lasting(days: np.ndarray, deviations: np.ndarray, run: int | None) -> np.ndarray:
    if run:
        running = _in_a_row(np.abs(deviations) > 1) >= run
    else:
        running = _is_run(days, deviations) | _is_run(days, -deviations)
    # Clipped, so that one mistyped reading is no drift.
    drift = np.abs(_drift(days, np.clip(deviations, -1, 1)))
    since_tripped = _in_a_row(~running & (drift <= DRIFT_LIMIT))
    lingering = since_tripped < _in_a_row(drift >= DRIFT_CLEARED)
    return np.select([running, lingering], [RUN, DRIFT], "")


def _in_a_row(holds: np.ndarray) -> np.ndarray:
    count = np.arange(1, len(holds) + 1)
    return count - np.maximum.accumulate(np.where(holds, 0, count))


def _is_run(days: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """Above the band."""
    length = _in_a_row(deviations > 1)
    first = np.arange(len(days)) + 1 - np.maximum(length, 1)
    is_long = (length >= RUN_READINGS) & (days - days[first] >= RUN_DAYS)
    return is_long & (_means(deviations, first) > RUN_WIDTHS)


def _drift(days: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """The recent mean, plus a share of what a least-squares line rises over a longer window."""
    first, filled = _windows(days, OFFSET_DAYS, OFFSET_READINGS)
    offset = filled * _means(deviations, first)

    first, filled = _windows(days, RISE_DAYS, RISE_READINGS)
    mean_day = _means(days, first)
    covariance = _means(days * deviations, first) - mean_day * _means(deviations, first)
    slope = covariance / np.where(filled, _means(days**2.0, first) - mean_day**2, np.inf)
    return offset + RISE_WEIGHT * slope * (days - days[first])


def _windows(days: np.ndarray, length: int, least: int) -> tuple[np.ndarray, np.ndarray]:
    """Where the window that ends with each reading starts, and whether it spans half its length.

    Sparse readings stretch a window until it holds `least` of them.
    """
    by_count = np.arange(len(days)) + 1 - least
    first = np.clip(by_count, 0, np.searchsorted(days, days - length, "right"))
    return first, (by_count >= 0) & (days - days[first] >= length / 2)


def _means(values: np.ndarray, first: np.ndarray) -> np.ndarray:
    total = np.append(0, values.cumsum())
    return (total[1:] - total[first]) / (np.arange(len(values)) + 1 - first)
