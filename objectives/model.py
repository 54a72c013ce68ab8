"""The contract that every model keeps."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from optuna.distributions import BaseDistribution

from objectives.errors import InputError
from objectives.pictures import Picture
from objectives.record import Record

Params = dict[str, Any]
Space = dict[str, BaseDistribution]
State = dict[str, np.ndarray]
OnEpoch = Callable[[int], None]


class DivergedError(ArithmeticError):
    """Training or prediction gave numbers that are not finite."""


@dataclass(frozen=True)
class Setup:
    horizon: int
    history: bool
    seed: int = 0


class Model(ABC):
    revision: ClassVar[int] = 1
    """Raise it when the same parameters would give another score. A stored study then takes no
    more trials. A change of `defaults` or `spaces` needs none: a study keeps its own."""
    defaults: ClassVar[Params] = {}
    """Every parameter, searched or not, with the value it has untuned."""
    first_guess: ClassVar[Params] = {}
    """Changes to the defaults that usually help, which a search tries second."""
    spaces: ClassVar[dict[str, Space]] = {"default": {}}
    history_params: ClassVar[tuple[str, ...]] = ()
    """Parameters that do nothing, and are not searched, with `history = false`."""
    load_inputs: ClassVar[str] = ""
    """The loads that it sees, in words."""
    needs_history: ClassVar[bool] = False
    needs_thermometers: ClassVar[bool] = False
    is_naive: ClassVar[bool] = False
    """A yardstick, which takes the readings as they were read, faults and all."""

    def __init__(self, params: Mapping[str, Any], setup: Setup) -> None:
        if self.needs_history and not setup.history:
            raise InputError(
                "this model works on past readings, which history = false hides. "
                "Choose a model that predicts from the loads, such as hstt."
            )
        self.params = {**self.defaults, **params}
        self.setup = setup

    @abstractmethod
    def fit(self, record: Record, on_epoch: OnEpoch | None = None) -> None:
        """Learn from the whole record. `predict` must work inside `on_epoch`."""

    @abstractmethod
    def predict(self, record: Record, origins: np.ndarray) -> np.ndarray:
        """[origin, lead, point]: the `horizon` days from each origin row, in measured units.

        Only readings before an origin may shape its prediction. Days past the record's end
        may hold anything finite.
        """

    @abstractmethod
    def state(self) -> State:
        """All that was learnt, as plain arrays."""

    @abstractmethod
    def restore(self, state: State) -> None: ...

    @property
    def inputs(self) -> str:
        readings = "past readings" if self.setup.history else ""
        return "; ".join(filter(None, [self.load_inputs, readings]))

    @property
    def works_from_loads(self) -> bool:
        """Whether it predicts soundly from a record with every reading hidden."""
        return not self.setup.history

    @property
    def member_names(self) -> list[str]:
        """The models that it finds by name, which its folder needs too."""
        return []

    def estimate_fit_seconds(self, record: Record) -> float | None:
        """A measured guess at the time of `fit`, for models where that can be long."""
        return None

    def pictures(self, record: Record, origins: np.ndarray) -> list[Picture]:
        return []

    def forecast(self, record: Record, period: range) -> np.ndarray:
        """[day, point] for a period: each day once, from the latest origin on or before it."""
        predicted = self.predict(record, self.origins(period))
        days = predicted.reshape(-1, predicted.shape[-1])[: len(period)]
        if not np.isfinite(days).all():
            raise DivergedError("the model predicts values that are not finite")
        return days

    def origins(self, period: range) -> np.ndarray:
        return np.array(period[:: self.setup.horizon])


def nest(prefix: str, state: State) -> State:
    return {f"{prefix}/{name}": array for name, array in state.items()}


def unnest(prefix: str, state: State) -> State:
    start = f"{prefix}/"
    return {name.removeprefix(start): state[name] for name in state if name.startswith(start)}
