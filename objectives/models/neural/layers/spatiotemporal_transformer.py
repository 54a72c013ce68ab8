"""Paper 1's Spatiotemporal-Transformer. Its variables are the loads."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from objectives.models.neural.layers.spatiotemporal_blocks import (
    FeedForward,
    SpatioTemporal,
    TemporalAttention,
)
from objectives.models.neural.windows import Shape

EMBEDDING_GAIN = 0.4
"""Beside a position of size 0.5 it keeps a layer normalisation close to linear at first."""
PATCH_POSITION_SIZE = 0.2
"""Beside a variable's. A dam responds alike on any day, so patches start out nearly alike."""
OUTPUT_GAIN = 0.5
ROUTER_GAIN, CROSS_GAIN = 0.5, 0.3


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

    @property
    def routers_used(self) -> int:
        return self.routers if self.spatial_attention else 0


class Patching(nn.Module):
    """Eq. 9. Patches are counted from the origin, so none holds both past and future.

    Without patch embedding a token is one day, and all loads share one, as in eq. 5.
    """

    def __init__(self, shape: Shape, size: Architecture) -> None:
        super().__init__()
        self.shape, self.patched = shape, size.patch_embedding
        self.length = size.patch_length if self.patched else 1
        self.past = math.ceil(shape.window / self.length)
        self.future = math.ceil(shape.horizon / self.length)
        self.before = self.past * self.length - shape.window
        self.load_variables = shape.loads if self.patched else 1
        self.loads = nn.Linear(self.length if self.patched else shape.loads, size.d_model, False)

    def load_tokens(self, loads: Tensor) -> Tensor:
        after = self.future * self.length - self.shape.horizon
        patches = self.cut(functional.pad(loads.mT, (self.before, after), mode="replicate"))
        return self.loads(patches if self.patched else patches.mT)

    def cut(self, series: Tensor) -> Tensor:
        """[batch, variable, day] to [patch, batch, variable, day]."""
        return series.unflatten(-1, (-1, self.length)).permute(2, 0, 1, 3)


class PatchEmbedding(Patching):
    """Eq. 10. It starts as a rotation, which `inverse` undoes."""

    def __init__(self, shape: Shape, size: Architecture) -> None:
        super().__init__(shape, size)
        width, values = self.loads.weight.shape
        rotation = nn.init.orthogonal_(torch.empty(width, values))
        if self.patched and values > width:  # Too long to keep whole, so it keeps the slow waves.
            rotation = nn.init.orthogonal_(torch.empty(width, width)) @ cosines(width, values)
        gain = EMBEDDING_GAIN * math.sqrt(width / values)
        self.loads.weight = nn.Parameter(gain * rotation)
        self.inverse = rotation.T / gain
        of_patch = PATCH_POSITION_SIZE * torch.randn(self.past + self.future, 1, 1, width)
        self.position = nn.Parameter((of_patch + torch.randn(self.load_variables, width)) / 2)

    def forward(self, loads: Tensor) -> Tensor:
        return self.load_tokens(loads) + self.position

    def join(self, patches: Tensor) -> Tensor:
        """[patch, batch, variable, day] back to the [batch, day, load] of window and horizon."""
        days = (patches.mT if self.patched else patches).transpose(0, 1).flatten(1, 2)
        return days[:, self.before : self.before + self.shape.window + self.shape.horizon]


class Merge(nn.Linear):
    """Eq. 17: neighbouring patches become one. An odd last patch is paired with itself."""

    def __init__(self, width: int) -> None:
        super().__init__(2 * width, width, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        if len(tokens) % 2:
            tokens = torch.cat([tokens, tokens[-1:]])
        return super().forward(tokens.unflatten(0, (-1, 2)).movedim(1, -2).flatten(-2))


class PatchDecoderLayer(nn.Module):
    """Eq. 19."""

    def __init__(self, size: Architecture, patches: int) -> None:
        super().__init__()
        self.attention = SpatioTemporal(size.d_model, size.heads, patches, size.routers_used)
        self.cross = TemporalAttention(size.d_model, size.heads)
        self.after_cross = FeedForward(size.d_model)

    def forward(self, tokens: Tensor, encoded: Tensor, first_needed: int = 0) -> Tensor:
        tokens = self.attention(tokens, first_needed)
        return self.after_cross(tokens, self.cross(tokens, encoded))


def progressive_encoder(size: Architecture, patches: int) -> tuple[nn.ModuleList, nn.ModuleList]:
    """Eq. 17: each layer's merge, and its attention."""
    merges, layers = nn.ModuleList(), nn.ModuleList()
    for layer in range(size.layers):
        fuses = size.scale_fusion and layer > 0
        patches = math.ceil(patches / 2) if fuses else patches
        merges.append(Merge(size.d_model) if fuses else nn.Identity())
        layers.append(SpatioTemporal(size.d_model, size.heads, patches, size.routers_used))
    return merges, layers


class SpatiotemporalTransformer(nn.Module):
    """From the loads to eq. 20's series of each, both [batch, window + horizon, load].

    It starts close to the identity, so that training begins at a regression on the loads.
    """

    def __init__(self, shape: Shape, size: Architecture) -> None:
        super().__init__()
        self.embedding = embedding = PatchEmbedding(shape, size)
        patches, self.outputs = embedding.past + embedding.future, shape.loads
        self.merges, self.encoder = progressive_encoder(size, patches)
        self.decoder = nn.ModuleList(PatchDecoderLayer(size, patches) for _ in range(size.layers))
        # All of eq. 20's projections side by side, so that one product also sums them.
        each = OUTPUT_GAIN * embedding.inverse / (size.layers + 1)
        self.prediction = nn.Parameter(each.repeat(1, size.layers + 1))
        for name, weight in self.named_parameters():
            if name.endswith("scatter.output.weight"):
                weight.data *= ROUTER_GAIN
            elif name.endswith("cross.output.weight"):
                weight.data *= CROSS_GAIN

    def forward(self, loads: Tensor) -> Tensor:
        # Eq. 19's layer 0 would only learn to copy the embedded patches, so they take its place.
        encoded = self.embedding(loads)
        decoded = [encoded]
        for merge, encoder, decoder in zip(self.merges, self.encoder, self.decoder, strict=True):
            encoded = encoder(merge(encoded))  # eq. 17
            decoded.append(decoder(decoded[-1], encoded))  # eq. 18
        return self.embedding.join(functional.linear(torch.cat(decoded, -1), self.prediction))


def cosines(count: int, length: int) -> Tensor:
    """[wave, day]: the first rows of the orthonormal discrete cosine transform."""
    angles = torch.outer(torch.arange(count), torch.arange(length) + 0.5) * math.pi / length
    return functional.normalize(angles.cos(), dim=1)
