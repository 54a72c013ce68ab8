"""The values of every column that a study names."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.names import LENGTH_UNITS, TEMPERATURE_UNITS, name_key, split_unit
from objectives.reading.columns import Column
from objectives.reading.data_settings import DataSettings
from objectives.reading.garbling import encoding_advice, refuse_garbled_unit
from objectives.reading.notes import Notes, counted, listing, quoted
from objectives.reading.series import Series
from objectives.reading.sources import find_columns
from objectives.reading.suspects import Kind, is_carried_forward, is_running_total
from objectives.record import Roles
from objectives.units import is_length, is_other_than_length, point_unit, standard_spelling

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


def read_quantities(
    columns: Sequence[Column],
    roles: Roles,
    settings: DataSettings,
    notes: Notes,
    earlier: Mapping[str, np.ndarray] | None = None,
) -> dict[str, Quantity]:
    """For each name that some column bears.

    With `earlier` values the input is new, and however far a reading jumps, it is for the check
    to report and not for the reader to refuse.
    """
    kinds = kinds_of(roles)
    found = [
        Series(name, parts, settings.missing, settings.exclusions_of(name))
        for name in kinds
        if (parts := find_columns(name, columns, kinds))
    ]
    if strays := [stray for series in found for stray in series.strays]:
        raise InputError(
            f"text stands where a number belongs: {listing(map(str, strays))}. Correct it, or if "
            "it means that there is no value, add it to `missing` under [data]."
            + encoding_advice((stray.grid, stray.cell) for stray in strays)
        )
    used = {id(part) for series in found for part in series.parts}
    # A mistyped name loses its row, so the rarest names come first.
    for column in sorted(columns, key=lambda column: len(column.rows)):
        if column.is_long and id(column) not in used:
            place = column.table.grid.place(column.table.rows[column.rows[0]])
            rows = counted(len(column.rows), "row")
            notes.add("Names not in the study", f"{quoted(column.name)} ({rows}, from {place})")
    filled_until = next((x.last_filled_day for x in found if x.name == roles.level), np.inf)
    quantities = {}
    for series in found:
        name, kind = series.name, kinds[series.name]
        known = earlier[name] if earlier else np.empty(0)
        _check_units(series, kind, settings.unit)
        if kind == "point":
            _check_other_units(series, settings.unit, is_new=bool(earlier))
        if series.excluded:
            notes.add("Excluded", f"{counted(series.excluded, 'value')} of {quoted(name)}")
        series.drop_codes(kind, notes, known, filled_until)
        if (wild := series.screen(kind, notes, known)) and not earlier:
            raise InputError(
                f"{quoted(name)} is {wild}. Correct it, or under [data] add it to `missing` "
                "or exclude its date."
            )
        if kind == "rain" and not earlier and is_running_total(series.values):
            raise InputError(
                f"the rain {quoted(name)} hardly ever decreases, like a running total. Give the "
                "amount since the row before, or leave it out of `rainfall` under [data]."
            )
        if kind == "point" and is_carried_forward(series.values):
            notes.add("Most readings repeat the one before, as if copied down", quoted(name))
        # Only `check` looks within a day, and years of logger data are too large to hold twice.
        timed = series.timed(settings.repeated) if earlier and kind == "point" else NO_VALUES
        daily = series.daily(kind, settings.repeated, notes, known)
        quantities[name] = Quantity(daily, timed, series.parts)
    return quantities


def _check_units(series: Series, kind: Kind, study_unit: str) -> None:
    """Nothing is converted, so units must agree among the files and with the study."""
    units = TEMPERATURE_UNITS if kind == "temperature" else LENGTH_UNITS
    source, unit = f"the study's {quoted(series.name)}", units.get(split_unit(series.name)[1])
    if kind == "point":
        label = point_unit(series.name, study_unit) or study_unit
        source = "`unit` under [data]" if label == study_unit else source
        unit = units.get(name_key(label))
    for part in series.parts:
        refuse_garbled_unit(part)
        stated = units.get(part.unit)
        if stated and unit and stated != unit:
            raise InputError(
                f"{part.table.grid.label} gives {quoted(part.name)} in {stated}, "
                f"but {source} says {unit}. Units are not converted: make them agree."
            )
        if stated and not unit:
            source, unit = part.table.grid.label, stated


def _check_other_units(series: Series, study_unit: str, is_new: bool) -> None:
    """A flow or a pressure must not be labelled as a length, nor as another flow or pressure."""
    label = point_unit(series.name, study_unit)
    source = "`unit` under [data]" if label in ("", study_unit) else quoted(series.name)
    unit = label or study_unit
    # A saved model's names cannot be mended, and it may have been tuned on such files.
    if is_new and not is_other_than_length(label):
        unit = ""
    for part in series.parts:
        mixes_kinds = is_length(part.unit) and is_other_than_length(unit) and not is_new
        if not (is_other_than_length(part.unit) or mixes_kinds):
            continue
        stated = part.written_unit
        if is_new and not unit:
            source, unit = part.table.grid.label, stated
        if standard_spelling(stated) != standard_spelling(unit):
            renamed = quoted(f"{split_unit(series.name)[0]} ({stated})")
            way_out = f'write it as {renamed} in `points`, or set unit = "{stated}" for all points'
            files_agree = len({standard_spelling(x.unit) for x in series.parts if x.unit}) == 1
            raise InputError(
                f"{part.table.grid.label} gives {quoted(part.name)} in {stated}, but {source} "
                f"says {unit}. Units are not converted: "
                f"{way_out if files_agree and not is_new else 'make them agree'}."
            )
