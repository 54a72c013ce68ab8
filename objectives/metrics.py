"""Scores of paper 1, in measured units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Scores:
    pooled_r2: float
    per_point: pd.DataFrame
    """Indexed by point: readings, r2, mae, mse, rmse."""


def pooling_weights(measured: np.ndarray, units: Sequence[str]) -> np.ndarray:
    """[point]: what makes errors in different units fit to be added. It is 1 if they share one.

    Otherwise it is 1 over the standard deviation of its unit's readings, each about its own mean.
    """
    _, group = np.unique(units, return_inverse=True)
    if not group.any():
        return np.ones(len(units))
    counts = (~np.isnan(measured)).sum(axis=0)
    means = np.nansum(measured, axis=0) / np.maximum(counts, 1)
    varies = np.fmax.reduce(measured) > np.fmin.reduce(measured)
    spread = np.bincount(group, np.nansum((measured - means) ** 2, axis=0) * varies)
    return np.sqrt(np.bincount(group, counts) / np.where(spread > 0, spread, np.inf))[group]


def score(
    measured: np.ndarray, predicted: np.ndarray, points: Sequence[str], units: Sequence[str] = ()
) -> Scores:
    """Score [day, point] predictions on the days that have a reading.

    With the points' `units`, the pooled R² is the mean of each unit's, weighted by its readings.
    """
    read = ~np.isnan(measured)
    readings = read.sum(axis=0)
    errors = np.where(read, measured - predicted, 0.0)
    with np.errstate(invalid="ignore", divide="ignore"):
        means = np.nansum(measured, axis=0) / readings
        spread = np.nansum((measured - means) ** 2, axis=0)
        squares = (errors**2).sum(axis=0)
        per_point = {
            "readings": readings,
            "r2": np.where(spread > 0, 1 - squares / spread, np.nan),  # eq. 28
            "mae": np.abs(errors).sum(axis=0) / readings,  # eq. 29
            "mse": squares / readings,  # eq. 30
            "rmse": np.sqrt(squares / readings),  # eq. 31
        }
        weights = pooling_weights(measured, units) ** 2 if units else 1.0
        pooled = 1 - (weights * squares).sum() / (weights * spread).sum()  # eq. 22
    return Scores(float(pooled), pd.DataFrame(per_point, index=pd.Index(points, name="point")))
