"""What paper 1's four attention models share, so that they differ only in their layers."""

from abc import abstractmethod
from typing import ClassVar

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from torch import nn

from objectives.limits import POSITIVE, UNDER_ONE
from objectives.model import Params, Space, State
from objectives.models.neural.attention_networks import (
    AttentionNetwork,
    PointNetwork,
    ResponseNetwork,
)
from objectives.models.neural.network import TRAINING_LIMITS
from objectives.models.neural.windows import Shape
from objectives.models.residual import Residual

ANCHOR_SPACE: Space = {
    "residual_memory": FloatDistribution(30, 300, log=True),
    "residual_smoothing": FloatDistribution(0.5, 5, log=True),
}
ATTENTION_SPACE: Space = ANCHOR_SPACE | {
    "learning_rate": FloatDistribution(8e-3, 3e-2, log=True),
    "weight_decay": FloatDistribution(0.02, 0.3, log=True),
    "epochs": IntDistribution(10, 20, step=5),
    "heads": CategoricalDistribution([1, 2]),
    "resampled_share": FloatDistribution(0, 0.75, step=0.25),
}
ON_KALMAN_DEFAULTS: Params = {
    "regression": True,
    "point_variables": True,
    "window": 14,
    "epochs": 12,
    "batch_size": 32,
    "learning_rate": 5e-3,
    "weight_decay": 0.01,
    "d_model": 32,
    "heads": 2,
}
ON_KALMAN_SPACE: Space = {
    "learning_rate": FloatDistribution(1e-3, 2e-2, log=True),
    "heads": CategoricalDistribution([1, 2, 4]),
    "d_model": CategoricalDistribution([16, 24, 32]),
}
POINT_NETWORKS_ARRAY = "weights/share"


class AttentionModel(Residual):
    """A bare network by default. A subclass with `ON_KALMAN_DEFAULTS` corrects a regression."""

    learner: AttentionNetwork
    defaults: ClassVar = {
        "window": 30,
        "epochs": 10,
        "batch_size": 16,
        "learning_rate": 0.02,
        "weight_decay": 0.1,
        "heads": 1,
        "layers": 2,
        "d_model": 16,
        "every_instrument": False,
        "residual_memory": 80.0,
        "residual_smoothing": 2.0,
        "resampled_share": 0.0,
        "regression": False,
        "point_variables": False,
    }
    former_defaults: ClassVar = ON_KALMAN_DEFAULTS
    limits: ClassVar = TRAINING_LIMITS | {
        "heads": POSITIVE,
        "layers": POSITIVE,
        "d_model": POSITIVE,
        "residual_memory": POSITIVE,
        "residual_smoothing": POSITIVE,
        "resampled_share": UNDER_ONE,
    }
    first_guess: ClassVar = {"resampled_share": 0.75}
    history_params: ClassVar = tuple(ANCHOR_SPACE)

    @abstractmethod
    def layers(self, shape: Shape) -> nn.Module:
        """For a `ResponseNetwork`, or with `point_variables` for a `PointNetwork`."""

    def make_learner(self) -> AttentionNetwork:
        kind = PointNetwork if self.params["point_variables"] else ResponseNetwork
        return kind(self.params, self.setup, self.layers)

    def restore(self, state: State) -> None:
        # Folders of version 1 lack the parameter, and hold only networks of that kind.
        self.params["point_variables"] = POINT_NETWORKS_ARRAY in state
        self.learner = self.make_learner()
        super().restore(state)
