"""The study file, or a dict of its shape: read and checked, with the code that it names."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from optuna import Trial
from pydantic import Field, ValidationError

from objectives.errors import InputError, unknown
from objectives.models import MODELS, ModelRegistry, Variant
from objectives.models.registry import AUTO
from objectives.settings import Settings, TaskSettings
from optsvc.config.object_code import ObjectCode
from optsvc.config.plugins import LocalCode, PluginCollector, named_items
from optsvc.config.sampling import SAMPLERS, sampler_names
from optsvc.config.specification import SearchSettings, default_trials
from optsvc.config.user_code import FileCode, UserCode, names_a_file
from samplers.portfolio import FAMILY

if TYPE_CHECKING:
    from objectives.reading import DataSettings
    from objectives.record import Record

FORMAT_VERSION = 2
LONGEST_NAME = 100
NAME_WITHOUT_FILE = "python"
_HOMES: dict[str, type[Settings]] = {"task": TaskSettings, "search": SearchSettings}
_DAM_ONLY = {"model", "score", "space", "training_seed"}
_BUILT_IN: dict[str, Mapping[str, Any]] = {"sampler": SAMPLERS, "model": MODELS}

GivenStudy: TypeAlias = str | PathLike[str] | Mapping[str, Any] | Callable[[Trial], Any]
SomeSettings = TypeVar("SomeSettings", bound=Settings)


class _Contents(Settings):
    format: int = Field(FORMAT_VERSION, ge=1)
    name: str | None = None
    data: dict[str, Any] | None = None
    task: dict[str, Any] | None = None
    search: dict[str, Any] = Field(default_factory=dict)
    samplers: dict[str, Any] = Field(default_factory=dict)
    models: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class StudyFile:
    """Here a plug-in goes by its label, such as `de.py:DE`, and `code` holds what that names."""

    name: str
    search: SearchSettings
    task: TaskSettings | None = None
    record: Record | None = None
    data: DataSettings | None = None
    code: LocalCode = field(default_factory=LocalCode)
    notes: list[str] = field(default_factory=list)
    """For the user, on how the file and its data were taken."""
    written: dict[str, Any] = field(default_factory=dict)
    """`[search]` as the file has it, before any flag."""
    samplers: dict[str, Variant] = field(default_factory=dict)
    models: dict[str, Variant] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not _is_a_name(self.name):
            raise InputError(f"a study's name is one line of 1 to {LONGEST_NAME} characters.")
        for kind, variants in ("sampler", self.samplers), ("model", self.models):
            for name in variants.keys() & _BUILT_IN[kind].keys():
                raise InputError(f"'{name}' is a built-in {kind}. Give yours another name.")
            for name in self._used(kind):
                self.require_known(kind, name)

    @cached_property
    def plugins(self) -> dict[str, UserCode]:
        return {own.label: own for own in self.code.plugins}

    def read_data(self, _digest: str) -> bytes:
        """Gives a problem this file's data, as the store gives it a stored study's."""
        return self._data_bytes

    def with_contenders(self, kind: str, given: Any) -> tuple[StudyFile, list[str]]:
        """The names of the samplers or models of a comparison, and a file that knows them all.

        `given` is as on the command line, or a list, or a dict with a name for each.
        """
        collector, variants = PluginCollector(self.plugins), dict(getattr(self, f"{kind}s"))
        names = []
        for name, each in named_items(_split(given, variants) if isinstance(given, str) else given):
            label = str(collector.label(each, Path(), kind, name))
            if name and name != label:
                variants[_variant_name(kind, name)] = Variant(label)
            names.append(name or label)
        changes: dict[str, Any] = {f"{kind}s": variants}
        file = replace(self, code=collector.code(self.code.objective), **changes)
        for name in names:
            file.require_known(kind, name)
        return file, list(dict.fromkeys(names))

    def require_known(self, kind: str, name: str) -> None:
        own = [*getattr(self, f"{kind}s"), *self.plugins]
        if name in _BUILT_IN[kind] or name in own:
            return
        if name not in (known := sampler_names() if kind == "sampler" else ModelRegistry().names):
            raise unknown(kind, name, [*known, *own])

    def _used(self, kind: str) -> list[str]:
        variants = getattr(self, f"{kind}s").values()
        return [getattr(self.search, kind), *(variant.use for variant in variants)]

    @cached_property
    def _data_bytes(self) -> bytes:
        return self.record.to_bytes() if self.record else b""


def read_study(study: GivenStudy | StudyFile, name: str | None = None, **flags: Any) -> StudyFile:
    """`flags` that are not None replace keys of `[search]`.

    Paths in a study file start from its folder. Any others start from the current folder.
    """
    if isinstance(study, StudyFile):
        return study
    if isinstance(study, Mapping):
        return study_from(dict(study), None, name, flags)
    if callable(study) or (isinstance(study, str) and ".py:" in study):
        return read_study({"search": {"objective": study}}, name, **flags)
    if not isinstance(study, str | PathLike):
        raise InputError("give a study as a study file's path, a dict, or a function of a trial.")
    path = Path(study).expanduser()
    return study_from(read_tables(path), path, name, flags)


def study_from(
    content: dict[str, Any], path: Path | None, name: str | None, flags: dict[str, Any]
) -> StudyFile:
    """`path` is the file that the tables come from, if there is one."""
    folder, source = (path.parent, str(path)) if path else (Path(), "the study")
    default_name = path.stem if path else NAME_WITHOUT_FILE
    if isinstance(version := content.get("format"), int) and version > FORMAT_VERSION:
        raise InputError(f"{source} has format {version}, which needs a newer optsvc.")
    tables, collector = checked_table(_Contents, None, content), PluginCollector()
    flags = {key: value for key, value in flags.items() if value is not None}
    written = _with_labels(tables.search, folder, collector)
    values = written | _with_labels(flags, Path(), collector)
    objective = _objective(values.get("objective"), Path() if "objective" in flags else folder)
    search = search_settings(values, objective=objective and objective.label)
    samplers = _variants("sampler", tables.samplers, folder, collector)
    models = _variants("model", tables.models, folder, collector)
    name, code = name or tables.name or default_name, collector.code(objective)
    file = StudyFile(name, search, code=code, written=written, samplers=samplers, models=models)
    if objective:
        if tables.data is not None or tables.task is not None:
            raise InputError("a study has either [data] and [task], or an objective, not both.")
        return file
    if tables.data is None:
        raise InputError(f"{source} has neither a [data] table nor an objective in [search].")

    from objectives.reading import DataSettings, read_record
    from objectives.reading.notes import listing
    from objectives.task import Task

    data = checked_table(
        DataSettings, "data", {key: _paths_as_text(v) for key, v in tables.data.items()}
    )
    task = checked_table(TaskSettings, "task", tables.task or {})
    record, notes = read_record(data, folder)
    split = Task(record, task)
    if named := listing((f"{point} {why}" for point, why in split.set_aside.items()), most=3):
        notes.append(f"Not searched or scored: {named}.")
    if "trials" not in values and search.model == AUTO and not search.has_budget:
        search = search.model_copy(update={"trials": default_trials(len(record.roles.points))})
    return replace(file, search=search, task=split.settings, record=record, data=data, notes=notes)


def _paths_as_text(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_paths_as_text, value))
    return str(value) if isinstance(value, Path) else value


def _objective(given: Any, folder: Path) -> UserCode | None:
    if callable(given):
        return ObjectCode(given)
    return FileCode.parse(str(given), folder) if given else None


def _with_labels(
    search: dict[str, Any], folder: Path, collector: PluginCollector
) -> dict[str, Any]:
    labelled = {
        kind: collector.label(search[kind], folder, kind) for kind in _BUILT_IN if kind in search
    }
    if isinstance(search.get("ranges"), Mapping):
        _refuse_pairs(search["ranges"])
        labelled["ranges"] = _options("[search.ranges]", search["ranges"], folder, collector)
    return search | labelled


def _refuse_pairs(ranges: Mapping[Any, Any]) -> None:
    """Other libraries take `(0, 1)` for a range, and here it would be two choices."""
    for name, given in ranges.items():
        match given:
            case Mapping():
                _refuse_pairs(given)
            case tuple((int() | float() as low, int() | float() as high)):
                raise InputError(
                    f"the range of '{name}' is ambiguous. Write {{'low': {low}, 'high': {high}}} "
                    f"for all between, or [{low}, {high}] for these two."
                )


def _options(
    where: str, given: Mapping[Any, Any], folder: Path, collector: PluginCollector
) -> dict[str, Any]:
    """Ranges or a variant's options, as the database will give them back.

    `family` lists models, and a model's name may be the key of its own ranges.
    """

    def label(model: Any) -> Any:
        return collector.label(model, folder, "model")

    options = {label(key): value for key, value in given.items()}
    if FAMILY in options:
        family = options[FAMILY]
        options[FAMILY] = (
            list(map(label, family)) if isinstance(family, list | tuple) else label(family)
        )
    try:
        return json.loads(
            json.dumps(options, allow_nan=False, default=lambda array: array.tolist())
        )
    except (AttributeError, TypeError, ValueError):
        raise InputError(
            f"{where} can hold only finite numbers, text, true or false, and lists."
        ) from None


def _variants(
    kind: str, tables: dict[str, Any], folder: Path, collector: PluginCollector
) -> dict[str, Variant]:
    variants = {}
    for name, table in tables.items():
        if not isinstance(table, Mapping):
            raise InputError(f"'{name}' belongs in a table with a name, as in [{kind}s.NAME].")
        where, options = f"[{kind}s.{_variant_name(kind, name)}]", dict(table)
        if "use" not in options:
            raise InputError(f'{where} needs use = "NAME": the {kind} that it varies.')
        use = str(collector.label(options.pop("use"), folder, kind))
        variants[name] = Variant(use, _options(where, options, folder, collector))
    return variants


def _variant_name(kind: str, name: str) -> str:
    if not _is_a_name(name) or "," in name or names_a_file(name):
        raise InputError(f"{name!r} cannot name a {kind}: write a short line without commas.")
    return name


def _is_a_name(text: Any) -> bool:
    is_line = isinstance(text, str) and bool(text.strip()) and text.isprintable()
    return is_line and len(text) <= LONGEST_NAME


def _split(text: str, variants: Mapping[str, Variant]) -> list[str]:
    """At commas, and at spaces but for those in a path or a variant's name."""
    names = []
    for part in map(str.strip, text.split(",")):
        names += [part] if part in variants or names_a_file(part) else part.split()
    built_in = {*SAMPLERS, *MODELS}
    return [n.lower() if n not in variants and n.lower() in built_in else n for n in names]


def read_tables(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise InputError(f"there is no study file {path}. 'optsvc init' writes one.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name the study file in it.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not a study file: TOML text, saved as UTF-8.") from None
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1] if number else ""
        advice = 'Put text in straight quotes ("), and write paths with /.'
        if "twice" in str(error) and line.lstrip().startswith("[data.point."):
            advice = "The point has keys further up. Delete this line, and move its keys there."
        raise InputError(
            f"{path} is not valid TOML: {error}{f': {line.strip()}' if line else ''}. {advice}"
        ) from None


def search_settings(table: dict[str, Any], **flags: Any) -> SearchSettings:
    values = table | {key: value for key, value in flags.items() if value is not None}
    search = checked_table(SearchSettings, "search", values)
    if not search.objective:
        if len(search.directions) > 1 or search.metric_names is not None:
            key = "direction" if len(search.directions) > 1 else "metric_names"
            raise InputError(
                f"a dam model has one objective, its validation R². Leave '{key}' out, "
                "or name an objective of your own."
            )
        if search.direction == "minimize":
            raise InputError("a dam model's validation R² is maximized. Leave 'direction' out.")
        if search.target is not None and search.target > 1:
            raise InputError("a dam model's target is a validation R², which is at most 1.")
    elif search.direction is None:
        raise InputError('an objective needs direction = "minimize" or "maximize".')
    elif misplaced := sorted(key for key in _DAM_ONLY if values.get(key)):
        raise InputError(f"'{misplaced[0]}' is for dam models, but this study has an objective.")
    _check_objectives(search)
    return search


def _check_objectives(search: SearchSettings) -> None:
    count = len(search.directions)
    if search.metric_names is not None and len(search.metric_names) != count:
        raise InputError(
            f"'direction' has {count} and 'metric_names' has {len(search.metric_names)}. "
            "Give each one entry for every value that the objective returns."
        )
    if count > 1 and search.epoch_budget:
        raise InputError(
            "'epoch_budget' counts reported steps, and with several objectives none are kept. "
            "Use 'time_budget' or 'trials'."
        )
    ranks_by_one_value = {
        "pruner": search.pruner != "none",
        "target": search.target is not None,
        "plateau": search.plateau is not None,
        "min_improvement": search.min_improvement > 0,
    }
    if count > 1 and (keys := [key for key, is_set in ranks_by_one_value.items() if is_set]):
        raise InputError(
            f"'{keys[0]}' judges trials by one value, and this study has {count} objectives. "
            "Leave it out. The objective itself can raise optuna.TrialPruned, or call "
            "trial.study.stop()."
        )


def checked_table(
    kind: type[SomeSettings], name: str | None, values: dict[str, Any]
) -> SomeSettings:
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
        raise InputError(f"{where} is {_shown(problem['input'])}: {advice}.") from None


def _shown(value: Any) -> str:
    """A DataFrame, say, would fill the screen."""
    return f"a {type(value).__name__}" if "\n" in (text := repr(value)) else text
