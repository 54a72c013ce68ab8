"""One quantity from all the columns that hold it, as one value a day."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.reading.columns import Column
from objectives.reading.data_settings import Exclusion
from objectives.reading.grid import Grid
from objectives.reading.notes import Notes, counted, iso, quoted
from objectives.reading.suspects import (
    LEAST_LOAD_SPREAD,
    Kind,
    are_codes,
    are_lone,
    are_spikes,
    bulk_of,
)

DECIMALS = 9  # so that a spreadsheet's 15 digits, text's 17 and a mean of equal values agree
REPEAT_TOLERANCE = 0.05  # of a column's range
WILD = 10  # times a column's usual spread
MOST_STRAYS = 10_000  # remembered of one column
STAMPS_A_DAY = 100_000  # a stamp is a day times this, plus the seconds after midnight
_NOTHING = np.empty(0)
_ENTRY = np.dtype([("day", "i8"), ("second", "i4"), ("value", "f8"), ("part", "i4"), ("row", "i4")])


@dataclass
class Stray:
    grid: Grid
    place: str
    cell: object

    def __str__(self) -> str:
        return f"{self.place}: {quoted(self.cell)}"


class Series:
    """Values in order of time, each of which remembers the cell it came from."""

    def __init__(
        self,
        name: str,
        parts: Sequence[Column],
        missing: Collection[float | str] = (),
        exclusions: Sequence[Exclusion] = (),
    ) -> None:
        self.name, self.parts = name, parts
        self.strays: list[Stray] = []
        self.excluded = 0
        chunks = [np.empty(0, _ENTRY)]
        for number, part in enumerate(parts):
            table, rows = part.table, part.rows
            rows = rows[part.cells(rows) != ""]
            for period in exclusions:
                inside = period.covers(table.days[rows])
                self.excluded += inside.sum()
                rows = rows[~inside]
            values, stray = part.numbers(rows, missing)
            stray = stray[:MOST_STRAYS]
            self.strays += [
                Stray(table.grid, part.place(row), cell)
                for row, cell in zip(stray, part.cells(stray), strict=True)
            ]
            chunk = np.empty(len(rows), _ENTRY)
            chunk["day"], chunk["second"] = table.days[rows], table.seconds[rows]
            chunk["value"], chunk["part"], chunk["row"] = values, number, rows
            chunks.append(chunk[~np.isnan(values)])
        entries = np.concatenate(chunks)
        self.entries = entries[np.lexsort((entries["second"], entries["day"]))]

    @property
    def values(self) -> np.ndarray:
        return self.entries["value"]

    def copy(self) -> Series:
        """What is dropped from it stays in this one."""
        return copy(self)

    def describe(self, index: int) -> str:
        entry = self.entries[index]
        return f"{entry['value']:.10g} at {self.parts[entry['part']].place(entry['row'])}"

    @property
    def last_filled_day(self) -> float:
        """Where only zeros follow, they are a sheet's formulas for days still to come."""
        filled = self.entries["day"][self.values != 0]
        return filled[-1] if len(filled) and self.values[-1] == 0 else np.inf

    def drop_codes(
        self, kind: Kind, notes: Notes, known: np.ndarray = _NOTHING, filled_until: float = np.inf
    ) -> list[float]:
        """Returns the codes found. `known` are values of the same quantity from earlier."""
        codes = are_codes(self.values, known, kind, int((self.entries["day"] > filled_until).sum()))
        found = np.unique(self.values[codes]).tolist()
        self._drop(codes, "Codes for no value are read as missing", notes)
        return found

    def drop_lone_wild_values(self, notes: Notes, known: np.ndarray, before: float) -> None:
        """Of a point, before that day. What lasts may be a new zero or a movement, and stays."""
        if not len(self.entries):
            return
        bulk, days = bulk_of(np.concatenate([known, self.values])), self.entries["day"]
        wild = bulk.distance(self.values) > WILD * bulk.spread
        why = "Lone readings far from all others are left out"
        self._drop(are_lone(wild, days) & (days < before), why, notes)

    def screen(self, kind: Kind, notes: Notes, known: np.ndarray = _NOTHING) -> str | None:
        """Drops a load's spikes and reports other outliers. Returns one beyond belief, if any."""
        if kind == "rain" or not len(self.entries):
            return None
        is_load = kind != "point"
        bulk = bulk_of(np.concatenate([known, self.values]), LEAST_LOAD_SPREAD * is_load)
        if is_load:
            spikes = are_spikes(bulk.distance(self.values) > 0, self.entries["day"])
            self._drop(spikes, "Spikes far outside a load's range are read as missing", notes)
        distance = bulk.distance(self.values)
        if not distance.any():
            return None
        farthest = f"{self.describe(int(distance.argmax()))}{_and_more(distance > 0)}"
        notes.add("Values far from all others are kept, so please check them", farthest)
        if distance.max() <= WILD * bulk.spread:
            return None
        return f"{farthest}, where the rest lie between {bulk.low:.6g} and {bulk.high:.6g}"

    def are_wild(self) -> np.ndarray:
        """Of a load: the values for which `screen` finds it beyond belief."""
        bulk = bulk_of(self.values, LEAST_LOAD_SPREAD)
        return bulk.distance(self.values) > WILD * bulk.spread

    def daily(
        self, kind: Kind, repeated: str | None, notes: Notes, known: np.ndarray = _NOTHING
    ) -> pd.Series:
        """Indexed by day since 1970. A day's rain is its sum, and anything else its mean."""
        self._prefer_daily_values()
        days = self.entries["day"]
        values = pd.Series(np.round(self.values, DECIMALS), days)
        if values.index.is_unique:
            return values
        stamps = _stamps(self.entries)
        highest = values.groupby(stamps).transform("max")
        self._check_repeats(stamps, highest - values, repeated, notes, known)
        values = _by_stamp(self.entries, repeated)
        by_day = values.groupby(values.index // STAMPS_A_DAY)
        if by_day.ngroups < len(values):
            how = "summed" if kind == "rain" else "averaged"
            notes.add(f"Values within a day are {how}", quoted(self.name))
        return (by_day.sum() if kind == "rain" else by_day.mean()).round(DECIMALS)

    def timed(self, repeated: str | None) -> pd.Series:
        """The values that have a time of day, indexed by stamp. `daily` drops some of them."""
        return _by_stamp(self.entries[self._are_timed()], repeated)

    def _are_timed(self) -> np.ndarray:
        by_hour = np.array([part.table.seconds[part.rows].any() for part in self.parts], bool)
        return by_hour[self.entries["part"]]

    def _prefer_daily_values(self) -> None:
        """Where one file has a day's value and another its hours, rain would count twice."""
        timed, days = self._are_timed(), self.entries["day"]
        self.entries = self.entries[~(timed & np.isin(days, days[~timed]))]

    def _check_repeats(
        self,
        stamps: np.ndarray,
        differences: pd.Series,
        repeated: str | None,
        notes: Notes,
        known: np.ndarray,
    ) -> None:
        if not differences.any():
            return
        low = int(differences.argmax())
        high = int(np.argmax(np.where(stamps == stamps[low], self.values, -np.inf)))
        example = (
            f"{quoted(self.name)} on {iso(self.entries['day'][low])} is "
            f"{self.describe(min(low, high))} and {self.describe(max(low, high))}"
        )
        tolerance = REPEAT_TOLERANCE * np.ptp(np.concatenate([known, self.values]))
        if repeated is None and differences.max() > tolerance:
            raise InputError(
                f"{example}. Delete the wrong one, or under [data] choose `sheets` or set "
                'repeated = "mean" or "last".'
            )
        how = "the last counts" if repeated == "last" else "their mean counts"
        notes.add(f"Where values for one date differ, {how}", example)

    def _drop(self, unwanted: np.ndarray, why: str, notes: Notes) -> None:
        if unwanted.any():
            notes.add(why, self.describe(int(unwanted.argmax())) + _and_more(unwanted))
            self.entries = self.entries[~unwanted]


def _stamps(entries: np.ndarray) -> np.ndarray:
    return entries["day"] * STAMPS_A_DAY + entries["second"]


def _by_stamp(entries: np.ndarray, repeated: str | None) -> pd.Series:
    values = pd.Series(np.round(entries["value"], DECIMALS), _stamps(entries))
    if values.index.is_unique:
        return values
    if repeated == "last":
        return values.groupby(level=0).last()
    distinct = ~pd.MultiIndex.from_arrays([values.index, values]).duplicated()
    return values[distinct].groupby(level=0).mean()


def _and_more(marked: np.ndarray) -> str:
    return f" and {counted(marked.sum() - 1, 'more value')}" if marked.sum() > 1 else ""
