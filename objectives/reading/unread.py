"""Files that give no columns, because they are empty or faulty."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from objectives.errors import InputError
from objectives.names import as_text, bare_key, names_a_date
from objectives.reading.dates import looks_like_date, resembles_date
from objectives.reading.grid import TOP, Grid
from objectives.reading.header import is_count_line
from objectives.reading.notes import listing
from objectives.reading.numbers import is_number
from objectives.reading.titles import shortened, titles_of

MOST_TITLES = 40  # rows with figures above a header
MOST_REMARKS = 3  # rows such as `Total, 0` below it
MOST_LISTED = 20


@dataclass(frozen=True)
class Unread:
    path: Path | None
    """None for a DataFrame."""
    label: str
    error: InputError | None
    """None if it is only empty."""
    keys: frozenset[str]
    """Of its own name, its sheets' names and the texts at its top."""
    title: str
    """Its name, as short as an instrument's would be."""

    @classmethod
    def of(
        cls,
        path: Path | None,
        label: str,
        error: InputError | None,
        grids: Sequence[Grid],
        ignored: tuple[str, ...],
    ) -> "Unread":
        stem = path.stem if path else label
        titles = {stem, shortened(stem, ignored)}
        titles.update(title for grid in grids for title in titles_of(grid, ignored))
        texts = {x for grid in grids for x in grid.cells[:TOP].ravel() if isinstance(x, str) and x}
        names = {*titles, *texts, *(f"{title} {text}" for title in titles for text in texts)}
        return cls(path, label, error, frozenset(map(bare_key, names)), shortened(stem, ignored))

    def may_hold(self, name: str) -> bool:
        """Whether the file, one of its sheets or one of its headings bears this name."""
        return bare_key(name) in self.keys


def refuse_faulty(unread: Sequence[Unread]) -> None:
    """One error for all the files that have one."""
    errors = [file.error for file in unread if file.error]
    if len(errors) == 1:
        raise errors[0]
    if errors:
        lines = listing(map(str, errors), MOST_LISTED, separator="\n  ")
        raise InputError(f"{len(errors)} files cannot be read:\n  {lines}")


def holds_no_readings(grid: Grid) -> bool:
    """Whether it has only titles, a header or a count line, unlike rows with unknown dates."""
    if len(grid.cells) > TOP:
        return False
    rows = [row[row != ""] for row in grid.cells]
    rows = [row for row in rows if not as_text(row[0]).startswith(("#", "//"))]
    body = max((i + 1 for i, row in enumerate(rows) if _is_heading(row)), default=0)
    above, below = ([row for row in x if _has_figures(row)] for x in (rows[:body], rows[body:]))
    if len(below) == 1 and not body and is_count_line(below[0]):
        return len(as_text(below[0][0])) < 5  # or else it may be a day number and its reading
    are_remarks = all(len(row) <= 2 and not re.search(r"\d", as_text(row[0])) for row in below)
    dated = [row for row in above if any(map(looks_like_date, row))]
    are_titles = len(above) <= MOST_TITLES and len(dated) <= MOST_REMARKS
    are_titles = are_titles and not any(looks_like_date(row[0]) for row in dated)
    return are_titles and are_remarks and len(below) <= MOST_REMARKS


def _is_heading(cells: np.ndarray) -> bool:
    if len(cells) < 2 or any(map(looks_like_date, cells)):
        return False
    return names_a_date(cells[0]) or (any(map(names_a_date, cells)) and not _has_figures(cells))


def _has_figures(cells: np.ndarray) -> bool:
    return any(is_number(cell) or resembles_date(cell) or looks_like_date(cell) for cell in cells)
