"""New files laid over a stored record."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.reading.assemble import load_of
from objectives.reading.columns import Column
from objectives.reading.gaps import Load, LongGap, complete_loads
from objectives.reading.names import bare_key
from objectives.reading.notes import Notes, counted, iso, listing, quoted
from objectives.reading.quantities import read_quantities
from objectives.reading.settings import DataSettings
from objectives.reading.sources import Source, no_such_column, read_columns
from objectives.record import Record, Roles

_EMPTY = pd.Series([], np.empty(0, np.int64), float)


@dataclass(frozen=True)
class Update:
    record: Record
    notes: list[str]
    new_readings: np.ndarray
    """[day, point]: whether the reading came from the new input."""
    new_rows: np.ndarray
    """[day]: whether the new input gave any load or reading."""


def update_record(record: Record, settings: DataSettings, sources: Sequence[Source]) -> Update:
    """The record with the new values in place of its own, and extended as far as they reach."""
    notes, roles, stored_days = Notes(), record.roles, record.days
    names = (*roles.points, *roles.loads)
    values = np.column_stack([record.readings, record.loads])
    stored = {name: pd.Series(values[:, i], stored_days).dropna() for i, name in enumerate(names)}
    columns = read_columns(sources, settings.form_of, names, notes, strict_sheets=False)
    earlier = {name: series.to_numpy() for name, series in stored.items()}
    found = read_quantities(columns, roles, settings, notes, earlier)
    if not found:
        raise no_such_column(roles.level, columns)
    new = {name: found.get(name, _EMPTY).loc[stored_days[0] :] for name in names}
    if early := sum(len(found[name]) - len(new[name]) for name in found):
        notes.add(f"Left out for being before {iso(stored_days[0])}", counted(early, "value"))
    new_days = np.unique(np.concatenate([series.index for series in new.values()]))
    if not len(new_days):
        raise InputError(f"the new input has no values from {iso(stored_days[0])} on.")

    last = _last_needed(record, new)
    if last > stored_days[-1] and (absent := [x for x in roles.loads if x not in found]):
        raise InputError(
            f"the model knows its loads until {iso(stored_days[-1])}, and the new input runs to "
            f"{iso(last)} without {listing(map(quoted, absent), separator=', ')}: "
            f"{no_such_column(absent[0], columns)}"
        )
    _note_absent_points(roles, found, columns, notes)
    for name in names:
        _note_replaced(name, stored[name], new[name], notes)
    loads = [_merged(name, stored[name], new[name], name in roles.rainfall) for name in roles.loads]
    try:
        days, filled = complete_loads(
            loads, stored_days[0], last, settings.max_gap, settings.exclude, notes
        )
    except LongGap as error:
        raise InputError(
            f"load {quoted(error.load)} has {error.gap}, and predictions depend on them. The "
            f"model knows its loads until {iso(stored_days[-1])}: pass files for all days since."
        ) from None
    fresh = np.column_stack([new[point].reindex(days) for point in roles.points])
    old = np.column_stack([stored[point].reindex(days) for point in roles.points])
    merged = replace(record, loads=filled, readings=np.where(np.isnan(fresh), old, fresh))
    return Update(merged, notes.lines(), ~np.isnan(fresh), np.isin(days, new_days))


def _note_absent_points(
    roles: Roles, found: Collection[str], columns: Sequence[Column], notes: Notes
) -> None:
    absent = [point for point in roles.points if point not in found]
    if len(absent) == len(roles.points):  # a scenario
        return
    used = set(map(bare_key, found))
    spare = [column.name for column in columns if used.isdisjoint(column.bare_keys)]
    for point in absent:
        alike = [f" (it has {quoted(name)})" for name in get_close_matches(point, spare, n=1)]
        notes.add("Points that the new input lacks", quoted(point) + "".join(alike))


def _note_replaced(name: str, stored: pd.Series, new: pd.Series, notes: Notes) -> None:
    """It may be a correction, or January's rows under last year's date."""
    stored, new = stored.align(new, join="inner")
    if len(days := new.index[~np.isclose(new, stored, rtol=0)]):
        more = f", and {counted(len(days) - 1, 'later value')}" if len(days) > 1 else ""
        notes.add(
            "Stored values are replaced",
            f"{quoted(name)} on {iso(days[0])}, {stored[days[0]]:g} by {new[days[0]]:g}{more}",
        )


def _last_needed(record: Record, new: dict[str, pd.Series]) -> int:
    """The last reading, or the day to which a scenario gives its loads."""
    roles = record.roles
    ends = {name: int(series.index[-1]) for name, series in new.items() if len(series)}
    last = max([int(record.days[-1]), *(ends[point] for point in roles.points if point in ends)])
    extending = [
        ends[x] for x in roles.loads if x not in roles.rainfall and ends.get(x, last) > last
    ]
    return min(extending, default=last)


def _merged(name: str, stored: pd.Series, new: pd.Series, is_rain: bool) -> Load:
    # The stored values were interpolated, so they bend only on days when the load was read.
    recent = stored.to_numpy()[-730:]
    bends = np.flatnonzero(np.abs(np.diff(recent, 2)) > 1e-7)
    interval = float(np.median(np.diff(bends))) if len(bends) > 1 else 1.0
    if is_rain and len(wet := np.flatnonzero(recent)) > 1:
        interval = float(np.median(np.diff(wet)))
    return replace(
        load_of(name, new, is_rain), values=new.combine_first(stored), least_interval=interval
    )
