"""The study file: read, checked, and turned into plans for the service."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import Field, ValidationError

from objectives.errors import InputError, unknown
from objectives.models import MODELS, model_class
from objectives.settings import Settings, TaskSettings
from optsvc.config.plugins import LocalCode
from optsvc.config.sampling import SAMPLERS
from optsvc.config.specification import SearchSettings, StudySpec
from optsvc.config.user_code import UserCode
from optsvc.console import say
from samplers.portfolio import FAMILY

if TYPE_CHECKING:
    from objectives.reading import DataSettings
    from objectives.record import Record

FORMAT_VERSION = 1
_WITHOUT_POPULATION = ("bo", "tpe", "random")
_HOMES: dict[str, type[Settings]] = {"task": TaskSettings, "search": SearchSettings}
_DAM_ONLY = {"model", "space", "ranges", "training_seed"}

Table = TypeVar("Table", bound=Settings)


class _Tables(Settings):
    format: int = Field(FORMAT_VERSION, ge=1)
    name: str | None = None
    data: dict[str, Any] | None = None
    task: dict[str, Any] | None = None
    search: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class StudyFile:
    name: str
    search: SearchSettings
    task: TaskSettings | None = None
    record: Record | None = None
    data: DataSettings | None = None
    code: LocalCode = field(default_factory=LocalCode)
    notes: list[str] = field(default_factory=list)
    written: dict[str, Any] = field(default_factory=dict)
    """`[search]` as the file has it, before any flag."""

    def __post_init__(self) -> None:
        if not (self.name.strip() and self.name.isprintable() and len(self.name) <= 100):
            raise InputError("a study's name is one line of 1 to 100 characters.")

    def plan(
        self,
        label: str | None = None,
        *,
        task: TaskSettings | None = None,
        sequential: bool = False,
        **changes: Any,
    ) -> StudySpec:
        """`changes` replace keys of `[search]`."""
        search = search_settings(self.search.model_dump(exclude_unset=True) | changes)
        update: dict[str, Any]
        if objective := self.code.objective:
            subject, update = objective.function, {"objective": objective.label}
        else:
            ranges = search.ranges if "ranges" in changes else self._ranges_for(search.model)
            subject, update = search.model, {"ranges": ranges, "training_seed": search.model_seed}
        if search.sampler in _WITHOUT_POPULATION and search.sampler != self.written.get("sampler"):
            update |= {"population_size": None, "dual_population": False}
        parts = (self.name, label, subject, search.sampler, f"seed{search.seed}")
        return StudySpec(
            name="-".join(part for part in parts if part),
            group=self.name,
            search=search.model_copy(update=update),
            task=task or self.task,
            data=None if self.record is None else self.record.digest,
            data_settings=self.data.model_dump(mode="json") if self.data else None,
            code=objective.digest() if objective else None,
            sequential=sequential,
        )

    @cached_property
    def _data(self) -> dict[str, bytes]:
        return {} if self.record is None else {self.record.digest: self.record.to_bytes()}

    @cached_property
    def read_data(self) -> Callable[[str], bytes]:
        """Gives a problem this file's data, as the store gives it a stored study's."""
        return self._data.__getitem__

    def _ranges_for(self, model: str) -> dict[str, Any]:
        """Another model than the file's takes the ranges of those parameters that it has."""
        ranges = self.search.ranges
        is_for_auto = self.written.get("model", "auto") == "auto"
        if is_for_auto and model != "auto" and ranges.keys() <= {FAMILY, *MODELS}:
            own = ranges.get(model, {})
            return own if isinstance(own, dict) else ranges
        if not ranges or self.written.get("model", model) == model:
            return ranges
        known = model_class(model).defaults
        if unused := [name for name in ranges if name not in known]:
            say(f"{model} has no {', '.join(unused)}, so [search.ranges] applies without.")
        return {name: ranges[name] for name in ranges if name in known}


def read_study_file(path: Path, name: str | None = None, **flags: Any) -> StudyFile:
    """`flags` that are not None replace keys of `[search]`."""
    tables = _read_tables(path)
    search = search_settings(tables.search, **flags)
    name = name or tables.name or path.stem
    if search.objective:
        if tables.data is not None or tables.task is not None:
            raise InputError("a study has either [data] and [task], or an objective, not both.")
        code = LocalCode(UserCode.parse(search.objective, path.parent))
        return StudyFile(name, search, code=code, written=tables.search)
    if tables.data is None:
        raise InputError(f"{path} has neither a [data] table nor an objective in [search].")

    from objectives.reading import DataSettings, read_record
    from objectives.task import Task

    data = _table(DataSettings, "data", tables.data)
    task = _table(TaskSettings, "task", tables.task or {})
    record, notes = read_record(data, path.parent)
    task = Task(record, task).settings
    return StudyFile(name, search, task, record, data, LocalCode(), notes, tables.search)


def _read_tables(path: Path) -> _Tables:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise InputError(f"there is no study file {path}. 'optsvc init' writes one.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not a study file: TOML text, saved as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = (
            path.read_text(encoding="utf-8-sig").split("\n")[int(number[1]) - 1] if number else ""
        )
        raise InputError(
            f"{path} is not valid TOML: {error}{f': {line.strip()}' if line else ''}. "
            'Put text in straight quotes ("), and write paths with /.'
        ) from None
    if isinstance(version := content.get("format"), int) and version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, which needs a newer optsvc.")
    return _table(_Tables, None, content)


def search_settings(table: dict[str, Any], **flags: Any) -> SearchSettings:
    values = table | {key: value for key, value in flags.items() if value is not None}
    search = _table(SearchSettings, "search", values)
    if search.sampler not in SAMPLERS:
        raise unknown("sampler", search.sampler, SAMPLERS)
    if not search.objective:
        if "model" in values and search.model not in MODELS:
            raise unknown("model", search.model, MODELS)
        if search.direction == "minimize":
            raise InputError("a dam model's validation R² is maximized. Leave 'direction' out.")
    elif search.direction is None:
        raise InputError('an objective needs direction = "minimize" or "maximize" in [search].')
    elif misplaced := sorted(key for key in _DAM_ONLY if values.get(key)):
        raise InputError(f"'{misplaced[0]}' is for dam models, but this study has an objective.")
    return search


def _table(kind: type[Table], name: str | None, values: dict[str, Any]) -> Table:
    for home, table in _HOMES.items():
        if misplaced := values.keys() & table.model_fields.keys() - kind.model_fields.keys():
            raise InputError(f"'{min(misplaced)}' belongs in [{home}].")
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(str(part) for part in problem["loc"])
        where = " ".join(part for part in (name and f"[{name}]", key) if part) or "study file"
        if problem["type"] == "missing":
            raise InputError(f"{where} is missing.") from None
        if problem["type"] == "value_error":
            raise InputError(f"{where}: {problem['ctx']['error']}") from None
        is_date = problem["type"].startswith("date")
        advice = "write a date as year-month-day, like 2020-02-01" if is_date else problem["msg"]
        raise InputError(f"{where} is {problem['input']!r}: {advice}.") from None
