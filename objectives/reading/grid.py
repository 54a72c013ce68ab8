"""The cells of one file or sheet, before anything is known about them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from objectives.reading.dates import looks_like_date
from objectives.reading.notes import quoted
from objectives.reading.numbers import is_number
from objectives.reading.size_limits import check_shape

TOP = 300  # rows in which the header is looked for


@dataclass
class Grid:
    label: str
    """How messages name it."""
    title: str
    """The sheet's name, or the file's without its extension."""
    cells: np.ndarray
    """[row, column] of stripped text, numbers and dates. An empty cell is ''. No row is empty."""
    lines: np.ndarray
    """The number by which the user finds each row."""
    widths: np.ndarray | None = None
    """For text, the cells that each line held before it was padded."""
    by_spaces: bool = False
    encoding: str | None = None
    """For text, the codec that it was read with."""
    delimiter: str | None = None
    first_column: int = 1
    is_turned: bool = False
    """Its rows are the file's columns."""
    spent: tuple[int, ...] = ()
    """The columns that held parts of the dates, which are now in another."""
    book: str = ""
    """For a workbook's only filled sheet, the file's name without its extension."""
    date_format: str | None = None
    """The kind of count that its dates were found to be, as `matlab`."""

    def place(self, row: int, heading: object = None) -> str:
        along, across = ("column", "row") if self.is_turned else ("row", "column")
        place = f"{self.label}, {along if self.widths is None else 'line'} {self.lines[row]}"
        return place if heading is None else f"{place}, {across} {quoted(heading)}"

    @cached_property
    def top_dates(self) -> np.ndarray:
        """[row, column] of the top rows: whether the cell is a date."""
        return each(looks_like_date, self.cells[:TOP])

    @cached_property
    def date_columns(self) -> list[int]:
        """Those mostly filled with dates, from their first date down."""
        counts = self.top_dates.sum(axis=0)
        filled = ((self.cells[:TOP] != "") & (self.top_dates.cumsum(axis=0) > 0)).sum(axis=0)
        counts[3 * counts < filled] = 0
        return np.flatnonzero((counts > 0) & (2 * counts > counts.max(initial=0))).tolist()

    def headings(self, given: Sequence[str]) -> Iterator[tuple[int, int, str]]:
        """The row, column and text of whatever may be one. Those `given` come last, in row -1."""
        for (row, column), cell in np.ndenumerate(self.cells[:TOP]):
            if isinstance(cell, str) and cell and not is_number(cell):
                yield row, column, cell
        yield from ((-1, *named) for named in enumerate(given[: self.cells.shape[1]]))

    def with_dates(self, first_row: int, columns: Sequence[int], dates: np.ndarray) -> Grid:
        """With the dates that are not None in place of the cells that they were read from."""
        cells, rows = self.cells.copy(), np.flatnonzero(pd.notna(dates))
        cells[first_row + rows[:, None], list(columns)] = ""
        cells[first_row + rows, columns[0]] = dates[rows]
        return replace(self, cells=cells, spent=tuple(columns[1:]))


def each(test: Callable[[object], bool], cells: np.ndarray) -> np.ndarray:
    return np.vectorize(test, otypes=[bool])(cells)


def grid_of(
    label: str, title: str, cells: np.ndarray, first_line: int, first_column: int = 1
) -> Grid:
    filled = np.flatnonzero((cells != "").any(axis=1))
    return Grid(label, title, cells[filled], filled + first_line, first_column=first_column)


def frame_grid(frame: pd.DataFrame, label: str) -> Grid:
    """Rows are numbered by position, as `iloc` does."""
    check_shape(label, *frame.shape)
    if frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    cells = np.empty((len(frame) + 1, frame.shape[1]), object)
    cells[0] = [str(name).strip() for name in frame.columns]
    cells[1:] = frame.astype(object).where(frame.notna(), "").to_numpy()
    return grid_of(label, label, stripped(cells), -1)


def stripped(cells: np.ndarray) -> np.ndarray:
    return np.frompyfunc(lambda cell: cell.strip() if isinstance(cell, str) else cell, 1, 1)(cells)
