"""A grid's dated rows under their names. Every other row is accounted for."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.names import name_key, split_unit, unit_of
from objectives.reading.damage import check_one_table, check_undated, check_widths, check_years
from objectives.reading.data_settings import FileForm
from objectives.reading.dates import read_dates, time_of_day
from objectives.reading.grid import Grid
from objectives.reading.header import TOP, Header, choose_date_column
from objectives.reading.notes import Notes, quoted
from objectives.reading.numbers import habits_of, rough_values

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
    year_first: bool | None
    """None unless its years have two digits and could stand at either end."""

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

    rows, days, seconds, year_first = read_dates(
        grid.cells[header.body :, date], form, place, notes
    )
    rows += header.body
    if not len(rows):
        raise InputError(f"{grid.label} has no dated rows below its header.")
    check_widths(grid, header, rows)
    check_one_table(grid, header, date, rows)
    check_years(days, lambda i: place(rows[i] - header.body))
    units = [split_unit(name)[1] for name in header.names]
    for row in np.setdiff1d(np.arange(header.body, len(grid.cells)), rows):
        cells = grid.cells[row]
        check_undated(grid, header, row, date, rows, wanted)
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
    return Table(grid, form, header, date, others, units, rows, days, seconds, year_first)


def _times(cells: np.ndarray, name: str) -> np.ndarray | None:
    """Seconds after midnight, if this column holds the time of day."""
    by_name = name_key(name) in _HOUR_NAMES
    first = next((cell for cell in cells[:TOP] if cell != ""), "")
    if time_of_day(first) is None and not by_name:
        return None
    codes, distinct = pd.factorize(cells)
    if time_of_day(first) is None:
        return _plain_hours(distinct)[codes]
    return np.array([time_of_day(cell) or 0 for cell in distinct])[codes]


def _plain_hours(cells: np.ndarray) -> np.ndarray:
    """Seconds after midnight, of 6 or 0630. Anything else only tells rows apart."""
    hours = np.nan_to_num(rough_values(cells, ()))
    if hours.max() > 24:
        hours = hours // 100 + hours % 100 / 60
    if hours.min() < 0 or hours.max() > 24 or len(np.unique(hours)) < (cells != "").sum():
        return np.arange(len(cells))
    return np.round(3600 * hours).astype(np.int64)
