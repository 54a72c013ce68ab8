"""The one trainer of all networks."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from objectives.models.base import DivergedError, Params
from objectives.networks.windows import Windows

LOOKS_PER_EPOCH = 4
"""Neighbouring windows share most of their targets, so an epoch draws only enough of them to
see each reading about this often. With a horizon this short or shorter it takes them all."""
WARM_UP_SHARE = 0.1


def pick_device() -> torch.device:
    automatic = "cuda" if torch.cuda.is_available() else "cpu"
    return torch.device(os.environ.get("OPTSVC_DEVICE") or automatic)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch without disturbing the caller's random numbers."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield


def masked_loss(predicted: Tensor, targets: Tensor) -> Tensor:
    read = ~targets.isnan()
    return ((predicted - targets.nan_to_num()) * read).square().sum() / read.sum()


class Trainer:
    """AdamW, with a learning rate that warms up and then falls along a cosine."""

    def __init__(self, network: nn.Module, windows: Windows, params: Params) -> None:
        self.network, self.windows, self.params = network, windows, params
        self.origins = windows.training_origins()
        share = min(1, LOOKS_PER_EPOCH / windows.shape.horizon)
        self.batches_per_epoch = math.ceil(share * len(self.origins) / params["batch_size"])
        self.total_steps = self.batches_per_epoch * params["epochs"]
        self.steps_taken = 0
        self.weights = list(network.parameters())
        self.optimizer = torch.optim.AdamW(
            self.weights, weight_decay=params["weight_decay"], fused=True
        )

    def batches(self) -> tuple[Tensor, ...]:
        shuffled = self.origins[torch.randperm(len(self.origins), device=self.origins.device)]
        return shuffled.split(self.params["batch_size"])[: self.batches_per_epoch]

    def step(self, origins: Tensor) -> Tensor:
        self.steps_taken += 1
        progress = self.steps_taken / (self.total_steps + 1)
        rate = min(progress / WARM_UP_SHARE, (1 + math.cos(math.pi * progress)) / 2)
        self.optimizer.param_groups[0]["lr"] = self.params["learning_rate"] * rate
        predicted = self.network(*self.windows.inputs(origins))
        loss = masked_loss(predicted, self.windows.targets(origins))
        self.optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.weights, 1.0, foreach=True)
        self.optimizer.step()
        return loss.detach()

    def run_epoch(self) -> None:
        self.network.train()
        # Read once an epoch, since reading a loss makes a GPU wait.
        loss = float(sum(self.step(origins) for origins in self.batches()))
        if not math.isfinite(loss):
            epoch = self.steps_taken // self.batches_per_epoch
            raise DivergedError(f"training diverged: the loss is {loss} in epoch {epoch}")
