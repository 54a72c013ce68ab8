"""What paper 1's four attention models share, so that they differ only in their layers."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution
from torch import nn

from objectives.models.base import Params, Space, State, nest, unnest
from objectives.models.kalman import Kalman
from objectives.models.network import TRAINING_DEFAULTS, Network
from objectives.models.variables import Variable, condensed, measured
from objectives.networks.anchored import BF16_WIDTH, Anchored, has_fast_bf16
from objectives.networks.windows import Shape, Windows
from objectives.record import Record

ATTENTION_DEFAULTS: Params = TRAINING_DEFAULTS | {
    "epochs": 12,
    "heads": 2,
    "layers": 2,
    "d_model": 32,
    "every_instrument": False,
    "regression": True,
}
ATTENTION_SPACE: Space = {
    "learning_rate": FloatDistribution(1e-3, 2e-2, log=True),
    "heads": CategoricalDistribution([1, 2, 4]),
    "d_model": CategoricalDistribution([16, 24, 32]),
}


class AttentionNetwork(Network):
    """With `regression`, the network predicts the departures from the untuned Kalman model.

    A laptop affords a trial a few hundred steps, too few to find that physics from scratch.
    """

    load_inputs = "levels, temperatures, rain, time"

    @abstractmethod
    def layers(self, shape: Shape) -> nn.Module:
        """A module from `Windows.inputs` to [batch, horizon, point]."""

    def build(self, shape: Shape) -> nn.Module:
        bf16 = self.params["d_model"] >= BF16_WIDTH and has_fast_bf16(self.device)
        return Anchored(self.layers(shape), shape, bf16)

    @property
    def inputs(self) -> str:
        return super().inputs + ("; corrects a kalman regression" if self.regression else "")

    def variables(self, record: Record) -> list[Variable]:
        return (measured if self.params["every_instrument"] else condensed)(self.factors, record)

    def load_channels(self, record: Record) -> np.ndarray:
        return np.column_stack([variable.days for variable in self.variables(record)])

    @cached_property
    def regression(self) -> Kalman | None:
        return Kalman({}, self.setup) if self.params["regression"] else None

    def prepare(self, record: Record) -> None:
        if self.regression:
            self.regression.fit(record)
        super().prepare(self._departures(record))

    def windows(self, record: Record) -> Windows:
        return super().windows(self._departures(record))

    def predict(self, record: Record, origins: np.ndarray) -> np.ndarray:
        days = np.minimum(origins[:, None] + np.arange(self.setup.horizon), len(record) - 1)
        return super().predict(record, origins) + self._expected(record)[days]

    def state(self) -> State:
        under = nest("regression", self.regression.state()) if self.regression else {}
        return super().state() | under

    def restore(self, state: State) -> None:
        super().restore(state)
        if self.regression:
            self.regression.restore(unnest("regression", state))

    def _expected(self, record: Record) -> np.ndarray:
        if not self.regression:
            return np.zeros_like(record.readings)
        return self.regression.respond(record, np.arange(len(record)))

    def _departures(self, record: Record) -> Record:
        return replace(record, readings=record.readings - self._expected(record))
