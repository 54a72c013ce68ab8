"""The status of each reading of one point. It depends on that reading and earlier ones only."""

import numpy as np

NORMAL, OUTSIDE, ALERT, UNPRECEDENTED = "normal", "outside", "alert", "unprecedented"
RUN, DRIFT = "run", "drift"

DEFAULT_RUN = 3
DRIFT_DAYS = 180
DRIFT_READINGS = 4
"""Sparse readings stretch the window until it holds this many."""
DRIFT_LIMIT = 2 / 3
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

    first = np.minimum(np.searchsorted(days, days - DRIFT_DAYS, "right"), count - DRIFT_READINGS)
    enough = first >= 0
    first = np.maximum(first, 0)
    enough &= days - days[first] >= DRIFT_DAYS / 2
    # Clipped, so that one mistyped reading is no drift.
    total = np.append(0, np.clip(deviations, -1, 1).cumsum())
    mean = (total[count] - total[first]) / (count - first)
    return np.select([in_a_row >= run, enough & (np.abs(mean) > DRIFT_LIMIT)], [RUN, DRIFT], "")
