"""A grid's dated rows under their names. Every other row is accounted for."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from objectives.errors import InputError
from objectives.names import name_key, split_unit, unit_of
from objectives.reading.cell_units import without_unit
from objectives.reading.damage import check_one_table, check_undated, check_widths, check_years
from objectives.reading.data_settings import FileForm
from objectives.reading.dates import read_dates
from objectives.reading.grid import TOP, Grid
from objectives.reading.header import Header, choose_date_column
from objectives.reading.notes import Notes, quoted
from objectives.reading.numbers import DECIMAL, EITHER, habits_of
from objectives.reading.times import find_times

_PROCESSING = re.compile("smp|avg|min|max|tot|std|tm[nx]|wvc|")
"""The last row of a Campbell logger's header."""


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
    cell_units: dict[int, str]
    """By column, the unit that followed each value."""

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
        return grid.place(header.body + row, header.names[date] or date + 1)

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
        elif row < rows[0] and all(map(_PROCESSING.fullmatch, map(name_key, cells))):
            continue
        elif name_key(cells[date]) != name_key(header.names[date]) or cells[date] == "":
            first = next(cell for cell in cells if cell != "")
            notes.add("Rows without a date are left out", f"{grid.place(row)} ({quoted(first)})")
    others = [i for i, name in enumerate(header.names) if name and i not in header.date_columns]
    times, time_columns = find_times(grid.cells, rows, header.names, others, date)
    seconds = seconds if times is None or seconds.any() else times
    others = [column for column in others if column not in time_columns]
    cell_units = {}
    for column in others:
        if found := without_unit(grid.cells[rows, column], units[column]):
            grid.cells[rows, column], cell_units[column] = found
            units[column] = unit_of(found[1])
    table = Table(
        grid, form, header, date, others, units, rows, days, seconds, year_first, cell_units
    )
    # Semicolons usually go with decimal commas, and so with points between thousands.
    if grid.delimiter == ";" and not form.decimal:
        habits = table.number_habits
        if EITHER + "." in habits and not habits & {DECIMAL + ".", DECIMAL + ","}:
            notes.add('Numbers such as 2.100 are read as 2.1, unless decimal = ","', grid.label)
    return table
