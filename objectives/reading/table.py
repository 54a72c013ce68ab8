"""A grid's dated rows under their names. Every other row is accounted for."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.reading.dates import read_dates, time_of_day
from objectives.reading.grid import Grid
from objectives.reading.header import TOP, Header, choose_date_column, resembles_date
from objectives.reading.names import as_text, bare_key, name_key, names_a_date, split_unit, unit_of
from objectives.reading.notes import Notes, counted, quoted
from objectives.reading.numbers import habits_of, is_number
from objectives.reading.settings import FileForm

_HOUR_NAMES = {"hour", "hh", "hhmm", "time", "heure", "stunde", "hora", "时", "小时"}


@dataclass
class Table:
    grid: Grid
    form: FileForm
    header: Header
    date_column: int
    value_columns: list[int]
    units: list[str]
    rows: np.ndarray
    """The grid's rows that have a date."""
    days: np.ndarray
    seconds: np.ndarray

    def cells(self, column: int) -> np.ndarray:
        return self.grid.cells[self.rows, column]

    @cached_property
    def number_habits(self) -> set[str]:
        sample = self.rows[:: max(1, len(self.rows) // TOP)]
        return habits_of(self.grid.cells[sample][:, self.value_columns].ravel())


def read_table(
    grid: Grid, header: Header, form: FileForm, wanted: Collection[str], notes: Notes
) -> Table:
    date = choose_date_column(grid, header, form)

    def place(row: int) -> str:
        return f"{grid.place(header.body + row)}, column {quoted(header.names[date] or date + 1)}"

    rows, days, seconds = read_dates(grid.cells[header.body :, date], form.day_first, place)
    rows += header.body
    if not len(rows):
        raise InputError(f"{grid.label} has no dated rows below its header.")
    _check_widths(grid, header, rows)
    units = [split_unit(name)[1] for name in header.names]
    for row in np.setdiff1d(np.arange(header.body, len(grid.cells)), rows):
        cells = grid.cells[row]
        _check_undated(grid, header, row, date, rows, wanted)
        if row < rows[0] and any(map(unit_of, cells)):
            units = [unit or unit_of(cell) for unit, cell in zip(units, cells, strict=True)]
        elif name_key(cells[date]) != name_key(header.names[date]) or cells[date] == "":
            first = next(cell for cell in cells if cell != "")
            notes.add("Rows without a date are left out", f"{grid.place(row)} ({quoted(first)})")
    others = [i for i, name in enumerate(header.names) if name and i not in header.date_columns]
    for column in others:
        if (times := _times(grid.cells[rows, column], header.names[column])) is not None:
            seconds = seconds if seconds.any() else times
            others.remove(column)
            break
    return Table(grid, form, header, date, others, units, rows, days, seconds)


def _check_undated(
    grid: Grid, header: Header, row: int, date: int, dated: np.ndarray, wanted: Collection[str]
) -> None:
    """Remarks, totals and repeats of the header may be passed over. Data may not."""
    cells = grid.cells[row]
    column = quoted(header.names[date] or date + 1)
    if resembles_date(cells[date]):
        raise InputError(
            f"{grid.place(row)}, column {column}: {quoted(cells[date])} is not a date."
        )
    if not dated[0] < row < dated[-1]:
        return
    is_labelled = re.search(r"^#|^//|[^\W\d]", as_text(cells[date])) or (
        as_text(cells[0]).startswith(("#", "//"))
    )
    if any(map(is_number, cells)) and not is_labelled:
        raise InputError(f"{grid.place(row)}, column {column}: the row has values but no date.")
    keys, names = [bare_key(cell) for cell in cells], [bare_key(name) for name in header.names]
    familiar = sum(key in names or key in wanted for key in keys if key) + names_a_date(cells[date])
    if keys != names and familiar > 1 and not any(map(is_number, cells)):
        raise InputError(
            f"{grid.place(row)}: a second header with other columns starts here. "
            "Put each table in its own file or sheet."
        )


def _check_widths(grid: Grid, header: Header, rows: np.ndarray) -> None:
    """A lost or extra separator moves values into their neighbours' columns."""
    if grid.widths is None:
        return
    rows = rows[(grid.cells[rows] != "").sum(axis=1) > 1]
    if not len(rows):
        return
    widths = grid.widths[rows]
    usual = int(np.bincount(widths).argmax())
    named = max(i for i, name in enumerate(header.names) if name) + 1
    room = max(usual, named) if header.row is None else int(grid.widths[header.row])
    damaged = (grid.cells[rows, room:] != "").any(axis=1)
    uneven = widths != usual
    # Some programs leave out the empty cells at the end of every row.
    habitual = uneven.sum() >= max(2, len(rows) / 20) and header.row is not None
    if grid.by_spaces or widths.max() < named:
        damaged |= widths != room
    elif not habitual:
        damaged |= uneven & ((widths != room) | (usual > room))
    if damaged.any():
        row, width = rows[damaged][0], int(widths[damaged][0])
        expected = room if width == usual else usual
        side = "it ends before" if width < named else "it runs past"
        advice = "Write NaN for a missing value" if grid.by_spaces else "Mend its separators"
        more = f" {counted(damaged.sum() - 1, 'more row')} like it." if damaged.sum() > 1 else ""
        raise InputError(
            f"{grid.place(row)} is damaged: it has {counted(width, 'cell')} where {expected} are "
            f"expected, so {side} column {quoted(header.names[min(width, named - 1)])}. "
            f"{advice}.{more}"
        )


def _times(cells: np.ndarray, name: str) -> np.ndarray | None:
    """Seconds after midnight, if this column holds the time of day."""
    by_name = name_key(name) in _HOUR_NAMES
    first = next((cell for cell in cells[:TOP] if cell != ""), "")
    if time_of_day(first) is None and not by_name:
        return None
    codes, distinct = pd.factorize(cells)
    if time_of_day(first) is None:
        return codes  # hours as plain numbers: all that matters is which rows share one
    return np.array([time_of_day(cell) or 0 for cell in distinct])[codes]
