"""A frozen model against new readings."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from objectives.errors import InputError, unknown
from objectives.forecasting.bands import DEFAULT_LEVEL
from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring import new_data
from objectives.monitoring.alerts import ALERT, NEW_ZERO, NO_LOADS, UNPRECEDENTED
from objectives.monitoring.check_bands import CheckBands
from objectives.monitoring.components import components
from objectives.monitoring.declarations import absorbing
from objectives.monitoring.findings import Finding, PointCase, gravest_first, is_silent
from objectives.monitoring.judging import judge_readings
from objectives.monitoring.new_data import Day, Notify, Source
from objectives.reading import Update
from objectives.record import Record

CONTEXT_DAYS = 730
LAGGING_DAYS = 90
"""For how long after a gap in the loads a prediction still depends on it."""


def check(
    model: Forecaster,
    *sources: Source,
    start: Day | None = None,
    level: float = DEFAULT_LEVEL,
    run: int | None = None,
    retired: Collection[str] = (),
    day_first: bool | None = None,
    notify: Notify = warnings.warn,
) -> Check:
    """Judge the readings in `sources` that the model is not fitted on, or those from `start`.

    Args:
        model: As for `predict`, like `sources`, `start`, `level`, `day_first` and `notify`.
        run: Any so many readings in a row beyond the band are an alert, in place of the usual run.
        retired: The points that are out of service, so that their silence is no concern.
    """
    CheckBands(model).from_loads(level)  # Refuses before any file is read.
    retired = [retired] if isinstance(retired, str) else retired
    for point in set(retired) - set(model.record.roles.points):
        raise unknown("point", point, model.record.roles.points)
    update = new_data.lay_over(model, sources, day_first, bridge_gaps=True)
    record, given = update.record, np.flatnonzero(update.new_rows)
    read = np.flatnonzero(update.new_readings.any(axis=1))
    has_news = (read >= model.fitted_rows).any()
    period = new_data.asked_period(model, record, read if has_news else given, given[-1] + 1, start)
    notes = [*update.notes, *new_data.period_notes(model, record, period)]
    lagging = record.lacks_loads[max(period.start - LAGGING_DAYS, 0) : period.stop]
    if (np.diff(lagging * 1) < 0).any():
        notes.append(
            "Readings after a gap in the loads are judged less surely, as a dam follows its loads "
            "with a delay."
        )
    model = absorbing(new_data.screened(model, notes.append), record, notes.append)
    for note in notes:
        notify(note)
    return Check(model, record, period, level, run, tuple(notes), update, tuple(retired))


@dataclass(frozen=True)
class Check:
    model: Forecaster
    record: Record
    period: range
    level: float = DEFAULT_LEVEL
    run: int | None = None
    notes: tuple[str, ...] = ()
    update: Update | None = None
    """How the record came from new input, if it did."""
    retired: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.run is not None and self.run < 1:
            raise InputError(f"a run of {self.run} readings makes no sense. Give 1 or more.")

    @cached_property
    def bands(self) -> CheckBands:
        return CheckBands(self.model)

    @cached_property
    def half_widths(self) -> np.ndarray:
        return self.bands.from_loads(self.level)

    @cached_property
    def judged(self) -> pd.DataFrame:
        """Every reading since the fit, since a run or a drift may begin before the period."""
        update, fitted_rows = self.update or new_data.unchanged(self.record), self.model.fitted_rows
        rows = range(min(self.period.start, fitted_rows), self.period.stop)
        # Fitted readings are judged apart, so that showing them changes no later status.
        parts = new_data.split(rows, fitted_rows)
        tables = [judge_readings(self.bands, update, part, self.level, self.run) for part in parts]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def readings(self) -> pd.DataFrame:
        """One row per reading of the period, as in readings.csv."""
        return self.judged[self.judged["date"] >= self.first_day].reset_index(drop=True)

    @cached_property
    def findings(self) -> list[Finding]:
        """One for each point, the gravest first."""
        record, data = self.record.until(self.period.stop), self.model.data
        findings = []
        for point, readings in zip(record.roles.points, record.readings.T, strict=True):
            excluded = data.exclusions_of(point) if data else ()
            case = PointCase(
                point,
                self.bands,
                self.judged[self.judged["point"] == point],
                self.first_day,
                self.last_day,
                record.dates[~np.isnan(readings)],
                self.update.successors.get(point, ()) if self.update else (),
                point in self.retired
                or self.model.silent_since.get(point)
                == record.dates[~np.isnan(readings)][-1].date()
                or any(
                    each.start <= self.last_day.date() < each.end == date.max for each in excluded
                ),
            )
            findings.append(case.finding())
        return gravest_first(findings)

    @cached_property
    def days(self) -> pd.DataFrame:
        """One row per day and point from two years before the fit ends: the prediction columns,
        `water`, `temperature`, `time`, and `corrected`, the reading less the first two."""
        first = min(self.period.start, self.model.fitted_rows - CONTEXT_DAYS)
        first = min(max(first, self.record.read_rows[0]), self.period.start)
        rows = range(first, self.period.stop)
        parts = components(self.model, self.record, rows)
        predicted = np.sum([*parts.values()], axis=0)
        table = self.model.tabulate(self.record, rows, predicted, self.half_widths)
        table = table.assign(**{name: part.ravel() for name, part in parts.items()})
        table["corrected"] = table["measured"] - table["water"] - table["temperature"]
        return table.assign(unprecedented=self.model.envelope.exceeded(self.record, rows).ravel())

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
        return bool(self.readings["status"].isin([UNPRECEDENTED, NO_LOADS, NEW_ZERO]).all())

    @property
    def undecided(self) -> bool:
        """Whether the lack of an alert is no reassurance."""
        doubtful = any(finding.doubtful for finding in self.findings)
        return self.nothing_judged or doubtful or self.readings_have_stopped
