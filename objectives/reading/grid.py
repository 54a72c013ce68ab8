"""The cells of one file or sheet, before anything is known about them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from objectives.reading.size_limits import check_shape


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

    def place(self, row: int) -> str:
        return f"{self.label}, {'row' if self.widths is None else 'line'} {self.lines[row]}"


def grid_of(label: str, title: str, cells: np.ndarray, first_line: int) -> Grid:
    filled = np.flatnonzero((cells != "").any(axis=1))
    return Grid(label, title, cells[filled], filled + first_line)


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
