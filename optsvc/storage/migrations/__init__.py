"""Setting up a database, or bringing an older one to today's format.

A new format needs a file in `versions/`, the same change in `schema.py`, and `FORMAT_VERSION`
raised. This package is imported only when there is something to do, because Alembic loads slowly.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from alembic import command
from alembic.config import Config
from filelock import FileLock
from sqlalchemy import Connection, delete, func, insert, select

from optsvc.storage.dialects import NOW
from optsvc.storage.format_version import FORMAT_VERSION
from optsvc.storage.schema import formats, workers

VERSION_TABLE = "optsvc_alembic_version"
"""Optuna's migrations have Alembic's default name."""

_HEARTBEAT_WAIT = 0.25
"""Of the time that a heartbeat has left. A live worker renews it after about a tenth."""
_POLL_SECONDS = 0.2
_ALEMBIC_IN_USE = threading.Lock()  # Alembic keeps the running migration in a global


@contextmanager
def migration_lock(connection: Connection) -> Iterator[None]:
    """One process at a time. The lock ends with a process that dies, or with `migrate`."""
    if connection.dialect.name == "sqlite":
        with FileLock(f"{connection.engine.url.database}-lock"):
            yield
        return
    # Behind a pooler only a transaction can hold a lock. Those who wait hold none, because the
    # winner needs a second of the pooler's connections for Optuna's tables.
    while True:
        connection.exec_driver_sql("BEGIN ISOLATION LEVEL READ COMMITTED")
        if connection.scalar(
            select(func.pg_try_advisory_xact_lock(func.hashtext("optsvc schema")))
        ):
            break
        connection.rollback()
        time.sleep(_POLL_SECONDS)
    # A process that is suspended here must not keep the others out for good.
    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '5min'")
    yield
    connection.rollback()


def hosts_at_work(connection: Connection) -> list[str]:
    """The machines whose workers go on sending heartbeats. Those of the dead merely run out."""
    live = select(*workers.c["host", "worker", "expires"]).where(workers.c.expires >= NOW)
    before = set(connection.execute(live))
    time_left = connection.scalar(select(func.max(workers.c.expires - NOW))) or 0
    until = time.monotonic() + _HEARTBEAT_WAIT * time_left
    while not (renewed := set(connection.execute(live)) - before) and time.monotonic() < until:
        time.sleep(_POLL_SECONDS)
    return sorted({worker.host for worker in renewed})


def migrate(connection: Connection) -> None:
    """Run the missing migrations as one transaction, so that an interruption changes nothing."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "optsvc.storage:migrations")
    with _ALEMBIC_IN_USE:
        if connection.dialect.name == "sqlite":  # on PostgreSQL, the lock's transaction goes on
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        try:
            command.upgrade(config, str(FORMAT_VERSION))
            connection.execute(delete(formats))
            connection.execute(insert(formats).values(version=FORMAT_VERSION))
            connection.commit()
        finally:
            connection.rollback()
