"""Numbers as they are written. The decimal mark is never guessed."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from numbers import Number

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.names import name_key
from objectives.reading.notes import quoted

NO_VALUE = re.compile(
    r"[-–—_./\\?*]*|-?nan|na|#?n[/.][ad]\.?|nd|nat|null|none|nil|missing|nodata|<na>|\\n"
    r"|#(?:value!|div/0!|ref!|num!|null!|name\?|nv)|缺测|缺|无"
)
_PLAIN = re.compile(r"[-+]?(?:\d+([.,])?\d*|([.,])\d+)(?:[eE][-+]?\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:([.,' ’])\d{3})(?:\1\d{3})*(?:(?!\1)([.,])\d*)?")
# What a cell shows of the way its file writes numbers. Each is followed by the mark in question.
DECIMAL, THOUSANDS, EITHER, STRAY = "decimal", "thousands", "either", "stray"
_FLAGS = {".": "--decimal-point", ",": "--decimal-comma"}


def is_number(cell: object) -> bool:
    return not math.isnan(_read(cell)[0])


def habits_of(cells: Iterable[object]) -> set[str]:
    return {_read(cell)[1] for cell in cells}


def rough_values(cells: np.ndarray, missing: Collection[float | str]) -> np.ndarray:
    """Enough to tell which cells hold a value: a doubtful mark is taken for a decimal one."""
    codes, distinct = pd.factorize(cells)
    values = np.array([_read(cell)[0] for cell in distinct], float)
    values[np.isin(values, [_read(code)[0] for code in missing])] = np.nan
    return values[codes]


def read_numbers(
    cells: np.ndarray,
    table_habits: set[str],
    decimal: str | None,
    missing: Collection[float | str],
    place: Callable[[int], str],
) -> tuple[np.ndarray, np.ndarray]:
    """The values, NaN where there is none, and the rows that hold stray text."""
    codes, distinct = pd.factorize(cells)
    read = [_read(cell) for cell in distinct]
    values = np.array([value for value, _ in read], float)
    shown = np.array([habit for _, habit in read], object)
    habits, declared = set(shown), {name_key(code) for code in missing}
    declared_values = [_read(code)[0] for code in missing]
    if decimal:
        other = ".,".replace(decimal, "")
        against = np.isin(shown, [DECIMAL + other, THOUSANDS + decimal])
        if (against := against & ~np.isin(values, declared_values)).any():
            row = int(np.argmax(against[codes]))
            raise InputError(
                f'{place(row)}: {quoted(cells[row])} contradicts decimal = "{decimal}". Correct '
                f'it, or set decimal = "{other}" under [data], or for this file alone under '
                f'[data.file."NAME"] (for optsvc init: {_FLAGS[other]}, or neither option).'
            )
    for mark in ".,":
        if (unclear := shown == EITHER + mark).any():
            is_decimal = mark == decimal if decimal else _is_decimal(mark, habits, table_habits)
            if is_decimal is None:
                row = int(np.argmax(unclear[codes]))
                raise InputError(
                    f"{place(row)}: {quoted(cells[row])} is ambiguous, as '{mark}' may mark "
                    'decimals or thousands. Set decimal = "." or "," under [data] '
                    "(for optsvc init: --decimal-point or --decimal-comma)."
                )
            if not is_decimal:
                values[unclear] = np.round(values[unclear] * 1000)
                spelt = [i for i in np.flatnonzero(unclear) if distinct[i] in missing]
                values[spelt] = np.nan
    values[np.isin(values, declared_values)] = np.nan
    stray = [i for i in np.flatnonzero(shown == STRAY) if name_key(distinct[i]) not in declared]
    return values[codes], np.flatnonzero(np.isin(codes, stray))


def _is_decimal(mark: str, column: set[str], table: set[str]) -> bool | None:
    """Whether the mark in 1,234 is a decimal one: by its column, and then by its table."""
    other = ".,".replace(mark, "")
    if (DECIMAL + mark in column) != (THOUSANDS + mark in column):
        return DECIMAL + mark in column
    against = {DECIMAL + other, THOUSANDS + mark} & (column | table)
    if not against and {DECIMAL + mark, THOUSANDS + other} & (column | table):
        return True
    return True if not against and mark == "." else None


@lru_cache(maxsize=2**16, typed=True)
def _read(cell: object) -> tuple[float, str]:
    """The value, reading any doubtful mark as a decimal one, and the habit that the cell shows."""
    if not isinstance(cell, str):
        numeric = isinstance(cell, Number) and not isinstance(cell, bool | complex)
        return (float(cell), "") if numeric else (math.nan, STRAY)  # type: ignore[arg-type]
    if len(cell) > 100:
        return math.nan, STRAY
    if not (match := _PLAIN.fullmatch(cell)):
        cell = unicodedata.normalize("NFKC", cell).strip("'=\"\u200b\u200e ")
        if NO_VALUE.fullmatch(name_key(cell)):
            return math.nan, ""
        cell = re.sub(r"^[-−–‐] ?(.*)|^([^-]*)-$", r"-\1\2", cell)
        match = _PLAIN.fullmatch(cell)
    if match:
        mark = match[1] or match[2]
        habit = (EITHER if _EITHER.fullmatch(cell) else DECIMAL) + mark if mark else ""
        return float(cell.replace(",", ".")), habit
    if match := _GROUPED.fullmatch(cell):
        habit = THOUSANDS + match[1] if match[1] in ".," else DECIMAL + (match[2] or "")
        return float(cell.replace(match[1], "").replace(",", ".")), habit
    return math.nan, STRAY
