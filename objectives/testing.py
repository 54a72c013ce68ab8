"""The checks that every dam model must pass, for authors to run on their own classes.

from objectives.testing import check_model

check_model(MyModel)
"""

import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from objectives.errors import InputError
from objectives.forecasting.forecaster import Forecaster
from objectives.model import Model, OnEpoch, Params, Setup
from objectives.models import ModelRegistry, Supplied
from objectives.models.user_classes import check_declaration
from objectives.record import Record
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task
from objectives.tuning.spaces import extremes

__all__ = ["CHECKS", "ContractError", "Subject", "check_model"]

HORIZON = 20
ROUNDING = 1e-9
SCRAMBLED_MEAN, SCRAMBLED_SPREAD = 500, 100
"""Far from the simulated dam's readings, so that a slight leak shows."""


class ContractError(AssertionError):
    """A model breaks what the searches, bands and checks rely on."""


class Subject:
    """A model under test, with the fits that several checks share. See `check_model`."""

    def __init__(self, model: Any, params: Params | None = None, models: Supplied = None) -> None:
        self.name, self.models = ModelRegistry.of(models).including(model)
        self.model_class, self.params = self.models[self.name], params or {}
        self.record = simulate_dam(seed=1, years=3, points=2, thermometers=3, reading_interval=3)
        self.task = Task(self.record, TaskSettings(horizon=HORIZON, screen=False))
        self.original = self.record.to_bytes()

    def build(self, history: bool = True, **changes: Any) -> Model:
        """With a cache of its own, which could otherwise hide that two fits differ."""
        return self.models.build(self.name, self.params | changes, Setup(HORIZON, history))

    def fit(self, record: Record, history: bool = True, on_epoch: OnEpoch | None = None) -> Model:
        model = self.build(history)
        model.fit(record, on_epoch)
        return model

    def forecast(self, model: Model, record: Record | None = None) -> np.ndarray:
        return model.forecast(record or self.record, self.task.test)

    @cached_property
    def fitted(self) -> Model:
        return self.fit(self.task.tuning_record)

    @cached_property
    def is_repeatable(self) -> bool:
        again = self.fit(self.task.tuning_record)
        return np.array_equal(self.forecast(again), self.forecast(self.fitted))

    @cached_property
    def forecaster(self) -> Forecaster:
        return Forecaster.fit(self.name, self.params, self.task, seed=0, models=self.models)


def check_parameters(subject: Subject) -> None:
    """The class is well declared, and can be built at both ends of each default range."""
    check_declaration(subject.name, subject.model_class)
    for parameter, distribution in subject.model_class.spaces["default"].items():
        for value in extremes(distribution):
            subject.build(**{parameter: value})


def check_predictions(subject: Subject) -> None:
    """Predictions are finite and of the right shape, to the record's last day, and neither they
    nor a fit change the record."""
    subject.forecast(subject.fitted)
    if subject.fitted.works_from_loads:
        subject.forecast(subject.fitted, subject.record.hide_readings_from(0))
    _require(
        subject.record.to_bytes() == subject.original,
        "it writes into the record's arrays. Work on a copy.",
    )


def check_no_leak(subject: Subject) -> None:
    """Readings from an origin on change no prediction from that origin or an earlier one."""
    model, record = subject.fitted, subject.record
    origins = model.origins(subject.task.test)
    before = model.predict(record, origins)
    # A reading on every day finds a leak of any one day. Gaps find one of the reading dates.
    for index, share_read in (0, 1.0), (len(origins) // 2, 0.5):
        after = model.predict(_scrambled_from(record, origins[index], share_read), origins)
        _require(
            np.allclose(after[: index + 1], before[: index + 1], rtol=ROUNDING, atol=0),
            "a prediction changes with readings on or after its origin, so its scores would be "
            "too good. Use only record.readings[:origin].",
        )


def check_seed(subject: Subject) -> None:
    """One seed gives one result."""
    _require(
        subject.is_repeatable,
        "two fits with one seed differ. Seed all that is random with self.setup.seed.",
    )


def check_without_history(subject: Subject) -> None:
    """With `history = false`, no reading after the fit matters."""
    if subject.model_class.needs_history:
        return
    model, record = subject.fit(subject.task.training_record, history=False), subject.record
    expected = subject.forecast(model)
    for other in (
        _scrambled_from(record, subject.task.validation.start),
        record.hide_readings_from(0),
    ):
        _require(
            np.array_equal(subject.forecast(model, other), expected),
            "it uses the readings when self.setup.history is false. Ignore them then, or set "
            "needs_history = True.",
        )


def check_refit(subject: Subject) -> None:
    """A second fit forgets the first. The bands are measured between the two."""
    if subject.is_repeatable:
        _require(
            np.array_equal(
                subject.forecast(subject.forecaster.model), subject.forecast(subject.fitted)
            ),
            "a second fit differs from a fresh model's. Start each fit anew.",
        )


def check_saving(subject: Subject) -> None:
    """A saved model predicts the same, with bands."""
    period = subject.task.test
    expected = subject.forecaster.forecast(subject.record, period)
    _require((expected["lower"] < expected["upper"]).all(), "its bands have no width.")
    with TemporaryDirectory() as folder:
        subject.forecaster.save(folder)
        loaded = Forecaster.load(folder, subject.models)
    _require(
        loaded.forecast(loaded.record, period).equals(expected),
        "it predicts otherwise after saving and loading. state() must hold all that was learnt, "
        "unrounded, and restore() must take all of it up.",
    )


CHECKS: tuple[Callable[[Subject], None], ...] = (
    check_parameters,
    check_predictions,
    check_no_leak,
    check_seed,
    check_without_history,
    check_refit,
    check_saving,
)


def check_model(model: Any, params: Params | None = None, models: Supplied = None) -> None:
    """Run all `CHECKS` on a small simulated dam, which takes five fits.

    Args:
        model: A model's class or name, or anything else that a study may name as its model.
        params: Changes to its defaults, such as fewer epochs to save time.
        models: Users' classes and variants that `model` may name.

    Raises:
        ContractError: With one line for each cause of failure.
        InputError: If `model` is no model, or its class is not well declared.
    """
    subject = Subject(model, params, models)
    failures: dict[str, str] = {}
    crash = None
    for check in CHECKS:
        try:
            check(subject)
        except (ContractError, InputError) as error:
            failures.setdefault(str(error), check.__name__)
        except Exception as error:
            crash = crash or error
            failures.setdefault(traceback.format_exception_only(error)[-1].strip(), check.__name__)
    if failures:
        lines = "".join(f"\n  {check}: {cause}" for cause, check in failures.items())
        raise ContractError(f"{subject.name} breaks the model contract:{lines}") from crash


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ContractError(otherwise)


def _scrambled_from(record: Record, row: int, share_read: float = 0.5) -> Record:
    """Other values on other days."""
    rng = np.random.default_rng(0)
    readings = record.readings.copy()
    noise = rng.normal(SCRAMBLED_MEAN, SCRAMBLED_SPREAD, readings[row:].shape)
    readings[row:] = np.where(rng.random(noise.shape) < share_read, noise, np.nan)
    return replace(record, readings=readings)
