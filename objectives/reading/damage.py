"""Faults in a table that would lose values, or put them under the wrong name or date."""

import re
from collections.abc import Callable, Collection

import numpy as np

from objectives.errors import InputError
from objectives.names import as_text, bare_key, names_a_date
from objectives.reading.dates import FORMAT_ADVICE, looks_like_date, resembles_date
from objectives.reading.grid import Grid
from objectives.reading.header import Header
from objectives.reading.notes import counted, iso, quoted
from objectives.reading.numbers import is_number

LONGEST_STEP = 62  # days from row to row, in a table whose rows are in order


def check_undated(
    grid: Grid, header: Header, row: int, date: int, dated: np.ndarray, wanted: Collection[str]
) -> None:
    """Remarks, totals and repeats of the header may be passed over. Data may not."""
    cells = grid.cells[row]
    place = grid.place(row, header.names[date] or date + 1)
    if resembles_date(cells[date]):
        raise InputError(
            f"{place}: {quoted(cells[date])} is not a date. Correct it, or if the dates are meant "
            f"to be written so, {FORMAT_ADVICE}."
        )
    if not dated[0] < row < dated[-1]:
        return
    is_labelled = re.search(r"^#|^//|[^\W\d]", as_text(cells[date])) or (
        as_text(cells[0]).startswith(("#", "//"))
    )
    if any(map(is_number, cells)) and not is_labelled:
        raise InputError(f"{place}: the row has values but no date.")
    keys, names = [bare_key(cell) for cell in cells], [bare_key(name) for name in header.names]
    familiar = sum(key in names or key in wanted for key in keys if key) + names_a_date(cells[date])
    if keys != names and familiar > 1 and not any(map(is_number, cells)):
        raise InputError(
            f"{grid.place(row)}: a second header with other columns starts here. "
            "Put each table in its own file or sheet."
        )


def check_widths(grid: Grid, header: Header, rows: np.ndarray) -> None:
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


def check_one_table(grid: Grid, header: Header, date: int, rows: np.ndarray) -> None:
    """Monthly readings pasted beside daily loads would be read under the loads' dates."""
    for column, name in enumerate(header.names):
        if column == date or not all(map(looks_like_date, grid.cells[rows[:3], column])):
            continue
        cells = grid.cells[header.body :, column]
        count = sum(map(looks_like_date, cells))
        is_copy = (grid.cells[rows, column] == grid.cells[rows, date]).sum() == count
        if count > 2 and not is_copy and abs(count - len(rows)) > len(rows) / 20:
            raise InputError(
                f"{grid.label} has two tables side by side, with {counted(len(rows), 'date')} in "
                f"column {quoted(header.names[date] or date + 1)} and {count:,} in column "
                f"{quoted(name or column + 1)}. Put each table in its own file or sheet."
            )


def check_years(days: np.ndarray, place: Callable[[int], str]) -> None:
    """A date that fits between its neighbours in all but the year is a slip of the hand."""
    if len(days) < 3 or np.median(np.abs(np.diff(days))) > LONGEST_STEP:
        return
    before, day, after = days[:-2], days[1:-1], days[2:]
    years = np.round((day - before) / 365.25)
    # Leap days shift the mended date by up to one day.
    off_centre = np.abs(day - 365.25 * years - (before + after) / 2)
    step = np.abs(after - before)
    slips = np.flatnonzero((years != 0) & (step <= 2 * LONGEST_STEP) & (off_centre <= step / 2 + 1))
    if len(slips):
        i = slips[0]
        raise InputError(
            f"{place(i + 1)}: {iso(day[i])} stands between {iso(before[i])} and {iso(after[i])}. "
            "Correct its year, or if the year is right, move the row."
        )
