"""Dates in several columns: the year with a month and day, or with the day of the year."""

import calendar
import datetime
import re
from itertools import groupby

import numpy as np

from objectives.errors import InputError
from objectives.names import as_text, name_key, names_a_date
from objectives.reading.data_settings import FileForm
from objectives.reading.dates import EPOCH, full_year, written
from objectives.reading.day_numbers import DAY, MOST, numbers_of
from objectives.reading.grid import TOP, Grid
from objectives.reading.notes import quoted
from objectives.reading.numbers import is_number

# Campbell's loggers add _RTM to each name.
_PARTS = {
    part: re.compile(rf"#?(?:{names})(?:rtm)?")
    for part, names in {
        "year": "year|yyyy|yy|yr|年份?|jahr|ann[ée]e|a[ñn]o|anno",
        "month": "month|mm|mon?|月份?|monat|mois|m[eê]s|mese",
        "day": "day|dd|dy|da|日|tag|jour|d[íi]a|giorno",
        "day of year": r"doy|ddd|dayof(the)?year|yearday|[yj]day|jul(ian)?\.?(day|date)?|jd",
    }.items()
}
_ORDINAL = re.compile(r"((?:19|20)\d\d)[-/:_ ]?([0-3]\d\d)")


def join_date_parts(grid: Grid, form: FileForm) -> Grid | None:
    """The grid with whole dates in the year's column, if headings name the parts."""
    for row, own in groupby(grid.headings(form.columns), key=lambda heading: heading[0]):
        headings = {column: heading for _, column, heading in own}
        parts: dict[str, int] = {}
        for column, heading in headings.items():
            for part in (x for x, names in _PARTS.items() if names.fullmatch(name_key(heading))):
                parts.setdefault(part, column)
        body = grid.cells[row + 1 :]
        if "year" not in parts:
            for column in (i for i, heading in headings.items() if names_a_date(heading)):
                if found := _from_ordinals(grid, row + 1, column):
                    return found
            continue
        rows = np.flatnonzero([is_number(cell) for cell in body[:, parts["year"]]])
        if not len(rows) or not (columns := _telling_parts(parts, body[rows], headings)):
            continue
        dates = np.full(len(body), None, object)
        for i in rows:
            year, *rest = (re.sub(r"[.,]0*$", "", as_text(cell)) for cell in body[i, columns])
            year = str(full_year(int(year))) if year.isdecimal() else year
            if "month" in parts and columns[1] == parts["month"]:
                dates[i] = "-".join([year, *rest, "1"][:3])
            else:
                dates[i] = _day_of_year(year, rest[0], grid.place(row + 1 + i))
        if row >= 0:
            grid.cells[row, columns[0]] = form.date or "Date"
        return grid.with_dates(row + 1, columns, dates)
    return None


def _telling_parts(parts: dict[str, int], rows: np.ndarray, headings: dict[int, str]) -> list[int]:
    """The columns that make the date, the year first. Empty where a part may have been missed."""
    year, month, day, ordinal = map(parts.get, _PARTS)
    assert year is not None
    if month is not None and day is not None:
        return [year, month, day]
    if ordinal is not None:
        return [year, ordinal]
    if month is not None:
        is_monthly = len({(row[year], row[month]) for row in rows}) == len(rows)
        has_days_across = sum(bool(re.search(r"\d", x)) for x in headings.values()) >= 28
        return [year, month] if is_monthly and not has_days_across else []
    if day is None:
        return []
    days, years = numbers_of(rows[:, day]), numbers_of(rows[:, year])
    if (days > 31).any():
        return [year, day]
    # Only January, or else the months stand under a name that is not known.
    steps = np.diff(days)[np.diff(years) == 0]
    return [] if day != year + 1 or ((steps < 0).any() and (steps > 0).any()) else [year, day]


def _from_ordinals(grid: Grid, body: int, column: int) -> Grid | None:
    """Dates such as 2019001 and 2019-001."""
    cells = grid.cells[body:, column]
    sample = [bool(_ORDINAL.fullmatch(as_text(cell))) for cell in cells[:TOP] if cell != ""]
    if not sample or np.mean(sample) < MOST:
        return None
    dates = np.full(len(cells), None, object)
    for i, cell in enumerate(cells):
        if match := _ORDINAL.fullmatch(as_text(cell)):
            dates[i] = _day_of_year(match[1], match[2], grid.place(body + i))
    return grid.with_dates(body, [column], dates)


def _day_of_year(year: str, day: str, place: str) -> str:
    """1 is the first of January, and 1.5 its noon."""
    number = float(day.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d*)?", day) else 0
    if not re.fullmatch(r"[12]\d{3}", year) or not 1 <= number < 366 + calendar.isleap(int(year)):
        raise InputError(f"{place}: the year {quoted(year)} has no day {quoted(day)}.")
    new_year = datetime.date(int(year), 1, 1).toordinal() - EPOCH
    return written(new_year + int(number) - 1, round(number % 1 * DAY))
