"""Dates as they are written. The order of day and month is never guessed."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.names import as_text
from objectives.reading.data_settings import FileForm
from objectives.reading.notes import Notes, iso, quoted
from objectives.reading.year_order import Calendar, Order, year_place

EPOCH = datetime.date(1970, 1, 1).toordinal()
# Beginnings of the months' names in English, French, German, Spanish, Portuguese and Italian.
_MONTHS = (
    *("jan|jän|ene|gen", "f[eé][bv]", "m[aä]r|mrz", "a[pvb]r", "ma[yig]", "jun|juin|giu"),
    *("jul|juil|lug", "aug|ao[uû]|ago", "se[pt]", "o[ckut]t", "nov", "d[eéi][cz]"),
)
_ZONE = r" ?\(?(?:z|utc|gmt|[a-z]{1,3}[sde]t|mes?z)?\)? ?(?:[-+]\d\d?:?(?:\d\d)?)?"
_TIME = (
    r"(?P<hour>\d\d?)[:h时時](?P<minute>\d\d?)(?:[:分](?P<second>\d\d?)(?:[.,]\d+)?)?[分秒]?"
    rf" ?(?:(?P<half>[ap])\.? ?m\.?)?{_ZONE}"
)
_BARE_TIME = (  # 0630, 06.30.00 or 06, which are times only after a date
    r"(?P<hour>[01]?\d|2[0-4])(?:[-.]?(?P<minute>[0-5]\d)(?:[-.]?(?P<second>[0-5]\d))?)?"
    rf" ?(?:(?P<half>[ap])m|h|hrs|[时時])?{_ZONE}"
)
_CLOCK = re.compile(_TIME)
_STAMPS = (
    re.compile(rf"(?P<date>.+?)(?:t|,? +(?:- )?|_|(?<=日)|(?<=\d{{4}}):|(?<=^\d{{8}})-?){_TIME}"),
    re.compile(rf"(?P<date>.{{5,}}?\d)(?:t|,? |_|(?<=^\d{{8}})-|日 ?){_BARE_TIME}"),
)
_ISO = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:[ T](\d\d):(\d\d)(?::(\d\d))?)?")
_READING = re.compile(r"[-+]?\d{1,7}[.,]\d+")
FORMAT_ADVICE = "set `date_format` under [data] (for optsvc init: --date-format)"
OTHER_ORDER = (
    "These dates are read as `day_first` says, but would be evenly spaced the other way round. "
    "If that is right, give their file its own `day_first` under [data.file.NAME]"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |,? ?(?:星期|周).$")
_SIGN = r"(?: ?[-/.] ?|[^\0-\x7f]{1,2} ?)"  # 年 and 月 among them
_COMPACT = re.compile(r"((?:18|19|20|21)\d\d)([01]\d)([0-3]\d)(?:t?(\d\d)(\d\d)?(\d\d)?z?)?")
_YEAR_FIRST = re.compile(rf"(\d{{4}}){_SIGN}(\d\d?){_SIGN}(\d\d?)(?:\.|[^\0-\x7f]{{1,2}})?")
_SHORT_YEAR_FIRST = re.compile(r"(\d\d) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]?")
_YEAR_MONTH = re.compile(r"(\d{4})[-/年](\d\d?)月?")
_MONTH_YEAR = re.compile(r"(0[1-9]|1[0-2])/((?:19|20)\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\.?")
_UNPADDED_YEAR_FIRST = re.compile(r"(\d\d)([-/])(\d\d?)\2(\d)")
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
    either_end: bool = False
    """Written as 19/01/05 or 19-Jan-05, so that `day` and `year` may be the other way round."""

    def number(self, first: Order) -> int | None:
        """Its day since 1970, if there is one. `first` counts only where the order is open."""
        year, month, day = self[:3]
        if first == "year" and self.either_end:
            year, day = day, year
        elif first == "month" and self.either_order:
            month, day = day, month
        return _day_number(full_year(year), month, day)


class Dates(NamedTuple):
    rows: np.ndarray
    """Those that hold a date."""
    days: np.ndarray
    """Since 1970."""
    seconds: np.ndarray
    """After midnight."""
    year_first: bool | None
    """Where two-digit years could stand at either end, the end that they were read at."""


def looks_like_date(cell: object) -> bool:
    return _read(cell) is not None


def is_possible_date(cell: object) -> bool:
    date = _read(cell)
    return date is not None and date.number("day") is not None and date.seconds <= 86_400


def on_same_day(first: object, second: object) -> bool:
    one, other = _read(first), _read(second)
    return one is not None and other is not None and one[:3] == other[:3]


def written(day: int, seconds: int) -> str:
    """A day since 1970 and its time, as text that is read without doubt."""
    date = datetime.date.fromordinal(EPOCH + day).isoformat()
    time = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{date} {time}" if seconds else date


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
    cells: np.ndarray, form: FileForm, place: Callable[[int], str], notes: Notes
) -> Dates:
    """The day is the one written, whatever the time zone, and 24:00 ends that day."""
    codes, distinct = pd.factorize(cells)
    read = {code: date for code, cell in enumerate(distinct) if (date := _read(cell))}

    def describe(code: int) -> str:
        return f"{place(int(np.argmax(codes == code)))}: {quoted(distinct[code])}"

    year_first, day_first = None, form.day_first
    if short := {code: date for code, date in read.items() if date.either_end}:
        year_first = form.year_first
        if year_first is None:
            # 1/05/19 and 01/05/2019 cannot start with the year, and so neither do their neighbours.
            is_mixed = any(date.either_order and not date.either_end for date in read.values())
            year_first = not is_mixed and _starts_with_year(short, day_first, describe, notes)
    if unordered := {
        code: date
        for code, date in read.items()
        if date.either_order and not (year_first and date.either_end)
    }:
        stored = [date for code, date in read.items() if not isinstance(distinct[code], str)]
        _refuse_half_converted(stored, unordered, describe)
        if day_first is None:
            day_first = _order_shown(unordered, describe)
        elif _order_by_spacing(unordered.values()) == (not day_first):
            notes.add(OTHER_ORDER, describe(next(iter(unordered))))
    days, seconds = np.zeros((2, len(distinct)), np.int64)
    for code, date in read.items():
        is_turned = year_first and date.either_end
        if (
            number := date.number("year" if is_turned else "day" if day_first else "month")
        ) is None:
            hint = f" with day_first = {str(day_first).lower()}" if date.either_order else ""
            hint = " with the year first" if is_turned else hint
            raise InputError(
                f"{describe(code)} is not a possible date{hint}. Correct it, or if the "
                f"dates are written in another order, {FORMAT_ADVICE}."
            )
        days[code], seconds[code] = number, date.seconds
    rows = np.flatnonzero(np.isin(codes, list(read)))
    return Dates(rows, days[codes[rows]], seconds[codes[rows]], year_first)


def shows_day_first(cells: np.ndarray) -> bool | None:
    """The order that dates with the year last prove, or else that their spacing suggests."""
    dates = []
    for date in map(_read, cells):
        if date and date.either_order:
            if max(date.day, date.month) > 12:
                return date.day > 12
            dates.append(date)
    return _order_by_spacing(dates)


def _order_by_spacing(dates: Collection[Written]) -> bool | None:
    """Read the wrong way round, the first of each month is twelve days of each January."""
    if len(dates) < 12 or len({date.year for date in dates}) < 2:
        return None
    if not all(0 < date.day <= 12 and 0 < date.month <= 12 for date in dates):
        return None
    orders: tuple[Order, Order] = "day", "month"
    days = (np.array([date.number(first) for date in dates], float) for first in orders)
    day, month = (np.square(np.diff(np.sort(own))).sum() for own in days)
    return bool(day < month) if max(day, month) > 4 * min(day, month) else None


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
    return month_first is None


def _starts_with_year(
    dates: dict[int, Written], day_first: bool | None, describe: Callable[[int], str], notes: Notes
) -> bool:
    distinct = list(dict.fromkeys(date._replace(seconds=0) for date in dates.values()))
    code, example = next(iter(dates.items()))
    rivals: list[Order] = ["day", "month"]
    if not example.either_order or day_first is not None:
        rivals = ["month" if example.either_order and not day_first else "day"]
    orders: list[Order] = ["year", *rivals]
    days = {order: [date.number(order) for date in distinct] for order in orders}
    if days["year"] == days[rivals[0]]:
        return False
    calendars = {order: Calendar.of(days[order]) for order in orders}
    place = year_place(calendars, len(distinct), is_stated=day_first is not None)
    if place == "last":
        return False
    if place == "first" or (place == "either" and len(rivals) == 1):
        if (day := days["year" if place == "first" else rivals[0]][0]) is not None:
            end, setting = ("first", "false") if place == "first" else ("last", "true")
            notes.add(
                f"Two-digit years are taken to come {end}, unless year_first = {setting}",
                f"{describe(code)} is {iso(day)}",
            )
        return place == "first"
    raise InputError(
        f"{describe(code)} is ambiguous: it may start with the year"
        f"{', as the other dates suggest' if place == 'likely first' else ''}. If it does, set "
        "year_first = true under [data], and if not, year_first = false (for optsvc init: "
        "--year-first or --year-last). Or write the year in four digits."
    )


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


def full_year(year: int) -> int:
    return year if year >= 100 else year + (2000 if year < 50 else 1900)


def _seconds(match: re.Match[str]) -> int:
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "p")
    return 3600 * hour + 60 * int(match["minute"] or 0) + int(match["second"] or 0)


def _read(cell: object) -> Written | None:
    if isinstance(cell, datetime.datetime):
        # Spreadsheets hold fractions of a day, so midnight may come as 23:59:59.999.
        at = cell + datetime.timedelta(seconds=0.5)
        return Written(at.year, at.month, at.day, 3600 * at.hour + 60 * at.minute + at.second)
    if isinstance(cell, datetime.date):
        return Written(cell.year, cell.month, cell.day)
    text = as_text(cell)
    return _read_text(text) if 6 <= len(text) <= 60 and not _READING.fullmatch(text) else None


@lru_cache(maxsize=2**15)  # the files of one dam share their dates
def _read_text(text: str) -> Written | None:
    if match := _ISO.fullmatch(text):
        return _from_numbers(match)
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).strip("'=\"")
    for stamp in filter(None, (pattern.fullmatch(text) for pattern in _STAMPS)):
        if date := _read_day(stamp["date"]):
            return date._replace(seconds=_seconds(stamp))
    return _read_day(text.removesuffix(".0"))


def _from_numbers(match: re.Match[str]) -> Written:
    year, month, day, hour, minute, second = map(int, match.groups("0"))
    return Written(year, month, day, 3600 * hour + 60 * minute + second)


@lru_cache(maxsize=4096)
def _read_day(text: str) -> Written | None:
    text = re.sub("[‐-―−]", "-", _WEEKDAY.sub("", text))
    if match := _COMPACT.fullmatch(text):
        return _from_numbers(match)
    if match := _YEAR_FIRST.fullmatch(text) or _SHORT_YEAR_FIRST.fullmatch(text):
        return Written(int(match[1]), int(match[2]), int(match[3]))
    if match := _YEAR_MONTH.fullmatch(text):
        return Written(int(match[1]), int(match[2]), 1)
    if match := _MONTH_YEAR.fullmatch(text):
        return Written(int(match[2]), int(match[1]), 1)
    if match := _UNPADDED_YEAR_FIRST.fullmatch(text):
        return Written(int(match[4]), int(match[3]), int(match[1]), 0, True, True)
    if match := _YEAR_LAST.fullmatch(text):
        either_end = len(match[1]) == len(match[3])
        return Written(int(match[3]), int(match[2]), int(match[1]), 0, True, either_end)
    for match in filter(None, (pattern.fullmatch(text) for pattern in _NAMED)):
        for month, name in enumerate(_MONTHS, 1):
            if re.match(name, match["m"]):
                either_end = len(match["d"]) == len(match["y"])
                return Written(int(match["y"]), month, int(match["d"] or 1), either_end=either_end)
    return None
