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


def score(measured: np.ndarray, predicted: np.ndarray, points: Sequence[str]) -> Scores:
    """Score [day, point] predictions on the days that have a reading."""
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
        pooled = 1 - squares.sum() / spread.sum()  # eq. 22
    return Scores(float(pooled), pd.DataFrame(per_point, index=pd.Index(points, name="point")))
