"""Daily series kept on the device, from which batches of windows are gathered."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from objectives.features.latest_readings import latest

FRESHNESS_DAYS = 7


@dataclass(frozen=True)
class Shape:
    window: int
    horizon: int
    loads: int
    points: int


class Windows:
    """Scaled loads and readings of one record. An origin is a row of that record."""

    def __init__(
        self,
        loads: np.ndarray,
        readings: np.ndarray,
        shape: Shape,
        history: bool,
        device: torch.device,
    ) -> None:
        self.shape, self.device = shape, device
        value, age = latest(readings if history else np.full_like(readings, np.nan))
        margins = ((shape.window, shape.horizon), (0, 0))
        self._loads = self.tensor(np.pad(loads, margins, mode="edge"))
        # Row r holds what is known at the end of day r.
        self._past = self.tensor(np.pad(np.nan_to_num(value[1:]), margins))
        self._freshness = self.tensor(np.pad(np.exp((1 - age[1:]) / FRESHNESS_DAYS), margins))
        self._readings = self.tensor(np.pad(readings, margins, constant_values=np.nan))
        self._steps = torch.arange(shape.window + shape.horizon, device=device)

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)

    def inputs(self, origins: Tensor) -> tuple[Tensor, ...]:
        """A network's arguments.

        The loads are [batch, window + horizon, load]. The latest reading of each day, and its
        freshness (1 on the day it is read, 0 for none), are [batch, window, point].
        """
        rows = origins[:, None] + self._steps
        before = rows[:, : self.shape.window]
        return self._loads[rows], self._past[before], self._freshness[before]

    def targets(self, origins: Tensor) -> Tensor:
        """[batch, horizon, point], NaN where nothing was read."""
        return self._readings[origins[:, None] + self._steps[self.shape.window :]]

    def loads(self, origins: Tensor) -> Tensor:
        return self._loads[origins[:, None] + self._steps]

    def readings(self, origins: Tensor) -> Tensor:
        """[batch, window + horizon, point], NaN where nothing was read."""
        return self._readings[origins[:, None] + self._steps]

    def training_origins(self) -> Tensor:
        """The origins with a reading in their horizon. No work is spent on the rest."""
        read = (~self._readings[self.shape.window : -1].isnan()).any(dim=1)
        return read.unfold(0, self.shape.horizon, 1).any(dim=1).nonzero().squeeze(1)
