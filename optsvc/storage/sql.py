"""One dialect of SQL for SQLite and PostgreSQL, and the tables that stand beside Optuna's."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, CursorResult, TextClause, text

FORMAT_VERSION = 1

# No foreign key points at Optuna's tables, so that stock Optuna can still delete a study.
TABLES = (
    "optsvc_records (digest TEXT PRIMARY KEY, content BYTEA NOT NULL)",
    """optsvc_studies (
        uid TEXT PRIMARY KEY, study_id INTEGER NOT NULL, plan TEXT NOT NULL,
        budget INTEGER NOT NULL, stopped BOOLEAN NOT NULL, started DOUBLE PRECISION)""",
    """optsvc_leases (
        uid TEXT, trial_id INTEGER, worker TEXT, deaths INTEGER NOT NULL,
        PRIMARY KEY (uid, trial_id))""",
    """optsvc_workers (
        worker TEXT PRIMARY KEY, host TEXT NOT NULL, pid INTEGER NOT NULL, device TEXT,
        uid TEXT, expires DOUBLE PRECISION NOT NULL)""",
    "optsvc_format (version INTEGER NOT NULL)",
)

# SQLite reuses the ids of deleted studies, so a study is ours only while it carries our uid.
OUR_STUDIES = """optsvc_studies s JOIN study_system_attributes tag ON tag.study_id = s.study_id
    AND tag.key = 'optsvc_uid' AND tag.value_json = '"' || s.uid || '"' """

# A list travels as one value, so that a statement is parsed and planned once.
_DIALECTS = {
    "postgresql": {
        r"\bNOW\b": "CAST(EXTRACT(EPOCH FROM clock_timestamp()) AS DOUBLE PRECISION)",
        r"IN (:\w+)": r"= ANY(\1)",
    },
    "sqlite": {
        r"\bNOW\b": "((julianday('now') - 2440587.5) * 86400)",
        r"IN (:\w+)": r"IN (SELECT value FROM json_each(\1))",
        r"FOR UPDATE( OF [\w, ]+)?$": "",
    },
}


def sql(connection: Connection, query: str, /, **values: Any) -> CursorResult:
    """Run a query. `NOW` is the database's clock in seconds, which all machines agree on."""
    if connection.dialect.name == "sqlite":
        values = {k: json.dumps(v) if isinstance(v, list) else v for k, v in values.items()}
    return connection.execute(_statement(query, connection.dialect.name), values)


def insert(connection: Connection, query: str, key: str, /, **values: Any) -> int:
    """The new row's generated `key`."""
    if connection.dialect.name == "sqlite":
        return sql(connection, query, **values).lastrowid
    return sql(connection, f"{query} RETURNING {key}", **values).scalar_one()


def sql_many(connection: Connection, query: str, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(_statement(query, connection.dialect.name), rows)


def take_turns(connection: Connection) -> None:
    """Wait for other transactions that call this. On SQLite every writer takes its turn anyway."""
    if connection.dialect.name == "postgresql":
        sql(connection, "SELECT pg_advisory_xact_lock(hashtext('optsvc turns'))")


@cache
def _statement(query: str, dialect: str) -> TextClause:
    for pattern, replacement in _DIALECTS[dialect].items():
        query = re.sub(pattern, replacement, query)
    return text(query)
