"""A fitted model with its bands and its record."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.forecasting import model_folder, plugin_sample
from objectives.forecasting.bands import DEFAULT_LEVEL, Bands, stretch
from objectives.forecasting.held_out import fit_and_measure, leads_from, leads_with_history
from objectives.forecasting.load_envelope import LoadEnvelope
from objectives.model import Model, Params, Setup, nest, unnest
from objectives.models import MODELS, ModelRegistry, Supplied, Variant
from objectives.reading import DataSettings
from objectives.record import Record
from objectives.screening.faults import Fault, mend, offsets
from objectives.screening.screened_task import ScreenedTask
from objectives.task import Task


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

    @classmethod
    def fit(
        cls, model: Any, params: Params, task: Task, seed: int, models: Supplied = None
    ) -> Forecaster:
        """Bands from the validation errors of a training fit, then a refit on both periods.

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
        return replace(fitted, models=registry)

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
        bands = load_bands = (
            None if errors.from_loads is None else Bands.from_loads(errors.from_loads)
        )
        if errors.with_history is not None:
            leads = leads_with_history(fitted, held_out, model.setup.horizon)
            bands = Bands.with_history(errors.with_history, leads)
        assert bands
        envelope = LoadEnvelope.of(fitted)
        return cls(name, model, record, len(fitted), bands, load_bands, envelope, faults=faults)

    def refitted(self, record: Record, stop: int, faults: tuple[Fault, ...] | None) -> Forecaster:
        """The same parameters on the rows before `stop`, with as many days held out."""
        fresh = self.models.build(self.name, self.model.params, self.model.setup)
        new = self.calibrate(self.name, fresh, record, self.held_out(stop), faults)
        return replace(new, data=self.data, models=self.models)

    def held_out(self, stop: int) -> range:
        return range(stop - len(self.bands.scale), stop)

    @property
    def last_fitted_day(self) -> pd.Timestamp:
        return self.record.dates[self.fitted_rows - 1]

    def forecast(self, record: Record, period: range, level: float = DEFAULT_LEVEL) -> pd.DataFrame:
        """One row per day and point: date, point, measured, predicted, lower, upper, lead."""
        predicted, leads = self._predict(record, period)
        widths, horizon = self.bands.half_widths(leads, level), self.model.setup.horizon
        since_fit = range(self.fitted_rows, period.stop)
        if self.bands.follows_errors and since_fit:
            past = (predicted, leads) if since_fit == period else self._predict(record, since_fit)
            errors = record.readings[since_fit] - self.bounded(past[0])
            known = np.maximum(_origins_of(period, horizon) - self.fitted_rows, 0)
            widths *= stretch(self.bands.recent_sizes(errors, past[1])[known], leads, horizon)
        return self.tabulate(record, period, predicted, widths).assign(lead=leads.ravel())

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
        return self.record.until(self.fitted_rows).floors

    def _predict(self, record: Record, period: range) -> tuple[np.ndarray, np.ndarray]:
        """The measured values and their leads, both [day, point]."""
        setup, faults = self.model.setup, self.faults or ()
        mended = mend(faults, record)
        known = mended.readings if setup.history else mended.readings[: self.fitted_rows]
        origins = np.minimum(_origins_of(period, setup.horizon), len(known))
        predicted = self.model.forecast(mended, period) + offsets(faults, record)[period]
        return predicted, leads_from(known, origins, np.array(period))

    def save(self, folder: Path | str, data: DataSettings | None = None) -> None:
        """`data` is the `[data]` table that the record was read with."""
        used = {
            name: self.models.variant(name).use for name in (self.name, *self.model.member_names)
        }
        description = model_folder.Description(
            model=self.name,
            params=self.model.params,
            setup=model_folder.StoredSetup.model_validate(self.model.setup),
            fitted_rows=self.fitted_rows,
            data=data or self.data,
            faults=self.faults,
            variants={name: use for name, use in used.items() if use != name},
            plugins=tuple(sorted(set(used.values()) - set(MODELS))),
        )
        arrays = nest("model", self.model.state())
        parts = {"bands": self.bands, "load_bands": self.load_bands, "precedent": self.envelope}
        for name, part in parts.items():
            arrays |= nest(name, vars(part) if part else {})
        if description.plugins:
            fresh = self.models.build(self.name, self.model.params, self.model.setup)
            arrays["sample"] = plugin_sample.take_sample(self.name, self.model, fresh, self.record)
        model_folder.write(Path(folder), description, arrays, self.record)

    @classmethod
    def load(cls, folder: Path | str, models: Supplied = None) -> Forecaster:
        """Open a saved model. `models` supplies the classes in it that are not installed."""
        description, arrays, record = model_folder.read(Path(folder))
        registry = _registry_for(Path(folder), description, models)
        setup = Setup(**dict(description.setup))
        model = registry.build(description.model, description.params, setup)
        state = unnest("model", arrays)
        if description.plugins:
            saved = model_folder.saved_record(Path(folder))
            plugin_sample.restore_as_sampled(
                description.model, model, state, saved, arrays["sample"]
            )
        else:
            model.restore(state)
        load_bands = unnest("load_bands", arrays)
        return cls(
            description.model,
            model,
            record,
            description.fitted_rows,
            Bands(**unnest("bands", arrays)),
            Bands(**load_bands) if load_bands else None,
            LoadEnvelope(**unnest("precedent", arrays)),
            description.data,
            description.faults,
            registry,
        )


def _origins_of(period: range, horizon: int) -> np.ndarray:
    return np.array(period) - np.arange(len(period)) % horizon


def _registry_for(
    folder: Path, description: model_folder.Description, models: Supplied
) -> ModelRegistry:
    """The folder's own variants win: a study file may since have given their names to others."""
    variants = {name: Variant(use) for name, use in description.variants.items()}
    registry = ModelRegistry(ModelRegistry.of(models).supplied | variants)
    missing = {
        name: name.rpartition(":")[2] for name in description.plugins if not registry.knows(name)
    }
    if missing:
        files = (name if name != own else f"FILE.py:{own}" for name, own in missing.items())
        in_python = ", ".join(f"'{own}': {own}" for own in missing.values())
        raise InputError(
            f"{folder} needs {', '.join(map(repr, missing))}, and a model folder never loads code "
            f"by itself. Install what is missing, or add --plugin {' --plugin '.join(files)}. "
            f"In Python: Forecaster.load(folder, models={{{in_python}}})."
        )
    return registry
