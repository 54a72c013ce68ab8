"""The quantities in a table, whether each has a column (wide) or rows under its name (long)."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.names import as_text, bare_key, name_key, split_unit, unit_of
from objectives.reading.grid import TOP
from objectives.reading.notes import quoted
from objectives.reading.numbers import STRAY, habits_of, is_number, read_numbers
from objectives.reading.size_limits import check_limit
from objectives.reading.table import Table
from objectives.reading.titles import titles_of

NAME_HEADING = re.compile(
    r"(instrument|sensor|point|variable|channel|parameter|series|tag|capteur|quantity)"
    r"(id|name|no|number|code|type)?|name|测点(编号|名称)?"
)
VALUE_HEADING = re.compile(r"value|reading|measured|measurement|valeur|(mess)?wert|valor|[测数]?值")
_ASIDE_HEADING = re.compile(
    r"(remark|comment|note|flag|unit)s?|(data)?(quality|status|qualifier)(code|flag)?|q[ac]|grade"
    r"|observer|operator|readby|record|row|no\.?|nr\.?|id|#|index|bemerkung(en)?|remarques?"
    r"|observa(tions?|ciones|ções)|备注|序号|单位"
)


@dataclass
class Column:
    name: str
    unit: str
    table: Table
    index: int
    rows: np.ndarray
    """Positions among the table's dated rows."""
    is_long: bool = False
    unit_cell: object = ""
    """In a long table, what its first row has in the column of units."""
    is_alone: bool = False
    """It holds its table's only values, and so answers to the file's or sheet's name."""

    @cached_property
    def titles(self) -> list[str]:
        """The names of its file or sheet, the shortest first."""
        return titles_of(self.table.grid, self.table.form.ignore_in_titles)

    @property
    def qualified_name(self) -> str:
        """For files or sheets that each hold one instrument under the same heading."""
        return f"{self.titles[0]} {self.name}"

    @cached_property
    def key(self) -> str:
        return name_key(self.name)

    @cached_property
    def bare_keys(self) -> tuple[str, ...]:
        """Of its heading, and then of the names that it has from its file or sheet."""
        qualified = (f"{title} {self.name}" for title in self.titles)
        return tuple(map(bare_key, (self.name, *qualified, *self.titles * self.is_alone)))

    @property
    def written_unit(self) -> str:
        """`unit` as the file spells it: L/min and MPa lose their capitals as keys."""
        first = self.table.rows[self.rows[0]]
        cells = self.table.grid.cells
        near = [self.name, *cells[: self.table.rows[0], self.index], *cells[first]]
        near.append(self.table.cell_units.get(self.index, ""))
        texts = (text for cell in near for text in re.split(r"[()\[\]（）]", as_text(cell)))
        return next((text.strip() for text in texts if name_key(text) == self.unit), self.unit)

    @property
    def unit_places(self) -> list[str]:
        """The texts that could state its unit: in brackets, in a row of units or in a column."""
        table = self.table
        below_names = table.grid.cells[table.header.body : table.rows[0], self.index]
        names = (self.name, table.header.names[self.index])
        bracketed = [text for name in names for text in re.findall(r"[(\[]([^()\[\]]*)", name)]
        return [as_text(cell) for cell in (*bracketed, *below_names, self.unit_cell)]

    def cells(self, rows: np.ndarray) -> np.ndarray:
        return self.table.grid.cells[self.table.rows[rows], self.index]

    def place(self, position: int) -> str:
        heading = self.table.header.names[self.index]
        return self.table.grid.place(self.table.rows[position], heading)

    def numbers(
        self, rows: np.ndarray, missing: Collection[float | str]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The values in some of its rows, and which of these hold stray text."""
        table, cells = self.table, self.cells(rows)
        values, stray = read_numbers(
            cells, table.number_habits, table.form.decimal, missing, lambda i: self.place(rows[i])
        )
        return values, rows[stray]


def columns_of(table: Table, wanted: Collection[str]) -> list[Column]:
    columns = _all_columns(table, wanted)
    headed = _headed_values(table)
    candidates = [x for x in columns if x.is_long] or [x for x in columns if x.index in headed]
    if not candidates:
        candidates = [x for x in columns if not _ASIDE_HEADING.fullmatch(bare_key(x.name))]
    if len(candidates) > 1:
        candidates = [column for column in candidates if not _is_text(column)]
    if len(candidates) == 1:
        candidates[0].is_alone = True
    return columns


def _is_text(column: Column) -> bool:
    """An empty column is none: it may be an instrument that was not read this month."""
    cells = column.cells(column.rows[:: max(1, len(column.rows) // TOP)])
    return not any(map(is_number, cells)) and STRAY in habits_of(cells)


def _all_columns(table: Table, wanted: Collection[str]) -> list[Column]:
    names, everything = table.header.names, np.arange(len(table.rows))
    stamps = table.days * 100_000 + table.seconds
    key = _name_column(table, stamps, wanted)
    values = [] if key is None else _value_columns(table, key, stamps, wanted)
    wide = [i for i in table.value_columns if i not in values and not (values and i == key)]
    # A channel's number beside its name is no reading.
    codes = [i for i in wide if values and NAME_HEADING.fullmatch(name_key(names[i]))]
    wide = [i for i in wide if i not in codes or bare_key(names[i]) in wanted]
    columns = [Column(names[i], table.units[i], table, i, everything) for i in wide]
    if key is None or not values:
        return columns
    unit_column = next((i for i in wide if name_key(names[i]) in ("unit", "units", "单位")), None)
    for name, rows in _rows_by_name(table, key, values).items():
        stated = "" if unit_column is None else table.grid.cells[table.rows[rows[0]], unit_column]
        for i in values:
            unit = unit_of(stated) or split_unit(name)[1] or table.units[i]
            title = name if len(values) == 1 else f"{name} {names[i]}"
            columns.append(Column(title, unit, table, i, rows, is_long=True, unit_cell=stated))
    return columns


def _name_column(table: Table, stamps: np.ndarray, wanted: Collection[str]) -> int | None:
    """In a long table, the column that says which instrument a row belongs to."""
    names = table.header.names
    if (named := _named(table, table.form.name_column)) is not None:
        return named
    merits = {}
    has_one_value = len(table.value_columns) == 2 or _headed_values(table)
    for i in table.value_columns:
        cells = table.cells(i)
        headed = bool(NAME_HEADING.fullmatch(name_key(names[i])))
        if bare_key(names[i]) in wanted or not (headed or STRAY in habits_of(cells[:20])):
            continue
        codes, distinct = pd.factorize(cells)
        if not headed and np.mean([is_number(cell) for cell in distinct]) > 0.5:
            continue
        pairs = len(pd.unique(stamps * len(distinct) + codes))
        parts_dates = pairs >= 1.5 * len(pd.unique(stamps))
        # Remarks or observers' names beside a wide table must not pass for instruments.
        known = any(bare_key(cell) in wanted for cell in distinct)
        if parts_dates or (has_one_value and (known or headed)):
            merits[i] = (known, headed, pairs, not all(map(is_number, distinct)))
    return max(merits, key=merits.__getitem__, default=None)


def _value_columns(
    table: Table, key: int, stamps: np.ndarray, wanted: Collection[str]
) -> list[int]:
    """The columns that belong to a row's instrument, unlike a level repeated beside each."""
    names = table.header.names
    if headed := _headed_values(table):
        return headed
    others = [i for i in table.value_columns if i != key]
    numeric = [
        i
        for i in others
        if bare_key(names[i]) not in wanted and any(map(is_number, table.cells(i)))
    ]
    varying = [i for i in numeric if _varies_within(table.cells(i), stamps)]
    return varying or numeric


def _headed_values(table: Table) -> list[int]:
    for heading in table.form.value_column:
        if (named := _named(table, heading)) is not None:
            return [named]
    names = table.header.names
    return [i for i in table.value_columns if VALUE_HEADING.fullmatch(bare_key(names[i]))]


def _varies_within(cells: np.ndarray, stamps: np.ndarray) -> bool:
    filled = cells != ""
    return bool(pd.Series(cells[filled]).groupby(stamps[filled]).nunique().max() > 1)


def _rows_by_name(table: Table, key: int, values: list[int]) -> dict[str, np.ndarray]:
    codes, distinct = pd.factorize(table.cells(key))
    check_limit(table.grid.label, len(distinct) * len(values), "columns")
    spellings: dict[str, str] = {}
    names = [
        spellings.setdefault(name_key(cell), " ".join(as_text(cell).split())) for cell in distinct
    ]
    groups = pd.Series(codes).groupby(np.array(names, object)[codes], sort=False).indices
    for row in table.rows[groups.pop("", [])]:
        if any(map(is_number, table.grid.cells[row, values])):
            raise InputError(
                f"{table.grid.place(row)}, column {quoted(table.header.names[key])}: "
                "the row has a value but no name."
            )
    return groups


def _named(table: Table, name: str | None) -> int | None:
    keys = {bare_key(table.header.names[i]): i for i in table.value_columns}
    return keys.get(bare_key(name)) if name else None
