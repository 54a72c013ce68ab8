"""The skeleton of Transformer, Informer and Reformer (paper 1, Fig. 3). A token is a day."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from objectives.models.neural.layers.mechanisms import Attention
from objectives.models.neural.layers.spatiotemporal_blocks import FeedForward
from objectives.models.neural.windows import Shape

LONGEST_WAVE = 10_000
"""Of the positional encoding (eq. 6), in days over 2π."""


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


class EncoderDecoder(nn.Module):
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
        """`mechanism` builds the encoder's attention for a sequence of the given length."""
        super().__init__()
        self.loads = nn.Linear(shape.loads, width)
        self.readings = nn.Linear(2 * shape.points, width, bias=False)
        self.register_buffer("position", sinusoids(shape.window + shape.horizon, width), False)
        self.encoder, length = nn.Sequential(), shape.window
        for layer in range(layers):
            if distil and layer:
                self.encoder.append(Distil(width))
                length = (length + 1) // 2
            self.encoder.append(EncoderLayer(mechanism(length), width))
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


def sinusoids(length: int, width: int) -> Tensor:
    angles = torch.arange(length)[:, None] / LONGEST_WAVE ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[:, :width]
