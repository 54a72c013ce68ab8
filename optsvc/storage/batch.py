"""A whole transaction in one message, so that no lock is held while the network is waited for.

The client sees no result until the end, so a transaction cannot branch. It keeps what it finds
in variables instead, and a statement that depends on a null variable touches no row. The same
statements serve SQLite, which runs them one by one.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Integer,
    Text,
    bindparam,
    cast,
    func,
    literal_column,
    select,
    true,
)

from optsvc.storage.dialects import InsertIf, by_dialect
from optsvc.storage.format_version import FORMAT_VERSION, STORED_VERSION, refuse_newer

Answer = list[tuple[Any, ...]]
"""A query's rows. It is empty until the batch has run."""

# Only an error stops the rest of a message, and outside a function SQL has no way to raise one.
_FAIL_IF_NEWER = f"SELECT 1 / (version <= {FORMAT_VERSION})::integer FROM optsvc_format"
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
_SKIP_DISK_WAIT = "SET LOCAL synchronous_commit = off"
# Our tables fill and empty faster than their statistics follow, so the planner is kept to plain
# index scans. Only those mark the entries of ended leases as dead. The costs that it then reckons
# with would make it compile the statements.
_PLAIN_SCANS = [
    f"SET LOCAL {each} = off"
    for each in ("enable_seqscan", "enable_bitmapscan", "enable_sort", "jit")
]


def variable(name: str, kind: Any = Integer) -> ColumnElement:
    """The value that `Let` last gave this name in the transaction."""
    setting = literal_column(f"nullif(current_setting('optsvc.{name}'), '')", Text)
    return by_dialect(kind, sqlite=bindparam(name), postgresql=cast(setting, kind))


class Let:
    def __init__(self, **queries: Any) -> None:
        """Sets each variable to its query's one value, or to null if it finds no row."""
        self.values = {name: query.scalar_subquery() for name, query in queries.items()}

    def for_dialect(self, dialect: str) -> Any:
        if dialect == "sqlite":
            return select(*self.values.values())
        named = self.values.items()
        return select(*(func.set_config(f"optsvc.{k}", cast(v, Text), true()) for k, v in named))


@dataclass(frozen=True)
class _Step:
    statement: Any
    values: Mapping[str, Any]
    columns: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    answer: Answer | None = None


class Batch:
    def __init__(self, *, is_durable: bool = True, **shared: Any) -> None:
        """An empty transaction.

        Args:
            is_durable: Whether to wait for the disk. If not, a crash may undo it.
            shared: Parameters for all its statements.
        """
        self._is_durable, self._shared = is_durable, shared
        self._transactions: list[list[_Step]] = [[]]
        self._afterwards: list[_Step] = []

    def begin_anew(self, **shared: Any) -> None:
        """What follows is another transaction in the same message, with other parameters.

        So no transaction locks two studies, which two could do in opposite orders.
        """
        self._shared = shared
        if self._transactions[-1]:
            self._transactions.append([])

    def add(self, *statements: Any, **values: Any) -> None:
        self._transactions[-1] += [
            _Step(statement, self._shared | values) for statement in statements
        ]

    def add_rows(
        self, statement: Any, names: Sequence[str], rows: Iterable[Sequence[Any]], **values: Any
    ) -> None:
        """Run a statement for each row, whose items are the `each` parameters of these names."""
        if columns := [list(column) for column in zip(*rows, strict=True)]:
            by_name = dict(zip(names, columns, strict=True))
            self._transactions[-1].append(_Step(statement, self._shared | values, by_name))

    def ask(self, query: Any, **values: Any) -> Answer:
        answer: Answer = []
        self._transactions[-1].append(_Step(query, self._shared | values, answer=answer))
        return answer

    def ask_afterwards(self, query: Any, **values: Any) -> Answer:
        """In the same message but after the commit, so that a long answer holds no lock."""
        answer: Answer = []
        self._afterwards.append(_Step(query, self._shared | values, answer=answer))
        return answer

    def run(self, connection: Connection) -> bool:
        driver = connection.connection.dbapi_connection
        if connection.dialect.name == "sqlite":
            self._run_one_by_one(driver)
        else:
            self._send_as_one(driver)
        return True

    def _run_one_by_one(self, driver: Any) -> None:
        for steps in filter(None, self._transactions):
            # Without IMMEDIATE, two transactions can both read a trial as unclaimed.
            driver.execute("BEGIN IMMEDIATE")
            _run_on_sqlite(driver, steps)
            driver.execute("COMMIT")
        if self._afterwards:
            _run_on_sqlite(driver, self._afterwards)

    def _send_as_one(self, driver: Any) -> None:
        from psycopg import ClientCursor  # only such a cursor can send several statements

        script: list[str | _Step] = []
        hurry = [] if self._is_durable else [_SKIP_DISK_WAIT]
        for steps in filter(None, self._transactions):
            script += [_BEGIN, *_PLAIN_SCANS, *hurry, _FAIL_IF_NEWER, *steps, "COMMIT"]
        script += [*_PLAIN_SCANS, _FAIL_IF_NEWER, *self._afterwards] if self._afterwards else []
        with ClientCursor(driver) as cursor:
            cursor.execute(";\n".join(_filled_in(cursor, step) for step in script))
            for step in script:
                if isinstance(step, _Step) and step.answer is not None:
                    step.answer[:] = cursor.fetchall()
                cursor.nextset()


def _filled_in(cursor: Any, step: str | _Step) -> str:
    if isinstance(step, str):
        return step
    return cursor.mogrify(_template(step.statement), {**step.values, **step.columns})


@cache
def _template(statement: Any) -> str:
    """For PostgreSQL, with its constants written in, because quoting them each time is slow."""
    from psycopg.sql import quote

    text, constants = _compiled(statement, "postgresql")
    for name, value in constants.items():
        text = text.replace(f"%({name})s", quote(value))
    return text


def _run_on_sqlite(driver: Any, steps: Sequence[_Step]) -> None:
    refuse_newer(driver.execute(_compiled(STORED_VERSION, "sqlite")[0]).fetchone()[0])
    variables: dict[str, Any] = {}
    for step in steps:
        text, constants = _compiled(step.statement, "sqlite")
        values = {k: json.dumps(v) if isinstance(v, list) else v for k, v in step.values.items()}
        values = constants | values | variables
        if step.columns:
            rows = zip(*step.columns.values(), strict=True)
            driver.executemany(
                text, (values | dict(zip(step.columns, r, strict=True)) for r in rows)
            )
            continue
        found = driver.execute(text, values).fetchall()
        if isinstance(step.statement, Let):
            variables.update(zip(step.statement.values, found[0], strict=True))
        elif step.answer is not None:
            step.answer[:] = found


@cache
def _compiled(statement: Any, dialect: str) -> tuple[str, dict[str, Any]]:
    """Its text, and the parameters that it fixes itself."""
    if isinstance(statement, Let | InsertIf):
        statement = statement.for_dialect(dialect)
    style = "named" if dialect == "sqlite" else "pyformat"
    speller = import_module(f"sqlalchemy.dialects.{dialect}").dialect(paramstyle=style)
    compiled = statement.compile(dialect=speller)
    return str(compiled), {k: v for k, v in compiled.params.items() if v is not None}
