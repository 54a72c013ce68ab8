"""Paper 2's networks: SAGRU, and the GRU and LSTM that it is compared with."""

from typing import ClassVar

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from torch import nn

from objectives.model import Params, Space
from objectives.models.neural.correcting import CorrectingNetwork
from objectives.models.neural.layers.recurrent_stack import RecurrentForecaster, RecurrentStack
from objectives.models.neural.network import TRAINING_DEFAULTS
from objectives.models.neural.windows import Shape
from objectives.record import Record

USUAL_LN_THETA = 2.5
"""Its value after three years. Subtracted, it centres the channel."""

LAPTOP_SPACE: Space = {
    "learning_rate": FloatDistribution(2e-3, 5e-2, log=True),
    "units1": IntDistribution(16, 64, log=True),
    "units2": IntDistribution(16, 48, log=True),
    "window": IntDistribution(5, 30),
    "dropout1": FloatDistribution(0, 0.3),
    "dropout2": FloatDistribution(0, 0.2),
    "weight_decay": FloatDistribution(1e-3, 1, log=True),
    "ageing": CategoricalDistribution([False, True]),
}
TABLE_1: Space = {
    "learning_rate": FloatDistribution(0.001, 0.1, log=True),
    "units1": IntDistribution(32, 128),
    "units2": IntDistribution(16, 64),
    "window": IntDistribution(5, 25),
    "dropout1": FloatDistribution(0.1, 0.4),
    "dropout2": FloatDistribution(0.05, 0.3),
    "batch_size": IntDistribution(20, 50),
    "epochs": IntDistribution(50, 50),  # section 5.2
}
RECURRENT_DEFAULTS: Params = TRAINING_DEFAULTS | {
    "learning_rate": 0.01,
    "units1": 32,
    "units2": 32,
    "dropout1": 0.1,
    "dropout2": 0.05,
    "ageing": False,
}


class GRU(CorrectingNetwork):
    defaults: ClassVar = RECURRENT_DEFAULTS | {"regression": False}
    first_guess: ClassVar = {"regression": True, "ageing": True}
    spaces: ClassVar = {
        "default": LAPTOP_SPACE | {"regression": CategoricalDistribution([False, True])},
        "paper": TABLE_1,
    }
    kind: ClassVar[str] = "gru"

    def load_channels(self, record: Record) -> np.ndarray:
        """ln θ helps where a dam creeps, and misleads where it has settled, so it is searched."""
        ageing = [self.factors.ageing(record)[:, 1:] - USUAL_LN_THETA] * self.params["ageing"]
        return np.hstack([super().load_channels(record), *ageing])

    def build(self, shape: Shape) -> nn.Module:
        inputs = shape.loads + 2 * shape.points
        return RecurrentForecaster(RecurrentStack(self.kind, self.params, 1, inputs, shape.points))


class LSTM(GRU):
    kind = "lstm"


class SAGRU(GRU):
    kind = "sagru"
