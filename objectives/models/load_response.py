"""Models that map one day's loads, with their lags, to that day's readings."""

from abc import abstractmethod
from dataclasses import asdict
from typing import ClassVar

import numpy as np
from optuna.distributions import FloatDistribution

from objectives.features.factors import AGEING_COLUMNS, Factors
from objectives.features.latest_readings import latest
from objectives.lags import smooth
from objectives.limits import POSITIVE, Limit
from objectives.model import Model, OnEpoch, Params, Space, State, nest, unnest
from objectives.record import Record

RESIDUAL_DEFAULTS: Params = {"residual_memory": 90.0, "residual_smoothing": 3.0}
RESIDUAL_SPACE: Space = {
    "residual_memory": FloatDistribution(5, 2000, log=True),
    "residual_smoothing": FloatDistribution(0.5, 60, log=True),
}


class LoadResponse(Model):
    """With history on, the recent residual is carried forward and fades."""

    history_params: ClassVar = tuple(RESIDUAL_SPACE)
    limits: ClassVar = {
        "residual_memory": POSITIVE,
        "residual_smoothing": POSITIVE,
        "ageing": Limit(choices=AGEING_COLUMNS),
    }

    @abstractmethod
    def learn(self, record: Record) -> State:
        """The arrays that `respond` finds in `self.learnt`. `self.factors` is ready."""

    @abstractmethod
    def respond(self, record: Record, rows: np.ndarray) -> np.ndarray:
        """[row, point] from the loads alone."""

    def fit(self, record: Record, on_epoch: OnEpoch | None = None) -> None:
        self.factors = Factors.fit(record)
        self.learnt = self.learn(record)

    def predict(self, record: Record, origins: np.ndarray) -> np.ndarray:
        targets = self.targets(record, origins)
        needed = np.zeros(len(record), bool)
        if self.setup.history:
            needed[: origins.max()] = ~np.isnan(record.readings[: origins.max()]).all(axis=1)
        needed[targets] = True
        response = np.full(record.readings.shape, np.nan)
        response[needed] = self.respond(record, np.flatnonzero(needed))
        if not self.setup.history or np.isnan(record.readings).all():
            return response[targets]
        return response[targets] + self.carry(record.readings - response, origins)

    def targets(self, record: Record, origins: np.ndarray) -> np.ndarray:
        """[origin, lead]: the row of each predicted day, held at the record's end."""
        return np.minimum(origins[:, None] + np.arange(self.setup.horizon), len(record) - 1)

    def carry(self, residuals: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """[origin, lead, point]: what the residuals before each origin say of the days after."""
        read = ~np.isnan(residuals)
        days = self.params["residual_smoothing"]
        average = np.full(residuals.shape, np.nan)
        total, weight = smooth(np.nan_to_num(residuals), days), smooth(read * 1.0, days)
        value, age = latest(np.divide(total, weight, out=average, where=read))
        ages = age[origins, None] + np.arange(self.setup.horizon)[:, None]
        return np.nan_to_num(value[origins, None]) * np.exp(-ages / self.params["residual_memory"])

    def state(self) -> State:
        return nest("factors", asdict(self.factors)) | nest("learnt", self.learnt)

    def restore(self, state: State) -> None:
        self.factors = Factors(**unnest("factors", state))
        self.learnt = unnest("learnt", state)

    @property
    def works_from_loads(self) -> bool:
        return True
