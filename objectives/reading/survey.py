"""What some files hold, before anyone has said what their columns are for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from objectives.reading.columns import Column
from objectives.reading.data_settings import FileForm
from objectives.reading.notes import Notes
from objectives.reading.series import Series, Stray
from objectives.reading.sources import read_columns
from objectives.reading.suspects import Kind
from objectives.reading.table import Table


@dataclass
class Found:
    """One quantity, from all the files and sheets that have it."""

    name: str
    unit: str
    values: pd.Series
    """Indexed by day since 1970, without codes and spikes."""
    strays: list[Stray]
    is_text: bool

    @property
    def interval(self) -> float:
        return float(np.median(np.diff(self.values.index))) if len(self.values) > 1 else 0.0

    @property
    def longest_gap(self) -> int:
        return int(np.diff(self.values.index).max(initial=1)) - 1


@dataclass
class Survey:
    tables: list[Table]
    found: list[Found]
    notes: list[str]


def survey(paths: Sequence[Path], form: FileForm, kind_of: Callable[[str, str], Kind]) -> Survey:
    """`kind_of` says from a name and a unit which values are to be thought suspect."""
    notes = Notes()
    columns = read_columns(paths, lambda _: form, (), notes)
    found = []
    for series in _all_series(columns):
        unit = next((part.unit for part in series.parts if part.unit), "")
        kind, is_text = kind_of(series.name, unit), len(series.strays) > len(series.values)
        series.drop_codes(kind, notes)
        series.screen(kind, notes)
        values = series.daily(kind, "mean", Notes())
        found.append(Found(series.name, unit, values, series.strays, is_text))
    tables = {id(column.table): column.table for column in columns}
    return Survey(list(tables.values()), found, notes.lines())


def _all_series(columns: Sequence[Column]) -> Iterator[Series]:
    namesakes: dict[str, list[Column]] = {}
    for column in columns:
        namesakes.setdefault(column.bare_keys[0], []).append(column)
    for parts in namesakes.values():
        tables = {id(part.table) for part in parts}
        if len(tables) == len(parts) > 1 and _are_different_instruments(parts):
            yield from (Series(part.qualified_name, [part]) for part in parts)
        elif len(tables) < len(parts):  # such as `Level (m)` beside `Level (ft)`
            names = dict.fromkeys(part.name for part in parts)
            yield from (Series(x, [part for part in parts if part.name == x]) for x in names)
        else:
            yield Series(parts[0].name, parts)


def _are_different_instruments(parts: Sequence[Column]) -> bool:
    """Files that follow one another in time hold one quantity. Those side by side hold several."""
    spans = np.array([(part.table.days.min(), part.table.days.max()) for part in parts])
    if np.diff(spans).sum() < 1.5 * np.ptp(spans):
        return False
    each = [Series(part.name, [part]).daily("point", "mean", Notes()) for part in parts]
    side_by_side = pd.concat(each, axis=1).sort_index().interpolate("index", limit_area="inside")
    shared = side_by_side[side_by_side.count(axis=1) > 1]
    return bool((shared.max(axis=1) > shared.min(axis=1)).mean() > 0.5)
