"""The monitoring record: a dam's loads and readings, one row a day."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import safetensors.numpy
from pydantic import FiniteFloat

from objectives.errors import InputError
from objectives.settings import Settings
from objectives.units import is_flow, point_unit, standard_spelling

FORMAT_VERSION = 2
YEAR = 365.25
SIGNED_SHARE = 0.1
"""A flow has a sign if it is often further below zero than this share of its large readings."""


class Roles(Settings):
    """Which column measures what."""

    points: tuple[str, ...]
    level: str
    downstream_level: str | None = None
    temperatures: tuple[str, ...] = ()
    rainfall: tuple[str, ...] = ()

    @property
    def loads(self) -> tuple[str, ...]:
        downstream = (self.downstream_level,) if self.downstream_level else ()
        return (self.level, *downstream, *self.temperatures, *self.rainfall)

    def columns(self, *names: str) -> list[int]:
        return [self.loads.index(name) for name in names]


class Event(Settings):
    """From `date` on, a point's readings have another zero."""

    date: date
    kind: Literal["re-zero", "replacement"] = "re-zero"
    size: FiniteFloat | None = None
    """What it adds to the readings. Unless given, it is measured from them."""


@dataclass(frozen=True, eq=False)
class Record:
    """Never changed in place, so that what is derived from a record can be cached by identity."""

    start: np.datetime64
    """The day of the first row."""
    loads: np.ndarray
    """[day, load] in the order of `roles.loads`. Complete: short gaps are bridged on reading."""
    readings: np.ndarray
    """[day, point] in the order of `roles.points`. NaN where nothing was read; never filled."""
    roles: Roles
    unit: str = "mm"
    """Of the points that have none of their own."""
    simulated: bool = False
    """Reports say so."""
    stand_ins: tuple[tuple[str, int, int], ...] = ()
    """Long gaps whose values are estimates: the load, and the first and last day since 1970."""
    other_read_rows: np.ndarray | None = None
    """Of the record whose points it is a part of."""
    point_units: Mapping[str, str] = field(default_factory=dict)
    """Those that are declared, and differ from what the point's name and `unit` would give."""
    events: Mapping[str, tuple[Event, ...]] = field(default_factory=dict)
    """Each point's declared re-zeros and replacements. The readings are as they were read."""

    def __len__(self) -> int:
        return len(self.loads)

    @cached_property
    def dates(self) -> pd.DatetimeIndex:
        return pd.date_range(self.start, periods=len(self))

    @property
    def days(self) -> np.ndarray:
        """Each row's day since 1970, which means the same in every record."""
        return self.start.astype("datetime64[D]").astype(int) + np.arange(len(self))

    @property
    def read_rows(self) -> np.ndarray:
        """The rows on which any point was read."""
        own, others = np.flatnonzero(~np.isnan(self.readings).all(axis=1)), self.other_read_rows
        return own if others is None else np.union1d(own, others[others < len(self)])

    @cached_property
    def floors(self) -> np.ndarray:
        """[point]: the least that can be predicted. Noise about a dry weir's zero is no sign."""
        floors = np.full(len(self.roles.points), -np.inf)
        for place in np.flatnonzero([*map(self.is_flow, self.roles.points)]):
            flows = np.append(self.readings[:, place], 0)
            if np.nanquantile(flows, 0.05) >= -SIGNED_SHARE * np.nanquantile(np.abs(flows), 0.99):
                floors[place] = 0
        return floors

    @property
    def is_stand_in(self) -> np.ndarray:
        """[day, load]."""
        marked, days = np.zeros(self.loads.shape, bool), self.days
        for load, first, last in self.stand_ins:
            marked[(first <= days) & (days <= last), self.roles.columns(load)] = True
        return marked

    @property
    def lacks_loads(self) -> np.ndarray:
        """[day]: whether any load is a stand-in."""
        return np.asarray(self.is_stand_in.any(axis=1))

    def row(self, day: object) -> int:
        """The row of a date. It may lie outside the record."""
        return (pd.Timestamp(day) - self.dates[0]).days

    def load_columns(self, *names: str) -> np.ndarray:
        return self.loads[:, self.roles.columns(*names)]

    def unit_of(self, point: str) -> str:
        """Its declared unit, its name's, or else `unit`. Empty for a flow of unknown unit."""
        return self.point_units.get(point) or point_unit(point, self.unit)

    @property
    def units(self) -> list[str]:
        """[point], with one spelling for each unit."""
        labels = [self.unit_of(point) for point in self.roles.points]
        first = {standard_spelling(label): label for label in reversed(labels)}
        return [first[standard_spelling(label)] for label in labels]

    @property
    def shared_unit(self) -> str | None:
        """None where the points' units differ."""
        found = set(self.units)
        return found.pop() if len(found) == 1 else None

    def is_flow(self, point: str) -> bool:
        return is_flow(point, self.unit, self.point_units.get(point))

    def until(self, stop: int) -> Record:
        """The record as it stood before row `stop`."""
        return replace(self, loads=self.loads[:stop], readings=self.readings[:stop])

    def of_points(self, places: Sequence[int]) -> Record:
        """It keeps `read_rows`, so that a model scales the loads as it does for the whole."""
        points = tuple(self.roles.points[place] for place in places)
        roles = self.roles.model_copy(update={"points": points})
        readings = self.readings[:, places]
        return replace(self, readings=readings, roles=roles, other_read_rows=self.read_rows)

    def only(self, points: Sequence[str]) -> Record:
        """As in a study of these points alone."""
        if tuple(points) == self.roles.points:
            return self
        part = self.of_points([self.roles.points.index(point) for point in points])
        return replace(part, other_read_rows=None)

    def hide_readings_from(self, row: int) -> Record:
        readings = self.readings.copy()
        readings[row:] = np.nan
        return replace(self, readings=readings)

    def without_readings_from(self, days: Mapping[str, date]) -> Record:
        """Each of these points is unread from its day on."""
        readings = self.readings.copy()
        for place, point in enumerate(self.roles.points):
            if point in days:
                readings[max(self.row(days[point]), 0) :, place] = np.nan
        return replace(self, readings=readings)

    def to_bytes(self) -> bytes:
        header = {
            "format": 1,
            "start": str(self.start.astype("datetime64[D]")),
            "roles": self.roles.model_dump(),
            "unit": self.unit,
            "simulated": self.simulated,
        }
        # A record without these keeps the digest that stored studies know it by.
        if later := {key: value for key, value in self._since_version_2().items() if value}:
            header |= {"format": FORMAT_VERSION, **later}
        # One bit pattern for NaN and for zero, so that equal records have equal digests.
        readings = np.where(np.isnan(self.readings), np.nan, self.readings + 0.0)
        return safetensors.numpy.save(
            {
                "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
                "loads": np.ascontiguousarray(self.loads + 0.0),
                "readings": np.ascontiguousarray(readings),
            }
        )

    def _since_version_2(self) -> dict[str, Any]:
        points = self.roles.points
        return {
            "stand_ins": self.stand_ins,
            "point_units": {x: self.point_units[x] for x in points if x in self.point_units},
            "events": {
                point: [event.model_dump(mode="json") for event in self.events[point]]
                for point in points
                if self.events.get(point)
            },
        }

    @classmethod
    def from_bytes(cls, content: bytes) -> Record:
        arrays = safetensors.numpy.load(content)
        header = json.loads(arrays["header"].tobytes())
        if header["format"] > FORMAT_VERSION:
            raise InputError("this record was stored by a newer optsvc. Upgrade to open it.")
        return cls(
            np.datetime64(header["start"]),
            arrays["loads"],
            arrays["readings"],
            Roles(**header["roles"]),
            header["unit"],
            header["simulated"],
            tuple(map(tuple, header.get("stand_ins", ()))),
            point_units=header.get("point_units", {}),
            events={
                point: tuple(Event(**event) for event in events)
                for point, events in header.get("events", {}).items()
            },
        )

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.to_bytes()).hexdigest()
