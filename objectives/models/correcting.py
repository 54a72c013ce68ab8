"""Networks that can learn what a physical regression leaves over."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from objectives.models.base import State, nest, unnest
from objectives.models.kalman import Kalman
from objectives.models.network import Network
from objectives.networks.windows import Windows
from objectives.record import Record


class CorrectingNetwork(Network):
    """With `regression`, the network predicts the departures from the untuned Kalman model.

    A laptop affords a trial a few hundred steps, too few to find that physics from scratch.
    """

    @property
    def inputs(self) -> str:
        return super().inputs + ("; corrects a kalman regression" if self.regression else "")

    @cached_property
    def regression(self) -> Kalman | None:
        return Kalman({}, self.setup) if self.params.get("regression") else None

    def prepare(self, record: Record) -> None:
        if self.regression:
            self.regression.fit(record)
        super().prepare(self._departures(record))

    def windows(self, record: Record) -> Windows:
        return super().windows(self._departures(record))

    def predict(self, record: Record, origins: np.ndarray) -> np.ndarray:
        predicted = super().predict(record, origins)
        if not self.regression:
            return predicted
        return predicted + self.regression.predict(record.hide_readings_from(0), origins)

    def state(self) -> State:
        under = nest("regression", self.regression.state()) if self.regression else {}
        return super().state() | under

    def restore(self, state: State) -> None:
        super().restore(state)
        if self.regression:
            self.regression.restore(unnest("regression", state))

    def _departures(self, record: Record) -> Record:
        if not self.regression:
            return record
        expected = self.regression.respond(record, np.arange(len(record)))
        return replace(record, readings=record.readings - expected)
