"""Dates as they are written. The order of day and month is never guessed."""

import datetime
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.reading.names import as_text
from objectives.reading.notes import quoted

EPOCH = datetime.date(1970, 1, 1).toordinal()
# Beginnings of the months' names in English, French, German, Spanish, Portuguese and Italian.
_MONTHS = (
    *("jan|jän|ene|gen", "f[eé][bv]", "m[aä]r|mrz", "a[pvb]r", "ma[yig]", "jun|juin|giu"),
    *("jul|juil|lug", "aug|ao[uû]|ago", "se[pt]", "o[ckut]t", "nov", "d[eéi][cz]"),
)
_TIME = (
    r"(?P<hour>\d\d?)[:h时時](?P<minute>\d\d?)(?:[:分](?P<second>\d\d?)(?:[.,]\d+)?)?[分秒]?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?)? ?(?:z|utc|gmt)?(?:[-+]\d\d:?(?:\d\d)?)?"
)
_CLOCK = re.compile(_TIME)
_STAMP = re.compile(rf"(?P<date>.+?)(?:t|,? +|_|(?<=日)){_TIME}")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |,? ?(?:星期|周).$")
_SIGN = r"(?: ?[-/.] ?|[^\0-\x7f]{1,2} ?)"  # 年 and 月 among them
_COMPACT = re.compile(r"((?:18|19|20|21)\d\d)([01]\d)([0-3]\d)(?:t?(\d\d)(\d\d)?(\d\d)?z?)?")
_YEAR_FIRST = re.compile(rf"(\d{{4}}){_SIGN}(\d\d?){_SIGN}(\d\d?)(?:\.|[^\0-\x7f]{{1,2}})?")
_YEAR_MONTH = re.compile(r"(\d{4})[-/年](\d\d?)月?")
_MONTH_YEAR = re.compile(r"(0[1-9]|1[0-2])/((?:19|20)\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\.?")
_NAMED = (
    re.compile(r"(?P<d>\d\d?)(?:st|nd|rd|th)?[-/. ]*(?P<m>[^\W\d]{3,})[-/., ]*(?P<y>\d{4}|\d\d)"),
    re.compile(r"(?P<m>[^\W\d]{3,})[-/. ]+(?P<d>\d\d?)(?:st|nd|rd|th)?[-/, ]+(?P<y>\d{4})"),
    re.compile(r"(?P<y>\d{4})[-/ ](?P<m>[^\W\d]{3,})[-/ ](?P<d>\d\d?)"),
    re.compile(r"(?P<m>[^\W\d]{3,})[-/. ]+(?P<y>\d{4})(?P<d>)"),
)
_WITHOUT_YEAR = re.compile(rf"\d\d?[-/. ]+(?:{'|'.join(_MONTHS)})[^\W\d]*\.?|\d\d?月\d\d?日")


class Written(NamedTuple):
    year: int
    month: int
    day: int
    seconds: int = 0
    either_order: bool = False
    """Written as 01/02/2024: `day` holds the first number and `month` the second."""


def looks_like_date(cell: object) -> bool:
    return _read(cell) is not None


def resembles_date(cell: object) -> bool:
    """Whether a cell that is no date was meant as one, as `22 Feb` is and `Total 2005` is not."""
    text = as_text(cell)
    digits, letters = sum(map(str.isdigit, text)), sum(map(str.isalpha, text))
    is_numeric = digits >= 4 and digits > letters and not text.startswith(("#", "//"))
    return is_numeric or bool(_WITHOUT_YEAR.fullmatch(text.casefold()))


def time_of_day(cell: object) -> int | None:
    """Seconds after midnight, of a cell that holds only a time."""
    if isinstance(cell, datetime.timedelta):
        return round(cell.total_seconds())
    match = _CLOCK.fullmatch(str(cell).casefold())
    return _seconds(match) if match else None


def read_dates(
    cells: np.ndarray, day_first: bool | None, place: Callable[[int], str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that hold a date, their days since 1970, and their seconds after midnight.

    The day is the one written, whatever the time zone, and 24:00 ends that day.
    """
    codes, distinct = pd.factorize(cells)
    written = {code: date for code, cell in enumerate(distinct) if (date := _read(cell))}

    def describe(code: int) -> str:
        return f"{place(int(np.argmax(codes == code)))}: {quoted(distinct[code])}"

    if unordered := {code: date for code, date in written.items() if date.either_order}:
        stored = [date for code, date in written.items() if not isinstance(distinct[code], str)]
        _refuse_half_converted(stored, unordered, describe)
        if day_first is None:
            day_first = _order_shown(unordered, describe)
    days, seconds = np.zeros((2, len(distinct)), np.int64)
    for code, date in written.items():
        swap = date.either_order and not day_first
        month, day = (date.day, date.month) if swap else (date.month, date.day)
        if (number := _day_number(_full_year(date.year), month, day)) is None:
            hint = f" with day_first = {str(day_first).lower()}" if date.either_order else ""
            raise InputError(f"{describe(code)} is not a possible date{hint}.")
        days[code], seconds[code] = number, date.seconds
    rows = np.flatnonzero(np.isin(codes, list(written)))
    return rows, days[codes[rows]], seconds[codes[rows]]


def shows_day_first(cells: np.ndarray) -> bool | None:
    """The order that the dates themselves prove, if they are written with the year last."""
    for date in map(_read, cells):
        if date and date.either_order and max(date.day, date.month) > 12:
            return date.day > 12
    return None


def _order_shown(dates: dict[int, Written], describe: Callable[[int], str]) -> bool:
    day_first = next((code for code, date in dates.items() if date.day > 12), None)
    month_first = next((code for code, date in dates.items() if date.month > 12), None)
    if day_first is not None and month_first is not None:
        raise InputError(
            f"{describe(day_first)} has the day first, but {describe(month_first)} has the "
            "month first. Write all dates in one order."
        )
    unclear = next((code for code, date in dates.items() if date.day != date.month), None)
    if day_first is None and month_first is None and unclear is not None:
        raise InputError(
            f"{describe(unclear)} is ambiguous: no date in the column shows whether the day or "
            "the month comes first. Set day_first = true or false under [data] "
            "(as options: --day-first or --month-first)."
        )
    if month_first is None and _may_start_with_year(list(dates.values())):
        raise InputError(
            f"{describe(next(iter(dates)))} is ambiguous: it may start with the year or the day. "
            "Write the year in four digits, or set day_first = true under [data]."
        )
    return month_first is None


def _may_start_with_year(dates: list[Written]) -> bool:
    """Whether 15-03-21 and its like lie closer together when read as year-month-day."""
    as_year = [_day_number(_full_year(date.day), date.month, date.year) for date in dates]
    as_day = [_full_year(date.year) * 365 + date.month * 30 + date.day for date in dates]
    return None not in as_year and np.ptp(np.array(as_year)) < np.ptp(as_day)


def _refuse_half_converted(
    stored: list[Written], text: dict[int, Written], describe: Callable[[int], str]
) -> None:
    """A spreadsheet set to the other order swaps the dates it can and leaves the rest as text."""
    swappable = len(stored) > 2 and all(date.day <= 12 for date in stored)
    if swappable and all(max(date.day, date.month) > 12 for date in text.values()):
        raise InputError(
            f"{describe(next(iter(text)))} is text, while only days up to the 12th are stored "
            "as dates. The spreadsheet has probably swapped their day and month on import. "
            "Use the original export."
        )


def _day_number(year: int, month: int, day: int) -> int | None:
    try:
        return datetime.date(year, month, day).toordinal() - EPOCH if 1800 <= year < 2200 else None
    except ValueError:
        return None


def _full_year(year: int) -> int:
    return year if year >= 100 else year + (2000 if year < 50 else 1900)


def _seconds(match: re.Match[str]) -> int:
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "p")
    return 3600 * hour + 60 * int(match["minute"]) + int(match["second"] or 0)


def _read(cell: object) -> Written | None:
    if isinstance(cell, datetime.datetime):
        # Spreadsheets hold fractions of a day, so midnight may come as 23:59:59.999.
        at = cell + datetime.timedelta(seconds=0.5)
        return Written(at.year, at.month, at.day, 3600 * at.hour + 60 * at.minute + at.second)
    if isinstance(cell, datetime.date):
        return Written(cell.year, cell.month, cell.day)
    text = as_text(cell)
    if not 6 <= len(text) <= 60:
        return None
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).strip("'=\"")
    stamp = _STAMP.fullmatch(text)
    date = _read_day(stamp["date"] if stamp else text.removesuffix(".0"))
    return date._replace(seconds=_seconds(stamp)) if date and stamp else date


@lru_cache(maxsize=4096)
def _read_day(text: str) -> Written | None:
    text = re.sub("[‐-―−]", "-", _WEEKDAY.sub("", text))
    if match := _COMPACT.fullmatch(text):
        year, month, day, hour, minute, second = map(int, match.groups("0"))
        return Written(year, month, day, 3600 * hour + 60 * minute + second)
    if match := _YEAR_FIRST.fullmatch(text):
        return Written(int(match[1]), int(match[2]), int(match[3]))
    if match := _YEAR_MONTH.fullmatch(text):
        return Written(int(match[1]), int(match[2]), 1)
    if match := _MONTH_YEAR.fullmatch(text):
        return Written(int(match[2]), int(match[1]), 1)
    if match := _YEAR_LAST.fullmatch(text):
        return Written(int(match[3]), int(match[2]), int(match[1]), either_order=True)
    for match in filter(None, (pattern.fullmatch(text) for pattern in _NAMED)):
        for month, name in enumerate(_MONTHS, 1):
            if re.match(name, match["m"]):
                return Written(int(match["y"]), month, int(match["d"] or 1))
    return None
