"""Paper 2's whole pipeline, decomposing each origin's own past in training as in use."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from objectives.errors import InputError
from objectives.features.factors import season
from objectives.features.latest_readings import latest
from objectives.limits import NOT_NEGATIVE, Limit
from objectives.model import Setup, Space, State, nest, unnest
from objectives.models.neural.decomposition.clusters import hst_factors
from objectives.models.neural.decomposition.denoise import THRESHOLDS, WAVELETS, check_levels
from objectives.models.neural.decomposition.mode_pictures import point_pictures
from objectives.models.neural.decomposition.splitter import Denoising, PointReadings, Splitter
from objectives.models.neural.layers.modes import Branches, ModeForecaster, ModeWindows
from objectives.models.neural.layers.recurrent_stack import LAYERS
from objectives.models.neural.network import Network
from objectives.models.neural.recurrent import (
    LAPTOP_SPACE,
    RECURRENT_DEFAULTS,
    RECURRENT_LIMITS,
    TABLE_1,
    recurrent_channels,
)
from objectives.models.neural.trainer import repeatable
from objectives.models.neural.windows import Shape
from objectives.pictures import Picture
from objectives.record import Record

SHORTEST_SPAN = 32
LEAST_SCALE = 1e-4
"""In standard deviations of the point, so that a part that never moves can still divide."""

# A branch has one part of one point to learn, so it needs fewer units than a whole network.
BRANCH_SPACE: Space = LAPTOP_SPACE | {
    "units1": IntDistribution(8, 32, log=True),
    "units2": IntDistribution(8, 24, log=True),
    "mode_weight": FloatDistribution(0, 0.5),
}
PAPER_SPACE: Space = TABLE_1 | {
    "mode_weight": FloatDistribution(1, 1),
    "ageing": CategoricalDistribution([True]),
}


class VMDSAGRU(Network):
    network: ModeForecaster
    defaults: ClassVar = RECURRENT_DEFAULTS | {
        "units1": 16,
        "units2": 16,
        "weight_decay": 0.3,  # Many branches learn noise more readily than one network does.
        "network": "sagru",
        "mode_weight": 0.15,
        "span": 256,
        "threshold": "improved",
        "wavelet": "sym7",
        "levels": 4,
    }
    limits: ClassVar = RECURRENT_LIMITS | {
        "network": Limit(choices=LAYERS),
        "mode_weight": Limit(at_least=0, at_most=1),
        "span": Limit(at_least=SHORTEST_SPAN),
        "threshold": Limit(choices=THRESHOLDS),
        "wavelet": Limit(choices=WAVELETS),
        "levels": NOT_NEGATIVE,
    }
    spaces: ClassVar = {"default": BRANCH_SPACE, "paper": PAPER_SPACE}
    needs_history = True

    def __init__(self, params: Mapping[str, Any], setup: Setup) -> None:
        if not setup.history:
            raise InputError(
                "vmd-sagru splits past readings into modes and extends each, so with "
                "history = false it has nothing to work on. Choose sagru, which can predict "
                "from the loads alone."
            )
        super().__init__(params, setup)
        span, window = self.params["span"], self.params["window"]
        if span < window:
            raise InputError(f"span is {span} days, and must hold the window of {window}.")
        self.denoising = Denoising(*(self.params[name] for name in Denoising._fields))
        check_levels(self.denoising.wavelet, self.denoising.levels, span)

    def load_channels(self, record: Record) -> np.ndarray:
        """What `sagru` sees, and the HST factors that it lacks."""
        powers = self.factors.hydrostatic(record, 3)[:, 1:]
        usual = recurrent_channels(self.factors, record, self.params["ageing"])
        return np.hstack([usual, 2 * powers - 1, season(record)[:, 1::2]])

    def prepare(self, record: Record) -> None:
        super().prepare(record)
        factors, span = hst_factors(self.factors, record), self.params["span"]
        self.splitters = [
            Splitter.fit(column, factors, span, self.setup.cache)
            for column in self._scaled(record).T
        ]
        parts, _ = self._decompose(record, np.arange(len(record) + 1))
        half_horizon_before = pd.DataFrame(latest(parts)[0][:-1]).shift(self.setup.horizon // 2)
        self.part_scales = np.fmax((parts - half_horizon_before).std().to_numpy(), LEAST_SCALE)

    @property
    def branches(self) -> Branches:
        regular = [splitter.regular for splitter in self.splitters]
        points = np.repeat(np.arange(len(regular)), [len(parts) for parts in regular])
        return Branches(points, np.concatenate(regular), self.part_scales)

    def build(self, shape: Shape) -> ModeForecaster:
        return ModeForecaster(self.params, shape, self.branches)

    def windows(self, record: Record, origins: np.ndarray | None = None) -> ModeWindows:
        """For the given origins only, since a decomposition is slow. By default, for all."""
        origins = np.arange(len(record) + 1) if origins is None else origins
        parts, pasts = self._decompose(record, origins)
        every_past = np.zeros((origins.max() + 1, *pasts.shape[1:]), np.float32)
        every_past[origins] = pasts / self.part_scales
        loads, with_sums = self.load_channels(record), self.network.with_sums
        return ModeWindows(
            loads, parts / self.part_scales, every_past, with_sums, self.shape, self.device
        )

    def predict(self, record: Record, origins: np.ndarray) -> np.ndarray:
        windows = self.windows(record, origins)
        batches = torch.as_tensor(origins, device=self.device).split(self.prediction_batch)
        self.network.eval()
        with torch.no_grad(), repeatable(self.device):
            parts = torch.cat([self.network.parts(*windows.inputs(batch)) for batch in batches])
        _, firsts = np.unique(self.branches.points, return_index=True)
        summed = np.add.reduceat(parts.cpu().numpy() * self.part_scales, firsts, axis=-1)
        return summed * self.scale + self.mean

    def pictures(self, record: Record, origins: np.ndarray) -> list[Picture]:
        pictures = []
        for index, splitter in enumerate(self.splitters):
            readings = self._scaled(record)[: origins[-1], index]
            days = np.flatnonzero(~np.isnan(readings))
            if not len(days):
                continue
            span = PointReadings.of(days, readings[days]).spans(np.array([-1]), splitter.span)
            stages = np.concatenate(splitter.split(span, self.denoising)) * self.scale[index]
            stages[:, 0] += self.mean[index]
            dates = pd.date_range(end=record.dates[days[-1]], periods=splitter.span)
            point = record.roles.points[index]
            pictures += point_pictures(point, splitter, stages, dates, record.unit_of(point))
        return pictures

    def state(self) -> State:
        state = super().state() | {"part_scales": self.part_scales}
        for index, splitter in enumerate(self.splitters):
            state |= nest(f"splitter{index}", splitter.state())
        return state

    def restore(self, state: State) -> None:
        names = (f"splitter{index}" for index in range(len(state["mean"])))
        self.splitters = [Splitter.restore(unnest(name, state)) for name in names]
        self.part_scales = state["part_scales"]
        super().restore(state)

    def _scaled(self, record: Record) -> np.ndarray:
        return (record.readings - self.mean) / self.scale

    def _decompose(self, record: Record, origins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each reading's parts [day, branch], and each origin's past [origin, window, branch]."""
        pairs = [
            splitter.windows(column, origins, self.shape.window, self.denoising, self.setup.cache)
            for splitter, column in zip(self.splitters, self._scaled(record).T, strict=True)
        ]
        parts, pasts = (np.concatenate(arrays, axis=-1) for arrays in zip(*pairs, strict=True))
        return parts, pasts
