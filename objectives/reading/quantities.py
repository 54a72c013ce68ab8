"""The values of every column that a study names."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.reading.columns import Column
from objectives.reading.data_settings import DataSettings, Exclusion
from objectives.reading.lookup import ColumnIndex
from objectives.reading.notes import Notes, counted, quoted
from objectives.reading.obstacles import Obstacles
from objectives.reading.series import Series
from objectives.reading.stated_units import check_load_unit, check_point_unit
from objectives.reading.suspects import Kind, is_carried_forward, is_running_total
from objectives.record import Event, Roles

NO_VALUES = pd.Series([], np.empty(0, np.int64), float)


class Quantity(NamedTuple):
    daily: pd.Series
    """Indexed by day since 1970."""
    timed: pd.Series
    """A point's values in new input that have a time of day, indexed by stamp."""
    columns: Sequence[Column]


def kinds_of(roles: Roles) -> dict[str, Kind]:
    kinds: dict[str, Kind] = dict.fromkeys(roles.points, "point")
    kinds |= dict.fromkeys(roles.loads, "level")
    kinds |= dict.fromkeys(roles.temperatures, "temperature")
    return kinds | dict.fromkeys(roles.rainfall, "rain")


def all_names(roles: Roles, settings: DataSettings) -> list[str]:
    return [each for name in (*roles.points, *roles.loads) for each in settings.names_of(name)]


def read_quantities(
    columns: Sequence[Column],
    roles: Roles,
    settings: DataSettings,
    notes: Notes,
    obstacles: Obstacles,
    earlier: Mapping[str, pd.Series] | None = None,
) -> dict[str, Quantity]:
    """For each name that some column bears. What cannot be read is added to `obstacles`.

    With `earlier` values the input is new, and however far a reading jumps, it is for the check
    to report and not for the reader to leave out.
    """
    kinds, index = kinds_of(roles), ColumnIndex(columns, all_names(roles, settings))
    quantities: dict[str, Quantity] = {}
    filled_until = np.inf
    for name in sorted(kinds, key=lambda name: name != roles.level):
        parts: list[Column] = []
        try:
            found = (x for own in settings.names_of(name) for x in index.find(own))
            if not (parts := list({id(part): part for part in found}.values())):
                continue
            series = _in_service(name, parts, settings, notes)
            obstacles.add_strays(name, series.strays)
            if name == roles.level:
                filled_until = series.last_filled_day
            known = earlier[name] if earlier else None
            quantities[name] = _quantity(series, kinds[name], settings, notes, known, filled_until)
        except InputError as error:
            obstacles.add(name, error)
            quantities[name] = Quantity(NO_VALUES, NO_VALUES, parts)
    _note_unused_names(columns, quantities, notes)
    return {name: quantities[name] for name in kinds if name in quantities}


def _in_service(name: str, parts: list[Column], settings: DataSettings, notes: Notes) -> Series:
    exclusions = settings.exclusions_of(name)
    if retired := settings.of_point(name).retired_from:
        exclusions.append(Exclusion(start=retired))
    series = Series(name, parts, settings.missing, exclusions)
    if series.excluded:
        why = f" (retired from {retired})" if retired else ""
        notes.add("Excluded", f"{counted(series.excluded, 'value')} of {quoted(name)}{why}")
    return series


def _quantity(
    series: Series,
    kind: Kind,
    settings: DataSettings,
    notes: Notes,
    earlier: pd.Series | None,
    filled_until: float,
) -> Quantity:
    name, is_new = series.name, earlier is not None
    known = np.empty(0) if earlier is None else earlier.to_numpy()
    if kind == "point":
        check_point_unit(series, settings, notes, is_new)
    else:
        check_load_unit(series, kind)
    series.drop_codes(kind, notes, known, filled_until)
    if kind == "point":
        # A growing file still holds the wild values that the study left out.
        before = np.inf if earlier is None else earlier.index.to_numpy().max(initial=-(2**31))
        series.drop_lone_wild_values(notes, known, before)
        _note_far_values(series, settings.of_point(name).events, earlier, notes)
    elif (wild := series.screen(kind, notes, known)) and not is_new:
        raise InputError(
            f"{quoted(name)} is {wild}. Correct it, or under [data] add it to `missing` "
            "or exclude its date."
        )
    if kind == "rain" and not is_new and is_running_total(series.values):
        raise InputError(
            f"the rain {quoted(name)} hardly ever decreases, like a running total. Give the "
            "amount since the row before, or leave it out of `rainfall` under [data]."
        )
    if kind == "point" and is_carried_forward(series.values) and np.ptp(series.values):
        notes.add("Most readings repeat the one before, as if copied down", quoted(name))
    # Only `check` looks within a day, and years of logger data are too large to hold twice.
    timed = series.timed(settings.repeated) if is_new and kind == "point" else NO_VALUES
    return Quantity(series.daily(kind, settings.repeated, notes, known), timed, series.parts)


def _note_far_values(
    series: Series, events: Sequence[Event], earlier: pd.Series | None, notes: Notes
) -> None:
    """Among those on the same zero."""
    days = (np.datetime64(event.date, "D").astype(int) for event in events)
    known = NO_VALUES if earlier is None else earlier
    for first, stop in pairwise([-np.inf, *days, np.inf]):
        part, read = series.copy(), series.entries["day"]
        part.entries = series.entries[(first <= read) & (read < stop)]
        part.screen("point", notes, known[(first <= known.index) & (known.index < stop)].to_numpy())


def _note_unused_names(
    columns: Sequence[Column], quantities: Mapping[str, Quantity], notes: Notes
) -> None:
    used = {id(part) for quantity in quantities.values() for part in quantity.columns}
    # A mistyped name loses its row, so the rarest names come first.
    for column in sorted(columns, key=lambda column: len(column.rows)):
        if column.is_long and id(column) not in used:
            place = column.table.grid.place(column.table.rows[column.rows[0]])
            rows = counted(len(column.rows), "row")
            notes.add("Names not in the study", f"{quoted(column.name)} ({rows}, from {place})")
