"""The two ways in which an attention network meets the readings."""

from abc import abstractmethod
from collections.abc import Callable
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from objectives.features.factors import Factors
from objectives.features.latest_readings import latest
from objectives.model import Params, Setup, State
from objectives.models.neural.layers.point_variables import Anchored
from objectives.models.neural.layers.response import Response, fade, recent_error
from objectives.models.neural.network import Network
from objectives.models.neural.resampling import resampled
from objectives.models.neural.response_trainer import LoadWindows, ResponseTrainer
from objectives.models.neural.trainer import Trainer, repeatable
from objectives.models.neural.variables import (
    Variable,
    condensed,
    fewest,
    fit_contrast_gain,
    measured,
)
from objectives.models.neural.windows import Shape
from objectives.models.residual import TAUGHT
from objectives.record import Record

BF16_WIDTH = 128
"""Narrower networks spend their time between the matrix products, and casts only add to it."""


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


class AttentionNetwork(Network):
    load_inputs = "levels, temperatures, rain, time"

    def __init__(self, params: Params, setup: Setup, layers: Callable[[Shape], nn.Module]) -> None:
        super().__init__(params, setup)
        self.layers = layers

    @property
    def bf16(self) -> bool:
        return self.params["d_model"] >= BF16_WIDTH and has_fast_bf16(self.device)

    @abstractmethod
    def variables(self, record: Record) -> list[Variable]: ...

    def load_channels(self, record: Record) -> np.ndarray:
        return np.column_stack([variable.days for variable in self.variables(record)])


class PointNetwork(AttentionNetwork):
    """Past readings are among its variables. `layers` builds a module of `point_variables`."""

    def build(self, shape: Shape) -> nn.Module:
        return Anchored(self.layers(shape), shape, self.bf16)

    def variables(self, record: Record) -> list[Variable]:
        return (measured if self.params["every_instrument"] else fewest)(self.factors, record)


class ResponseNetwork(AttentionNetwork):
    """It predicts window and horizon from the loads alone, and carries its recent error forward.

    `layers` builds a module from the loads to as many daily series as its `outputs` says.
    """

    network: Response

    def build(self, shape: Shape) -> Response:
        layers = self.layers(shape)
        return Response(layers, cast(int, layers.outputs), shape.points, self.bf16)

    def prepare(self, record: Record) -> None:
        self.contrast_gain = fit_contrast_gain(Factors.fit(record), record)
        super().prepare(record)

    def variables(self, record: Record) -> list[Variable]:
        if self.params["every_instrument"]:
            return measured(self.factors, record)
        return condensed(self.factors, record, self.contrast_gain)

    def windows(self, record: Record, *further: Record) -> LoadWindows:
        """Of the records end to end, with unread days between them that no window spans."""
        gap = ((0, self.shape.window + self.shape.horizon), (0, 0))
        records = record, *further
        loads = [np.pad(self.load_channels(each), gap, mode="edge") for each in records]
        scaled = ((each.readings - self.mean) / self.scale for each in records)
        readings = [np.pad(each, gap, constant_values=np.nan) for each in scaled]
        return LoadWindows(np.vstack(loads), np.vstack(readings), self.shape, False, self.device)

    def predict(self, record: Record, origins: np.ndarray) -> np.ndarray:
        window, horizon = self.shape.window, self.shape.horizon
        if not self.setup.history:
            return self._measured(self._respond(record, origins)[:, window:])
        # A point that was not read in the window is anchored in the one that ends on its reading.
        ages = latest(record.readings)[1][origins]
        back = np.where(np.isfinite(ages) & (ages > window), ages - 1, 0).astype(int)
        needed = np.union1d(origins, origins[:, None] - back)
        response, windows = self._respond(record, needed), self._kept_windows(record)
        errors = (windows.readings(self._rows(needed)) - response)[:, :window]
        smoothing, memory = self.params["residual_smoothing"], self.params["residual_memory"]
        anchors = self._rows(needed.searchsorted(origins[:, None] - back))[:, None]
        recent = recent_error(errors.nan_to_num(), ~errors.isnan(), smoothing)
        error, age = (part.gather(0, anchors) for part in recent)
        carried = fade(error, age + self._rows(back)[:, None], horizon, memory)
        return self._measured(response[self._rows(needed.searchsorted(origins)), window:] + carried)

    def state(self) -> State:
        return super().state() | {"contrast_gain": np.array(self.contrast_gain)}

    def restore(self, state: State) -> None:
        self.contrast_gain = state["contrast_gain"].item()
        super().restore(state)

    @property
    def inputs(self) -> str:
        return super().inputs + (f"; {TAUGHT}" if self.params["resampled_share"] else "")

    @property
    def works_from_loads(self) -> bool:
        return True

    def _respond(self, record: Record, origins: np.ndarray) -> Tensor:
        windows = self._kept_windows(record)
        batches = self._rows(origins).split(self.prediction_batch)
        self.network.eval()
        with torch.no_grad(), repeatable(self.device):
            return torch.cat([self.network(windows.loads(batch)) for batch in batches])

    def _rows(self, rows: np.ndarray) -> Tensor:
        return torch.as_tensor(rows, device=self.device)

    def _measured(self, scaled: Tensor) -> np.ndarray:
        return scaled.cpu().double().numpy() * self.scale + self.mean

    def _trainer(self, record: Record) -> Trainer:
        self.prepare(record)
        self.network = self.build(self.shape).to(self.device)
        further = resampled(record, self.setup) if self.params["resampled_share"] else []
        windows = self.windows(record, *further)
        return ResponseTrainer(self.network, windows, self.params, len(record), self.setup.history)
