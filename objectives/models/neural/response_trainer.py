"""Training a network that predicts from the loads, and is then anchored on its own errors."""

import math
from typing import ClassVar

import torch
from torch import Tensor

from objectives.model import Params
from objectives.models.neural.layers.response import Response, fade, recent_error
from objectives.models.neural.trainer import Trainer
from objectives.models.neural.windows import Windows

WINDOWS_PER_EPOCH = 384
"""Whatever the record's length: it is the network, not the data, that needs the steps."""
ANCHORED_SHARE = 0.7
"""Of the loss. The anchored error ignores slow drifts, which the loads would else be blamed for."""
START_WINDOWS = 64


class LoadWindows(Windows):
    def inputs(self, origins: Tensor) -> tuple[Tensor, ...]:
        return (self.loads(origins),)


class ResponseTrainer(Trainer):
    """The first `real_days` of `windows` are the record. Any others are resampled from it."""

    betas: ClassVar = (0.9, 0.95)
    network: Response

    def __init__(
        self, network: Response, windows: LoadWindows, params: Params, real_days: int, history: bool
    ) -> None:
        super().__init__(network, windows, params)
        is_real = self.origins < real_days
        self.origins, self.resampled = self.origins[is_real], self.origins[~is_real]
        self.anchored_share = ANCHORED_SHARE if history else 0.0
        self._start_mix()

    def windows_per_epoch(self) -> float:
        return WINDOWS_PER_EPOCH

    def batches(self) -> tuple[Tensor, ...]:
        size = self.params["batch_size"]
        resampled = math.floor(self.params["resampled_share"] * size)
        parts = self._draw(self.origins, size - resampled), self._draw(self.resampled, resampled)
        return torch.cat(parts, dim=1).unbind()

    def summed_loss(self, origins: Tensor, targets: Tensor) -> Tensor:
        window, horizon = self.windows.shape.window, self.windows.shape.horizon
        readings = self.windows.readings(origins)
        read = ~readings.isnan()
        errors = (readings.nan_to_num() - self.network(*self.windows.inputs(origins))) * read
        smoothing, memory = self.params["residual_smoothing"], self.params["residual_memory"]
        recent = recent_error(errors[:, :window], read[:, :window], smoothing)
        anchored = (errors[:, window:] - fade(*recent, horizon, memory)) * read[:, window:]
        plain = errors.square().sum() * horizon / (window + horizon)
        return torch.lerp(plain, anchored.square().sum(), self.anchored_share)

    def _draw(self, origins: Tensor, count: int) -> Tensor:
        """[batch, count]: one from each of `count` equal stretches, so every batch spans all."""
        places = (torch.arange(count) + torch.rand(self.batches_per_epoch, count)) / count
        return origins[(places * len(origins)).long().clamp(max=len(origins) - 1)]

    @torch.no_grad()
    def _start_mix(self) -> None:
        origins = self.origins[:: math.ceil(len(self.origins) / START_WINDOWS)]
        self.network.eval()
        parts = origins.split(self.windows_at_once)
        series = torch.cat([self.network.network(self.windows.loads(part)) for part in parts])
        self.network.start_mix(series.flatten(0, 1), self.windows.readings(origins).flatten(0, 1))
        self.network.train()
