"""Where a table starts among titles and units, and which column holds its dates."""

import datetime
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from objectives.errors import InputError
from objectives.names import as_text, bare_key, name_key, names_a_date, unit_of
from objectives.reading.data_settings import FileForm
from objectives.reading.dates import looks_like_date, resembles_date
from objectives.reading.grid import Grid
from objectives.reading.notes import listing, quoted
from objectives.reading.numbers import is_number

TOP = 300  # rows in which the header is looked for
_DATE_PARTS = (
    "year|yyyy|年份?|jahr|année|año",
    "month|mm|月份?|monat|mois|mes",
    "day|dd|日|tag|jour|día",
)
_SPREADSHEET_EPOCH = datetime.datetime(1899, 12, 30)


@dataclass
class Header:
    row: int | None
    names: list[str]
    date_columns: list[int]
    body: int
    """The first row below it."""


def find_header(grid: Grid, form: FileForm, wanted: Collection[str]) -> Header | None:
    """`wanted` holds the bare keys of the names looked for. None if no column holds dates."""
    dated = _each(looks_like_date, grid.cells[:TOP])
    if not _date_columns(grid, dated):
        _spell_out_dates(grid, form)
        dated = _each(looks_like_date, grid.cells[:TOP])
    if not (columns := _date_columns(grid, dated)):
        return None
    top = grid.cells[:TOP]
    has_date = np.asarray(dated[:, columns].any(axis=1))
    data = np.flatnonzero(has_date & (_each(is_number, top) & ~dated).any(axis=1))
    data = data if len(data) else np.flatnonzero(has_date)
    in_use = (top[data] != "").any(axis=0)

    def clues(row: int) -> tuple[int, bool]:
        known = len({bare_key(cell) for cell in top[row]}.intersection(wanted))
        return known, any(map(names_a_date, top[row, columns]))

    # A title may hold a date and a number, so a clear header counts even below such a row.
    sizes = {
        row: len({cell for cell in top[row, in_use] if cell != "" and not unit_of(cell)})
        for row in range(data[:3][-1])
        if not has_date[row]
        and not any(map(resembles_date, top[row, columns]))
        and (top[row, in_use] != "").sum()
        >= max(in_use.sum() / 2, 1 + (top[row, columns[0]] != ""))
        and (row < data[0] or any(clues(row)))
    }
    full = [
        row for row, size in sizes.items() if clues(row)[0] or size >= max(sizes.values()) * 0.7
    ]
    row = max(full, key=lambda row: (*clues(row), sizes[row]), default=None)
    if row is None or (form.columns and not any(clues(row))):
        return Header(None, _given_names(grid, form, data), columns, int(data[0]))
    names = [" ".join(as_text(cell).split()) for cell in top[row]]
    names[0] = names[0].removeprefix("# ")
    in_use[columns] = False
    incomplete = bool((top[row, in_use] == "").any()) or len(set(top[row, in_use])) < in_use.sum()
    if incomplete and row + 1 < data[0] and (top[row + 1, in_use & (top[row] == "")] != "").any():
        return Header(row, _two_rows(names, top[row + 1], groups_only=True), columns, row + 2)
    if (incomplete or not names[columns[0]]) and row and (top[row - 1] != "").sum() > 1:
        names = _two_rows([as_text(cell) for cell in top[row - 1]], top[row], groups_only=False)
    return Header(row, names, columns, row + 1)


def _two_rows(upper: list[str], lower: np.ndarray, groups_only: bool) -> list[str]:
    """Names from a merged heading over its columns' own, as `Pendulum 1` over `X` and `Y`."""
    own = [as_text(cell) for cell in lower]
    names, group = [], ""
    for column, (heading, name) in enumerate(zip(upper, own, strict=True)):
        group = heading or group
        is_grouped = not heading or (upper[column + 1 :][:1] == [""] and own[column + 1] != "")
        if not name or (groups_only and not is_grouped):
            names.append(heading)
        else:
            names.append(f"{group} {name}".strip() if own.count(name) > 1 else name)
    return names


def choose_date_column(grid: Grid, header: Header, form: FileForm) -> int:
    columns = header.date_columns
    named = [i for i in columns if form.date and bare_key(header.names[i]) == bare_key(form.date)]
    first, *others = named or [i for i in columns if names_a_date(header.names[i])] or columns
    body = grid.cells[header.body :]
    if any((body[:, i] != body[:, first]).any() for i in others):
        names = listing((quoted(header.names[i]) for i in (first, *others)), separator=", ")
        raise InputError(
            f"{grid.label} has {len(others) + 1} different columns of dates ({names}). Name one "
            "with `date` under [data], or put tables that stand side by side on their own sheets."
        )
    return first


def _each(test: Callable[[object], bool], cells: np.ndarray) -> np.ndarray:
    return np.vectorize(test, otypes=[bool])(cells)


def _date_columns(grid: Grid, dated: np.ndarray) -> list[int]:
    """Those mostly filled with dates, from their first date down."""
    counts = dated.sum(axis=0)
    filled = ((grid.cells[:TOP] != "") & (dated.cumsum(axis=0) > 0)).sum(axis=0)
    counts[3 * counts < filled] = 0
    return np.flatnonzero((counts > 0) & (2 * counts > counts.max(initial=0))).tolist()


def _given_names(grid: Grid, form: FileForm, data: np.ndarray) -> list[str]:
    total = grid.cells.shape[1]
    width = total if grid.widths is None else int(np.median(grid.widths[data]))
    used = int(np.flatnonzero((grid.cells[data, :width] != "").any(axis=0))[-1]) + 1
    if form.columns and not used <= len(form.columns) <= width:
        raise InputError(
            f"{grid.label} has no header row and {width} columns, "
            f"but `columns` under [data] names {len(form.columns)}."
        )
    names = list(form.columns) or [f"{grid.title} {number + 1}" for number in range(width)]
    return names + [""] * (total - len(names))


def _spell_out_dates(grid: Grid, form: FileForm) -> None:
    """Year, month and day columns and a spreadsheet's day numbers are dates by their names."""
    for row, cells in enumerate(grid.cells[:TOP]):
        keys = [name_key(cell) for cell in cells]
        parts = [[i for i, key in enumerate(keys) if re.fullmatch(p, key)] for p in _DATE_PARTS]
        if all(parts):
            year, month, day = (found[0] for found in parts)
            for below in grid.cells[row + 1 :]:
                if is_number(below[year]):
                    below[year] = "-".join(as_text(below[i]) for i in (year, month, day))
                    below[[month, day]] = ""
            cells[[year, month, day]] = form.date or "Date", "", ""
            return
        for column, cell in enumerate(cells):
            if names_a_date(cell) or (form.date and keys[column] == name_key(form.date)):
                for below in grid.cells[row + 1 :]:
                    text = as_text(below[column]).replace(",", ".")
                    if re.fullmatch(r"[1-6]\d{4}(\.\d*)?", text):
                        below[column] = _SPREADSHEET_EPOCH + datetime.timedelta(float(text))
