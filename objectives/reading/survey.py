"""What some files hold, before anyone has said what their columns are for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.names import as_text, bare_key
from objectives.reading.columns import Column
from objectives.reading.data_settings import FileForm
from objectives.reading.dates import OTHER_ORDER, shows_day_first
from objectives.reading.lookup import ColumnIndex
from objectives.reading.notes import Notes
from objectives.reading.numbers import DECIMAL
from objectives.reading.series import Series
from objectives.reading.sources import EMPTY_FILES, FAULTY_SHEETS, read_columns
from objectives.reading.table import Table
from objectives.reading.titles import is_numbered, needless_words, shortened, titles_of
from objectives.reading.unread import Unread, refuse_faulty

COPY_TOLERANCE = 0.01  # of the spread: a level noted beside a reading is not the day's mean
FEW = 5  # numbers in a column of remarks, or words for no value in a column of numbers


@dataclass
class Found:
    """One quantity, from all the files and sheets that have it."""

    series: Series
    title: str = ""
    """The short name of its file or sheet, unless it is in several that are named differently."""
    shares_heading: bool = False
    """Other instruments have its heading."""
    is_repeated: bool = False
    """Several files give it side by side, as a level beside each instrument's readings."""
    error: InputError | None = None

    @property
    def parts(self) -> Sequence[Column]:
        return self.series.parts

    @property
    def heading(self) -> str:
        return self.series.name

    @cached_property
    def unit(self) -> str:
        """As the files state it."""
        return next((part.written_unit for part in self.parts if part.unit), "")

    @cached_property
    def values(self) -> pd.Series:
        """Indexed by day since 1970. It may hold spikes, and zeros that mean no value."""
        series = self.series.copy()
        series.drop_codes("temperature", Notes())
        return series.daily("point", "mean", Notes())

    @property
    def is_text(self) -> bool:
        strays, count = self.series.strays, len(self.series.values)
        return len(strays) > count and (count < FEW or len({as_text(x.cell) for x in strays}) > FEW)


@dataclass
class Survey:
    given: FileForm
    form: FileForm
    """With what the files show of themselves."""
    columns: list[Column]
    unread: list[Unread]
    faulty_sheets: list[str]
    """The error of each."""
    notes: Notes
    found: list[Found] = field(default_factory=list)

    @property
    def tables(self) -> list[Table]:
        return _tables(self.columns)

    def title_of(self, file: Unread) -> str:
        return shortened(file.title, self.form.ignore_in_titles)


def survey(
    paths: Sequence[Path], form: FileForm, names_a_load: Callable[[str, str], bool]
) -> Survey:
    """A file that cannot be read does not stop it, unless there is no other.

    `names_a_load` says from a heading and a unit whether many files may hold copies of a column.
    """
    result = _read(paths, form)
    if settled := _shown_by_others(result):
        retried = _read(paths, form.model_copy(update=settled))
        if "day_first" in settled and retried.notes.take(OTHER_ORDER):
            own = {file_of(table): orders_of(table) for table in retried.tables}
            retried = _read(paths, retried.form, own)
        faults = [sum(bool(x.error) for x in each.unread) for each in (retried, result)]
        result = replace(retried, given=form) if faults[0] <= faults[1] else result
    titles = [titles_of(table.grid, ())[0] for table in result.tables]
    titles += [file.title for file in result.unread]
    words = {"ignore_in_titles": needless_words(titles)}
    result.form = result.form.model_copy(update=words)
    result.columns = _with_form(result.columns, words)
    result.found = list(_quantities(result.columns, names_a_load))
    marks = {m for m in ".," for table in result.tables if DECIMAL + m in table.number_habits}
    if len(marks) == 1 and not form.decimal and any(found.error for found in result.found):
        result.form = result.form.model_copy(update={"decimal": marks.pop()})
        result.columns = _with_form(result.columns, {"decimal": result.form.decimal})
        result.found = list(_quantities(result.columns, names_a_load))
    places = {id(column): place for place, column in enumerate(result.columns)}
    result.found.sort(key=lambda found: places[id(found.parts[0])])
    return result


def file_of(table: Table) -> str:
    return table.grid.label.partition(", sheet ")[0]


def orders_of(table: Table) -> dict[str, Any]:
    """The settings that its dates show. A later file of a few days may not show them."""
    shown = {
        "day_first": None if table.year_first else shows_day_first(table.cells(table.date_column)),
        "year_first": table.year_first,
        # A week of MATLAB's day numbers may also be read as 740101 to 740107.
        "date_format": "matlab" if table.grid.date_format == "matlab" else None,
    }
    return {key: order for key, order in shown.items() if order is not None}


def date_orders(tables: Iterable[Table]) -> dict[str, Any]:
    """Those on which all tables that show one agree."""
    shown: dict[str, set[Any]] = {}
    for key, order in (item for table in tables for item in orders_of(table).items()):
        shown.setdefault(key, set()).add(order)
    return {key: orders.pop() for key, orders in shown.items() if len(orders) == 1}


def spread_of(values: pd.Series) -> float:
    return float(np.ptp(np.quantile(values, [0.05, 0.95]))) if len(values) else 0.0


def agree(each: Sequence[pd.Series], tolerance: float = COPY_TOLERANCE) -> bool:
    """Whether none differs from the rest on most of the days that it shares with them."""
    own = pd.concat(each, axis=1, ignore_index=True).sort_index()
    filled = own.interpolate("index", limit_area="inside")
    shared = filled.count(axis=1) > 1
    usual = filled[shared].median(axis=1)
    # A value that was read counts before one that is interpolated.
    read = own[shared][own[shared].count(axis=1) > 1]
    usual.update(read.median(axis=1))
    distances = own[shared].sub(usual, axis=0).abs()
    if tolerance:  # a straight line between two values misses by about half their difference
        steps = [values.diff().abs().median() / 2 if len(values) > 1 else 0 for values in each]
        distances.loc[distances.index.difference(read.index)] -= np.array(steps)
    usual_distances = distances.dropna(axis=1, how="all").median()
    return bool((usual_distances <= tolerance * spread_of(usual)).all())


def _read(
    paths: Sequence[Path], form: FileForm, own: dict[str, dict[str, Any]] | None = None
) -> Survey:
    """`own` holds the settings of single files."""

    def form_of(file: str) -> FileForm:
        return form.model_copy(update=(own or {}).get(file))

    notes = Notes()
    unread: list[Unread] = []
    columns = read_columns(paths, form_of, (), notes, unread=unread)
    refuse_faulty([file for file in unread if file.path and not file.path.exists()])
    notes.take(EMPTY_FILES)
    return Survey(form, form, columns, unread, notes.take(FAULTY_SHEETS), notes)


def _shown_by_others(first: Survey) -> dict[str, Any]:
    """Settings that may cure a faulty file, or give files without a header the same names."""
    settled = {}
    if first.faulty_sheets or any(file.error for file in first.unread):
        errors = " ".join([*first.faulty_sheets, *(str(file.error) for file in first.unread)])
        settled = {key: x for key, x in date_orders(first.tables).items() if key in errors}
    bare = [table for table in first.tables if table.header.row is None]
    shapes = {(table.date_column, len(list(filter(None, table.header.names)))) for table in bare}
    if len(bare) > 2 and len(shapes) == 1 and not first.form.columns:
        date, width = shapes.pop()
        settled["columns"] = tuple("Date" if i == date else f"Column {i + 1}" for i in range(width))
    return {key: value for key, value in settled.items() if getattr(first.form, key) in (None, ())}


def _tables(columns: Iterable[Column]) -> list[Table]:
    return list({id(column.table): column.table for column in columns}.values())


def _with_form(columns: Sequence[Column], changes: dict[str, Any]) -> list[Column]:
    for table in _tables(columns):
        table.form = table.form.model_copy(update=changes)
    return [replace(column) for column in columns]  # without the keys that they have cached


def _quantities(
    columns: Sequence[Column], names_a_load: Callable[[str, str], bool]
) -> Iterator[Found]:
    headings = {column.bare_keys[0] for column in columns}

    def name_of(column: Column) -> str:
        """PZ-01.csv goes on with another file's column PZ-01."""
        title = bare_key(column.titles[0])
        if column.is_alone and title in headings and title != column.bare_keys[0]:
            bearers = [x for x in columns if x is column or x.bare_keys[0] == title]
            with suppress(InputError):
                if any(x is column for x in ColumnIndex(bearers, [title]).find(title)):
                    return title
        return column.bare_keys[0]

    for parts in _grouped(columns, name_of):
        tolerance = COPY_TOLERANCE * names_a_load(parts[0].name, parts[0].unit)
        if len(_tables(parts)) < len(parts):  # such as `Level (m)` beside `Level (ft)`
            for namesakes in _grouped(parts, lambda part: part.name):
                yield from _instruments(namesakes, tolerance)
        else:
            yield from _instruments(parts, tolerance)


def _instruments(parts: Sequence[Column], tolerance: float, title: int = 0) -> list[Found]:
    """Of columns with one heading. Files are told apart by their short titles, then the whole."""
    groups = _grouped(parts, lambda part: bare_key(part.titles[title]))
    each = [_found(group, group[0].titles[title]) for group in groups]
    if len(each) == 1 and len({part.titles[-1] for part in parts}) > 1 and _lie_side_by_side(parts):
        whole = (
            _instruments(parts, tolerance, -1) if title == 0 else each
        )  # such as P-2001 and P-2002
        return whole if len(whole) > 1 else each
    if len(each) == 1:
        return each
    alone = sum(found.parts[0].is_alone for found in each)
    are_numbered = all(is_numbered(found.title) for found in each)
    is_beside = are_numbered or _lie_side_by_side(parts)
    values = [found.values for found in each]
    if (are_numbered and alone == len(each) and title == 0) or (
        is_beside and not agree(values, tolerance * (alone < 2))
    ):
        if title == 0:
            each = [found for group in groups for found in _instruments(group, tolerance)]
        return [replace(found, shares_heading=True) for found in each]
    return [replace(_found(parts, ""), is_repeated=_lie_side_by_side(parts))]


def _lie_side_by_side(parts: Sequence[Column]) -> bool:
    """Unlike files that follow one another in time."""
    spans = np.array([(part.table.days.min(), part.table.days.max()) for part in parts])
    return bool(np.diff(spans).sum() >= 1.5 * np.ptp(spans))


def _found(parts: Sequence[Column], title: str) -> Found:
    titles = {bare_key(part.titles[0]) for part in parts if part.is_alone}
    heading = next((part for part in parts if part.bare_keys[0] in titles), parts[0]).name
    try:
        return Found(Series(heading, parts), title)
    except InputError as error:
        series = Series(heading, ())
        series.parts = parts
        return Found(series, title, error=error)


def _grouped(columns: Iterable[Column], key: Callable[[Column], str]) -> list[list[Column]]:
    groups: dict[str, list[Column]] = {}
    for column in columns:
        groups.setdefault(key(column), []).append(column)
    return list(groups.values())
