"""A study's files as one record."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.names import bare_key
from objectives.new_zeros import with_past_events
from objectives.reading.columns import Column
from objectives.reading.data_settings import DataSettings, matches
from objectives.reading.folders import table_files
from objectives.reading.gaps import Load, check_loads_begin, check_span, complete_loads, within
from objectives.reading.notes import Notes, counted, iso, listing, quoted
from objectives.reading.obstacles import Obstacles, may_hold
from objectives.reading.quantities import NO_VALUES, all_names, read_quantities
from objectives.reading.sources import no_such_column, read_columns
from objectives.reading.unread import Unread
from objectives.record import Record, Roles

LATE_START = 365  # days after the first reading of any point


def read_record(settings: DataSettings, folder: Path) -> tuple[Record, list[str]]:
    """The record, and notes for the user. File names are relative to `folder`."""
    notes, roles = Notes(), settings.roles
    names = (*roles.points, *roles.loads)
    paths = table_files(folder / Path(name).expanduser() for name in settings.files)
    unread: list[Unread] = []
    columns = read_columns(
        paths, settings.form_of, all_names(roles, settings), notes, unread=unread
    )
    obstacles = Obstacles()
    for error in filter(None, (file.error for file in unread)):
        obstacles.add("", error)
    if not obstacles.names:
        _check_form_names(settings, columns)
    found = read_quantities(columns, roles, settings, notes, obstacles)
    for name in (name for name in names if name not in found):
        files = [file for file in unread if may_hold(file, settings.names_of(name))]
        if not files:
            obstacles.add(name, no_such_column(name, columns))
    obstacles.refuse()
    daily = {name: found[name].daily if name in found else NO_VALUES for name in names}
    roles = _usable_roles(roles, daily, notes)
    spans = {x: daily[x].index[[0, -1]] for x in roles.points if len(daily[x])}
    first, last = min(x[0] for x in spans.values()), max(x[1] for x in spans.values())
    check_span(first, last, len(names))
    for point, (start, _) in spans.items():
        if start > first + LATE_START:
            notes.add("Points that start late", f"{quoted(point)} on {iso(start)}")
    loads = [load_of(name, daily[name], name in roles.rainfall) for name in roles.loads]
    check_loads_begin(loads, first, last, settings.max_gap)
    days, values = complete_loads(loads, first, last, settings.max_gap, settings.exclude, notes)
    _note_idle_settings(settings, paths, days, notes)
    readings = np.column_stack([daily[point].reindex(days) for point in roles.points])
    _blank_where_loads_are_unknown(readings, days, loads, settings.max_gap, notes)
    record = Record(np.datetime64(int(days[0]), "D"), values, readings, roles, settings.unit)
    return with_past_events(settings.applied_to(record)), notes.lines()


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
    for name in (date_name, settings.name_column, *settings.value_column):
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
    """Without the loads that never vary. Such points stay, for the task to set aside."""
    useless, idle_points = set(), []
    for name, values in daily.items():
        if values.nunique() > 1 or (name in roles.rainfall and values.any()):
            continue
        state = f"is always {values.iloc[0]:g}" if len(values) else "has no values"
        if name in roles.points:
            idle_points.append(f"{quoted(name)} {state}")
            continue
        if name == roles.level:
            raise InputError(f"the level {quoted(name)} {state}, so its effect cannot be learnt.")
        notes.add("Loads that never vary are left out", f"{quoted(name)} {state}")
        useless.add(name)
    if len(idle_points) == len(roles.points):
        raise InputError(f"no point has readings that vary: {listing(idle_points)}.")
    return Roles(
        points=roles.points,
        level=roles.level,
        downstream_level=None if roles.downstream_level in useless else roles.downstream_level,
        temperatures=tuple(name for name in roles.temperatures if name not in useless),
        rainfall=tuple(name for name in roles.rainfall if name not in useless),
    )
