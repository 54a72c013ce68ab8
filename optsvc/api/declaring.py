"""Adding the `[data.point.NAME]` tables of a study file to a saved model."""

import json
import warnings
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Any

from objectives.errors import InputError
from objectives.forecasting import model_folder
from objectives.names import bare_key, name_key
from objectives.reading import DataSettings
from objectives.reading.data_settings import with_units_in_tables
from objectives.reading.notes import listing
from optsvc.config.study_file import checked_table, read_tables

_IDENTITIES: dict[str, Callable[[Any], Any]] = {
    "events": itemgetter("date"),
    "other_names": name_key,
}
"""What makes an item of a list the same as one that the model has."""


def declare(
    folder: str | PathLike[str],
    tables: str | PathLike[str] | Mapping[str, Any],
    notify: Callable[[str], object] = warnings.warn,
) -> list[str]:
    """Add to what a saved model knows of its instruments. Returns a line for each change.

    What the tables do not mention stays as it is. Events and other names are added to the model's,
    an event replaces one of the same date, and an empty list removes them all.

    Args:
        folder: The folder named `model` that `tune` writes.
        tables: A TOML file with `[data.point.NAME]` tables, such as the study file, or a dict of
            that shape: `{"data": {"point": {"P1": {"unit": "m"}}}}`.
        notify: Takes each note. By default notes are warnings.
    """
    description, _, record = model_folder.read(Path(folder))
    old = description.data or DataSettings.for_record(record)

    def with_tables(point: Mapping[str, Any]) -> DataSettings:
        return checked_table(DataSettings, "data", old.model_dump() | {"point": point})

    given = with_tables(_point_tables(tables, old, notify)).point
    merged = {
        name: _merged(old.of_point(name).model_dump(), table.model_dump(exclude_unset=True))
        for name, table in given.items()
    }
    new = with_tables(old.point | merged)
    changes = []
    for name, table in given.items():
        before, after = old.of_point(name), new.of_point(name)
        changes += [f"{name}: {x}." for x in _changes("", before.model_dump(), after.model_dump())]
        kept = [_shown(event.model_dump()) for event in after.events if event not in table.events]
        if kept and after.events != before.events:  # A corrected date must not count twice.
            notify(f"{name} also keeps {listing(kept)}. To start anew, first declare events = [].")
    if changes:
        model_folder.write_data(Path(folder), new)
    return changes


def _point_tables(
    given: str | PathLike[str] | Mapping[str, Any],
    model: DataSettings,
    notify: Callable[[str], object],
) -> dict[str, Any]:
    """Without those of the points that the study has gained since the model was tuned."""
    content = given if isinstance(given, Mapping) else read_tables(Path(given).expanduser())
    data = content.get("data")
    if isinstance(data, Mapping) and "units" in data:
        data = with_units_in_tables(data, model.points)
    if not (isinstance(data, Mapping) and isinstance(tables := data.get("point"), Mapping)):
        source = "the dict" if isinstance(given, Mapping) else given
        raise InputError(f"{source} has no table such as [data.point.P1] to add.")
    points = data.get("points")
    listed = map(bare_key, points if isinstance(points, list | tuple) else [points or ""])
    gained = set(listed) - set(map(bare_key, model.points))
    if passed := [name for name in tables if bare_key(name) in gained]:
        notify(f"Passed over, as the model has no such point: {listing(passed)}.")
    return {name: table for name, table in tables.items() if name not in passed}


def _merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    merged = old | new
    for key, value in new.items():
        if isinstance(value, dict) and value:
            merged[key] = _merged(old[key], value)
        elif key in _IDENTITIES and value:
            merged[key] = list({_IDENTITIES[key](x): x for x in (*old[key], *value)}.values())
    return merged


def _changes(path: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(new, dict):
        for key in new:
            yield from _changes(f"{path}.{key}".lstrip("."), old[key], new[key])
    elif isinstance(new, tuple):
        yield from (f"{path} loses {_shown(item)}" for item in old if item not in new)
        yield from (f"{path} gains {_shown(item)}" for item in new if item not in old)
    elif old != new:
        yield f"{path} was {_shown(old)} and is now {_shown(new)}"


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        size = "" if value["size"] is None else f" of {value['size']:+g}"
        return f"a {value['kind']}{size} on {value['date']}"
    if isinstance(value, date):
        return str(value)
    return "unset" if value is None else json.dumps(value, ensure_ascii=False)
