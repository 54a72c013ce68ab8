"""Dates that are written as `date_format` says."""

import datetime
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.names import as_text, bare_key, names_a_date
from objectives.reading.data_settings import FileForm
from objectives.reading.dates import (
    EPOCH,
    full_year,
    looks_like_date,
    resembles_date,
    time_of_day,
    written,
)
from objectives.reading.day_numbers import COUNTS, DAY, counted_dates
from objectives.reading.grid import TOP, Grid
from objectives.reading.notes import quoted

SAMPLE = 12  # rows on which each column is tried
_BREAK = re.compile(r"[\s,;|]+")
_DIGITS = {"%Y": 4, "%j": 3} | dict.fromkeys(("%y", "%m", "%d", "%H", "%M", "%S"), 2)


def spell_out_stated(grid: Grid, form: FileForm, headed_only: bool) -> Grid | None:
    """None if no column has such dates, since a study's other files may write theirs otherwise.

    With `headed_only`, a column counts only if its heading or its cells show that it holds dates.
    """
    codes = form.date_format
    assert codes
    top = grid.cells[:TOP]
    sample = np.unique(np.linspace(0, len(top) - 1, SAMPLE).astype(int))
    evident = grid.top_dates[sample].sum(axis=0)
    best: list[int] = []
    merit = (False, False, 0)
    for columns in _spans(top.shape[1], codes):
        count = int(pd.notna(stated_dates(top[sample][:, columns], codes)).sum())
        names = [*top[:, columns[0]], *form.columns[columns[0] :][:1]] if count else []
        is_named = bool(form.date) and bare_key(form.date) in map(bare_key, names)
        # Readings may happen to fit the codes, beside dates that need none.
        is_rivalled = 2 * np.delete(evident, columns).max(initial=0) > count
        own = (is_named, any(map(names_a_date, names)), count)
        is_sure = is_named or evident[columns].any()
        if count and (is_sure or (not is_rivalled and (own[1] or not headed_only))):
            best, merit = (columns, own) if own > merit else (best, merit)
    if not best:
        return None
    dates = stated_dates(grid.cells[:, best], codes)
    first = int(np.argmax(pd.notna(dates)))
    for row in np.flatnonzero(pd.isna(dates)).tolist():
        cell = grid.cells[row, best[0]]
        is_meant = looks_like_date(cell) or (row > first and resembles_date(cell))
        if is_meant and not isinstance(cell, datetime.date):
            text = " ".join(map(as_text, grid.cells[row, best]))
            raise InputError(
                f'{grid.place(row)}: {quoted(text)} does not fit date_format = "{codes}". Correct '
                'it, or give this file a `date_format` of its own under [data.file."NAME"].'
            )
    return grid.with_dates(0, best, dates)


def stated_dates(cells: np.ndarray, codes: str) -> np.ndarray:
    """For [row, column] of cells, each row's date as text, or None."""
    if counts := COUNTS.get("unix" if codes == "%s" else codes):
        return counted_dates(cells[:, 0], counts)
    pieces = _BREAK.split(codes.strip())
    rows, texts = pd.factorize(np.array([" ".join(map(as_text, row)) for row in cells], object))
    return np.array([_parsed(text, pieces) for text in texts], object)[rows]


def _spans(width: int, codes: str) -> Iterator[list[int]]:
    """The codes may cover several columns, as `%Y,%j,%H%M` does."""
    for size in range(1, len(_BREAK.split(codes.strip())) + 1):
        yield from (list(range(start, start + size)) for start in range(width - size + 1))


def _parsed(text: str, pieces: list[str]) -> str | None:
    words = _BREAK.split(text.strip())
    words, rest = words[: len(pieces)], " ".join(words[len(pieces) :])
    # A time may follow codes that have none.
    seconds = time_of_day(rest) if rest else 0
    if len(words) < len(pieces) or seconds is None:
        return None
    for i, piece in enumerate(pieces):
        packed = re.findall("%.|.", piece)
        if len(packed) > 1 and all(code in _DIGITS for code in packed):
            # A number loses its leading zeros, and strptime would read 1234 as 12-3-4.
            width = sum(map(_DIGITS.__getitem__, packed))
            if len(words[i]) < width - 1 and packed[0] != "%H":
                return None
            words[i] = words[i].zfill(width)
        if piece.startswith("%H") and re.fullmatch(r"24(\D?00)*", words[i]):
            words[i], seconds = "00" + words[i][2:], DAY
    try:
        at = datetime.datetime.strptime(" ".join(words), " ".join(pieces))
        if any("%y" in piece for piece in pieces):
            at = at.replace(year=full_year(at.year % 100))
    except ValueError:
        return None
    return written(at.toordinal() - EPOCH, seconds + 3600 * at.hour + 60 * at.minute + at.second)
