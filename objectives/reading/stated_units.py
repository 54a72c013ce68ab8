"""Nothing is converted, so units must agree among the files and with the study."""

import json

from objectives.errors import InputError
from objectives.names import LENGTH_UNITS, TEMPERATURE_UNITS, split_unit
from objectives.reading.data_settings import DataSettings
from objectives.reading.garbling import refuse_garbled_unit
from objectives.reading.notes import Notes, quoted
from objectives.reading.obstacles import UndeclaredUnit
from objectives.reading.series import Series
from objectives.reading.suspects import Kind
from objectives.units import (
    is_length,
    is_other_than_length,
    point_unit,
    standard_spelling,
    unit_in_name,
)

_STUDY = "`unit` under [data]"


def check_load_unit(series: Series, kind: Kind) -> None:
    units = TEMPERATURE_UNITS if kind == "temperature" else LENGTH_UNITS
    source, unit = f"the study's {quoted(series.name)}", units.get(split_unit(series.name)[1])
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


def check_point_unit(series: Series, settings: DataSettings, notes: Notes, is_new: bool) -> None:
    """Against the point's label or, where that is no known unit, against its first file."""
    name, declared = series.name, settings.of_point(series.name).unit
    unit = declared or point_unit(name, settings.unit) or settings.unit
    key = json.dumps(name, ensure_ascii=False)
    source = (
        f"[data.point.{key}]" if declared else _STUDY if unit == settings.unit else quoted(name)
    )
    stating = []
    for part in series.parts:
        refuse_garbled_unit(part)
        # Release 0.1.0 knew no other spellings of a length, and took them under any `unit`.
        is_known = part.unit in LENGTH_UNITS or (is_length(part.unit) and source != _STUDY)
        if is_known or is_other_than_length(part.unit):
            stating.append(part)
    if not stating:
        return
    first = stating[0]
    # A model of release 0.1.0 may have been tuned on flows that it labels mm.
    is_unstated = is_new and not declared and not unit_in_name(name)
    if is_mislabelled := is_unstated and is_length(unit) != is_length(first.unit):
        notes.add(
            "The files state a unit that the model does not know. If it is right, declare it",
            f"{quoted(name)} in {first.written_unit}",
        )
    if is_mislabelled or not (is_length(unit) or is_other_than_length(unit)):
        source, unit = first.table.grid.label, first.written_unit
    for part in stating:
        if standard_spelling(part.unit) != standard_spelling(unit):
            stated = LENGTH_UNITS.get(part.unit, part.written_unit)
            clash = (
                f"{part.table.grid.label} gives {quoted(part.name)} in {stated}, but {source} "
                f"says {unit}. Units are not converted"
            )
            if is_new or len({standard_spelling(x.unit) for x in stating}) > 1:
                raise InputError(f"{clash}: make them agree.")
            message = f'{clash}: set unit = "{stated}" under [data.point.{key}].'
            if source == _STUDY and name not in settings.point:
                raise UndeclaredUnit(message, name, stated)
            raise InputError(message)
