"""A fitted model with its bands and its record, and their form on disk."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.numpy

from objectives.bands import errors_by_lead, half_widths
from objectives.errors import InputError
from objectives.models import model_class
from objectives.models.base import Model, Params, Setup, nest, unnest
from objectives.record import Record
from objectives.task import Task

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Forecaster:
    name: str
    model: Model
    record: Record
    fitted_rows: int
    half_widths: np.ndarray

    @classmethod
    def fit(cls, name: str, params: Params, task: Task, seed: int) -> Forecaster:
        """Bands from the validation errors of a training fit, then a refit on both periods."""
        setup = Setup(task.settings.horizon, task.settings.history, seed)
        model = model_class(name)(params, setup)
        model.fit(task.training_record)
        errors = errors_by_lead(model, task.tuning_record, task.validation)
        model.fit(task.tuning_record)
        return cls(name, model, task.record, task.test.start, half_widths(errors))

    def forecast(self, record: Record, period: range) -> pd.DataFrame:
        """One row per day and point: date, point, measured, predicted, lower, upper, lead."""
        predicted = self.model.forecast(record, period)
        leads = np.arange(len(period)) % self.model.setup.horizon
        points = record.roles.points
        return pd.DataFrame(
            {
                "date": record.dates[period].repeat(len(points)),
                "point": np.tile(points, len(period)),
                "measured": record.readings[period].ravel(),
                "predicted": predicted.ravel(),
                "lower": (predicted - self.half_widths[leads]).ravel(),
                "upper": (predicted + self.half_widths[leads]).ravel(),
                "lead": (leads + 1).repeat(len(points)),
            }
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        description = {
            "format": FORMAT_VERSION,
            "model": self.name,
            "params": self.model.params,
            "setup": asdict(self.model.setup),
            "fitted_rows": self.fitted_rows,
        }
        arrays = nest("model", self.model.state()) | {"half_widths": self.half_widths}
        arrays = {name: np.array(array, order="C") for name, array in arrays.items()}
        (folder / "arrays.safetensors").write_bytes(safetensors.numpy.save(arrays))
        (folder / "record.safetensors").write_bytes(self.record.to_bytes())
        (folder / "model.json").write_text(json.dumps(description, indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Forecaster:
        description = json.loads((folder / "model.json").read_bytes())
        if description["format"] > FORMAT_VERSION:
            raise InputError(f"{folder} was saved by a newer optsvc. Upgrade to open it.")
        name = description["model"]
        arrays = safetensors.numpy.load((folder / "arrays.safetensors").read_bytes())
        model = model_class(name)(description["params"], Setup(**description["setup"]))
        model.restore(unnest("model", arrays))
        record = Record.from_bytes((folder / "record.safetensors").read_bytes())
        return cls(name, model, record, description["fitted_rows"], arrays["half_widths"])
