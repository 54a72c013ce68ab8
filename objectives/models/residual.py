"""A physical regression, and another model that learns what it leaves over."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from objectives.model import Model, OnEpoch, Setup, State, nest, unnest
from objectives.models.statistical.kalman import Kalman
from objectives.pictures import Picture
from objectives.record import Record

REGRESSION_PARAMS = {
    "level_floor": 0.15,
    "lag_scale": 1.0,
    "smoothness": 1.0,
    "products": 2,
    "ageing": "log",
}
"""Model folders do not store these, so they must not follow a change of `kalman`'s defaults."""
CORRECTS = "corrects a kalman regression"
TAUGHT = "also trained on a kalman regression's response to resampled loads"
RECORDS_CACHED = 4
"""Every trial of a study has the same regression, and asks for its response after each epoch."""


class Residual(Model):
    """The learner predicts the departures from an untuned `kalman`, or with `regression = false`
    the readings themselves."""

    defaults: ClassVar = {"regression": True}

    def __init__(self, params: Mapping[str, Any], setup: Setup) -> None:
        super().__init__(params, setup)
        self.learner = self.make_learner()
        self.regression: Kalman | None = None

    @abstractmethod
    def make_learner(self) -> Model:
        """Any unfitted model, built with `self.params` and `self.setup`."""

    def fit(self, record: Record, on_epoch: OnEpoch | None = None) -> None:
        self.fit_regression(record)
        self.learner.fit(self.departures(record), on_epoch)

    def fit_regression(self, record: Record) -> None:
        if self.params["regression"]:
            self.regression = fitted_regression(record, self.setup)

    def departures(self, record: Record) -> Record:
        """The record as the learner sees it."""
        return self._split(record)[1] if self.regression else record

    def predict(self, record: Record, origins: np.ndarray) -> np.ndarray:
        if not self.regression:
            return self.learner.predict(record, origins)
        response, departures = self._split(record)
        days = self.regression.targets(record, origins)
        return self.learner.predict(departures, origins) + response[days]

    def state(self) -> State:
        under = nest("regression", self.regression.state()) if self.regression else {}
        return self.learner.state() | under

    def restore(self, state: State) -> None:
        self.learner.restore(state)
        if self.params["regression"]:
            self.regression = Kalman(REGRESSION_PARAMS, self.setup)
            self.regression.restore(unnest("regression", state))

    @property
    def inputs(self) -> str:
        corrects = f"; {CORRECTS}" if self.params["regression"] else ""
        return self.learner.inputs + corrects

    @property
    def works_from_loads(self) -> bool:
        return self.learner.works_from_loads

    def estimate_fit_seconds(self, record: Record) -> float | None:
        self.fit_regression(record)
        return self.learner.estimate_fit_seconds(self.departures(record))

    def pictures(self, record: Record, origins: np.ndarray) -> list[Picture]:
        return self.learner.pictures(self.departures(record), origins)

    def _split(self, record: Record) -> tuple[np.ndarray, Record]:
        split = self.setup.cache.remembering(_response_and_departures, RECORDS_CACHED)
        return split(self.regression, record)


def fitted_regression(record: Record, setup: Setup) -> Kalman:
    return setup.cache.remembering(_fitted, RECORDS_CACHED)(record, setup)


def _fitted(record: Record, setup: Setup) -> Kalman:
    regression = Kalman(REGRESSION_PARAMS, setup)
    regression.fit(record)
    return regression


def _response_and_departures(regression: Kalman, record: Record) -> tuple[np.ndarray, Record]:
    response = regression.respond(record, np.arange(len(record)))
    return response, replace(record, readings=record.readings - response)
