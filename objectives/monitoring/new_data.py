"""New files or frames, laid over a model's record, and the days that they ask about."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.forecasting.forecaster import Forecaster
from objectives.forecasting.whole_dam import rescreened
from objectives.reading import DataSettings, Update, update_record
from objectives.reading.notes import counted, listing
from objectives.reading.sources import Source
from objectives.record import Record
from objectives.screening.naming import describe
from objectives.screening.search import find_faults

Day = date | str
Notify = Callable[[str], object]


def screened(model: Forecaster, notify: Notify) -> Forecaster:
    """The model, fitted again if its history was not screened and holds faults that blind it."""
    if model.is_screened or not model.load_bands:
        return model
    faults = find_faults(model.fitted_record)
    if all(fault.declared for fault in faults) and len(faults) == len(model.faults or ()):
        return replace(model, faults=model.faults or (), only_declared=False)
    named = listing(f"{f.point} has {describe(f, faults, model.record)}" for f in faults)
    notify(
        f"The model was fitted on a history with faults: {named}. It is fitted again without them "
        "for this run. optsvc refit saves such a model."
    )
    return rescreened(model, faults)


def lay_over(
    model: Forecaster,
    sources: Sequence[Source],
    day_first: bool | None,
    bridge_gaps: bool = False,
    skip_unreadable: bool | Collection[str] = False,
) -> Update:
    """A fault in the new values of a retired point is never an error."""
    if not sources:
        raise InputError("give at least one file or DataFrame with loads or readings.")
    settings = model.data or DataSettings.for_record(model.whole_record)
    if day_first is not None:
        settings = settings.model_copy(update={"day_first": day_first})
    if skip_unreadable is not True:
        today = model.record.dates[-1].date()
        retired = (x for x in settings.points if settings.of_point(x).is_retired_on(today))
        skip_unreadable = {*(skip_unreadable or ()), *retired}
    update = update_record(
        settings.applied_to(model.whole_record), settings, sources, bridge_gaps, skip_unreadable
    )
    if skip_unreadable is not True:
        update.notes.extend(f"{x} is passed over: {why}" for x, why in update.unreadable.items())
    if not model.left_out:
        return update
    unmodelled = _of_points(update, list(model.left_out))
    return replace(
        _of_points(update, model.record.roles.points), unmodelled=unmodelled, whole=update.record
    )


def _of_points(update: Update, points: Sequence[str]) -> Update:
    places = [update.record.roles.points.index(point) for point in points]
    return replace(
        update,
        record=update.record.only(points),
        new_readings=update.new_readings[:, places],
        absent_points=tuple(point for point in update.absent_points if point in points),
        peaks=update.peaks[update.peaks["point"].isin(points)],
    )


def unchanged(record: Record) -> Update:
    """A record as it stands, with nothing laid over it."""
    return Update(
        record,
        notes=[],
        new_readings=np.zeros(record.readings.shape, bool),
        new_rows=np.zeros(len(record), bool),
        absent_points=(),
        unknown_columns=(),
        successors={},
        peaks=pd.DataFrame(columns=["row", "point", "time", "value", "usual"]),
    )


def with_known_loads(record: Record, notify: Notify) -> Record:
    """What may be stored or fitted: no reading whose loads are stand-ins."""
    unknown = record.lacks_loads
    if count := (~np.isnan(record.readings[unknown])).sum():
        notify(f"Left out until their file comes with loads: {counted(count, 'reading')}.")
    record = replace(record, readings=np.where(unknown[:, None], np.nan, record.readings))
    known = record.until(np.flatnonzero(~unknown)[-1] + 1)
    return replace(
        known, stand_ins=tuple(gap for gap in known.stand_ins if gap[2] < known.days[-1])
    )


def asked_period(
    model: Forecaster, record: Record, given: np.ndarray, stop: int, start: Day | None
) -> range:
    """From `start`, or else from the first of the `given` rows that the model is not fitted on."""
    unfitted = given[given >= model.fitted_rows]
    if start is None and not len(unfitted):
        raise InputError(
            f"the model is fitted on all up to {model.last_fitted_day:%Y-%m-%d}, and the files "
            "hold nothing later. Give newer files, or --from DATE to see the fit itself."
        )
    first = unfitted[0] if start is None else row_of(record, start)
    if first >= stop:
        last_day = record.dates[stop - 1]
        raise InputError(f"the files end on {last_day:%Y-%m-%d}, before the first day asked for.")
    return range(max(first, 0), stop)


def row_of(record: Record, day: Day) -> int:
    try:
        return record.row(date.fromisoformat(day) if isinstance(day, str) else day)
    except ValueError:
        raise InputError(f"'{day}' is not a date written as YYYY-MM-DD.") from None


def period_notes(model: Forecaster, record: Record, period: range) -> list[str]:
    notes = model.envelope.describe(record, period)
    own = [x for x in model.own_periods if model.fitted_rows_of(x) > period.start]
    if own and period.start >= model.fitted_rows:
        notes.append(
            f"Some of these days are fitted at {listing(own, separator=', ')}. "
            "The model's agreement with those readings is no evidence."
        )
    if period.start < model.fitted_rows:
        notes.append(
            f"The model is fitted on the readings up to {model.last_fitted_day:%Y-%m-%d}. "
            "Its agreement with those is no evidence."
        )
    return notes


def split(period: range, row: int) -> list[range]:
    """The parts of a period before a row and from it, so that the row is an origin."""
    cut = max(row - period.start, 0)
    return [part for part in (period[:cut], period[cut:]) if part]
