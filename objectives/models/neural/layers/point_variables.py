"""Paper 1's networks with the points' past readings among their variables.

Each maps `Windows.inputs` to [batch, horizon, point]. They follow the course of a point, and are
nearly blind to the loads, so they suit what a regression leaves over.
"""

from collections.abc import Callable
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from objectives.models.neural.layers.encoder_decoder import DecoderLayer, encoder_stack, sinusoids
from objectives.models.neural.layers.spatiotemporal_transformer import (
    Architecture,
    PatchDecoderLayer,
    Patching,
    progressive_encoder,
)
from objectives.models.neural.windows import Shape

SHORT_LEAD_DAYS = 15
FIRST_SHARE = 0.6
ANCHOR_FADING = 0.1
"""A power of the freshness: an old reading's share fades ten times more slowly than that."""


class Anchored(nn.Module):
    """Adds a learnt share of each point's latest reading, so the network learns the change.

    With `bf16` it trains in mixed precision. Weights and predictions stay in fp32.
    """

    lead: Tensor

    def __init__(self, network: nn.Module, shape: Shape, bf16: bool) -> None:
        super().__init__()
        self.network, self.bf16 = network, bf16
        # One row for long leads, and one for short.
        self.share = nn.Parameter(torch.full((2, shape.points), FIRST_SHARE))
        lead = torch.exp(-torch.arange(shape.horizon)[:, None] / SHORT_LEAD_DAYS)
        self.register_buffer("lead", lead, persistent=False)

    def forward(self, loads: Tensor, past: Tensor, freshness: Tensor) -> Tensor:
        with torch.autocast(loads.device.type, torch.bfloat16, self.bf16 and self.training):
            change = self.network(loads, past, freshness)
        share = torch.lerp(self.share[0], self.share[1], self.lead)
        return change + share * past[:, -1:] * freshness[:, -1:] ** ANCHOR_FADING


class PointEmbedding(Patching):
    """Eq. 10. A point's patch holds its latest readings and their freshness, up to the origin."""

    def __init__(self, shape: Shape, size: Architecture) -> None:
        super().__init__(shape, size)
        self.variables = self.load_variables + shape.points
        self.readings = nn.Linear(2 * self.length, size.d_model, False)
        of_patch = torch.randn(self.past + self.future, 1, 1, size.d_model)
        self.position = nn.Parameter((of_patch + torch.randn(self.variables, size.d_model)) / 2)

    def forward(self, loads: Tensor, past: Tensor, freshness: Tensor) -> Tensor:
        hidden = (self.before, self.future * self.length)
        readings = [self.cut(functional.pad(part.mT, hidden)) for part in (past, freshness)]
        tokens = self.load_tokens(loads), self.readings(torch.cat(readings, -1))
        return torch.cat(tokens, dim=2) + self.position


class PredictingLayer(PatchDecoderLayer):
    """With its own projection of eq. 20."""

    def __init__(self, size: Architecture, patches: int, patch_length: int) -> None:
        super().__init__(size, patches)
        self.prediction = nn.Linear(size.d_model, patch_length)
        nn.init.zeros_(self.prediction.weight)  # Or the sum's noise would grow with the depth.
        nn.init.zeros_(self.prediction.bias)


class PointSTformer(nn.Module):
    """The decoder has the horizon's patches only, and the forecast is read from the points'."""

    def __init__(self, shape: Shape, size: Architecture) -> None:
        super().__init__()
        self.embedding = embedding = PointEmbedding(shape, size)
        self.merges, self.encoder = progressive_encoder(size, embedding.past + embedding.future)
        # Eq. 19's E(dec), which starts out looking for the horizon's own patches.
        self.start = nn.Parameter(embedding.position.detach()[embedding.past :].clone())
        self.decoder = nn.ModuleList(
            PredictingLayer(size, embedding.future, embedding.length)
            for _ in range(size.layers + 1)
        )
        # Without routers no load would reach a point, so all variables' outputs are mixed.
        routed = size.spatial_attention
        self.mix = nn.Identity() if routed else nn.Linear(embedding.variables, shape.points)
        self.first_output = embedding.load_variables if routed else 0

    def forward(self, loads: Tensor, past: Tensor, freshness: Tensor) -> Tensor:
        # Nothing follows the last layers, so they finish only the variables that are output.
        skipped = [0] * len(self.encoder) + [self.first_output]
        encoded = [self.embedding(loads, past, freshness)]
        for merge, layer, first in zip(self.merges, self.encoder, skipped[1:], strict=True):
            encoded.append(layer(merge(encoded[-1]), first))  # eq. 17
        # The first layer's own attention sees no data: a batch of one serves every window.
        tokens, predictions = self.start, []
        for layer, source, first in zip(self.decoder, encoded, skipped, strict=True):
            tokens = layer(tokens, source, first)  # eq. 18
            prediction = cast(PredictingLayer, layer).prediction(tokens)
            predictions.append(prediction[:, :, self.first_output - first :])
        days = torch.stack(predictions).sum(dim=0).permute(1, 0, 3, 2).flatten(1, 2)  # eq. 20
        return self.mix(days[:, : self.embedding.shape.horizon])


class PointEncoderDecoder(nn.Module):
    """The encoder reads the window. The decoder reads the horizon's loads, all days at once."""

    position: Tensor

    def __init__(
        self,
        shape: Shape,
        width: int,
        heads: int,
        layers: int,
        mechanism: Callable[[int], nn.Module],
        distil: bool,
    ) -> None:
        super().__init__()
        self.loads = nn.Linear(shape.loads, width)
        self.readings = nn.Linear(2 * shape.points, width, bias=False)
        self.register_buffer("position", sinusoids(shape.window + shape.horizon, width), False)
        self.encoder = encoder_stack(shape.window, width, layers, mechanism, distil)
        self.decoder = nn.ModuleList(DecoderLayer(width, heads) for _ in range(layers))
        self.prediction = nn.Linear(width, shape.points)

    def forward(self, loads: Tensor, past: Tensor, freshness: Tensor) -> Tensor:
        window = past.shape[1]
        days = self.loads(loads) + self.position  # eqs. 5-6
        encoded = self.encoder(days[:, :window] + self.readings(torch.cat([past, freshness], -1)))
        days = days[:, window:]
        for layer in self.decoder:
            days = layer(days, encoded)
        return self.prediction(days)
