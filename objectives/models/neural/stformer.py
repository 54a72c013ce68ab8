"""Paper 1's Spatiotemporal-Transformer, with Table 2's space and Table 3's switches."""

from dataclasses import fields
from typing import ClassVar

import numpy as np
from optuna.distributions import CategoricalDistribution, IntDistribution
from torch import nn

from objectives.limits import POSITIVE
from objectives.model import Space
from objectives.models.neural.attention import (
    ATTENTION_SPACE,
    ON_KALMAN_DEFAULTS,
    ON_KALMAN_SPACE,
    AttentionModel,
)
from objectives.models.neural.attention_maps import AttentionMaps
from objectives.models.neural.attention_tracing import trace
from objectives.models.neural.layers.point_variables import PointSTformer
from objectives.models.neural.layers.spatiotemporal_transformer import (
    Architecture,
    SpatiotemporalTransformer,
)
from objectives.models.neural.windows import Shape
from objectives.pictures import Picture
from objectives.record import Record

LAPTOP_SPACE: Space = ATTENTION_SPACE | {
    "patch_length": IntDistribution(5, 10),
    "routers": IntDistribution(2, 4),
}
TABLE_2: Space = {
    "patch_length": IntDistribution(7, 30),
    "routers": IntDistribution(1, 10),
    "heads": IntDistribution(2, 10),
    "layers": IntDistribution(2, 8),
    "epochs": IntDistribution(50, 200),
    "d_model": CategoricalDistribution([64, 128, 256, 512]),
}
AS_IN_THE_PAPER = {
    "every_instrument": True,
    "regression": False,
    # The paper gives none of these. The default rate is too high for a deep, wide network.
    "window": 30,
    "batch_size": 32,
    "learning_rate": 2e-4,
}


class STformer(AttentionModel):
    defaults: ClassVar = {
        "patch_length": 6,
        "routers": 2,
        "patch_embedding": True,
        "spatial_attention": True,
        "scale_fusion": True,
    }
    former_defaults: ClassVar = {"window": 15, "patch_length": 15}
    limits: ClassVar = {"patch_length": POSITIVE, "routers": POSITIVE}
    spaces: ClassVar = {
        "default": LAPTOP_SPACE,
        "paper": TABLE_2
        | {name: CategoricalDistribution([value]) for name, value in AS_IN_THE_PAPER.items()},
    }

    def layers(self, shape: Shape) -> nn.Module:
        kind = PointSTformer if self.params["point_variables"] else SpatiotemporalTransformer
        size = {field.name: self.params[field.name] for field in fields(Architecture)}
        return kind(shape, Architecture(**size))

    def attention(self, record: Record, origins: np.ndarray) -> AttentionMaps:
        """The first encoder layer's attention, averaged over heads and origins."""
        return trace(self.learner, self.departures(record), origins, self.regression is not None)

    def pictures(self, record: Record, origins: np.ndarray) -> list[Picture]:
        return self.attention(record, origins).pictures()


class KalmanSTformer(STformer):
    defaults: ClassVar = ON_KALMAN_DEFAULTS | STformer.former_defaults
    spaces: ClassVar = {
        "default": ON_KALMAN_SPACE
        | {
            "patch_length": IntDistribution(10, 30),
            "routers": IntDistribution(2, 4),
            "window": IntDistribution(7, 30),
        }
    }
