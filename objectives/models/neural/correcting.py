"""Networks that can learn what a physical regression leaves over."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from objectives.model import Setup, State, nest, unnest
from objectives.models.neural.network import Network
from objectives.models.neural.windows import Windows
from objectives.models.statistical.kalman import Kalman
from objectives.record import Record


class CorrectingNetwork(Network):
    """With `regression`, the network predicts the departures from the untuned Kalman model.

    A laptop affords a trial a few hundred steps, too few to find that physics from scratch.
    """

    regression: Kalman | None = None

    @property
    def inputs(self) -> str:
        corrects = "; corrects a kalman regression" if self.params.get("regression") else ""
        return super().inputs + corrects

    def prepare(self, record: Record) -> None:
        if self.params.get("regression"):
            self.regression = _fitted(record, self.setup)
        super().prepare(self._departures(record))

    def windows(self, record: Record) -> Windows:
        return super().windows(self._departures(record))

    def predict(self, record: Record, origins: np.ndarray) -> np.ndarray:
        predicted = super().predict(record, origins)
        if not self.regression:
            return predicted
        days = self.regression.targets(record, origins)
        return predicted + _response(self.regression, record)[days]

    def state(self) -> State:
        under = nest("regression", self.regression.state()) if self.regression else {}
        return super().state() | under

    def restore(self, state: State) -> None:
        super().restore(state)
        if self.params.get("regression"):
            self.regression = Kalman({}, self.setup)
            self.regression.restore(unnest("regression", state))

    def _departures(self, record: Record) -> Record:
        if not self.regression:
            return record
        return replace(record, readings=record.readings - _response(self.regression, record))


# Every trial of a study has the same regression, and asks for its response after each epoch.
@lru_cache(maxsize=4)
def _fitted(record: Record, setup: Setup) -> Kalman:
    regression = Kalman({}, setup)
    regression.fit(record)
    return regression


@lru_cache(maxsize=4)
def _response(regression: Kalman, record: Record) -> np.ndarray:
    return regression.respond(record, np.arange(len(record)))
