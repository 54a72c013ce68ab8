"""The one trainer of all networks."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from objectives.device import usable_device
from objectives.model import DivergedError, Params, require_shape
from objectives.models.neural.windows import Windows

LOOKS_PER_EPOCH = 4
"""Neighbouring windows share most of their targets, so an epoch draws only enough of them to
see each reading about this often. With a horizon this short or shorter it takes them all."""
WARM_UP_SHARE = 0.1
LARGEST_GRADIENT_NORM = 1.0
ACTIVATION_BYTES = 500e6
"""A batch that would keep more than this for its backward pass is taken in parts."""
THREADED_BYTES = 100e6
"""With fewer bytes of weights and activations, waking more threads costs more than they save."""


def pick_device() -> torch.device:
    return torch.device(usable_device())


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch without disturbing the caller's random numbers."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """On CUDA, torch's deterministic kernels. An operation that has none gives a warning.

    Gradients of gathering, and of the fused attention, are otherwise summed in any order.
    """
    if device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        with sdpa_kernel(SDPBackend.MATH):
            yield
    finally:
        torch.use_deterministic_algorithms(False)


def squared_error(predicted: Tensor, targets: Tensor) -> Tensor:
    read = ~targets.isnan()
    return ((predicted - targets.nan_to_num()) * read).square().sum()


class Trainer:
    """AdamW, with a learning rate that warms up and then falls along a cosine."""

    betas: ClassVar = (0.9, 0.999)

    def __init__(self, network: nn.Module, windows: Windows, params: Params) -> None:
        self.network, self.windows, self.params = network, windows, params
        self.origins = windows.training_origins()
        self.batches_per_epoch = math.ceil(self.windows_per_epoch() / params["batch_size"])
        self.total_steps = self.batches_per_epoch * params["epochs"]
        self.steps_taken = 0
        self.weights = list(network.parameters())
        self.optimizer = torch.optim.AdamW(
            self.weights, betas=self.betas, weight_decay=params["weight_decay"], fused=True
        )
        per_window = self._kept_bytes(2) - self._kept_bytes(1)
        self.windows_at_once = max(1, int(ACTIVATION_BYTES / max(per_window, 1)))
        weight_bytes = sum(weight.nbytes for weight in self.weights)
        self.is_small = weight_bytes + per_window * params["batch_size"] < THREADED_BYTES

    @contextmanager
    def threads(self) -> Iterator[None]:
        allowed = torch.get_num_threads()
        torch.set_num_threads(1 if self.is_small else allowed)
        try:
            yield
        finally:
            torch.set_num_threads(allowed)

    def windows_per_epoch(self) -> float:
        return min(1, LOOKS_PER_EPOCH / self.windows.shape.horizon) * len(self.origins)

    def batches(self) -> tuple[Tensor, ...]:
        shuffled = self.origins[torch.randperm(len(self.origins), device=self.origins.device)]
        return shuffled.split(self.params["batch_size"])[: self.batches_per_epoch]

    def step(self, origins: Tensor) -> Tensor:
        self.steps_taken += 1
        progress = self.steps_taken / (self.total_steps + 1)
        rate = min(progress / WARM_UP_SHARE, (1 + math.cos(math.pi * progress)) / 2)
        for weight in self.weights:
            weight.grad = None
        targets = self.windows.targets(origins)
        readings = (~targets.isnan()).sum()
        parts = origins.split(self.windows_at_once), targets.split(self.windows_at_once)
        losses = []
        for part, wanted in zip(*parts, strict=True):
            loss = self.summed_loss(part, wanted) / readings
            loss.backward()
            losses.append(loss.detach())
        nn.utils.clip_grad_norm_(self.weights, LARGEST_GRADIENT_NORM, foreach=True)
        self.optimizer.param_groups[0]["lr"] = self.params["learning_rate"] * rate
        self.optimizer.step()
        return torch.stack(losses).sum()

    def summed_loss(self, origins: Tensor, targets: Tensor) -> Tensor:
        predicted = self.network(*self.windows.inputs(origins))
        batch, horizon, points = targets.shape
        require_shape("the network", predicted, batch=batch, horizon=horizon, point=points)
        return squared_error(predicted, targets)

    def run_epoch(self) -> None:
        self.network.train()
        # Read once an epoch, since reading a loss makes a GPU wait.
        loss = float(sum(self.step(origins) for origins in self.batches()))
        if not math.isfinite(loss):
            epoch = self.steps_taken // self.batches_per_epoch
            raise DivergedError(f"training diverged: the loss is {loss} in epoch {epoch}")

    def state_dict(self) -> dict[str, Any]:
        """All that an epoch leaves to the next, but for the global random generators."""
        state = {"network": self.network.state_dict(), "steps_taken": self.steps_taken}
        is_over = self.steps_taken == self.total_steps
        return state if is_over else state | {"optimizer": self.optimizer.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.steps_taken = state["steps_taken"]
        if "optimizer" in state:
            self.optimizer.load_state_dict(state["optimizer"])

    def _kept_bytes(self, count: int) -> int:
        """What a forward pass over `count` windows keeps for the backward pass."""
        kept: dict[int, Tensor] = {}

        def note(tensor: Tensor) -> None:
            kept[tensor.untyped_storage().data_ptr()] = tensor.detach()

        self.network.eval()  # So that it draws no random numbers.
        with torch.autograd.graph.saved_tensors_hooks(note, lambda nothing: nothing):
            self.network(*self.windows.inputs(self.origins[:count]))
        self.network.train()
        return sum(tensor.untyped_storage().nbytes() for tensor in kept.values())
