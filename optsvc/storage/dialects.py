"""What SQLite and PostgreSQL spell differently.

Statements in this package are module constants with named parameters: building one takes longer
than running it.
"""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from sqlalchemy import (
    ARRAY,
    JSON,
    ColumnElement,
    Connection,
    Double,
    Executable,
    Table,
    any_,
    bindparam,
    cast,
    extract,
    func,
    select,
    type_coerce,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

_JULIAN_DAY_OF_1970 = 2440587.5
_SECONDS_A_DAY = 86400


class ByDialect(FunctionElement):
    """One of two expressions, chosen when the statement is compiled."""

    inherit_cache = True

    def __init__(self, *, sqlite: ColumnElement, postgresql: ColumnElement) -> None:
        super().__init__(sqlite, postgresql)


@compiles(ByDialect)
def _compile(element: ByDialect, compiler: SQLCompiler, **options: Any) -> str:
    sqlite, postgresql = element.clauses
    chosen = sqlite if compiler.dialect.name == "sqlite" else postgresql
    return f"({compiler.process(chosen, **options)})"


NOW = type_coerce(
    ByDialect(
        sqlite=(func.julianday("now") - _JULIAN_DAY_OF_1970) * _SECONDS_A_DAY,
        postgresql=cast(extract("epoch", func.clock_timestamp()), Double),
    ),
    Double,
)
"""The database's clock in seconds since 1970, which all machines agree on."""


def one_of(column: ColumnElement, parameter: str) -> ColumnElement:
    """`column IN parameter`. The list is sent as one value, so the statement is planned once."""
    items = func.json_each(bindparam(parameter, type_=JSON)).table_valued("value")
    return ByDialect(
        sqlite=column.in_(select(items.c.value)),
        postgresql=column == any_(bindparam(parameter, type_=ARRAY(column.type))),
    )


class Upsert:
    def __init__(self, table: Table, replace: Sequence[str] = (), **shared: Any) -> None:
        """Inserts rows, each with the `shared` values. Of a row that exists it sets `replace`."""
        self._table, self._replace, self._shared = table, replace, shared
        self._statements: dict[str, Executable] = {}

    def __call__(self, connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
        if (dialect := connection.dialect.name) not in self._statements:
            self._statements[dialect] = self._build(dialect)
        if rows:
            connection.execute(self._statements[dialect], rows)

    def _build(self, dialect: str) -> Executable:
        insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(self._table)
        insert = insert.values(self._shared).inline()
        if not self._replace:
            return insert.on_conflict_do_nothing()
        changes = {column: insert.excluded[column] for column in self._replace}
        return insert.on_conflict_do_update(index_elements=self._table.primary_key, set_=changes)


def insert_for_id(connection: Connection, statement: Executable, row: Mapping[str, Any]) -> int:
    """The new row's generated id. Older SQLite has no RETURNING."""
    key: Any = connection.execute(statement, row).inserted_primary_key
    return key[0]


_TAKE_TURNS = select(func.pg_advisory_xact_lock(func.hashtext("optsvc turns")))


def take_turns(connection: Connection) -> None:
    """Wait for other transactions that call this. On SQLite every writer takes its turn anyway."""
    if connection.dialect.name == "postgresql":
        connection.execute(_TAKE_TURNS)


def begin_writing(connection: Connection) -> None:
    """Start a transaction. Connections are otherwise in autocommit, which saves reads two trips."""
    # Without IMMEDIATE, two SQLite transactions can both read a trial as unclaimed.
    is_sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql("BEGIN IMMEDIATE" if is_sqlite else "BEGIN")
