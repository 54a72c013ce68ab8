"""From files and DataFrames to their columns, and from a name to the columns that bear it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from objectives.errors import InputError, unknown
from objectives.names import bare_key, name_key
from objectives.reading.columns import Column, columns_of
from objectives.reading.data_settings import FileForm
from objectives.reading.garbling import encoding_advice, note_unmatched_names
from objectives.reading.grid import Grid, frame_grid
from objectives.reading.header import TOP, find_header
from objectives.reading.notes import Notes, quoted
from objectives.reading.numbers import is_number
from objectives.reading.size_limits import check_limit
from objectives.reading.table import read_table
from objectives.reading.text import text_grid
from objectives.reading.workbook import is_workbook, sheet_grids

Source: TypeAlias = Path | str | pd.DataFrame


def read_columns(
    sources: Sequence[Source],
    form_of: Callable[[str], FileForm],
    names: Iterable[str],
    notes: Notes,
    strict_sheets: bool = True,
) -> list[Column]:
    """Every column of every table. A faulty sheet is passed over if it holds none of `names`."""
    wanted = {bare_key(name) for name in names}
    columns: list[Column] = []
    sheets_named: list[str] = []
    sheets_seen: list[str] = []
    cells = 0
    for number, source in enumerate(sources, 1):
        label = f"DataFrame {number}" if isinstance(source, pd.DataFrame) else Path(source).name
        form = form_of(label)
        sheets_named += form.sheets
        undated, has_dates = [], False
        for grid in _grids(source, label, form, sheets_seen):
            header = find_header(grid, form, wanted) if len(grid.cells) else None
            if header is None:
                undated.append(grid)
                continue
            has_dates = True
            cells += grid.cells.size
            check_limit("the input", cells, "cells in all")
            try:
                columns += columns_of(read_table(grid, header, form, wanted, notes), wanted)
            except InputError as fault:
                if grid.label == label or form.columns or _mentions(grid, wanted):
                    raise
                notes.add("Sheets that the study does not use are left out", str(fault)[:-1])
        # In a month without readings, one of several exports holds only its header.
        is_bare = len(sources) > 1 and [len(grid.cells) for grid in undated] == [1]
        if not has_dates and not (is_bare and not any(map(is_number, undated[0].cells[0]))):
            raise InputError(
                f"{label} has no column of dates. Expected is a table with one row for each "
                "date, such as 1986-10-31, 31.10.1986 or 19861031."
                + encoding_advice((g, cell) for g in undated for cell in g.cells[:TOP].ravel())
            )
        for grid in undated:
            notes.add("Left out for having no dated rows", grid.label)
    for sheet in sheets_named if strict_sheets and sheets_seen else ():
        if name_key(sheet) not in map(name_key, sheets_seen):
            raise unknown("sheet", sheet, sheets_seen)
    if not columns:
        raise InputError("the input has no column of values beside its dates.")
    note_unmatched_names(columns, wanted, notes)
    return columns


def find_columns(name: str, columns: Sequence[Column], others: Collection[str]) -> list[Column]:
    """At most one column of each table. `others` are all the names in use, each for its own."""
    taken = {name_key(other) for other in others} - {name_key(name)}
    found: dict[int, tuple[int, list[Column]]] = {}
    key, bare = name_key(name), bare_key(name)
    for column in columns:
        if bare not in column.bare_keys or column.key in taken:
            continue
        rank = 0 if column.name == name else 1 if column.key == key else 2
        best, rivals = found.get(id(column.table), (3, []))
        if rank <= best:
            found[id(column.table)] = (rank, [*rivals, column] if rank == best else [column])
    for _, (first, *rivals) in found.values():
        if any(
            (first.table.cells(r.index) != first.table.cells(first.index)).any() for r in rivals
        ):
            raise InputError(
                f"{first.table.grid.label} has {len(rivals) + 1} different columns named "
                f"{quoted(name)}. Give each its own name."
            )
    return [rivals[0] for _, rivals in found.values()]


def no_such_column(name: str, columns: Sequence[Column], known: Iterable[str] = ()) -> InputError:
    names = [*known, *(column.name for column in columns)]
    message = str(unknown("column", name, [quoted(other)[1:-1] for other in names[:200]]))
    for table in (column.table for column in columns):
        if table.header.row is None and not table.form.columns:
            return InputError(
                f"{message} {table.grid.label} has no header row: list its names in order as "
                "`columns` under [data]. If it has one, write its dates as 1986-10-31 06:00."
            )
    headings = ((c.table.grid, text) for c in columns for text in (c.name, *c.table.header.names))
    return InputError(message + encoding_advice(headings))


def _grids(source: Source, label: str, form: FileForm, sheets_seen: list[str]) -> Iterator[Grid]:
    if isinstance(source, pd.DataFrame):
        yield frame_grid(source, label)
        return
    path = Path(source)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the files in it.")
    if not path.is_file():
        raise InputError(f"there is no file {path}.")
    if not (size := path.stat().st_size):
        raise InputError(f"{label} is empty.")
    check_limit(label, size, "bytes")
    if is_workbook(path):
        yield from sheet_grids(path, form.sheets, sheets_seen)
    else:
        try:
            yield text_grid(path, form.encoding)
        except UnicodeError:
            raise InputError(f"{label} is not in the `encoding` given, {form.encoding}.") from None


def _mentions(grid: Grid, wanted: Collection[str]) -> bool:
    texts = [cell for cell in pd.unique(grid.cells.ravel()) if isinstance(cell, str) and cell]
    starts = tuple(filter(None, map(bare_key, (grid.title, *texts))))
    return not wanted or any(name.startswith(starts) for name in wanted)
