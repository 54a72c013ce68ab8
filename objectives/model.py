"""The contract that every model keeps."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from optuna.distributions import BaseDistribution

from objectives.cache import Cache
from objectives.checkpoint import Checkpoint
from objectives.errors import InputError
from objectives.limits import Limit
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
    """What a model is told of its task.

    Args:
        horizon: The days predicted from one origin.
        history: Whether it may use the readings before an origin.
        seed: The seed of all that is random in a fit.
        cache: Shared by the models of one task.
        checkpoint: Its `resumable` lets a trial's training go on after its worker is lost.
    """

    horizon: int
    history: bool
    seed: int = 0
    cache: Cache = field(default_factory=Cache, compare=False, repr=False)
    checkpoint: Checkpoint = field(default_factory=Checkpoint, compare=False, repr=False)


class Model(ABC):
    """A class's `defaults`, `former_defaults` and `limits` are added to those of its base classes.

    Args:
        params: Changes to the defaults. `self.params` holds all values.
        setup: What it is told of its task.
    """

    revision: ClassVar[int] = 1
    """Raise it when the same parameters would give another score. A stored study then takes no
    more trials. A change of `defaults` or `spaces` needs none: a study keeps its own."""
    defaults: ClassVar[Params] = {}
    """Every parameter, searched or not, with the value it has untuned."""
    former_defaults: ClassVar[Params] = {}
    """For a study that stored no default of a parameter, where it ran with another than today's."""
    limits: ClassVar[dict[str, Limit]] = {}
    """What a parameter can be. Any other value is refused before the first trial."""
    first_guess: ClassVar[Params] = {}
    """Changes to the defaults that usually help, which a search tries second."""
    spaces: ClassVar[dict[str, Space]] = {"default": {}}
    """The ranges to search, by the name that `[search] space` chooses."""
    shared_space: ClassVar[Space] = {}
    """What a base class adds to each space of its subclasses."""
    history_params: ClassVar[tuple[str, ...]] = ()
    """Parameters that do nothing, and are not searched, with `history = false`."""
    flow_params: ClassVar[tuple[str, ...]] = ()
    """Parameters that do nothing, and are not searched, where no point is a flow."""
    load_inputs: ClassVar[str] = ""
    """The loads that it sees, in words."""
    needs_history: ClassVar[bool] = False
    """Whether to refuse `history = false`."""
    needs_thermometers: ClassVar[bool] = False
    """Whether to refuse a record without temperatures."""
    fits_each_point: ClassVar[bool] = False
    """Whether no point's fit draws on another's, so that it can be fitted on some points alone."""
    is_naive: ClassVar[bool] = False
    """Whether it is a baseline that is fitted on the readings as read, with their faults."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for table in "defaults", "former_defaults", "limits":
            owners = (vars(base).get(table, {}) for base in cls.__mro__)
            setattr(cls, table, dict(ChainMap(*owners)))
        if cls.shared_space and all(isinstance(own, dict) for own in cls.spaces.values()):
            cls.spaces = {name: own | cls.shared_space | own for name, own in cls.spaces.items()}

    def __init__(self, params: Mapping[str, Any], setup: Setup) -> None:
        if self.needs_history and not setup.history:
            raise InputError(
                "this model works on past readings, which history = false hides. "
                "Choose a model that predicts from the loads, such as hstt."
            )
        self.params = {**self.defaults, **params}
        self.setup = setup
        for name in self.limits.keys() & self.params.keys():
            try:
                self.limits[name].check(self.params[name])
            except InputError as error:
                raise InputError(f"the parameter '{name}': {error}") from None

    @abstractmethod
    def fit(self, record: Record, on_epoch: OnEpoch | None = None) -> None:
        """Learn from the whole record, and forget any earlier fit.

        A model that trains in `epochs` calls `on_epoch(1)` after the first, and so on. `predict`
        must work inside that call.
        """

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
    def restore(self, state: State) -> None:
        """Take up a `state`, in place of a fit. The parameters are the same."""

    @property
    def inputs(self) -> str:
        """What it sees, in words, for reports."""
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
        """What a report shows of its inner workings at these origins."""
        return []

    def forecast(self, record: Record, period: range) -> np.ndarray:
        """[day, point] for a period: each day once, from the latest origin on or before it."""
        origins = self.origins(period)
        predicted = self.predict(record, origins)
        sizes = {"origin": len(origins), "lead": self.setup.horizon}
        points = len(record.roles.points)
        require_shape(f"{type(self).__name__}.predict", predicted, **sizes, point=points)
        days = predicted.reshape(-1, predicted.shape[-1])[: len(period)]
        if not np.isfinite(days).all():
            raise DivergedError("the model predicts values that are not finite")
        return days

    def origins(self, period: range) -> np.ndarray:
        return np.array(period[:: self.setup.horizon])


def require_shape(source: str, array: Any, **sizes: int) -> None:
    """Broadcasting would turn many a wrong shape into wrong scores, and no error."""
    shape = getattr(array, "shape", None)
    if shape is None or list(shape) != list(sizes.values()):
        found = f"a {type(array).__name__}" if shape is None else f"the shape {list(shape)}"
        raise InputError(
            f"{source} gave {found}, and must give an array [{', '.join(sizes)}], "
            f"here {list(sizes.values())}."
        )


def nest(prefix: str, state: State) -> State:
    return {f"{prefix}/{name}": array for name, array in state.items()}


def unnest(prefix: str, state: State) -> State:
    start = f"{prefix}/"
    return {name.removeprefix(start): state[name] for name in state if name.startswith(start)}
