"""Where a table starts among titles and units, and which column holds its dates."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from objectives.errors import InputError
from objectives.names import as_text, bare_key, names_a_date, unit_of
from objectives.reading.data_settings import FileForm
from objectives.reading.dates import on_same_day, resembles_date
from objectives.reading.grid import TOP, Grid, each
from objectives.reading.notes import listing, quoted
from objectives.reading.numbers import is_number


@dataclass
class Header:
    row: int | None
    names: list[str]
    date_columns: list[int]
    body: int
    """The first row below it."""


def find_header(grid: Grid, form: FileForm, wanted: Collection[str]) -> Header | None:
    """`wanted` holds the bare keys of the names looked for. None if no column holds dates."""
    if not len(grid.cells) or not (columns := grid.date_columns):
        return None
    header = _header_above(grid, columns, form, wanted)
    header.names = ["" if i in grid.spent else name for i, name in enumerate(header.names)]
    return header


def is_count_line(cells: np.ndarray) -> bool:
    """Such as `59, 3`, for the rows and columns that follow."""
    filled = cells[cells != ""]
    are_counts = all(re.fullmatch(r"\d{1,7}", as_text(cell)) for cell in filled)
    return are_counts and len(filled) <= 3 and cells[0] != ""


def _header_above(
    grid: Grid, columns: list[int], form: FileForm, wanted: Collection[str]
) -> Header:
    top, dated = grid.cells[:TOP], grid.top_dates
    has_date = np.asarray(dated[:, columns].any(axis=1))
    data = np.flatnonzero(has_date & (each(is_number, top) & ~dated).any(axis=1))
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
        and not is_count_line(top[row])
        and not any(map(resembles_date, top[row, columns]))
        and (top[row, in_use] != "").sum()
        >= max(in_use.sum() / 2, 1 + (top[row, columns[0]] != ""))
        and (row < data[0] or any(clues(row)))
    }
    full = [
        row for row, size in sizes.items() if clues(row)[0] or size >= max(sizes.values()) * 0.7
    ]
    row = max(full, key=lambda row: (*clues(row), sizes[row]), default=None)
    if row is None or (
        form.columns and not any(clues(row)) and not _names_all(top[row], in_use, columns)
    ):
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


def _names_all(cells: np.ndarray, in_use: np.ndarray, date_columns: list[int]) -> bool:
    """Whether a row gives each column of values a name, as a title or a row of units does not."""
    names = np.delete(cells, date_columns)[np.delete(in_use, date_columns)]
    is_title = as_text(cells[0]).endswith((":", "="))
    if is_title or (cells[date_columns[0]] != "" and any(map(is_number, names))):
        return False
    return all(name != "" and not unit_of(name) for name in names)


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
    rivals = (row for i in others for row in body[body[:, i] != body[:, first]][:, [first, i]])
    if any(other != "" and not on_same_day(own, other) for own, other in rivals):
        names = listing((quoted(header.names[i]) for i in (first, *others)), separator=", ")
        raise InputError(
            f"{grid.label} has {len(others) + 1} different columns of dates ({names}). Name one "
            "with `date` under [data], or put tables that stand side by side on their own sheets."
        )
    return first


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
