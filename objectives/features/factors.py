"""The loads as the models see them: scaled, lagged and combined. All of it looks backwards."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from objectives.lags import lagged
from objectives.record import YEAR, Record

THERMAL_MODES = 4
THERMAL_LAGS = (3, 10, 30, 90, 180)
CONTRAST_LAGS = (30,)
LEVEL_LAGS = (10, 60)
RAIN_LAGS = (3, 30)
DAYS_PER_THETA = 100
"""Paper 2, eq. 8."""
ROUNDING_SHARE = 1e-9
"""A column whose deviation is a smaller share of its size is constant."""
LEAST_MODE_VARIANCE = 1e-10
AGEING_COLUMNS = {"none": [], "linear": [0], "log": [1], "both": [0, 1]}


def season(record: Record, harmonics: int = 2) -> np.ndarray:
    """Paper 2, eq. 7."""
    angle = 2 * np.pi / YEAR * np.outer(record.days, np.arange(1, harmonics + 1))
    return np.hstack([np.sin(angle), np.cos(angle)])


def spread(values: np.ndarray) -> np.ndarray:
    """Each column's standard deviation, or 1 where it is constant, so that it can divide."""
    deviation = np.nanstd(values, axis=0)
    return np.where(deviation > ROUNDING_SHARE * np.nanmax(np.abs(values), axis=0), deviation, 1.0)


@dataclass(frozen=True)
class Factors:
    """Scales learnt from a fitted period. Every method gives [day, column] for a whole record."""

    load_mean: np.ndarray
    load_scale: np.ndarray
    level_range: np.ndarray
    day_range: np.ndarray
    thermal_modes: np.ndarray

    @classmethod
    def fit(cls, record: Record) -> Factors:
        read_rows = record.read_rows
        loads = record.loads[read_rows[0] :]
        mean, scale = loads.mean(axis=0), spread(loads)
        levels = record.loads[read_rows, 0]
        thermometers = record.roles.columns(*record.roles.temperatures)
        return cls(
            mean,
            scale,
            np.array([levels.min(), levels.max()]),
            record.days[read_rows[[0, -1]]],
            _principal_modes(((loads - mean) / scale)[:, thermometers]),
        )

    def standardised(self, record: Record, *names: str) -> np.ndarray:
        columns = record.roles.columns(*names)
        return (record.loads[:, columns] - self.load_mean[columns]) / self.load_scale[columns]

    def depth(self, record: Record, floor: float = 0.0) -> np.ndarray:
        """The level, 0 at the floor and 1 at the highest fitted.

        Water below the floor, a share of the fitted range, does not load the dam. That also
        keeps a polynomial from swinging in a drawdown.
        """
        low, high = self.level_range
        share = (record.loads[:, :1] - low) / ((high - low) or 1.0)
        return np.maximum(share - floor, 0) / (1 - floor)

    def hydrostatic(self, record: Record, degree: int = 4, floor: float = 0.0) -> np.ndarray:
        """Paper 1, eq. 1; paper 2, eq. 6."""
        return self.depth(record, floor) ** np.arange(1, degree + 1)

    def tailwater(self, record: Record) -> np.ndarray:
        name = record.roles.downstream_level
        return self.standardised(record, *([name] if name else []))

    def thermal(self, record: Record) -> np.ndarray:
        """The thermometers' leading principal components, since dozens of them move together."""
        return self.standardised(record, *record.roles.temperatures) @ self.thermal_modes

    def wetness(self, record: Record) -> np.ndarray:
        return lagged(self.standardised(record, *record.roles.rainfall), RAIN_LAGS)

    def ageing(self, record: Record) -> np.ndarray:
        """θ and ln θ (paper 2, eq. 8), with θ = 1 at the first reading so that ln θ is finite."""
        theta = 1 + np.maximum(record.days - self.day_range[0], 0) / DAYS_PER_THETA
        return np.column_stack([theta, np.log(theta)])

    def summary(self, record: Record) -> np.ndarray:
        """Each day's loads and their memory, of about unit size, for models that learn a shape.

        Time is left out: trees, kernels and networks cannot extrapolate it.
        """
        level = self.standardised(record, record.roles.level)
        thermal = self.thermal(record)
        return np.hstack(
            [
                level,
                lagged(level, LEVEL_LAGS),
                self.tailwater(record),
                thermal,
                lagged(thermal[:, :1], THERMAL_LAGS),
                lagged(thermal[:, 1:], CONTRAST_LAGS),
                self.wetness(record),
                season(record, 1),
            ]
        )


def _principal_modes(temperatures: np.ndarray) -> np.ndarray:
    """[thermometer, mode], scaled so that the first mode has unit variance.

    A stuck thermometer, or one computed from others, leaves a mode of mere rounding errors. A fit
    would scale that up, and explode when the mode first moves, so it is dropped.
    """
    variances, modes = np.linalg.eigh(temperatures.T @ temperatures / len(temperatures))
    modes = modes[:, ::-1][:, : min(THERMAL_MODES, (variances > LEAST_MODE_VARIANCE).sum())]
    return modes * np.where(modes.sum(axis=0) < 0, -1, 1) / np.sqrt(variances.max(initial=0))
