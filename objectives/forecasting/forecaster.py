"""A fitted model with its bands and its record."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from objectives.forecasting import model_folder, saving
from objectives.forecasting.assembly import Assembly
from objectives.forecasting.bands import DEFAULT_LEVEL, Bands, stretch
from objectives.forecasting.held_out import (
    fit_and_measure,
    leads_from,
    leads_with_history,
    unmeasured,
)
from objectives.forecasting.load_envelope import LoadEnvelope
from objectives.instruments import late_readings
from objectives.model import Model, Params
from objectives.models import ModelRegistry, Supplied
from objectives.new_zeros import NewZero, new_zeros, origins_of, zero_is_unknown
from objectives.reading import DataSettings
from objectives.record import Record
from objectives.screening.declared import declared_steps
from objectives.screening.faults import Fault, leave_out, mend, offsets
from objectives.screening.screened_task import ScreenedTask
from objectives.task import Task
from objectives.threads import one_thread


@dataclass(frozen=True)
class Forecaster:
    name: str
    model: Model
    record: Record
    """All that is known of the dam, which may reach past what was fitted."""
    fitted_rows: int
    bands: Bands
    load_bands: Bands | None
    """For predictions from the loads alone. None if the model cannot make them."""
    envelope: LoadEnvelope
    data: DataSettings | None = None
    """How new files are read. None for a record that came from no file."""
    faults: tuple[Fault, ...] | None = None
    """What the model is fitted without. None if its history was not screened."""
    models: ModelRegistry = field(default_factory=ModelRegistry)
    """Where `name`, and the names of a blend's members, are looked up."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The points that have no model, each with the reason. They are not in `record`."""
    whole: Record | None = None
    """`record` with those points too, if any point was set aside."""
    own_periods: dict[str, model_folder.OwnPeriod] = field(default_factory=dict)
    """The points that have a simple model of their own."""
    own_fitted_rows: dict[str, int] = field(default_factory=dict)
    """Of the points whose fit does not end with `fitted_rows`."""
    silent_since: dict[str, date] = field(default_factory=dict)
    """The last reading of each point that was long dead when the model was made."""
    only_declared: bool = False
    """Whether `faults` are the declared steps of a history that was not screened."""

    @classmethod
    def fit(
        cls, model: Any, params: Params, task: Task, seed: int, models: Supplied = None
    ) -> Forecaster:
        """Bands from the validation errors of a training fit, then a refit on both periods.

        The points that the task sets aside are left out. `whole_dam` gives them a model.

        Args:
            model: A model's name, or its class.
            params: Changes to its defaults.
            task: The record and its periods.
            seed: The seed of both fits.
            models: Users' classes and variants that `model`, or a blend's members, may name.
        """
        name, registry = ModelRegistry.of(models).including(model)
        unfitted = registry.build(name, params, task.setup(seed))
        faults = None if unfitted.is_naive else ScreenedTask.of(task).faults
        fitted = cls.calibrate(name, unfitted, task.record, task.validation, faults)
        whole = task.whole if task.set_aside else None
        only_declared = bool(faults) and not task.settings.screen
        fitted = replace(fitted, models=registry, only_declared=only_declared)
        return replace(fitted, left_out=task.set_aside, whole=whole)

    @classmethod
    def calibrate(
        cls,
        name: str,
        model: Model,
        record: Record,
        held_out: range,
        faults: tuple[Fault, ...] | None,
    ) -> Forecaster:
        """Fit on the rows before `held_out` to measure the bands, then on those rows too."""
        fitted = mend(faults or (), record.until(held_out.stop))
        errors = fit_and_measure(model, fitted, held_out)
        # Without errors to measure, a band spans all that the point has ever moved.
        lacking = unmeasured(fitted, held_out)
        extent = np.fmax.reduce(fitted.readings) - np.fmin.reduce(fitted.readings)
        bands = load_bands = None
        if errors.from_loads is not None:
            bands = load_bands = Bands.from_loads(np.where(lacking, extent, errors.from_loads))
        if errors.with_history is not None:
            errors.with_history[..., lacking] = extent[lacking]
            leads = leads_with_history(fitted, held_out, model.setup.horizon)
            bands = Bands.with_history(errors.with_history, np.maximum(leads, lacking, out=leads))
        assert bands
        envelope = LoadEnvelope.of(fitted)
        return cls(name, model, record, len(fitted), bands, load_bands, envelope, faults=faults)

    def held_out(self, stop: int) -> range:
        return range(stop - len(self.bands.scale), stop)

    def fitted_rows_of(self, point: str) -> int:
        return self.own_fitted_rows.get(point, self.fitted_rows)

    def without_late_readings(self, before: Record, now: Record) -> Forecaster:
        """A reading that arrives after the fit is not fitted, though its date may lie within it."""
        late = late_readings(before, now, self.fitted_rows).items()
        ends = {p: row for p, row in late if row < self.fitted_rows_of(p)}
        return replace(self, own_fitted_rows=self.own_fitted_rows | ends) if ends else self

    @property
    def is_screened(self) -> bool:
        return self.faults is not None and not self.only_declared

    @cached_property
    def fitted_record(self) -> Record:
        """The readings that were fitted, as they were read."""
        ends = np.array([self.fitted_rows_of(point) for point in self.record.roles.points])
        record = self.record.until(max(ends.max(), self.fitted_rows))
        is_fitted = np.arange(len(record))[:, None] < ends
        return replace(record, readings=np.where(is_fitted, record.readings, np.nan))

    @property
    def held_points(self) -> list[str]:
        """Those that a refit left as they were, since they were in alert."""
        points, readings = self.record.roles.points, self.record.readings[: self.fitted_rows]
        ends = self.own_fitted_rows.items()
        return [p for p, end in ends if not np.isnan(readings[end:, points.index(p)]).all()]

    @property
    def whole_record(self) -> Record:
        return self.whole or self.record

    @property
    def searched_model(self) -> Model:
        return self.model.searched if isinstance(self.model, Assembly) else self.model

    @property
    def searched_points(self) -> tuple[str, ...]:
        if isinstance(self.model, Assembly):
            return self.model.searched_points
        return self.record.roles.points

    @property
    def last_fitted_day(self) -> pd.Timestamp:
        return self.record.dates[self.fitted_rows - 1]

    def forecast(self, record: Record, period: range, level: float = DEFAULT_LEVEL) -> pd.DataFrame:
        """One row per day and point: date, point, measured, predicted, lower, upper, lead."""
        later = self.later_steps(record)
        predicted, leads, measured = self._predict(record, period, later)
        widths, horizon = self.bands.half_widths(leads, level), self.model.setup.horizon
        since_fit = range(self.fitted_rows, period.stop)
        if self.bands.follows_errors and since_fit:
            past = predicted, leads, measured
            if since_fit != period:
                past = self._predict(record, since_fit, later)
            errors = past[2] - self.bounded(past[0])
            known = np.maximum(origins_of(period, horizon) - self.fitted_rows, 0)
            widths *= stretch(self.bands.recent_sizes(errors, past[1])[known], leads, horizon)
        table = self.tabulate(record, period, predicted, widths)
        return table.assign(measured=measured.ravel(), lead=leads.ravel())

    def later_steps(self, record: Record) -> tuple[Fault, ...]:
        """For the record's new zeros that come after the fitted readings, and are not `faults`."""
        ends = {point: self.fitted_rows_of(point) for point in record.roles.points}
        return declared_steps(self._later_zeros(record), record, self.faults or (), ends)

    @cached_property
    def last_fitted_rows(self) -> dict[str, int]:
        """Of each point's last reading that the fit did not leave out."""
        is_read = ~np.isnan(leave_out(self.faults or (), self.fitted_record).readings)
        rows = (is_read * np.arange(len(is_read))[:, None]).max(axis=0)
        return dict(zip(self.record.roles.points, rows.tolist(), strict=True))

    def _later_zeros(self, record: Record) -> list[NewZero]:
        taken = {(fault.point, fault.declared) for fault in self.faults or ()}
        return [
            zero
            for zero in new_zeros(record)
            if zero.row > self.last_fitted_rows[zero.point]
            and (zero.point, zero.event) not in taken
        ]

    def bounded(self, values: np.ndarray) -> np.ndarray:
        """[day, point], with no flow below zero."""
        return np.maximum(values, self._floors)

    def tabulate(
        self, record: Record, period: range, predicted: np.ndarray, half_widths: np.ndarray
    ) -> pd.DataFrame:
        points, predicted = record.roles.points, self.bounded(predicted)
        return pd.DataFrame(
            {
                "date": record.dates[period].repeat(len(points)),
                "point": np.tile(points, len(period)),
                "measured": record.readings[period].ravel(),
                "predicted": predicted.ravel(),
                "lower": self.bounded(predicted - half_widths).ravel(),
                "upper": (predicted + half_widths).ravel(),
            }
        )

    @cached_property
    def _floors(self) -> np.ndarray:
        return self.fitted_record.floors

    def _predict(
        self, record: Record, period: range, later: tuple[Fault, ...]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The predictions, their leads and the readings to compare them with, all [day, point].

        A forecast stays on the former zero until its origin follows the new one's measurement.
        """
        setup, faults = self.model.setup, self.faults or ()
        mended = mend((*faults, *later), record)
        known = mended.readings if setup.history else mended.readings[: self.fitted_rows]
        origins = np.minimum(origins_of(period, setup.horizon), len(known))
        with one_thread():
            predicted = self.model.forecast(mended, period) + offsets(faults, record)[period]
        zeros = self._later_zeros(record)
        for step in later:
            own = (x for x in zeros if (x.point, x.event) == (step.point, step.declared))
            is_known = ~zero_is_unknown(own, record, period, setup.horizon)
            predicted += offsets([step], record)[period] * is_known
        unknown = zero_is_unknown(zeros, record, period, setup.horizon)
        measured = np.where(unknown, np.nan, record.readings[period])
        return predicted, leads_from(known, origins, np.array(period)), measured

    def save(self, folder: Path | str, data: DataSettings | None = None) -> None:
        """`data` is the `[data]` table that the record was read with."""
        saving.save(self, Path(folder), data or self.data)

    @classmethod
    def load(cls, folder: Path | str, models: Supplied = None) -> Forecaster:
        """Open a saved model. `models` supplies the classes in it that are not installed."""
        model = cls(**saving.load(Path(folder), models))
        return model.without_late_readings(model_folder.saved_record(Path(folder)), model.record)
