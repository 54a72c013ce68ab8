"""Stand-ins for loads that are unknown, so that the readings after them can still be judged."""

import numpy as np
import pandas as pd

from objectives.reading.gaps import Load

YEAR = 365.25
HARMONICS = 2


def bridge(
    load: Load, stored: pd.Series, days: np.ndarray, values: np.ndarray, unknown: np.ndarray
) -> np.ndarray:
    """`values` on `days`, with the season's mean and the neighbours' anomaly where unknown."""
    season = _seasonal_mean(stored, days)
    if load.is_rain:
        return np.where(unknown, season.clip(min=0), values)
    anomaly = np.interp(days, days[~unknown], (values - season)[~unknown])
    # A stand-in must not pass for a record level or temperature.
    plausible = (season + anomaly).clip(load.values.min(), load.values.max())
    return np.where(unknown, plausible, values)


def _seasonal_mean(stored: pd.Series, days: np.ndarray) -> np.ndarray:
    orders = np.arange(1, HARMONICS + 1 if len(stored) >= YEAR else 1)

    def terms(days: np.ndarray) -> np.ndarray:
        angles = 2 * np.pi / YEAR * np.outer(days, orders)
        return np.column_stack([np.ones(len(days)), np.sin(angles), np.cos(angles)])

    weights = np.linalg.lstsq(terms(stored.index.to_numpy()), stored.to_numpy())[0]
    return np.asarray(terms(days) @ weights)
