"""The `[data]` table of a study file."""

from __future__ import annotations

import datetime
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import PurePath
from typing import Any, Literal, Self

import numpy as np
from pydantic import (
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from objectives.errors import InputError, unknown
from objectives.names import bare_key, name_key
from objectives.reading.point_settings import PointSettings
from objectives.record import Record, Roles
from objectives.settings import Listed, Names, Settings
from objectives.units import point_unit

_NO_TABLE = PointSettings()

DAY_COUNTS = ("excel", "matlab", "unix", "jd", "mjd")


def matches(file_name: str, pattern: str) -> bool:
    """A name such as `dam [2021].csv` does not match itself as a pattern."""
    return file_name == PurePath(pattern).name or fnmatch(file_name, pattern)


def point_called(name: str, points: Sequence[str]) -> str:
    """As a column is found: letter case, spaces and a unit in brackets do not count."""
    for key in name_key, bare_key:
        if len(found := [point for point in points if key(point) == key(name)]) == 1:
            return found[0]
    raise unknown("point", name, points)


def with_units_in_tables(data: Mapping[str, Any], known: Sequence[str] = ()) -> dict[str, Any]:
    """`[data.units]` lists the points of each unit, and leaves their tables for the user to write.

    A point's own `unit` outranks it. `known` are points that `data` need not list.
    """
    data = dict(data)
    try:
        units = TypeAdapter(dict[str, Names]).validate_python(data.pop("units", {}))
        listed = TypeAdapter(Names).validate_python(data.get("points", ()))
        tables = TypeAdapter(dict[str, Any]).validate_python(data.get("point", {}))
    except ValidationError:
        raise InputError(
            '[data.units] takes lines such as m = ["PZ-1", "PZ-2"], with names from `points`. '
            'One unit for all is written as unit = "m".'
        ) from None
    points = list({name_key(point): point for point in (*known, *listed)}.values())
    keys = {point_called(key, points): key for key in tables}
    seen: dict[str, str] = {}
    for unit, name in ((unit, name) for unit, names in units.items() for name in names):
        try:
            point = point_called(name, points)
        except InputError:
            raise InputError(f"[data.units] lists '{name}', but `points` does not.") from None
        if seen.setdefault(point, unit) != unit:
            raise InputError(f"[data.units] lists '{name}' under both {seen[point]} and {unit}.")
        if isinstance(own := tables.get(key := keys.get(point, point), {}), Mapping):
            tables[key] = {"unit": unit, **own}
    return data | {"point": tables}


class FileForm(Settings):
    """What a file may be unable to say about itself. Whatever is unset is found from the file."""

    date: str | None = None
    date_format: str | None = None
    sheets: Names = ()
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    year_first: bool | None = None
    columns: Names = ()
    name_column: str | None = None
    value_column: Names = ()
    ignore_in_titles: Names = ()

    @field_validator("value_column", mode="before")
    @classmethod
    def _take_none(cls, headings: object) -> object:
        """As release 0.1.0 stored it."""
        return headings or ()

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise InputError(f"unknown encoding '{encoding}'. Try cp1252 or gb18030.") from None
        return encoding

    @field_validator("date_format")
    @classmethod
    def _check_date_format(cls, codes: str | None) -> str | None:
        if codes is None or codes.lower() in DAY_COUNTS:
            return codes and codes.lower()
        day = datetime.datetime(2003, 11, 1, tzinfo=datetime.UTC)
        try:
            read = datetime.datetime.strptime(day.strftime(codes), codes).date()
        except (ValueError, re.error):
            read = None
        if read != day.date() and codes != "%s":
            raise InputError(
                f"date_format = {codes!r} gives no date. Write the codes of a year, a month and a "
                f'day, as in "%d.%m.%Y %H:%M" or "%Y %j", or one of {", ".join(DAY_COUNTS)}.'
            )
        return codes


class Exclusion(Settings):
    """A period to leave out, both ends included. Without `columns`, it covers every point."""

    start: datetime.date = datetime.date.min
    end: datetime.date = datetime.date.max
    columns: Names = ()

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.end < self.start:
            raise InputError(f"the period from {self.start} to {self.end} ends before it starts.")
        return self

    def covers(self, days: np.ndarray) -> np.ndarray:
        dates = days.astype("datetime64[D]")
        return (dates >= np.datetime64(self.start)) & (dates <= np.datetime64(self.end))


class DataSettings(FileForm):
    """The `[data]` table. docs/data.md describes each key."""

    files: Names
    points: Names
    level: str
    downstream_level: str | None = None
    temperatures: Names = ()
    rainfall: Names = ()
    unit: str = "mm"
    missing: Listed[float | str] = ()
    exclude: Listed[Exclusion] = ()
    repeated: Literal["mean", "last"] | None = None
    max_gap: int | None = Field(None, ge=0)
    file: dict[str, FileForm] = Field(default_factory=dict)
    """Forms of single files, by name or by a pattern such as `logger-*.txt`."""
    point: dict[str, PointSettings] = Field(default_factory=dict)
    """What belongs to single instruments."""

    @model_validator(mode="before")
    @classmethod
    def _take_units(cls, values: Any) -> Any:
        has_units = isinstance(values, dict) and "units" in values
        return with_units_in_tables(values) if has_units else values

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        for key in ("files", "points", "level"):
            if not getattr(self, key):
                raise InputError(f"`{key}` is empty and must be filled in.")
        seen, names = set(), (*self.points, *self.roles.loads)
        for name in names:
            if name_key(name) in seen:
                raise InputError(f"column '{name}' is listed twice. A column has one role.")
            seen.add(name_key(name))
        for name in (name for period in self.exclude for name in period.columns):
            if name_key(name) not in seen:
                raise unknown("column", name, names)
        return self

    @field_validator("point")
    @classmethod
    def _name_tables_as_points(
        cls, tables: dict[str, PointSettings], info: ValidationInfo
    ) -> dict[str, PointSettings]:
        if not (points := info.data.get("points")):
            return tables  # `points` has an error of its own
        named: dict[str, PointSettings] = {}
        for key, table in tables.items():
            if (point := point_called(key, points)) in named:
                raise InputError(f"point '{point}' has two tables. Make them one.")
            named[point] = table
        return named

    @model_validator(mode="after")
    def _check_other_names(self) -> Self:
        owners = {name_key(name): name for name in (*self.points, *self.roles.loads)}
        for point, table in self.point.items():
            for name in table.other_names:
                if not name_key(name):
                    raise InputError(f"one of the other_names of point '{point}' is empty.")
                if (owner := owners.setdefault(name_key(name), point)) != point:
                    raise InputError(
                        f"'{name}' is among the other_names of point '{point}', but already names "
                        f"'{owner}'. A column belongs to one instrument."
                    )
        return self

    @classmethod
    def for_record(cls, record: Record) -> Self:
        """For reading new files against a record that came from none."""
        tables = {
            point: PointSettings(
                unit=record.point_units.get(point), events=record.events.get(point, ())
            )
            for point in record.roles.points
            if point in record.point_units or point in record.events
        }
        return cls(files=("record",), unit=record.unit, point=tables, **record.roles.model_dump())

    @property
    def roles(self) -> Roles:
        return Roles(**{role: getattr(self, role) for role in Roles.model_fields})

    @property
    def retirements(self) -> dict[str, datetime.date]:
        """For each point that has one, the first day whose readings are left out."""
        return {name: own.retired_from for name, own in self.point.items() if own.retired_from}

    def of_point(self, name: str) -> PointSettings:
        """`name` is spelt as in `points`."""
        return self.point.get(name, _NO_TABLE)

    def names_of(self, name: str) -> tuple[str, ...]:
        """All that a point's or a load's columns may be called."""
        return (name, *self.of_point(name).other_names)

    def applied_to(self, record: Record) -> Record:
        """With the units and events of the points' tables, in place of those that it had."""
        tables = self.point.items()
        units = {x: own.unit for x, own in tables if own.unit != point_unit(x, record.unit)}
        return replace(
            record,
            point_units={point: unit for point, unit in units.items() if unit},
            events={point: own.events for point, own in tables if own.events},
        )

    def exclusions_of(self, name: str) -> list[Exclusion]:
        return [
            period
            for period in self.exclude
            if name_key(name) in map(name_key, period.columns or self.points)
        ]

    def form_of(self, file_name: str) -> FileForm:
        values = {key: getattr(self, key) for key in FileForm.model_fields}
        for pattern, form in self.file.items():
            if matches(file_name, pattern):
                values |= form.model_dump(exclude_defaults=True)
        return FileForm(**values)
