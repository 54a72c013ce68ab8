"""Paper 2's networks: SAGRU, and the GRU and LSTM that it is compared with."""

from typing import ClassVar

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from torch import nn

from objectives.features.factors import Factors
from objectives.limits import POSITIVE, UNDER_ONE
from objectives.model import Params, Space
from objectives.models.neural.layers.recurrent_stack import RecurrentForecaster, RecurrentStack
from objectives.models.neural.network import TRAINING_DEFAULTS, TRAINING_LIMITS, Network
from objectives.models.neural.windows import Shape
from objectives.models.residual import Residual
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
RECURRENT_LIMITS = TRAINING_LIMITS | {
    "units1": POSITIVE,
    "units2": POSITIVE,
    "dropout1": UNDER_ONE,
    "dropout2": UNDER_ONE,
}


def recurrent_channels(factors: Factors, record: Record, ageing: bool) -> np.ndarray:
    """ln θ helps where a dam creeps, and misleads where it has settled, so it is searched."""
    log_theta = [factors.ageing(record)[:, 1:] - USUAL_LN_THETA] * ageing
    return np.hstack([factors.summary(record), *log_theta])


class RecurrentNetwork(Network):
    """Its parameter `network` names the kind of layer."""

    def load_channels(self, record: Record) -> np.ndarray:
        return recurrent_channels(self.factors, record, self.params["ageing"])

    def build(self, shape: Shape) -> nn.Module:
        inputs = shape.loads + 2 * shape.points
        stack = RecurrentStack(self.params["network"], self.params, 1, inputs, shape.points)
        return RecurrentForecaster(stack)


class GRU(Residual):
    defaults: ClassVar = RECURRENT_DEFAULTS | {"regression": False}
    limits: ClassVar = RECURRENT_LIMITS
    first_guess: ClassVar = {"regression": True, "ageing": True}
    spaces: ClassVar = {
        "default": LAPTOP_SPACE | {"regression": CategoricalDistribution([False, True])},
        "paper": TABLE_1,
    }
    kind: ClassVar[str] = "gru"

    def make_learner(self) -> RecurrentNetwork:
        return RecurrentNetwork(self.params | {"network": self.kind}, self.setup)


class LSTM(GRU):
    kind = "lstm"


class SAGRU(GRU):
    kind = "sagru"
