"""The status of each reading of one point. It depends on that reading and earlier ones only."""

import numpy as np

NORMAL, OUTSIDE, ALERT, UNPRECEDENTED = "normal", "outside", "alert", "unprecedented"
RUN, DRIFT = "run", "drift"

DEFAULT_RUN = 3
OFFSET_DAYS, OFFSET_READINGS = 180, 4
RISE_DAYS, RISE_READINGS = 730, 8
RISE_WEIGHT = 0.3
"""A deviation that is growing raises an alert sooner than a steady one."""
DRIFT_LIMIT = 0.8
"""A share of the band's half-width. Averaging removes noise, but not the model's slow errors."""


def judge(
    days: np.ndarray, deviations: np.ndarray, unprecedented: np.ndarray, run: int = DEFAULT_RUN
) -> tuple[np.ndarray, np.ndarray]:
    """Each reading's status, and the rule that it trips. Deviations are in half-widths.

    A reading under unprecedented loads neither starts an alert nor clears one. It stays in an
    alert that began before, for as long as it trips a rule. Otherwise it is `unprecedented`,
    and any rule that it trips is still given.
    """
    usual = ~unprecedented
    rule = _tripped(days, deviations, run)
    rule[usual] = _tripped(days[usual], deviations[usual], run)
    status = np.select(
        [unprecedented, rule != "", np.abs(deviations) > 1], [UNPRECEDENTED, ALERT, OUTSIDE], NORMAL
    )
    for index in np.flatnonzero(unprecedented & (rule != "")):
        if index and status[index - 1] == ALERT:
            status[index] = ALERT
    return status, rule


def _tripped(days: np.ndarray, deviations: np.ndarray, run: int) -> np.ndarray:
    count = np.arange(1, len(days) + 1)
    in_a_row = count - np.maximum.accumulate(np.where(np.abs(deviations) > 1, 0, count))
    # Clipped, so that one mistyped reading is no drift.
    drifting = np.abs(_drift(days, np.clip(deviations, -1, 1))) > DRIFT_LIMIT
    return np.select([in_a_row >= run, drifting], [RUN, DRIFT], "")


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
