"""The `[data]` table of a study file."""

from __future__ import annotations

import datetime
from fnmatch import fnmatch
from pathlib import PurePath
from typing import Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from objectives.errors import InputError, unknown
from objectives.names import name_key
from objectives.reading.point_settings import PointSettings
from objectives.record import Record, Roles
from objectives.settings import Listed, Names, Settings


def matches(file_name: str, pattern: str) -> bool:
    """A name such as `dam [2021].csv` does not match itself as a pattern."""
    return file_name == PurePath(pattern).name or fnmatch(file_name, pattern)


class FileForm(Settings):
    """What a file may be unable to say about itself. Whatever is unset is found from the file."""

    date: str | None = None
    sheets: Names = ()
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    year_first: bool | None = None
    columns: Names = ()
    name_column: str | None = None
    value_column: str | None = None

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise InputError(f"unknown encoding '{encoding}'. Try cp1252 or gb18030.") from None
        return encoding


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

    @classmethod
    def for_record(cls, record: Record) -> Self:
        """For reading new files against a record that came from none."""
        return cls(files=("record",), unit=record.unit, **record.roles.model_dump())

    @property
    def roles(self) -> Roles:
        return Roles(**{role: getattr(self, role) for role in Roles.model_fields})

    def of_point(self, name: str) -> PointSettings:
        tables = (own for key, own in self.point.items() if name_key(key) == name_key(name))
        return next(tables, PointSettings())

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
