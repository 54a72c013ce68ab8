"""The skeleton of Transformer, Informer and Reformer (paper 1, Fig. 3). A token is a day."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from objectives.models.neural.layers.mechanisms import Attention
from objectives.models.neural.layers.spatiotemporal_blocks import FeedForward
from objectives.models.neural.windows import Shape

LONGEST_WAVE = 10_000
"""Of the positional encoding (eq. 6), in days over 2π."""
EMBEDDING_GAIN, POSITION_SIZE, ATTENTION_GAIN = 0.4, 0.1, 0.3
"""As in the Spatiotemporal-Transformer, a day's loads at first pass almost linearly."""


class Distil(nn.Conv1d):
    """Informer halves the sequence between encoder layers."""

    def __init__(self, width: int) -> None:
        super().__init__(width, width, 3, padding=1)

    def forward(self, days: Tensor) -> Tensor:
        convolved = functional.elu(super().forward(days.mT))
        return functional.max_pool1d(convolved, 3, stride=2, padding=1).mT


class EncoderLayer(nn.Module):
    def __init__(self, attention: nn.Module, width: int) -> None:
        super().__init__()
        self.attention, self.after = attention, FeedForward(width)

    def forward(self, days: Tensor) -> Tensor:
        return self.after(days, self.attention(days))


class DecoderLayer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.masked, self.norm = Attention(width, heads), nn.LayerNorm(width)
        self.cross, self.after = Attention(width, heads), FeedForward(width)

    def forward(self, days: Tensor, encoded: Tensor) -> Tensor:
        days = self.norm(days + self.masked(days, causal=True))
        return self.after(days, self.cross(days, encoded))


def encoder_stack(
    length: int, width: int, layers: int, mechanism: Callable[[int], nn.Module], distil: bool
) -> nn.Sequential:
    """`mechanism` builds the attention for a sequence of the given length."""
    encoder = nn.Sequential()
    for layer in range(layers):
        if distil and layer:
            encoder.append(Distil(width))
            length = (length + 1) // 2
        encoder.append(EncoderLayer(mechanism(length), width))
    return encoder


class EncoderDecoder(nn.Module):
    """From the loads of window and horizon to the decoder's tokens, [batch, day, width]."""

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
        length, self.outputs = shape.window + shape.horizon, width
        self.loads = nn.Linear(shape.loads, width)
        nn.init.orthogonal_(self.loads.weight, EMBEDDING_GAIN * math.sqrt(width / shape.loads))
        nn.init.normal_(self.loads.bias, std=0.5)
        self.register_buffer("position", POSITION_SIZE * sinusoids(length, width), False)
        self.encoder = encoder_stack(length, width, layers, mechanism, distil)
        self.decoder = nn.ModuleList(DecoderLayer(width, heads) for _ in range(layers))
        for name, weight in self.named_parameters():
            if name.endswith(".output.weight"):
                weight.data *= ATTENTION_GAIN

    def forward(self, loads: Tensor) -> Tensor:
        days = self.loads(loads) + self.position  # eqs. 5-6
        encoded = self.encoder(days)
        for layer in self.decoder:
            days = layer(days, encoded)
        return days


def sinusoids(length: int, width: int) -> Tensor:
    angles = torch.arange(length)[:, None] / LONGEST_WAVE ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[:, :width]
