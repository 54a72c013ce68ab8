"""Columns that a model does not know, and the points whose place they may have taken."""

from collections.abc import Collection, Mapping, Sequence
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from objectives.reading.columns import Column
from objectives.reading.notes import Notes, iso, listing, quoted
from objectives.reading.numbers import rough_values
from objectives.reading.suspects import are_codes

LACKING = "Points that the new input lacks"
MOST_SUCCESSORS = 3


def unknown_columns(
    columns: Sequence[Column], used: Sequence[Column], missing: Collection[float | str]
) -> dict[str, np.ndarray]:
    """For each unused column that holds numbers, the days on which it does."""
    used_ids, used_names = set(map(id, used)), {column.name for column in used}
    # A battery's voltage beside an instrument's value is no other instrument.
    taken = {id(column.table) for column in used if column.is_alone and not column.is_long}
    found: dict[str, list[np.ndarray]] = {}
    for column in columns:
        if id(column) in used_ids or id(column.table) in taken:
            continue
        values = rough_values(column.cells(column.rows), missing)
        days, values = column.table.days[column.rows][~np.isnan(values)], values[~np.isnan(values)]
        if len(days := days[~are_codes(values, np.empty(0), "point")]):
            name = column.qualified_name if column.name in used_names else column.name
            found.setdefault(name, []).append(days)
    return {name: np.unique(np.concatenate(days)) for name, days in found.items()}


def successors_of(
    points: Mapping[str, pd.Series], unknown: Mapping[str, np.ndarray]
) -> dict[str, tuple[str, ...]]:
    """The unknown columns that begin where a point ends, the most similar name first."""
    successors = {}
    for point, values in points.items():
        names = [name for name, days in unknown.items() if _takes_over(days, values.index)]
        likeness = {name: SequenceMatcher(None, point, name).ratio() for name in names}
        if names:
            names.sort(key=likeness.__getitem__, reverse=True)
            successors[point] = tuple(names[:MOST_SUCCESSORS])
    return successors


def note_vanished(
    points: Mapping[str, pd.Series], successors: Mapping[str, Sequence[str]], notes: Notes
) -> None:
    is_scenario = not any(map(len, points.values()))
    for point, values in points.items():
        names = listing(map(quoted, successors.get(point, ())), separator=", ")
        if len(values) and names:
            notes.add(
                "Points that stop where an unknown column begins",
                f"{quoted(point)} after {iso(values.index[-1])} (then {names})",
            )
        elif names:
            notes.add(LACKING, f"{quoted(point)} (it has {names})")
        elif not len(values) and not is_scenario:
            notes.add(LACKING, quoted(point))


def _takes_over(days: np.ndarray, read: pd.Index) -> bool:
    if not len(read):
        return True
    return days[-1] > read[-1] and not ((days >= read[0]) & (days <= read[-1])).any()
