"""What all neural models share: scaling, windows, training and storage."""

import hashlib
import time
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, astuple
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch
from torch import nn

from objectives.features.factors import Factors, spread
from objectives.limits import NOT_NEGATIVE, POSITIVE
from objectives.model import Model, OnEpoch, Params, State, nest, unnest
from objectives.models.neural.trainer import Trainer, pick_device, repeatable, seeded
from objectives.models.neural.windows import Shape, Windows
from objectives.record import Record

TRAINING_DEFAULTS: Params = {
    "window": 14,
    "epochs": 20,
    "batch_size": 32,
    "learning_rate": 5e-3,
    "weight_decay": 0.01,
}
TRAINING_LIMITS = {
    "window": POSITIVE,
    "epochs": POSITIVE,
    "batch_size": POSITIVE,
    "learning_rate": POSITIVE,
    "weight_decay": NOT_NEGATIVE,
}


class Network(Model):
    """A torch module over a window of loads and readings, which predicts the whole horizon."""

    defaults: ClassVar = TRAINING_DEFAULTS
    limits: ClassVar = TRAINING_LIMITS
    load_inputs = "levels, temperatures, rain and season, with their lags"
    prediction_batch: ClassVar[int] = 64
    _latest: tuple[Record, Windows] | None = None
    """A trial predicts from the same record after every epoch."""

    @abstractmethod
    def build(self, shape: Shape) -> nn.Module:
        """A module from `Windows.inputs` to scaled readings [batch, horizon, point]."""

    def load_channels(self, record: Record) -> np.ndarray:
        """[day, channel], of about unit size."""
        return self.factors.summary(record)

    def windows(self, record: Record) -> Windows:
        scaled = (record.readings - self.mean) / self.scale
        loads = self.load_channels(record)
        return Windows(loads, scaled, self.shape, self.setup.history, self.device)

    @cached_property
    def device(self) -> torch.device:
        return pick_device()

    def prepare(self, record: Record) -> None:
        """Learn all that comes before training."""
        self.factors, self._latest = Factors.fit(record), None
        self.mean, self.scale = np.nanmean(record.readings, axis=0), spread(record.readings)
        channels = self.load_channels(record).shape[1]
        self.shape = Shape(self.params["window"], self.setup.horizon, channels, len(self.mean))

    def fit(self, record: Record, on_epoch: OnEpoch | None = None) -> None:
        with self._training(record) as trainer:
            epochs, parts = range(1, self.params["epochs"] + 1), {"trainer": trainer}
            for epoch in self.setup.checkpoint.resumable(epochs, parts, self._fit_name(record)):
                trainer.run_epoch()
                if on_epoch:
                    on_epoch(epoch)

    def predict(self, record: Record, origins: np.ndarray) -> np.ndarray:
        windows = self._kept_windows(record)
        batches = torch.as_tensor(origins, device=self.device).split(self.prediction_batch)
        self.network.eval()
        with torch.no_grad(), repeatable(self.device):
            scaled = torch.cat([self.network(*windows.inputs(batch)) for batch in batches])
        return scaled.cpu().double().numpy() * self.scale + self.mean

    def estimate_fit_seconds(self, record: Record) -> float:
        with self._training(record) as trainer:
            batch = trainer.batches()[0]
            float(trainer.step(batch[:1]))  # The first step pays for one-off allocations.
            started = time.perf_counter()
            float(trainer.step(batch))
            return (time.perf_counter() - started) * trainer.total_steps

    def state(self) -> State:
        weights = {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}
        scaling = {"mean": self.mean, "scale": self.scale, "shape": np.array(astuple(self.shape))}
        return scaling | nest("factors", asdict(self.factors)) | nest("weights", weights)

    def restore(self, state: State) -> None:
        self.factors, self._latest = Factors(**unnest("factors", state)), None
        self.mean, self.scale = state["mean"], state["scale"]
        self.shape = Shape(*state["shape"].tolist())
        # Seeded as in the fit, for a module that draws constants which it does not store.
        with seeded(self.setup.seed, self.device):
            self.network = self.build(self.shape).to(self.device)
        weights = unnest("weights", state)
        self.network.load_state_dict({name: torch.tensor(weights[name]) for name in weights})

    def _kept_windows(self, record: Record) -> Windows:
        if not self._latest or self._latest[0] is not record:
            self._latest = record, self.windows(record)
        return self._latest[1]

    def _fit_name(self, record: Record) -> str:
        """Sets it apart from a trial's other fits, by nothing that another CPU could round."""
        sizes = {name: list(weight.shape) for name, weight in self.network.named_parameters()}
        facts = sorted(self.params.items()), self.setup, len(record), record.roles.points, sizes
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    @contextmanager
    def _training(self, record: Record) -> Iterator[Trainer]:
        with seeded(self.setup.seed, self.device), repeatable(self.device):
            trainer = self._trainer(record)
            with trainer.threads():
                yield trainer

    def _trainer(self, record: Record) -> Trainer:
        self.prepare(record)
        self.network = self.build(self.shape).to(self.device)
        return Trainer(self.network, self.windows(record), self.params)
