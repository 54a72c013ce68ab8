"""Any torch module as a dam model."""

import inspect
from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from objectives.errors import InputError
from objectives.model import OnEpoch, State, nest, require_shape, unnest
from objectives.models.detrended import Detrended
from objectives.models.neural.network import TRAINING_DEFAULTS, TRAINING_LIMITS, Network
from objectives.models.neural.windows import Shape
from objectives.record import Record

PROBE_BATCH = 3
"""The size of the batch on which a new module's shapes are tried."""
SIZE_ARGUMENTS = 2
"""A module class's numbers of inputs and of outputs."""


class TorchModel(Detrended):
    """A module from the loads of the last `window` days to the last day's readings.

    It never sees a reading, so it can check new ones. With history, its recent error is carried
    forward, as for the regressions.
    """

    defaults: ClassVar = TRAINING_DEFAULTS | {"window": 1, "batch_size": 128, "learning_rate": 0.01}
    limits: ClassVar = TRAINING_LIMITS

    @abstractmethod
    def module(self, inputs: int, outputs: int) -> nn.Module:
        """A new module from [batch, window, inputs] to [batch, outputs], built from `self.params`.

        Inputs and outputs are of about unit size. torch is already seeded.
        """

    def learn(self, record: Record) -> State:
        return {"trends": self.trends(record)}

    def fit(self, record: Record, on_epoch: OnEpoch | None = None) -> None:
        detrended = self._start_fit(record)
        self.learner.fit(detrended, on_epoch)

    def estimate_fit_seconds(self, record: Record) -> float:
        detrended = self._start_fit(record)
        return self.learner.estimate_fit_seconds(detrended)

    def respond(self, record: Record, rows: np.ndarray) -> np.ndarray:
        return self.learner.predict(record, rows)[:, 0] + self._trend(record)[rows]

    def state(self) -> State:
        return super().state() | nest("network", self.learner.state())

    def restore(self, state: State) -> None:
        super().restore(state)
        self.learner = _OneDayNetwork(self)
        self.learner.restore(unnest("network", state))

    def _start_fit(self, record: Record) -> Record:
        """Fit the trend, and give the record without it."""
        super().fit(record)
        self.learner = _OneDayNetwork(self)
        return replace(record, readings=record.readings - self._trend(record))

    def _trend(self, record: Record) -> np.ndarray:
        return self.time_terms(record) @ self.learnt["trends"].T


class _OneDayNetwork(Network):
    """Trains and stores a `TorchModel`'s module: a network with a horizon of one day."""

    prediction_batch = 1024

    def __init__(self, model: TorchModel) -> None:
        super().__init__(model.params, replace(model.setup, horizon=1, history=False))
        self.model = model

    def build(self, shape: Shape) -> nn.Module:
        source = f"{type(self.model).__name__}.module"
        module = self.model.module(shape.loads, shape.points)
        if not isinstance(module, nn.Module):
            raise InputError(f"{source} gave {module!r:.60}, and must return an nn.Module.")
        # This also gives lazy layers their sizes.
        loads = torch.zeros(PROBE_BATCH, shape.window, shape.loads)
        try:
            with torch.no_grad():
                output = module.eval()(loads)
        except RuntimeError as error:
            raise InputError(
                f"{source} cannot take [batch, window, inputs], here {list(loads.shape)}: "
                f"{str(error).splitlines()[0]}"
            ) from error
        require_shape(source, output, batch=PROBE_BATCH, outputs=shape.points)
        return _LoadsOnly(module)


class _LoadsOnly(nn.Module):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, loads: Tensor, past: Tensor, freshness: Tensor) -> Tensor:
        window = loads[:, 1:]  # It ends on the predicted day.
        if self.training and len(window) == 1:
            # An epoch may end on a batch of one, which batch normalisation refuses.
            return self.module(window.repeat(2, 1, 1))[:1, None]
        return self.module(window)[:, None]


def wrap_module(name: str, given: type[nn.Module] | nn.Module) -> type[TorchModel]:
    """A model from a class like `nn.Linear`: built with its numbers of inputs and outputs, and
    called on [batch, inputs]. Its other arguments become parameters, none of them searched."""
    arguments = inspect.signature(given).parameters.values() if isinstance(given, type) else []
    named = [each for each in arguments if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    if [each.default is each.empty for each in named].count(True) != SIZE_ARGUMENTS:
        raise InputError(
            f"'{name}' is a torch module that optsvc cannot size for a dam. Name a class whose "
            "__init__ takes (inputs, outputs), or subclass objectives.models.TorchModel and "
            "return the module from module(self, inputs, outputs)."
        )
    own = {
        each.name: each.default for each in named if type(each.default) in (bool, int, float, str)
    }

    class Wrapped(TorchModel):
        defaults: ClassVar = own

        def module(self, inputs: int, outputs: int) -> nn.Module:
            options = {key: self.params[key] for key in own}
            return nn.Sequential(
                nn.Flatten(), given(self.params["window"] * inputs, outputs, **options)
            )

    Wrapped.__name__ = Wrapped.__qualname__ = name
    return Wrapped
