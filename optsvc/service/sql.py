"""One dialect of SQL for SQLite and PostgreSQL, and the tables that stand beside Optuna's."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, CursorResult, TextClause, bindparam, text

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

_NOW = {
    "postgresql": "CAST(EXTRACT(EPOCH FROM clock_timestamp()) AS DOUBLE PRECISION)",
    "sqlite": "((julianday('now') - 2440587.5) * 86400)",
}


def sql(connection: Connection, query: str, /, **values: Any) -> CursorResult[Any]:
    """Run a query. `NOW` is the database's clock in seconds, which all machines agree on."""
    return connection.execute(_statement(query, connection.dialect.name), values)


def sql_many(connection: Connection, query: str, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(_statement(query, connection.dialect.name), rows)


def take_turns(connection: Connection) -> None:
    """Wait for other transactions that call this. On SQLite every writer takes its turn anyway."""
    if connection.dialect.name == "postgresql":
        sql(connection, "SELECT pg_advisory_xact_lock(hashtext('optsvc turns'))")


@cache
def _statement(query: str, dialect: str) -> TextClause:
    if dialect == "sqlite":
        query = re.sub(r"FOR UPDATE( OF \w+)?", "", query)
    lists = [bindparam(name, expanding=True) for name in set(re.findall(r"IN :(\w+)", query))]
    return text(re.sub(r"\bNOW\b", _NOW[dialect], query)).bindparams(*lists)
