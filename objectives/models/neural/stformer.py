"""Paper 1's Spatiotemporal-Transformer, with Table 2's space and Table 3's switches."""

from dataclasses import fields
from typing import ClassVar, cast

import numpy as np
import torch
from optuna.distributions import CategoricalDistribution, IntDistribution
from torch import nn

from objectives.limits import POSITIVE
from objectives.model import Space
from objectives.models.neural.attention import (
    ATTENTION_DEFAULTS,
    ATTENTION_LIMITS,
    ATTENTION_SPACE,
    AttentionNetwork,
)
from objectives.models.neural.attention_maps import AttentionMaps
from objectives.models.neural.layers.spatiotemporal_transformer import (
    Architecture,
    SpatiotemporalTransformer,
)
from objectives.models.neural.windows import Shape
from objectives.models.residual import Residual
from objectives.pictures import Picture
from objectives.record import Record

LAPTOP_SPACE: Space = ATTENTION_SPACE | {
    "patch_length": IntDistribution(10, 30),
    "routers": IntDistribution(2, 4),
    "window": IntDistribution(7, 30),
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
    # The paper gives neither. The default rate is too high for a deep, wide network.
    "window": 30,
    "learning_rate": 2e-4,
}
WINDOWS_AT_ONCE = 8


class STformer(Residual):
    learner: AttentionNetwork
    defaults: ClassVar = ATTENTION_DEFAULTS | {
        "window": 15,
        "patch_length": 15,
        "routers": 2,
        "patch_embedding": True,
        "spatial_attention": True,
        "scale_fusion": True,
    }
    limits: ClassVar = ATTENTION_LIMITS | {"patch_length": POSITIVE, "routers": POSITIVE}
    spaces: ClassVar = {
        "default": LAPTOP_SPACE,
        "paper": TABLE_2
        | {name: CategoricalDistribution([value]) for name, value in AS_IN_THE_PAPER.items()},
    }

    def make_learner(self) -> AttentionNetwork:
        return AttentionNetwork(self.params, self.setup, self.layers)

    def layers(self, shape: Shape) -> nn.Module:
        size = {field.name: self.params[field.name] for field in fields(Architecture)}
        return SpatiotemporalTransformer(shape, Architecture(**size))

    def attention(self, record: Record, origins: np.ndarray) -> AttentionMaps:
        """The first encoder layer's attention, averaged over heads and origins."""
        network = cast(SpatiotemporalTransformer, self.learner.network.network)
        embedding, windows = network.embedding, self.learner.windows(self.departures(record))
        points = record.roles.points
        temporal, spatial = [], []
        with torch.no_grad():
            for batch in torch.as_tensor(origins, device=windows.device).split(WINDOWS_AT_ONCE):
                in_time, in_space = network.first_attention(*windows.inputs(batch))
                in_time = in_time[embedding.past :]
                if in_space is None:
                    temporal.append(torch.einsum("qkbv->vk", in_time)[None] / embedding.variables)
                else:
                    of_points = in_space[embedding.past :, :, embedding.load_variables :]
                    temporal.append(torch.einsum("qbpv,qkbv->pvk", of_points, in_time))
                    spatial.append(in_space.mean(dim=0).sum(dim=0))
        loads = [(name, component) for name, component, _ in self.learner.variables(record)]
        names, components = zip(*(loads if embedding.patched else [("loads", "")]), strict=True)
        return AttentionMaps(
            variables=(*names, *points),
            components=(*components, *[""] * len(points)),
            points=points if spatial else ("all points",),
            first_days=np.arange(-embedding.past, embedding.future) * embedding.length,
            temporal=_total(temporal) / (len(origins) * embedding.future),
            spatial=_total(spatial) / len(origins) if spatial else None,
            corrects_regression=self.regression is not None,
        )

    def pictures(self, record: Record, origins: np.ndarray) -> list[Picture]:
        return self.attention(record, origins).pictures()


def _total(parts: list[torch.Tensor]) -> np.ndarray:
    return torch.stack(parts).sum(dim=0).cpu().double().numpy()
