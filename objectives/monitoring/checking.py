"""A frozen model against new readings."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from objectives.errors import InputError, unknown
from objectives.forecasting.bands import DEFAULT_LEVEL
from objectives.forecasting.forecaster import Forecaster
from objectives.instruments import late_readings
from objectives.monitoring import new_data
from objectives.monitoring.alerts import ALERT, NEW_ZERO, NO_LOADS, NO_MODEL, UNPRECEDENTED
from objectives.monitoring.check_bands import CheckBands
from objectives.monitoring.company import Instruments, Kind
from objectives.monitoring.declarations import absorbing, is_declared_retired
from objectives.monitoring.findings import Finding, gravest_first, is_silent
from objectives.monitoring.fixed_limits import Breaches, breaches, with_breaches
from objectives.monitoring.judging import judge_readings
from objectives.monitoring.load_view import LoadView
from objectives.monitoring.model_concerns import ModelCase
from objectives.monitoring.new_data import Day, Notify, Source
from objectives.monitoring.point_case import LeftOut, PointCase
from objectives.monitoring.witnesses import witnesses
from objectives.reading import Update
from objectives.reading.notes import listing
from objectives.reading.point_settings import PointSettings
from objectives.reading.renames import LACKING
from objectives.record import Record

UNJUDGED = (UNPRECEDENTED, NO_LOADS, NO_MODEL, NEW_ZERO)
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
    for point in set(retired) - set(model.whole_record.roles.points):
        raise unknown("point", point, model.whole_record.roles.points)
    update = new_data.lay_over(model, sources, day_first, bridge_gaps=True, skip_unreadable=True)
    record, given = update.record, np.flatnonzero(update.new_rows)
    is_new = np.hstack([each.new_readings for each in (update, update.unmodelled) if each])
    read = np.flatnonzero(is_new.any(axis=1))
    has_news = (read >= model.fitted_rows).any()
    late = late_readings(model.whole_record, update.whole or record, model.fitted_rows)
    late = late if start is None else {}
    if late and not has_news:
        period = range(min(late.values()), given[-1] + 1)
    else:
        asked = read if has_news else given
        period = new_data.asked_period(model, record, asked, given[-1] + 1, start)
    # The findings tell which points are silent, and whether that matters.
    notes = [note for note in update.notes if not note.startswith(LACKING)]
    notes += new_data.period_notes(model, record, period)
    if late:
        since = (f"{point} from {record.dates[row]:%Y-%m-%d}" for point, row in late.items())
        notes.append(f"Also judged, as they came after the fit: {listing(since)}.")
    lagging = record.lacks_loads[max(period.start - LAGGING_DAYS, 0) : period.stop]
    if (np.diff(lagging * 1) < 0).any():
        notes.append(
            "Readings after a gap in the loads are judged less surely, as a dam follows its loads "
            "with a delay."
        )
    model = new_data.screened(model, notes.append).without_late_readings(model.record, record)
    model = absorbing(model, record, notes.append)
    for note in notes:
        notify(note)
    return Check(model, record, period, level, run, tuple(notes), update, tuple(retired), late)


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
    late: Mapping[str, int] = field(default_factory=dict)
    """For a point whose new readings begin before the period, the row of the first."""

    def __post_init__(self) -> None:
        if self.run is not None and self.run < 1:
            raise InputError(f"a run of {self.run} readings makes no sense. Give 1 or more.")

    @cached_property
    def bands(self) -> CheckBands:
        return CheckBands(self.model, self._shown)

    @cached_property
    def half_widths(self) -> np.ndarray:
        return self.bands.from_loads(self.level)

    @cached_property
    def whole(self) -> Record:
        """`record`, with the points that have no model."""
        return self._update.whole or self.record

    @cached_property
    def judged(self) -> pd.DataFrame:
        """The model's verdict on every reading since the fit, since a run or a drift may begin
        before the period. Fixed limits are left out, as they say nothing of what to learn."""
        return judge_readings(self._view, self._update, self.period, self.level, self.run)

    @cached_property
    def readings(self) -> pd.DataFrame:
        """One row per reading of the period, as in readings.csv."""
        table = self.judged
        if unmodelled := self._update.unmodelled:
            record = unmodelled.record
            rows = range(min([self.period.start, *self.late.values()]), self.period.stop)
            days, places = np.nonzero(~np.isnan(values := record.readings[rows]))
            columns = {"date": record.dates[rows][days], "measured": values[days, places]}
            columns |= {"point": np.array(record.roles.points)[places], "status": NO_MODEL}
            table = pd.concat([table, pd.DataFrame(columns).assign(rule="", tier="")])
        starts = {point: self._period_of(point).start for point in self.whole.roles.points}
        firsts = table["point"].map(starts).to_numpy(int)
        table = table[table["date"].to_numpy() >= self.record.dates[firsts]]
        table = table.sort_values("date", kind="stable", ignore_index=True)
        return with_breaches(table, self.limits)

    @cached_property
    def limits(self) -> dict[str, list[Breaches]]:
        """Of the points that have fixed limits."""
        found = {
            point: breaches(update, point, self._settings[point], self.period.stop)
            for update in filter(None, [self._update, self._update.unmodelled])
            for point in update.record.roles.points
        }
        return {point: limits for point, limits in found.items() if limits}

    @cached_property
    def findings(self) -> list[Finding]:
        """One for each point, the gravest first."""
        by_point = dict(iter(self.judged.groupby("point")))
        cases = [self._case(p, by_point.get(p, self.judged[:0])) for p in self.whole.roles.points]
        others = Instruments(
            {case.point: Kind.of(case.point, self.whole.unit_of(case.point)) for case in cases},
            witnesses(self._view, self.judged, self.period.start),
            {
                c.point: a.movement
                for c in cases
                for each in c.limit_alerts[:1]
                if (a := each.alert)
            },
        )
        return gravest_first([case.finding(others) for case in cases], self.first_day)

    @cached_property
    def days(self) -> pd.DataFrame:
        """One row per day and point from two years before the fit ends: the prediction columns,
        `water`, `temperature`, `time`, and `corrected`, the reading less the first two."""
        view, rows = self._view, self._shown
        table = self.model.tabulate(self.record, rows, view.predicted, self.half_widths)
        table = table.assign(**{name: part.ravel() for name, part in view.components().items()})
        table["corrected"] = table["measured"] - table["water"] - table["temperature"]
        return table.assign(unprecedented=self.model.envelope.exceeded(self.record, rows).ravel())

    @property
    def unreadable(self) -> dict[str, str]:
        """The points in service whose new input could not be read, each with the cause."""
        retired = {point for point in self._update.unreadable if self.is_retired(point)}
        return {p: cause for p, cause in self._update.unreadable.items() if p not in retired}

    def is_retired(self, point: str) -> bool:
        model, today = self.model, self.last_day.date()
        if point in self.retired or is_declared_retired(model.data, point, today):
            return True
        if (since := model.silent_since.get(point)) and point not in self._update.unreadable:
            readings = self.record.readings[:, self.record.roles.points.index(point)]
            return bool(np.isnan(readings[self.record.row(since) + 1 :]).all())
        return False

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
        read = ~np.isnan(self.whole.readings[: self.period.stop])
        return all(is_silent(np.flatnonzero(column), self.period[-1]) for column in read.T)

    @property
    def nothing_judged(self) -> bool:
        return bool(self.readings["status"].isin(UNJUDGED).all())

    @property
    def undecided(self) -> bool:
        """Whether the lack of an alert is no reassurance."""
        doubtful = any(finding.doubtful for finding in self.findings)
        return self.nothing_judged or doubtful or self.readings_have_stopped

    def _case(self, point: str, judged: pd.DataFrame) -> PointCase:
        model, update, period = self.model, self._update, self._period_of(point)
        first_day = self.record.dates[period.start]
        case: ModelCase | LeftOut = ModelCase(point, self._view, judged, first_day)
        if point in model.left_out:
            case = LeftOut(model.left_out[point], len(model.record))
        return PointCase(
            point,
            self.whole,
            period,
            case,
            self.limits.get(point, ()),
            update.successors.get(point, ()),
            update.unreadable.get(point),
            self.is_retired(point),
        )

    def _period_of(self, point: str) -> range:
        start, stop = self.period.start, self.period.stop
        return range(min(self.late.get(point, start), start), stop)

    @cached_property
    def _update(self) -> Update:
        return self.update or new_data.unchanged(self.record)

    @cached_property
    def _settings(self) -> dict[str, PointSettings]:
        data = self.model.data
        return {p: data.of_point(p) if data else PointSettings() for p in self.whole.roles.points}

    @cached_property
    def _view(self) -> LoadView:
        return LoadView(self.bands, self.record, self._shown)

    @cached_property
    def _shown(self) -> range:
        context = max(self.model.fitted_rows - CONTEXT_DAYS, self.record.read_rows[0])
        ends = self.model.own_fitted_rows.values()
        return range(min(self.period.start, context, *ends), self.period.stop)
