"""The end of a search: its winner refitted, and scored once on the test period."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from objectives.forecasting.forecaster import Forecaster
from objectives.forecasting.whole_dam import whole_dam
from objectives.metrics import Scores
from objectives.model import Params
from objectives.models import Supplied, model_class
from objectives.pictures import Picture
from objectives.screening.faults import mend
from objectives.screening.screened_task import ScreenedTask
from objectives.task import Task
from objectives.tuning.gains import Gains
from objectives.tuning.validation import Score, Validation

BASELINES = ("persistence", "hst")


@dataclass(frozen=True)
class Outcome:
    """`scores` are those of the test period, and `fit_seconds` the time of both final fits."""

    task: Task
    searched: Forecaster
    """Of the points that were searched and scored."""
    best_params: Params
    validation_r2: float
    explanation: str
    fit_seconds: float
    scores: Scores
    predictions: pd.DataFrame
    """One row per real test reading."""
    choice: list[Picture] = field(default_factory=list)
    """How the model was chosen, where that takes more than a sentence."""
    score: Score = "pooled"
    """What `validation_r2` is. The baselines' is the same."""
    pooled_validation_r2: float | None = None
    """Of an ensemble, to set beside models that have the pooled score."""
    gains: Gains | None = None
    members: list[dict[str, Any]] = field(default_factory=list)
    """Of an ensemble: each one's `trial`, `model`, `params`, `weights` and `load_weights`."""

    @classmethod
    def of(
        cls,
        task: Task,
        name: str,
        params: Params,
        seed: int,
        validation_r2: float,
        why: str,
        models: Supplied = None,
    ) -> Outcome:
        """Fit the named model for good and score it. `why` explains how it was chosen."""
        started = time.perf_counter()
        forecaster = Forecaster.fit(name, params, task, seed, models)
        seconds = time.perf_counter() - started
        days = forecaster.forecast(task.record, task.test)
        scores = task.score(task.test, days["predicted"].to_numpy().reshape(len(task.test), -1))
        readings = days.dropna(subset="measured").reset_index(drop=True)
        return cls(task, forecaster, params, validation_r2, why, seconds, scores, readings)

    @cached_property
    def forecaster(self) -> Forecaster:
        """The model to save, which also accounts for the points that the task sets aside."""
        return whole_dam(self.searched, self.task.whole, self.task.test.stop)

    @property
    def model(self) -> str:
        return self.searched.name

    @property
    def validation_label(self) -> str:
        return "Rolling validation R²" if self.score == "rolling" else "Validation R²"

    @property
    def validation_periods(self) -> list[range]:
        return Validation(ScreenedTask.of(self.task), self.score).periods

    @property
    def inputs(self) -> str:
        return self.searched.model.inputs

    @cached_property
    def baselines(self) -> dict[str, Outcome]:
        return {name: self._untuned(name) for name in BASELINES}

    def pictures(self) -> list[Picture]:
        model = self.searched.model
        record = mend(self.searched.faults or (), self.task.record)
        return self.choice + model.pictures(record, model.origins(self.task.test))

    def _untuned(self, name: str) -> Outcome:
        task = ScreenedTask.of(self.task)
        validation = Validation(task, self.score)
        r2 = validation.value(validation.measure(lambda: model_class(name)({}, task.setup())).usual)
        return Outcome.of(task, name, {}, 0, r2, "Untuned, as a baseline.")
