"""A table with a column for each date and a row for each instrument."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.names import as_text, bare_key, name_key, unit_of
from objectives.reading.columns import NAME_HEADING
from objectives.reading.data_settings import FileForm
from objectives.reading.dates import looks_like_date
from objectives.reading.grid import TOP, Grid
from objectives.reading.notes import counted
from objectives.reading.numbers import is_number
from objectives.reading.stated_dates import stated_dates

TITLES = 10  # rows in which dates that need `date_format` are looked for


def turned(grid: Grid, form: FileForm, wanted: Collection[str]) -> Grid | None:
    """The grid with a row for each date, if its dates run across."""
    dated = grid.top_dates
    if form.date_format:
        top = grid.cells[:TITLES]
        dated = dated.copy()
        stated = stated_dates(top.reshape(-1, 1), form.date_format).reshape(top.shape)
        dated[:TITLES] |= pd.notna(stated)
    counts = dated.sum(axis=1)
    row = len(counts) - 1 - int(counts[::-1].argmax())
    columns, below = np.flatnonzero(dated[row]), grid.cells[row + 1 :]
    # An ordinary table may have a row of dates too, such as the days of installation.
    if not len(columns) or not columns[0] or dated[row + 1 :, columns].any():
        return None
    if row and dated[row - 1, columns].all():
        return None
    first, heads = int(columns[0]), grid.cells[row]
    is_data = any(map(is_number, heads[first:][~dated[row, first:]]))
    if is_data or dated[row + 1 :].any(axis=1).sum() >= len(columns):
        return None
    has_values = np.array([any(map(is_number, cells)) for cells in below[:TOP, columns]], bool)
    labels = [i for i in range(first) if _holds_names(below[:TOP, i][has_values], heads[i])]
    if not labels:
        return None

    def clues(column: int) -> tuple[int, bool]:
        known = sum(bare_key(cell) in wanted for cell in below[:, column])
        heading = name_key(heads[column])
        is_stated = heading == name_key(form.name_column or "date")
        return known, is_stated or bool(NAME_HEADING.fullmatch(heading))

    label = max(labels, key=clues)
    if len(columns) == 1 and not any(clues(label)):  # it may be a title
        return None
    _check_widths(grid, row, int(columns[-1]) + 1)
    names = np.array([as_text(cell) for cell in below[:, label]], object)
    units = [i for i in range(first) if i != label and _holds_units(below[:, i])][:1]
    if parts := [i for i in labels if i > label and i not in units and _repeats(names)]:
        # Such as the directions of a pendulum, whose name may stand in its first row alone.
        names = pd.Series(names).replace("", None).ffill().fillna("").to_numpy(object)
        names = names + " " + np.array([as_text(cell) for cell in below[:, parts[0]]], object)
    kept = [*units, *range(first, len(heads))]
    header = np.array([form.date or "Date", *(name.strip() for name in names)], object)
    cells = np.vstack([header, grid.cells[row:, kept].T])
    cells[1 : 1 + len(units), 0] = ""
    filled = (cells != "").any(axis=1)
    lines = np.array([label, *kept])[filled] + grid.first_column
    return Grid(
        grid.label, grid.title, cells[filled], lines, encoding=grid.encoding, is_turned=True
    )


def _holds_names(cells: np.ndarray, heading: object) -> bool:
    filled = cells[cells != ""]
    if not len(filled) or any(map(looks_like_date, filled)):
        return False
    return bool(NAME_HEADING.fullmatch(name_key(heading))) or not all(map(is_number, filled))


def _holds_units(cells: np.ndarray) -> bool:
    return 2 * sum(bool(unit_of(cell)) for cell in cells) > (cells != "").sum()


def _repeats(names: np.ndarray) -> bool:
    return len(set(names) - {""}) < len(names)


def _check_widths(grid: Grid, row: int, needed: int) -> None:
    """A lost or extra separator moves an instrument's values to other dates."""
    if grid.widths is None:
        return
    room, widths, below = grid.widths[row], grid.widths[row + 1 :], grid.cells[row + 1 :]
    short = (widths < needed) & np.array([any(map(is_number, cells[1:])) for cells in below])
    # Some programs leave out the empty cells at the end of every row.
    is_habit = short.sum() > 1 and not grid.by_spaces
    if (damaged := (below[:, room:] != "").any(axis=1) | (short & (not is_habit))).any():
        first = int(damaged.argmax())
        raise InputError(
            f"{grid.place(row + 1 + first)} is damaged: it has {counted(widths[first], 'cell')} "
            f"where {room} are expected. Mend its separators."
        )
