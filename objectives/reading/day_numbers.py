"""Dates written as a count of days or seconds. Only a heading tells them from readings."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from objectives.names import as_text, bare_key, names_a_date, words_of
from objectives.reading.data_settings import FileForm
from objectives.reading.dates import is_possible_date, written
from objectives.reading.grid import TOP, Grid
from objectives.reading.notes import Notes, quoted
from objectives.reading.numbers import is_number, rough_values

MOST = 0.8  # of a column, so that one mistyped date does not change how the others are read
DAY = 86_400


class Count(NamedTuple):
    name: str
    at_1970: float
    per_day: float
    usual_years: tuple[int, int]
    """Outside them, it is read only where `date_format` names it."""

    def days(self, numbers: np.ndarray) -> np.ndarray:
        return (numbers - self.at_1970) / self.per_day

    def fits(self, numbers: np.ndarray, years: tuple[int, int]) -> np.ndarray:
        year = 1970 + self.days(numbers) / 365.25
        return (years[0] <= year) & (year < years[1])


COUNTS = {
    "excel": [Count("a spreadsheet's day numbers", 25_569, 1, (1927, 2050))],
    "matlab": [Count("MATLAB's day numbers", 719_529, 1, (1900, 2100))],
    "unix": [Count("Unix time, in UTC", 0, DAY * 1000**i, (2000, 2050)) for i in range(4)],
    "jd": [Count("Julian dates", 2_440_587.5, 1, (1900, 2100))],
    "mjd": [Count("modified Julian dates", 40_587, 1, (1900, 2100))],
}
_HEADING = re.compile(r"\b(unix\w*|posix\w*|epoch|datenum|m?jd|utc|ts)\b")
_PLAINLY_DATES = re.compile(r"date|datum|fecha|stamp|tarih|дата|日期|日付")
_DURATION = re.compile(r"\b(elapsed|run\w*|up|on|operating|travel|transit|total|count\w*)\b")
_SHORT_UNIT = re.compile(r"\b([mµμn]?s|sec\w*|min\w*|h|hrs?|hours?)\b")
# Dates without separators that are also in the range of a count.
_PACKED = {6: "%y%m%d", 10: "%y%m%d%H%M"}


def spell_out_count(grid: Grid, form: FileForm, notes: Notes) -> Grid | None:
    """The grid with dates in the first column that is headed as dates and holds such a count."""
    for row, column, heading in grid.headings(form.columns):
        is_stated = bool(form.date) and bare_key(heading) == bare_key(form.date)
        words = words_of(heading)
        if not (is_stated or names_a_date(heading) or _HEADING.search(words)):
            continue
        cells = grid.cells[row + 1 :, column]
        sample = [as_text(cell) for cell in cells[:TOP] if is_number(cell)]
        if 2 * len(sample) < (cells[:TOP] != "").sum() - 2 or not sample:
            continue
        is_plain = is_stated or bool(_PLAINLY_DATES.search(words))
        if not is_plain and (_DURATION.search(words) or not _is_in_order(numbers_of(sample))):
            continue
        if found := _count_of(sample, words):
            kind, count = found
            first = next(i for i, cell in enumerate(cells) if is_number(cell))
            dates = counted_dates(cells, [count])
            notes.add(
                f"Dates are read as {count.name}",
                f"{grid.place(row + 1 + first)}: {quoted(cells[first])} is {dates[first]}",
            )
            return replace(grid.with_dates(row + 1, [column], dates), date_format=kind)
    return None


def counted_dates(cells: np.ndarray, counts: Sequence[Count]) -> np.ndarray:
    """The dates as text, and None for other cells."""
    numbers, dates = numbers_of(cells), np.full(len(cells), None, object)
    for count in counts:
        # Small numbers near a count's origin are readings, or a count line.
        fits = count.fits(numbers, (1971 if count.per_day > 1 else 1905, 2100))
        seconds = np.round(count.days(numbers[fits]) * DAY).astype(np.int64)
        dates[fits] = [written(*divmod(second, DAY)) for second in seconds.tolist()]
    return dates


def numbers_of(cells: Sequence[object] | np.ndarray) -> np.ndarray:
    return rough_values(np.array(cells, object), ())


def _count_of(sample: list[str], heading: str) -> tuple[str, Count] | None:
    if _are_packed_dates(sample):
        return None
    names = ["mjd"] if re.search(r"\bmjd\b|modified", heading) else ["excel", "matlab", "jd"]
    numbers = numbers_of(sample)
    for name in ["unix"] + names * (not _SHORT_UNIT.search(heading)):
        for count in COUNTS[name]:
            if count.fits(numbers, count.usual_years).mean() >= MOST:
                return name, count
    return None


def _are_packed_dates(sample: list[str]) -> bool:
    if np.mean([is_possible_date(text) for text in sample]) >= MOST:
        return True
    codes = _PACKED.get(len(sample[0]))
    return bool(codes and pd.to_datetime(sample, format=codes, errors="coerce").notna().all())


def _is_in_order(numbers: np.ndarray) -> bool:
    steps = np.diff(numbers)
    return bool(max((steps > 0).sum(), (steps < 0).sum()) >= MOST * (steps != 0).sum())
