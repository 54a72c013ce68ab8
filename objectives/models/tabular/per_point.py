"""What paper 1's machine-learning baselines share: one learner a point, on lagged loads."""

import os
from abc import abstractmethod

import numpy as np

from objectives.features.factors import spread
from objectives.model import State, nest, require_shape, unnest
from objectives.models.detrended import Detrended
from objectives.record import Record


def thread_limit() -> int:
    """For libraries that would take every core whatever OMP_NUM_THREADS says. -1 is all."""
    return int(os.environ.get("OMP_NUM_THREADS") or -1)


class Tabular(Detrended):
    """For a learner whose fit can be kept as arrays. Its features are `Factors.summary`."""

    fits_each_point = True

    @abstractmethod
    def learn_point(self, features: np.ndarray, target: np.ndarray) -> State:
        """Fit [reading, feature] to one point's standardised readings [reading]."""

    @abstractmethod
    def respond_point(self, learnt: State, features: np.ndarray) -> np.ndarray:
        """[day] from what `learn_point` gave and [day, feature]."""

    def learn(self, record: Record) -> State:
        features, time = self.factors.summary(record), self.time_terms(record)
        learnt: State = {}
        for point, trend in enumerate(self.trends(record)):
            read = ~np.isnan(record.readings[:, point])
            rest = record.readings[read, point] - time[read] @ trend
            mean, scale = rest.mean(), spread(rest)
            fit = self.learn_point(features[read], (rest - mean) / scale)
            learnt |= nest(str(point), fit | {"trend": trend, "scaling": np.array([mean, scale])})
        return learnt

    def respond(self, record: Record, rows: np.ndarray) -> np.ndarray:
        features, time = self.factors.summary(record)[rows], self.time_terms(record)[rows]
        columns = []
        for point in range(len(record.roles.points)):
            learnt = unnest(str(point), self.learnt)
            mean, scale = learnt["scaling"]
            scaled = self.respond_point(learnt, features)
            require_shape(f"{type(self).__name__}.respond_point", scaled, day=len(rows))
            columns.append(mean + scale * scaled + time @ learnt["trend"])
        return np.column_stack(columns)
