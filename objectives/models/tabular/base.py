"""What paper 1's machine-learning baselines share: one learner a point, on lagged loads."""

import os
from abc import abstractmethod
from typing import ClassVar

import numpy as np
from optuna.distributions import CategoricalDistribution

from objectives.features.factors import AGEING_COLUMNS, spread
from objectives.model import Params, Space, State, nest, unnest
from objectives.models.load_response import RESIDUAL_DEFAULTS, RESIDUAL_SPACE, LoadResponse
from objectives.models.statistical.regression import ridge
from objectives.record import Record

TABULAR_DEFAULTS: Params = {"ageing": "log"} | RESIDUAL_DEFAULTS
TABULAR_SPACE: Space = {
    "ageing": CategoricalDistribution(["none", "linear", "log"])
} | RESIDUAL_SPACE
TREND_RIDGE = 1e-4


def thread_limit() -> int:
    """For libraries that would take every core whatever OMP_NUM_THREADS says. -1 is all."""
    return int(os.environ.get("OMP_NUM_THREADS") or -1)


class Tabular(LoadResponse):
    """These learners cannot extrapolate time, so a fitted ageing trend is taken off first."""

    load_inputs: ClassVar = "levels, temperatures, rain and season, with their lags; time"

    @abstractmethod
    def learn_point(self, features: np.ndarray, target: np.ndarray) -> State:
        """Fit one point's standardised readings."""

    @abstractmethod
    def respond_point(self, learnt: State, features: np.ndarray) -> np.ndarray: ...

    def learn(self, record: Record) -> State:
        features, time = self.factors.summary(record), self._time(record)
        design = np.hstack([time, features, self.factors.hydrostatic(record)])
        learnt: State = {}
        for point, readings in enumerate(record.readings.T):
            read = ~np.isnan(readings)
            trend = ridge(design[read], readings[read], TREND_RIDGE)[0][: time.shape[1]]
            rest = readings[read] - time[read] @ trend
            mean, scale = rest.mean(), spread(rest)
            fit = self.learn_point(features[read], (rest - mean) / scale)
            learnt |= nest(str(point), fit | {"trend": trend, "scaling": np.array([mean, scale])})
        return learnt

    def respond(self, record: Record, rows: np.ndarray) -> np.ndarray:
        features, time = self.factors.summary(record)[rows], self._time(record)[rows]
        columns = []
        for point in range(len(record.roles.points)):
            learnt = unnest(str(point), self.learnt)
            mean, scale = learnt["scaling"]
            shape = self.respond_point(learnt, features)
            columns.append(mean + scale * shape + time @ learnt["trend"])
        return np.column_stack(columns)

    def _time(self, record: Record) -> np.ndarray:
        return self.factors.ageing(record)[:, AGEING_COLUMNS[self.params["ageing"]]]
