"""A study's files as one record."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.names import bare_key
from objectives.reading.columns import Column
from objectives.reading.data_settings import DataSettings, matches
from objectives.reading.folders import table_files
from objectives.reading.gaps import Load, check_span, complete_loads, within
from objectives.reading.notes import Notes, counted, iso, quoted
from objectives.reading.quantities import read_quantities
from objectives.reading.sources import no_such_column, read_columns
from objectives.record import Record, Roles

LATE_START = 365  # days after the first reading of any point


def read_record(settings: DataSettings, folder: Path) -> tuple[Record, list[str]]:
    """The record, and notes for the user. File names are relative to `folder`."""
    notes, roles = Notes(), settings.roles
    names = (*roles.points, *roles.loads)
    paths = table_files(folder / Path(name).expanduser() for name in settings.files)
    columns = read_columns(paths, settings.form_of, names, notes)
    _check_form_names(settings, columns)
    found = read_quantities(columns, roles, settings, notes)
    daily = {name: quantity.daily for name, quantity in found.items()}
    if absent := [name for name in names if name not in daily]:
        raise no_such_column(absent[0], columns)
    roles = _usable_roles(roles, daily, notes)
    first = min(daily[point].index[0] for point in roles.points)
    last = max(daily[point].index[-1] for point in roles.points)
    check_span(first, last, len(names))
    for point in roles.points:
        if (start := daily[point].index[0]) > first + LATE_START:
            notes.add("Points that start late", f"{quoted(point)} on {iso(start)}")
    loads = [load_of(name, daily[name], name in roles.rainfall) for name in roles.loads]
    days, values = complete_loads(loads, first, last, settings.max_gap, settings.exclude, notes)
    _note_idle_settings(settings, paths, days, notes)
    readings = np.column_stack([daily[point].reindex(days) for point in roles.points])
    _blank_where_loads_are_unknown(readings, days, loads, settings.max_gap, notes)
    record = Record(np.datetime64(int(days[0]), "D"), values, readings, roles, settings.unit)
    return record, notes.lines()


def load_of(name: str, values: pd.Series, is_rain: bool) -> Load:
    # Weekly or monthly totals have no zeros either, but are never on neighbouring days.
    are_totals = len(values) > 12 and np.diff(values.index).min() > 3
    return Load(name, values, is_rain, blank_is_dry=is_rain and values.all() and not are_totals)


def _blank_where_loads_are_unknown(
    readings: np.ndarray, days: np.ndarray, loads: Sequence[Load], max_gap: int | None, notes: Notes
) -> None:
    """A straight line across months is not the load that those readings were made under."""
    read = (~np.isnan(readings)).sum(axis=1)
    unknown, places = np.zeros(len(days), bool), []
    for load in loads:
        for first, last in load.long_gaps(days[-1], max_gap):
            if read[inside := within(days, [(first, last)])].any():
                unknown |= inside
                places.append(f"{quoted(load.name)} from {iso(first)} to {iso(last)}")
    readings[unknown] = np.nan
    for place in places:
        count = counted(read[unknown].sum(), "reading")
        notes.add(f"Long gaps in the loads leave {count} neither fitted nor scored", place)


def _check_form_names(settings: DataSettings, columns: Sequence[Column]) -> None:
    """Files may head their dates differently, but a name that none of them has is a mistake."""
    headers = {id(column.table): column.table.header for column in columns}.values()
    headings = [name for header in headers for name in header.names if name]
    unnamed_dates = any(
        header.row is None or not header.names[header.date_columns[0]] for header in headers
    )
    date_name = None if unnamed_dates else settings.date
    for name in (date_name, settings.name_column, settings.value_column):
        if name and bare_key(name) not in map(bare_key, headings):
            raise no_such_column(name, columns, headings)


def _note_idle_settings(
    settings: DataSettings, paths: Sequence[Path], days: np.ndarray, notes: Notes
) -> None:
    """They may be meant for next month's files, or be mistyped."""
    for period in settings.exclude:
        if period.start > date.min and period.end < date.max and not period.covers(days).any():
            notes.add("Excluded periods outside the record", f"{period.start} to {period.end}")
    for pattern in settings.file:
        if not any(matches(path.name, pattern) for path in paths):
            notes.add("Tables under [data.file] that match no file", quoted(pattern))


def _usable_roles(roles: Roles, daily: Mapping[str, pd.Series], notes: Notes) -> Roles:
    """Without the loads that never vary. The points and the level cannot be done without."""
    useless = set()
    for name, values in daily.items():
        if values.nunique() > 1 or (name in roles.rainfall and values.any()):
            continue
        state = f"is always {values.iloc[0]:g}" if len(values) else "has no values"
        if name in roles.points:
            raise InputError(f"point {quoted(name)} {state}. Take it out of `points`.")
        if name == roles.level:
            raise InputError(f"the level {quoted(name)} {state}, so its effect cannot be learnt.")
        notes.add("Loads that never vary are left out", f"{quoted(name)} {state}")
        useless.add(name)
    return Roles(
        points=roles.points,
        level=roles.level,
        downstream_level=None if roles.downstream_level in useless else roles.downstream_level,
        temperatures=tuple(name for name in roles.temperatures if name not in useless),
        rainfall=tuple(name for name in roles.rainfall if name not in useless),
    )
