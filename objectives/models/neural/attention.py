"""What paper 1's four attention models share, so that they differ only in their layers."""

from collections.abc import Callable

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution
from torch import nn

from objectives.limits import POSITIVE
from objectives.model import Params, Setup, Space
from objectives.models.neural.layers.anchored import BF16_WIDTH, Anchored, has_fast_bf16
from objectives.models.neural.network import TRAINING_DEFAULTS, TRAINING_LIMITS, Network
from objectives.models.neural.variables import Variable, condensed, measured
from objectives.models.neural.windows import Shape
from objectives.record import Record

ATTENTION_DEFAULTS: Params = TRAINING_DEFAULTS | {
    "epochs": 12,
    "heads": 2,
    "layers": 2,
    "d_model": 32,
    "every_instrument": False,
    "regression": True,
}
ATTENTION_LIMITS = TRAINING_LIMITS | {"heads": POSITIVE, "layers": POSITIVE, "d_model": POSITIVE}
ATTENTION_SPACE: Space = {
    "learning_rate": FloatDistribution(1e-3, 2e-2, log=True),
    "heads": CategoricalDistribution([1, 2, 4]),
    "d_model": CategoricalDistribution([16, 24, 32]),
}


class AttentionNetwork(Network):
    """`layers` builds a module from `Windows.inputs` to [batch, horizon, point]."""

    load_inputs = "levels, temperatures, rain, time"

    def __init__(self, params: Params, setup: Setup, layers: Callable[[Shape], nn.Module]) -> None:
        super().__init__(params, setup)
        self.layers = layers

    def build(self, shape: Shape) -> nn.Module:
        bf16 = self.params["d_model"] >= BF16_WIDTH and has_fast_bf16(self.device)
        return Anchored(self.layers(shape), shape, bf16)

    def variables(self, record: Record) -> list[Variable]:
        return (measured if self.params["every_instrument"] else condensed)(self.factors, record)

    def load_channels(self, record: Record) -> np.ndarray:
        return np.column_stack([variable.days for variable in self.variables(record)])
