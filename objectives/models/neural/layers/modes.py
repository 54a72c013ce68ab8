"""One recurrent branch for each part of each point (paper 2, section 4)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from objectives.model import Params
from objectives.models.neural.layers.recurrent_stack import RecurrentStack
from objectives.models.neural.windows import Shape, Windows


@dataclass(frozen=True)
class Branches:
    """Every array is [branch]."""

    points: np.ndarray
    regular: np.ndarray
    scales: np.ndarray
    """The part's usual change, in standard deviations of its point. A branch works in these."""


class PartsAndSums(nn.Module):
    """Appends each point's sum to its parts, weighted so that a squared error counts the parts
    by `mode_weight` and the sum by the rest."""

    def __init__(self, branches: Branches, mode_weight: float) -> None:
        super().__init__()
        points, scales = branches.points, branches.scales
        shares = scales / np.sqrt(np.bincount(points, scales**2))[points]
        self.count = int(points.max()) + 1
        self.points = _constant(points)
        self.own = _constant(np.sqrt(mode_weight / np.bincount(points))[points])
        self.shares = _constant(np.sqrt(1 - mode_weight) * shares)

    def forward(self, parts: Tensor) -> Tensor:
        sums = parts.new_zeros(*parts.shape[:-1], self.count)
        return torch.cat(
            [parts * self.own, sums.index_add(-1, self.points, parts * self.shares)], -1
        )


class ModeWindows(Windows):
    """Branches stand in the place of points, and every origin has a past of its own."""

    def __init__(
        self,
        loads: np.ndarray,
        parts: np.ndarray,
        pasts: np.ndarray,
        with_sums: PartsAndSums,
        shape: Shape,
        device: torch.device,
    ) -> None:
        """`parts` is [day, branch], NaN where unread. `pasts` is [origin, window, branch]."""
        super().__init__(loads, parts, shape, True, device)
        self._pasts, self._with_sums = self.tensor(pasts), with_sums

    def inputs(self, origins: Tensor) -> tuple[Tensor, ...]:
        loads, _, freshness = super().inputs(origins)
        return loads, self._pasts[origins], freshness

    def targets(self, origins: Tensor) -> Tensor:
        return self._with_sums(super().targets(origins))


class ModeForecaster(nn.Module):
    """Each branch predicts how its part moves on from its last value."""

    def __init__(self, params: Params, shape: Shape, branches: Branches) -> None:
        super().__init__()
        self.regular = _constant(np.flatnonzero(branches.regular))
        self.random = _constant(np.flatnonzero(~branches.regular))
        self.scales = _constant(branches.scales[branches.regular])
        self.with_sums = PartsAndSums(branches, params["mode_weight"])
        kind = params["network"]
        self.with_loads = RecurrentStack(kind, params, len(self.regular), shape.loads + 3, 1)
        if len(self.random):
            self.alone = RecurrentStack(kind, params, len(self.random), 2, shape.horizon)

    def forward(self, loads: Tensor, past: Tensor, freshness: Tensor) -> Tensor:
        return self.with_sums(self.parts(loads, past, freshness))

    def parts(self, loads: Tensor, past: Tensor, freshness: Tensor) -> Tensor:
        """[batch, horizon, branch]."""
        horizon = loads.shape[1] - past.shape[1]
        parts = past[:, -1:].expand(-1, horizon, -1)

        # A regular branch steps through window and horizon, reading the loads.
        own = past[..., self.regular]
        steps = _steps(own * self.scales, own - own[:, -1:], freshness[..., self.regular])
        shared = loads.transpose(0, 2).expand(len(steps), -1, -1, -1)
        steps = torch.cat([shared, functional.pad(steps, (0, 0, 0, horizon))], dim=1)
        changes = self.with_loads(steps, horizon)[:, 0]
        parts = parts.index_add(-1, self.regular, changes.transpose(0, 2))
        if not len(self.random):
            return parts

        # A random one has nothing to read after the origin, so its last step gives every lead.
        steps = _steps(past[..., self.random], freshness[..., self.random])
        changes = self.alone(steps, 1)[:, :, 0]
        return parts.index_add(-1, self.random, changes.transpose(0, 2))


def _constant(array: np.ndarray) -> Tensor:
    """It follows its module to a device, and is not stored with the weights."""
    tensor = torch.as_tensor(array)
    return nn.Buffer(tensor.float() if tensor.is_floating_point() else tensor, persistent=False)


def _steps(*channels: Tensor) -> Tensor:
    """Each [batch, step, branch] to one [branch, channel, step, batch]."""
    return torch.stack([channel.transpose(0, 2) for channel in channels], dim=1)
