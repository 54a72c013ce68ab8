"""Delayed responses to daily series."""

from collections.abc import Sequence

import numpy as np


def smooth(series: np.ndarray, days: float, before: np.ndarray | float = 0.0) -> np.ndarray:
    """A first-order lag of [day, column], as heat and creep follow their cause.

    `before` stands for the unknown past. The default suits standardised series.
    """
    # Each pass doubles the days summed. scipy.signal would add a second to every process's start.
    lag, reach = (1 - np.exp(-1 / days)) * (series - before), 1
    while reach < len(lag):
        lag[reach:] += np.exp(-reach / days) * lag[:-reach]
        reach *= 2
    return lag + before


def lagged(series: np.ndarray, lags: Sequence[float]) -> np.ndarray:
    return np.hstack([smooth(series, days) for days in lags])
