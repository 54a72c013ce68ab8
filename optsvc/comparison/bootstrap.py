"""Whether two models' errors differ: a circular block bootstrap over the test period's days."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from optsvc.comparison.significance import LEVEL

RESAMPLES = 2000
FEWEST_BLOCKS, USUAL_BLOCKS = 4, 5
SHORTEST_BLOCK, YEAR = 30, 365


@dataclass(frozen=True)
class Difference:
    """One RMSE minus another. Without enough blocks there is no interval, and p is 1."""

    estimate: float
    low: float = np.nan
    high: float = np.nan
    p: float = 1.0


class BlockBootstrap:
    """Errors last for months and are shared between points, so whole stretches of days are
    resampled, with all their readings, and alike for both models."""

    def __init__(self, days: int, horizon: int) -> None:
        # Few long blocks: with ten, errors that last a season tripled the false differences.
        self.block = max(horizon, SHORTEST_BLOCK, min(YEAR, days // USUAL_BLOCKS))
        self.blocks = days // self.block
        size = RESAMPLES, -(-days // self.block), 1
        starts = np.random.default_rng(0).integers(days, size=size)
        drawn = (starts + np.arange(self.block)).reshape(RESAMPLES, -1)[:, :days] % days
        self._weights = np.array([np.bincount(row, minlength=days) for row in drawn], float)

    def difference(self, errors: np.ndarray, reference: np.ndarray) -> Difference:
        """Both are [day, point], NaN where there is no reading."""
        readings = (~np.isnan(errors)).sum(axis=1)
        squares = np.column_stack([np.nansum(each**2, axis=1) for each in (errors, reference)])
        estimate = float(np.subtract(*np.sqrt(squares.sum(axis=0) / readings.sum())))
        read_blocks = len(np.unique(np.flatnonzero(readings) // self.block))
        blocks = min(self.blocks, read_blocks)
        if blocks < FEWEST_BLOCKS:
            return Difference(estimate)
        counts = self._weights @ readings
        rmse = np.sqrt((self._weights @ squares)[counts > 0] / counts[counts > 0, None])
        # Percentiles of so few blocks are far too narrow, so their spread is treated as that of
        # a small sample: Bessel's correction and Student's t.
        error = np.std(rmse[:, 0] - rmse[:, 1]) * np.sqrt(blocks / (blocks - 1))
        reach = stats.t.isf(LEVEL / 2, blocks - 1) * error
        p = 2 * stats.t.sf(abs(estimate) / error, blocks - 1) if error else float(estimate == 0)
        return Difference(estimate, estimate - reach, estimate + reach, float(p))
