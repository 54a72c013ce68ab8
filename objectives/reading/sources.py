"""From files and DataFrames to their columns."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from objectives.errors import InputError, unknown
from objectives.names import bare_key, name_key
from objectives.reading.columns import Column, columns_of
from objectives.reading.data_settings import FileForm
from objectives.reading.dating import no_dates, with_plain_dates
from objectives.reading.folders import table_files
from objectives.reading.garbling import encoding_advice, note_unmatched_names
from objectives.reading.grid import Grid, frame_grid
from objectives.reading.header import find_header
from objectives.reading.notes import Notes, listing, quoted
from objectives.reading.size_limits import LIMITS, check_limit
from objectives.reading.table import read_table
from objectives.reading.text import text_grid
from objectives.reading.titles import titles_of
from objectives.reading.unread import Unread, holds_no_readings, refuse_faulty
from objectives.reading.workbook import is_workbook, sheet_grids

Source: TypeAlias = Path | str | pd.DataFrame
EMPTY_FILES = "Files without readings are passed over"
FAULTY_SHEETS = "Sheets that the study does not use are left out"
MOST_OFFERED = 60  # names, in place of one that is unknown


def read_columns(
    sources: Sequence[Source],
    form_of: Callable[[str], FileForm],
    names: Iterable[str],
    notes: Notes,
    strict_sheets: bool = True,
    unread: list[Unread] | None = None,
) -> list[Column]:
    """Every column of every table. An empty file is passed over with a note, among others.

    Args:
        sources: Files, folders, patterns and DataFrames.
        form_of: The settings for a file's name.
        names: Those looked for. A faulty sheet is passed over if it holds none of them.
        notes: Gains what was passed over.
        strict_sheets: Refuse a sheet in the settings that no workbook has.
        unread: Gains each empty or faulty file, and the reading goes on without it, unless no
            file is left. The caller then notes the errors, or raises them with `refuse_faulty`.
            Without this list, one error names all faulty files.
    """
    wanted = {bare_key(name) for name in names}
    columns: list[Column] = []
    passed: list[Unread] = []
    sheets_named: set[str] = set()
    sheets_seen: list[str] = []
    cells = 0
    labelled = list(_labelled(sources))
    namesakes = Counter(label for label, _ in labelled)
    for label, source in labelled:
        form, own_notes = form_of(label), Notes()
        sheets_named.update(form.sheets)
        grids: list[Grid] = []
        found, error = None, None
        try:
            for grid in _grids(source, label, form, sheets_seen):
                grids.append(grid)
                if (cells := cells + grid.cells.size) > LIMITS["cells in all"]:
                    break
            else:
                found = _columns_in(grids, label, form, wanted, own_notes)
        except InputError as fault:
            error = fault
        except OSError as fault:
            error = InputError(f"{label} cannot be opened: {fault.strerror}.")
        check_limit("the input", cells, "cells in all")
        if error and isinstance(source, Path) and namesakes[label] > 1:
            error = InputError(f"in {source.parent}, {error}")
        if found is None:
            path = source if isinstance(source, Path) else None
            passed.append(Unread.of(path, label, error, grids, form.ignore_in_titles))
            if error is None:
                notes.add(EMPTY_FILES, label)
        else:
            columns += found
            notes.extend(own_notes)
    if unread is None or not columns:
        refuse_faulty(passed)
    if unread is not None:
        unread += passed
    for sheet in sorted(sheets_named) if strict_sheets and sheets_seen else ():
        if name_key(sheet) not in map(name_key, sheets_seen):
            raise unknown("sheet", sheet, sheets_seen)
    if passed and not columns:
        empty = listing((file.label for file in passed), separator=", ")
        raise InputError(f"{empty} {'is' if len(passed) == 1 else 'are'} empty: no row has a date.")
    if not columns:
        raise InputError("the input has no column of values beside its dates.")
    note_unmatched_names(columns, wanted, notes)
    return columns


def _labelled(sources: Sequence[Source]) -> Iterator[tuple[str, Path | pd.DataFrame]]:
    seen: set[Path] = set()
    for number, source in enumerate(sources, 1):
        if isinstance(source, pd.DataFrame):
            yield f"DataFrame {number}", source
            continue
        paths = [path for path in table_files([source]) if path not in seen]
        seen.update(paths)
        yield from ((path.name, path) for path in paths)


def _columns_in(
    grids: Sequence[Grid], label: str, form: FileForm, wanted: Collection[str], notes: Notes
) -> list[Column] | None:
    """Those of one file. None if it is empty."""
    columns: list[Column] = []
    undated, faults = [], []
    for grid in grids:
        try:
            dated = with_plain_dates(grid, form, wanted, notes)
            header = find_header(dated, form, wanted)
            # The date in a title must not pass for a row of a table without a header.
            if header is None or (header.row is None and holds_no_readings(dated)):
                undated.append(grid)
                continue
            columns += columns_of(read_table(dated, header, form, wanted, notes), wanted)
        except InputError as fault:
            if grid.label == label or (wanted and (form.columns or _mentions(grid, form, wanted))):
                raise
            faults.append(fault)
            notes.add(FAULTY_SHEETS, str(fault)[:-1])
    if faults and not columns and not wanted:
        raise faults[0]
    if len(undated) == len(grids):
        if all(map(holds_no_readings, grids)):
            return None
        raise no_dates(label, grids, form)
    for grid in undated:
        notes.add("Left out for having no dated rows", grid.label)
    return columns


def no_such_column(name: str, columns: Sequence[Column], known: Iterable[str] = ()) -> InputError:
    titles = (column.titles[0] for column in columns if column.is_alone)
    names = list(dict.fromkeys([*known, *(column.name for column in columns), *titles]))
    if len(names) > MOST_OFFERED:
        key = name_key(name)
        names.sort(key=lambda other: -sum(map(str.__eq__, key, name_key(other))))
    message = str(unknown("column", name, [quoted(x)[1:-1] for x in names[:MOST_OFFERED]]))
    for table in (column.table for column in columns):
        if table.header.row is None and not table.form.columns:
            return InputError(
                f"{message} {table.grid.label} has no header row: list its names in order as "
                "`columns` under [data]. If it has one, write its dates as 1986-10-31 06:00."
            )
        if table.header.row is not None and bare_key(name) in map(bare_key, table.form.columns):
            return InputError(
                f"{message} {table.grid.label} has a header row, which outranks `columns` under "
                "[data]. Use its names, or delete that row."
            )
    headings = ((c.table.grid, text) for c in columns for text in (c.name, *c.table.header.names))
    return InputError(message + encoding_advice(headings))


def _grids(source: Source, label: str, form: FileForm, sheets_seen: list[str]) -> Iterator[Grid]:
    if isinstance(source, pd.DataFrame):
        yield frame_grid(source, label)
        return
    path = Path(source)
    if not path.is_file():
        raise InputError(f"there is no file {path}.")
    if not (size := path.stat().st_size):
        return
    check_limit(label, size, "bytes")
    if is_workbook(path):
        sheets = sheet_grids(path, form.sheets, sheets_seen)
        first = list(islice(sheets, 2))
        if len(first) == 1:
            first[0].book = path.stem
        yield from chain(first, sheets)
    else:
        try:
            yield text_grid(path, form.encoding)
        except UnicodeError:
            raise InputError(f"{label} is not in the `encoding` given, {form.encoding}.") from None


def _mentions(grid: Grid, form: FileForm, wanted: Collection[str]) -> bool:
    texts = [cell for cell in pd.unique(grid.cells.ravel()) if isinstance(cell, str) and cell]
    starts = tuple(filter(None, map(bare_key, (*titles_of(grid, form.ignore_in_titles), *texts))))
    return any(name.startswith(starts) for name in wanted)
