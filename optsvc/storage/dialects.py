"""What SQLite and PostgreSQL spell differently.

Statements in this package are module constants with named parameters: building one takes longer
than running it.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from sqlalchemy import (
    ARRAY,
    JSON,
    ColumnElement,
    Double,
    Table,
    Text,
    any_,
    bindparam,
    cast,
    extract,
    func,
    null,
    select,
    true,
    type_coerce,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

_JULIAN_DAY_OF_1970 = 2440587.5
_SECONDS_A_DAY = 86400


class _Either(FunctionElement):
    inherit_cache = True


@compiles(_Either)
def _compile(element: _Either, compiler: SQLCompiler, **options: Any) -> str:
    sqlite, postgresql = element.clauses
    chosen = sqlite if compiler.dialect.name == "sqlite" else postgresql
    return f"({compiler.process(chosen, **options)})"


def by_dialect(kind: Any = None, *, sqlite: Any, postgresql: Any) -> ColumnElement:
    """One of two expressions of the type `kind`, chosen when the statement is compiled."""
    either = _Either(sqlite, postgresql)
    return either if kind is None else type_coerce(either, kind)


NOW = by_dialect(
    Double,
    sqlite=(func.julianday("now") - _JULIAN_DAY_OF_1970) * _SECONDS_A_DAY,
    postgresql=cast(extract("epoch", func.clock_timestamp()), Double),
)
"""The database's clock in seconds since 1970, which all machines agree on."""

TAKE_TURNS = select(
    by_dialect(sqlite=null(), postgresql=func.pg_advisory_xact_lock(func.hashtext("optsvc turns")))
)
"""Waits for other transactions that run it. On SQLite every writer takes its turn anyway."""


def given(name: str, kind: Any = Text) -> ColumnElement:
    """A parameter. PostgreSQL cannot guess the type of one that is selected."""
    return by_dialect(kind, sqlite=bindparam(name), postgresql=cast(bindparam(name), kind))


def each(name: str, kind: Any = Text) -> ColumnElement:
    """A parameter that is a column of `Batch.add_rows`."""
    column = func.unnest(cast(bindparam(name), ARRAY(kind)))
    return by_dialect(kind, sqlite=bindparam(name), postgresql=column)


def one_of(column: ColumnElement, parameter: str) -> ColumnElement:
    """`column IN parameter`. The list is sent as one value, so the statement is compiled once."""
    items = func.json_each(bindparam(parameter, type_=JSON)).table_valued("value")
    return by_dialect(
        sqlite=column.in_(select(items.c.value)),
        postgresql=column == any_(bindparam(parameter, type_=ARRAY(column.type))),
    )


def place_in(text: ColumnElement, part: ColumnElement) -> ColumnElement:
    return by_dialect(sqlite=func.instr(text, part), postgresql=func.strpos(text, part))


class InsertIf:
    def __init__(
        self, table: Table, *conditions: Any, replace: Sequence[str] = (), **columns: Any
    ) -> None:
        """Inserts `columns` where the `conditions` hold. Of a row that exists it sets `replace`."""
        self._table, self._replace, self._names = table, replace, list(columns)
        self._rows = select(*columns.values()).where(true(), *conditions)

    def for_dialect(self, dialect: str) -> Any:
        insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(self._table)
        insert = insert.from_select(self._names, self._rows)
        if not self._replace:
            return insert
        changes = {column: insert.excluded[column] for column in self._replace}
        return insert.on_conflict_do_update(index_elements=self._table.primary_key, set_=changes)
