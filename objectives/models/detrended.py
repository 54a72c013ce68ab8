"""For learners that cannot extrapolate time, such as trees, kernels and networks."""

from typing import ClassVar

import numpy as np
from optuna.distributions import CategoricalDistribution

from objectives.features.factors import AGEING_COLUMNS
from objectives.model import Space
from objectives.models.load_response import RESIDUAL_DEFAULTS, RESIDUAL_SPACE, LoadResponse
from objectives.models.statistical.regression import ridge
from objectives.record import Record

TREND_RIDGE = 1e-4


class Detrended(LoadResponse):
    """A regression's ageing trend is taken off the readings, and added to the predictions."""

    load_inputs: ClassVar = "levels, temperatures, rain and season, with their lags; time"
    defaults: ClassVar = {"ageing": "log"} | RESIDUAL_DEFAULTS
    shared_space: ClassVar[Space] = {
        "ageing": CategoricalDistribution(["none", "linear", "log"]),
        **RESIDUAL_SPACE,
    }

    def trends(self, record: Record) -> np.ndarray:
        """[point, term]: the slopes on `time_terms`, in a regression that also has the loads."""
        time = self.time_terms(record)
        design = np.hstack([time, self.factors.summary(record), self.factors.hydrostatic(record)])
        slopes = [
            ridge(design[~np.isnan(readings)], readings[~np.isnan(readings)], TREND_RIDGE)[0]
            for readings in record.readings.T
        ]
        return np.array(slopes)[:, : time.shape[1]]

    def time_terms(self, record: Record) -> np.ndarray:
        return self.factors.ageing(record)[:, AGEING_COLUMNS[self.params["ageing"]]]
