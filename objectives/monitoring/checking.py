"""A frozen model against new readings."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from objectives.bands import DEFAULT_LEVEL
from objectives.errors import InputError
from objectives.forecaster import Forecaster, tabulate
from objectives.monitoring import new_data
from objectives.monitoring.alerts import ALERT, DEFAULT_RUN, UNPRECEDENTED, judge
from objectives.monitoring.components import components, from_loads
from objectives.monitoring.findings import Finding, is_silent, summarise
from objectives.monitoring.new_data import Day, Notify, Source
from objectives.record import Record

CONTEXT_DAYS = 730


def check(
    model: Forecaster,
    *sources: Source,
    start: Day | None = None,
    level: float = DEFAULT_LEVEL,
    run: int = DEFAULT_RUN,
    day_first: bool | None = None,
    notify: Notify = warnings.warn,
) -> Check:
    """Judge the readings in `sources` that the model is not fitted on, or those from `start`."""
    _load_half_widths(model, level)  # Refuses before any file is read.
    update = new_data.lay_over(model, sources, day_first)
    record, given = update.record, np.flatnonzero(update.new_rows)
    read = np.flatnonzero(update.new_readings.any(axis=1))
    has_news = (read >= model.fitted_rows).any()
    period = new_data.asked_period(model, record, read if has_news else given, given[-1] + 1, start)
    notes = [*update.notes, *new_data.period_notes(model, record, period)]
    for note in notes:
        notify(note)
    return Check(model, record, period, level, run, tuple(notes))


@dataclass(frozen=True)
class Check:
    model: Forecaster
    record: Record
    period: range
    level: float = DEFAULT_LEVEL
    run: int = DEFAULT_RUN
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.run < 1:
            raise InputError(f"a run of {self.run} readings makes no sense. Give 1 or more.")

    @cached_property
    def half_widths(self) -> np.ndarray:
        return _load_half_widths(self.model, self.level)

    @cached_property
    def judged(self) -> pd.DataFrame:
        """Every reading since the fit, since a run or a drift may begin before the period."""
        record = self.record
        rows = range(min(self.period.start, self.model.fitted_rows), self.period.stop)
        predicted = from_loads(self.model, record, rows)
        deviations = (record.readings[rows] - predicted) / self.half_widths
        unprecedented = self.model.precedent.exceeded(record, rows)
        status, rule = np.full((2, *predicted.shape), "", object)
        for point, column in enumerate(deviations.T):
            every = np.flatnonzero(~np.isnan(column))
            # Fitted readings are judged apart, so that showing them changes no later status.
            fitted = rows.start + every < self.model.fitted_rows
            for read in every[fitted], every[~fitted]:
                status[read, point], rule[read, point] = judge(
                    read, column[read], unprecedented[read, point], self.run
                )
        table = tabulate(record, rows, predicted, self.half_widths)
        return table.assign(status=status.ravel(), rule=rule.ravel()).dropna(subset="measured")

    @cached_property
    def readings(self) -> pd.DataFrame:
        """One row per reading of the period: the prediction columns, `status` and `rule`."""
        return self.judged[self.judged["date"] >= self.first_day].reset_index(drop=True)

    @cached_property
    def findings(self) -> list[Finding]:
        """One for each point, the gravest first."""
        return summarise(self.judged, self.record.until(self.period.stop), self.first_day)

    @cached_property
    def days(self) -> pd.DataFrame:
        """One row per day and point from two years before the fit ends: the prediction columns,
        `water`, `temperature`, `time`, and `corrected`, the reading less the first two."""
        first = min(self.period.start, self.model.fitted_rows - CONTEXT_DAYS)
        first = min(max(first, self.record.read_rows[0]), self.period.start)
        rows = range(first, self.period.stop)
        parts = components(self.model, self.record, rows)
        table = tabulate(self.record, rows, np.sum([*parts.values()], axis=0), self.half_widths)
        table = table.assign(**{name: part.ravel() for name, part in parts.items()})
        table["corrected"] = table["measured"] - table["water"] - table["temperature"]
        return table.assign(unprecedented=self.model.precedent.exceeded(self.record, rows).ravel())

    @property
    def first_day(self) -> pd.Timestamp:
        return self.record.dates[self.period.start]

    @property
    def last_day(self) -> pd.Timestamp:
        return self.record.dates[self.period[-1]]

    @property
    def alert(self) -> bool:
        return any(finding.status == ALERT for finding in self.findings)

    @property
    def readings_have_stopped(self) -> bool:
        """Whether every point is long overdue when the loads end."""
        read = ~np.isnan(self.record.readings[: self.period.stop])
        return all(is_silent(np.flatnonzero(column), self.period[-1]) for column in read.T)

    @property
    def nothing_judged(self) -> bool:
        return bool(self.readings["status"].eq(UNPRECEDENTED).all())

    @property
    def undecided(self) -> bool:
        """Whether the lack of an alert is no reassurance."""
        doubtful = any(finding.doubtful for finding in self.findings)
        return self.nothing_judged or doubtful or self.readings_have_stopped


def _load_half_widths(model: Forecaster, level: float) -> np.ndarray:
    """[point]. They do not widen as the model ages, or they would swallow a slow drift."""
    if model.load_bands is None:
        raise InputError(
            f"this {model.name} model needs past readings, so it would follow a drift instead of "
            "showing it. Tune hstt or kalman, which also predict from the loads alone, or a "
            "network with history = false under [task]."
        )
    return model.load_bands.half_widths(np.ones((1, len(model.record.roles.points))), level)[0]
