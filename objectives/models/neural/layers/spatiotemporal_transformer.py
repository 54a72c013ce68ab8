"""Paper 1's Spatiotemporal-Transformer. Its variables are the loads, and then the points."""

import math
from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from objectives.models.neural.layers.spatiotemporal_blocks import (
    FeedForward,
    SpatioTemporal,
    TemporalAttention,
)
from objectives.models.neural.windows import Shape


@dataclass(frozen=True)
class Architecture:
    """Table 2's sizes and Table 3's switches."""

    patch_length: int
    routers: int
    heads: int
    layers: int
    d_model: int
    patch_embedding: bool = True
    spatial_attention: bool = True
    scale_fusion: bool = True


class PatchEmbedding(nn.Module):
    """Eqs. 9-10. Patches are counted from the origin, so none holds both past and future.

    Without patch embedding a token is one day, and all loads share one, as in eq. 5.
    """

    def __init__(self, shape: Shape, size: Architecture) -> None:
        super().__init__()
        self.shape, self.patched = shape, size.patch_embedding
        self.length = size.patch_length if self.patched else 1
        self.past = math.ceil(shape.window / self.length)
        self.future = math.ceil(shape.horizon / self.length)
        self.load_variables = shape.loads if self.patched else 1
        self.variables = self.load_variables + shape.points
        self.loads = nn.Linear(self.length if self.patched else shape.loads, size.d_model, False)
        self.readings = nn.Linear(2 * self.length, size.d_model, False)
        of_patch = torch.randn(self.past + self.future, 1, 1, size.d_model)
        self.position = nn.Parameter((of_patch + torch.randn(self.variables, size.d_model)) / 2)

    def forward(self, loads: Tensor, past: Tensor, freshness: Tensor) -> Tensor:
        before = self.past * self.length - self.shape.window
        after = self.future * self.length - self.shape.horizon
        loads = self._cut(functional.pad(loads.mT, (before, after), mode="replicate"))
        hidden = (before, self.future * self.length)
        readings = [self._cut(functional.pad(part.mT, hidden)) for part in (past, freshness)]
        tokens = self.loads(loads if self.patched else loads.mT)
        return torch.cat([tokens, self.readings(torch.cat(readings, -1))], dim=2) + self.position

    def _cut(self, series: Tensor) -> Tensor:
        """[batch, variable, day] to [patch, batch, variable, day]."""
        return series.unflatten(-1, (-1, self.length)).permute(2, 0, 1, 3)


class Merge(nn.Linear):
    """Eq. 17: neighbouring patches become one. An odd last patch is paired with itself."""

    def __init__(self, width: int) -> None:
        super().__init__(2 * width, width, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        if len(tokens) % 2:
            tokens = torch.cat([tokens, tokens[-1:]])
        return super().forward(tokens.unflatten(0, (-1, 2)).movedim(1, -2).flatten(-2))


class PatchDecoderLayer(nn.Module):
    """Eq. 19, and eq. 20's projection."""

    def __init__(self, size: Architecture, patches: int, routers: int, patch_length: int) -> None:
        super().__init__()
        self.attention = SpatioTemporal(size.d_model, size.heads, patches, routers)
        self.cross = TemporalAttention(size.d_model, size.heads)
        self.after_cross = FeedForward(size.d_model)
        self.prediction = nn.Linear(size.d_model, patch_length)
        nn.init.zeros_(self.prediction.weight)  # Or the sum's noise would grow with the depth.
        nn.init.zeros_(self.prediction.bias)

    def forward(self, tokens: Tensor, encoded: Tensor, first_needed: int) -> tuple[Tensor, Tensor]:
        tokens = self.attention(tokens, first_needed)
        tokens = self.after_cross(tokens, self.cross(tokens, encoded))
        return tokens, self.prediction(tokens)


class SpatiotemporalTransformer(nn.Module):
    def __init__(self, shape: Shape, size: Architecture) -> None:
        super().__init__()
        self.embedding = embedding = PatchEmbedding(shape, size)
        width, routers = size.d_model, size.routers if size.spatial_attention else 0
        self.merges, self.encoder = nn.ModuleList(), nn.ModuleList()
        patches = embedding.past + embedding.future
        for layer in range(size.layers):
            fuses = size.scale_fusion and layer > 0
            patches = math.ceil(patches / 2) if fuses else patches
            self.merges.append(Merge(width) if fuses else nn.Identity())
            self.encoder.append(SpatioTemporal(width, size.heads, patches, routers))
        # Eq. 19's E(dec), which starts out looking for the horizon's own patches.
        self.start = nn.Parameter(embedding.position.detach()[embedding.past :].clone())
        self.decoder = nn.ModuleList(
            PatchDecoderLayer(size, embedding.future, routers, embedding.length)
            for _ in range(size.layers + 1)
        )
        # Without routers no load would reach a point, so all variables' outputs are mixed.
        self.mix = nn.Identity() if routers else nn.Linear(embedding.variables, shape.points)
        self.first_output = embedding.load_variables if routers else 0

    def forward(self, loads: Tensor, past: Tensor, freshness: Tensor) -> Tensor:
        # Nothing follows the last layers, so they finish only the variables that are output.
        skipped = [0] * len(self.encoder) + [self.first_output]
        encoded = [self.embedding(loads, past, freshness)]
        for merge, layer, first in zip(self.merges, self.encoder, skipped[1:], strict=True):
            encoded.append(layer(merge(encoded[-1]), first))  # eq. 17
        # The first layer's own attention sees no data: a batch of one serves every window.
        tokens, predictions = self.start, []
        for layer, source, first in zip(self.decoder, encoded, skipped, strict=True):
            tokens, prediction = layer(tokens, source, first)  # eq. 18
            predictions.append(prediction[:, :, self.first_output - first :])
        days = torch.stack(predictions).sum(dim=0).permute(1, 0, 3, 2).flatten(1, 2)  # eq. 20
        return self.mix(days[:, : self.embedding.shape.horizon])

    def first_attention(self, *inputs: Tensor) -> tuple[Tensor, Tensor | None]:
        """The first encoder layer's weights, where a token still stands for one patch.

        Temporal: [query patch, key patch, batch, variable].
        Spatial: [patch, batch, reading variable, variable read], or None without routers.
        """
        return cast(SpatioTemporal, self.encoder[0]).weights(self.embedding(*inputs))
