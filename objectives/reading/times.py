"""The time of day, where it has columns of its own."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from objectives.names import as_text, name_key
from objectives.reading.dates import time_of_day
from objectives.reading.grid import TOP
from objectives.reading.numbers import rough_values

_HOUR = re.compile(
    r"(hour|hr|hh|hhmm(ss)?|hrmi?n|hour[-/]?min(ute)?|time|heure|stunde|(uhr)?zeit|h?ora|小?时)"
    r"(rtm|\(?(utc|gmt|[a-z]st|hhmm)\)?)?"
)
_FINER = (
    (60, re.compile(r"minute?s?|min|mi|mn|mm|分")),
    (1, re.compile(r"sec(ond)?s?(rtm)?|ss|秒")),
)


def find_times(
    cells: np.ndarray, rows: np.ndarray, names: Sequence[str], columns: Sequence[int], date: int
) -> tuple[np.ndarray | None, list[int]]:
    """Seconds after midnight in these rows, and those of the `columns` that give them."""
    for column in columns:
        is_named = bool(_HOUR.fullmatch(name_key(names[column])))
        top = cells[rows[:TOP], column]
        is_clock = time_of_day(next((cell for cell in top if cell != ""), "")) is not None
        if not (is_clock or is_named or (column == date + 1 and _are_padded_times(top))):
            continue
        codes, distinct = pd.factorize(cells[rows, column])
        if is_clock:
            return np.array([time_of_day(cell) or 0 for cell in distinct])[codes], [column]
        seconds, used = _plain_hours(distinct)[codes], [column]
        for size, name in _FINER:
            if (after := used[-1] + 1) in columns and name.fullmatch(name_key(names[after])):
                values = rough_values(cells[rows, after], ())
                if np.isin(values, range(60)).all():
                    seconds, used = seconds + size * values.astype(np.int64), [*used, after]
        return seconds, used
    return None, []


def _are_padded_times(cells: np.ndarray) -> bool:
    """A reading is seldom written as 0630, and hardly ever has only such values."""
    are_times = (re.fullmatch(r"([01]\d|2[0-4])([0-5]\d){1,2}", as_text(cell)) for cell in cells)
    return all(are_times) and any(as_text(cell).startswith("0") for cell in cells)


def _plain_hours(cells: np.ndarray) -> np.ndarray:
    """Seconds after midnight, of 6, 0630 or 063000. Anything else only tells rows apart."""
    hours = np.nan_to_num(rough_values(cells, ()))
    digits = max(len(text) if (text := as_text(cell)).isdigit() else 0 for cell in cells)
    if digits > 4:
        hours = hours // 10_000 + hours // 100 % 100 / 60 + hours % 100 / 3600
    elif digits > 2 or hours.max() > 24:
        hours = hours // 100 + hours % 100 / 60
    if hours.min() < 0 or hours.max() > 24 or len(np.unique(hours)) < (cells != "").sum():
        return np.arange(len(cells))
    return np.round(3600 * hours).astype(np.int64)
