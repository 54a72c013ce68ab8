"""The `[data]` table of a study file."""

from __future__ import annotations

import datetime
from fnmatch import fnmatch
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from objectives.errors import InputError
from objectives.reading.names import name_key
from objectives.record import Roles
from objectives.settings import Settings


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value,)


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class FileForm(Settings):
    """What a file may be unable to say about itself. Whatever is unset is found from the file."""

    date: str | None = None
    sheets: Names = ()
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    columns: Names = ()
    name_column: str | None = None
    value_column: str | None = None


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


class DataSettings(FileForm):
    files: Names = Field(min_length=1)
    points: Names = Field(min_length=1)
    level: str
    downstream_level: str | None = None
    temperatures: Names = ()
    rainfall: Names = ()
    unit: str = "mm"
    missing: Annotated[tuple[float | str, ...], BeforeValidator(_listed)] = ()
    exclude: Annotated[tuple[Exclusion, ...], BeforeValidator(_listed)] = ()
    repeated: Literal["mean", "last"] | None = None
    max_gap: int | None = Field(None, ge=0)
    file: dict[str, FileForm] = Field(default_factory=dict)
    """Forms of single files, by name or by a pattern such as `logger-*.txt`."""

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        seen = set()
        for name in (*self.points, *self.roles.loads):
            if name_key(name) in seen:
                raise InputError(f"column '{name}' is listed twice. A column has one role.")
            seen.add(name_key(name))
        return self

    @property
    def roles(self) -> Roles:
        return Roles(**{role: getattr(self, role) for role in Roles.model_fields})

    def form_of(self, file_name: str) -> FileForm:
        values = {key: getattr(self, key) for key in FileForm.model_fields}
        for pattern, form in self.file.items():
            if file_name == PurePath(pattern).name or fnmatch(file_name, pattern):
                values |= form.model_dump(exclude_defaults=True)
        return FileForm(**values)
