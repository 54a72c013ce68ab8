"""Which periods a trial is scored on, and how its errors there become one value."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
import safetensors.numpy

from objectives.instruments import LEAST_READINGS
from objectives.metrics import Scores
from objectives.model import Model, OnEpoch
from objectives.record import Record
from objectives.screening.changes import resolution
from objectives.screening.faults import offsets
from objectives.screening.screened_task import ScreenedTask

Score = Literal["pooled", "rolling"]
EARLIER_PERIODS = 2
FIRST_FITTED_SHARE = 0.5
"""Of the training period. The earlier periods share what comes after."""
LEAST_PERIOD_DAYS = 90
FULL_EVIDENCE = 10
"""A period with fewer readings of a point counts for less."""


@dataclass(frozen=True)
class Errors:
    """Of one configuration. Each list holds [day, point] for each period, NaN without a reading."""

    usual: list[np.ndarray]
    """As the task forecasts."""
    from_loads: list[np.ndarray] | None
    """With every reading hidden, over `Validation.reaches`. None if not measured."""


@dataclass(frozen=True)
class _Fit:
    """The records of one period, with only the points in `places`. They are the same objects for
    every trial, so that what is derived from them can be cached."""

    places: np.ndarray
    fitted: Record
    known: Record
    blind: Record


@dataclass(frozen=True, eq=False)
class Validation:
    task: ScreenedTask
    score: Score

    @cached_property
    def periods(self) -> list[range]:
        """Each is forecast by a fit on all before it. The last is the validation period."""
        train, record = self.task.train, self.task.tuning_record
        if self.score == "pooled":
            return [self.task.validation]
        counts = (~np.isnan(record.readings[: train.stop])).cumsum(axis=0).max(axis=1)
        fittable = int(np.searchsorted(counts, LEAST_READINGS["training"])) + 1
        first = max(train[int(FIRST_FITTED_SHARE * len(train))], fittable)
        count = int(np.clip((train.stop - first) // LEAST_PERIOD_DAYS, 0, EARLIER_PERIODS))
        edges = np.linspace(first, train.stop, count + 1, dtype=int)
        earlier = (range(*pair) for pair in pairwise(edges))
        read = [each for each in earlier if not np.isnan(self._scored(each)).all()]
        return [*read, self.task.validation]

    @cached_property
    def reaches(self) -> list[range]:
        """From the loads alone each fit forecasts to the end, so that runaway ageing shows."""
        return [range(period.start, self.task.validation.stop) for period in self.periods]

    @cached_property
    def blocks(self) -> list[range]:
        """Each is evidence of its own: the periods, or the halves of a single one."""
        first, half = self.periods[0], len(self.periods[0]) // 2
        return self.periods if len(self.periods) > 1 else [first[:half], first[half:]]

    @property
    def spans(self) -> list[range]:
        """Those of `Errors.usual`."""
        return self.periods if self.task.settings.history else self.reaches

    @cached_property
    def rounding(self) -> np.ndarray:
        """[point]: the error of rounding, below which nothing is gained."""
        readings = self.task.tuning_record.readings
        return np.array([resolution(column) for column in readings.T]) / np.sqrt(12)

    def measure(
        self,
        build: Callable[[], Model],
        on_epoch: Callable[[int, float], None] | None = None,
        from_loads: bool = False,
    ) -> Errors:
        """The last period comes first, and `on_epoch` gets the value there."""
        usual: list[np.ndarray] = []
        blind: list[np.ndarray] = []
        for fit, span, reach in reversed([*zip(self._fits, self.spans, self.reaches, strict=True)]):
            model = build()
            model.fit(fit.fitted, None if usual else self._reporting(model, on_epoch))
            usual.insert(0, self._errors(fit, span, model.forecast(fit.known, span)))
            if from_loads and model.setup.history and model.works_from_loads:
                blind.insert(0, self._errors(fit, reach, model.forecast(fit.blind, reach)))
        return Errors(usual, blind or None)

    def value(self, errors: Sequence[np.ndarray]) -> float:
        """The rolling R² is 1 less the geometric mean of each point's and period's 1 - R². So an
        error that is a tenth smaller gains the same at any point, whatever its unit or noise."""
        if self.score == "pooled":
            return self.scores(errors[-1]).pooled_r2
        logs = self.mean_logs([each**2 for each in errors], self.rounding**2)
        return float(1 - np.exp(np.nanmean(logs - np.log(self._variance))))

    def scores(self, errors: np.ndarray) -> Scores:
        """Paper 1's, from the errors in the validation period."""
        return self.task.validate(self.task.tuning_record.readings[self.task.validation] - errors)

    def log_maes(self, errors: Sequence[np.ndarray]) -> np.ndarray:
        """[point]: the mean logarithm of each period's MAE."""
        return self.mean_logs([np.abs(each) for each in errors], self.rounding)

    @staticmethod
    def mean_logs(sizes: Sequence[np.ndarray], floor: np.ndarray) -> np.ndarray:
        counts = np.array([(~np.isnan(each)).sum(axis=0) for each in sizes])
        means = np.array([np.nansum(each, axis=0) for each in sizes]) / np.maximum(counts, 1)
        weights = np.minimum(counts, FULL_EVIDENCE)
        with np.errstate(invalid="ignore"):
            return (weights * np.log(np.maximum(means, floor))).sum(axis=0) / weights.sum(axis=0)

    def pack(self, errors: Errors) -> bytes:
        lists = {name: each for name, each in vars(errors).items() if each}
        return safetensors.numpy.save(
            {
                f"{name}/{place}": period[~np.isnan(period)].astype(np.float32)
                for name, periods in lists.items()
                for place, period in enumerate(periods)
            }
        )

    def unpack(self, content: bytes) -> Errors:
        arrays = safetensors.numpy.load(content)

        def spread_out(name: str, spans: list[range]) -> list[np.ndarray]:
            periods = [self._scored(span) for span in spans]
            for place, period in enumerate(periods):
                period[~np.isnan(period)] = arrays[f"{name}/{place}"]
            return periods

        blind = spread_out("from_loads", self.reaches) if "from_loads/0" in arrays else None
        return Errors(spread_out("usual", self.spans), blind)

    def _reporting(
        self, model: Model, on_epoch: Callable[[int, float], None] | None
    ) -> OnEpoch | None:
        fit, period = self._fits[-1], self.task.validation

        def report(epoch: int) -> None:
            assert on_epoch
            errors = self._errors(fit, period, model.forecast(fit.known, period))
            on_epoch(epoch, self.value([errors]))

        return report if on_epoch else None

    def _errors(self, fit: _Fit, span: range, predicted: np.ndarray) -> np.ndarray:
        errors = np.full(self._floors[span].shape, np.nan)
        bounded = np.maximum(predicted, self._floors[span][:, fit.places])
        errors[:, fit.places] = fit.known.readings[span] - bounded
        return errors

    def _is_fittable(self, span: range) -> np.ndarray:
        """[point]. A late instrument sits out the early periods, and costs the others none."""
        counts = (~np.isnan(self.task.tuning_record.readings[: span.start])).sum(axis=0)
        return (counts >= LEAST_READINGS["training"]) | (span.start == self.task.validation.start)

    def _scored(self, span: range) -> np.ndarray:
        return np.where(self._is_fittable(span), self.task.tuning_record.readings[span], np.nan)

    @cached_property
    def _fits(self) -> list[_Fit]:
        record, fits = self.task.tuning_record, []
        for period in self.periods:
            places = np.flatnonzero(is_fittable := self._is_fittable(period))
            known = record if is_fittable.all() else record.of_points(places.tolist())
            is_last = period == self.task.validation
            fitted = self.task.training_record if is_last else known.until(period.start)
            fits.append(_Fit(places, fitted, known, known.hide_readings_from(0)))
        return fits

    @cached_property
    def _floors(self) -> np.ndarray:
        """[day, point] on the mended scale: flows are scored as users get them, never below zero.
        The pooled score stays as the paper has it."""
        measured = self.task.record.until(self.task.test.start)
        floors = measured.floors if self.score == "rolling" else -np.inf
        return floors - offsets(self.task.faults or (), measured)

    @cached_property
    def _variance(self) -> np.ndarray:
        """[point], over all periods. NaN for a point that never moves."""
        scored = self.task.tuning_record.readings[self.reaches[0]]
        moves = np.fmax.reduce(scored) > np.fmin.reduce(scored)
        return np.where(moves, np.nanvar(scored, axis=0), np.nan)
