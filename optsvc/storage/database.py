"""The connection to the database: transactions that outlast an outage, and errors of one line."""

import logging
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import optuna
import tenacity
from sqlalchemy import Connection, create_engine, event
from sqlalchemy.exc import DBAPIError, OperationalError

from objectives.errors import InputError
from optsvc.events import Reporter
from optsvc.storage.address import parse_address, without_password
from optsvc.storage.dialects import begin_writing
from optsvc.storage.format_version import (
    FORMAT_VERSION,
    NewerFormatError,
    read_version,
    refuse_newer,
)

T = TypeVar("T")

PATIENCE_SECONDS = 6 * 3600
"""How long an outage is waited out."""
_ANNOUNCED_ATTEMPT = 4
"""Shorter waits are the usual contention of workers, and not worth a line."""
_DISK_FULL = "53100"  # PostgreSQL's error code
# SQLite's wait for a lock cannot be interrupted, so it is short and `write` repeats it.
_SQLITE = {"timeout": 2}
_SQLITE_FOR_OPTUNA = {"timeout": 60}
# A connection whose peer has vanished without a word fails within about half a minute.
_POSTGRESQL = {
    "connect_timeout": 10,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
    "application_name": "optsvc",
}


class DatabaseError(InputError):
    """The database cannot be used. Unlike other errors, it is no trial's or study's fault."""


class Database:
    def __init__(
        self, storage: str | None, create: bool, reporter: Reporter, *, joining: bool = False
    ) -> None:
        """`joining` is for a worker process, whose parent checks the database and reports on it."""
        self.url = parse_address(storage)
        self.shown_url = without_password(self.url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self._reporter, self._reached = reporter, joining
        self._options: dict[str, Any] = _SQLITE
        if not self.is_sqlite:
            self._options = {k: v for k, v in _POSTGRESQL.items() if k not in self.url.query}
            logging.getLogger("psycopg").setLevel(logging.ERROR)  # it logs what it also raises
        self.engine = create_engine(
            self.url, connect_args=self._options, isolation_level="AUTOCOMMIT", pool_size=1
        )
        event.listen(self.engine, "connect", self._configure)
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(self._may_pass),
            wait=tenacity.wait_random_exponential(0.05, max=2),
            stop=tenacity.stop_after_delay(PATIENCE_SECONDS),
            before_sleep=self._announce,
            reraise=True,
        )
        if not joining:
            self._open(create)
            self._reached = True

    @property
    def secret_url(self) -> str:
        return self.url.render_as_string(hide_password=False)

    def read(self, work: Callable[..., T], *args: Any) -> T:
        return self._persist(work, args, write=False)

    def write(self, work: Callable[..., T], *args: Any) -> T:
        """`work(connection, *args)` as one transaction, which must be safe to run twice."""
        return self._persist(work, args, write=True)

    def try_write(self, work: Callable[..., T], *args: Any) -> T | None:
        """One attempt, for what can wait or be done without."""
        try:
            return self._attempt(work, args, write=True)
        except (DBAPIError, NewerFormatError):
            return None

    def optuna_storage(self, create: bool = False) -> optuna.storages.RDBStorage:
        options = _SQLITE_FOR_OPTUNA if self.is_sqlite else self._options
        return optuna.storages.RDBStorage(
            self.secret_url.replace("{", "{{").replace("}", "}}"),  # Optuna formats the address
            engine_kwargs={"connect_args": options, "pool_pre_ping": True, "pool_size": 2},
            skip_table_creation=not create,
        )

    def _configure(self, connection: Any, _record: object) -> None:
        if self.is_sqlite:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
        else:
            # A worker that is paused inside a transaction must not hold its locks for good.
            connection.execute("SET idle_in_transaction_session_timeout = '10s'")

    def _attempt(self, work: Callable[..., T], args: tuple[Any, ...], write: bool) -> T:
        with self.engine.connect() as connection:
            if write:
                begin_writing(connection)
            result = work(connection, *args)
            connection.commit()
            return result

    def _persist(self, work: Callable[..., T], args: tuple[Any, ...], write: bool) -> T:
        try:
            return self._retrying(self._attempt, work, args, write)
        except (DBAPIError, NewerFormatError) as error:
            if isinstance(error, NewerFormatError) or self._is_newer():
                message = f"{self.shown_url} was written by a newer optsvc. Upgrade to use it."
            else:
                message = f"cannot use {self.shown_url}: {cause_of(error)}"
            raise DatabaseError(message) from None

    def _is_newer(self) -> bool:
        """A statement also fails because a later release has changed the tables meanwhile."""
        with suppress(DBAPIError):
            if self._reached:
                return (self._attempt(read_version, (), write=False) or 0) > FORMAT_VERSION
        return False

    def _may_pass(self, error: BaseException) -> bool:
        if not isinstance(error, DBAPIError):
            return False
        if self.is_sqlite:
            code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
            return code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)
        lost = error.connection_invalidated or isinstance(error, OperationalError)
        return lost and self._reached and getattr(error.orig, "sqlstate", None) != _DISK_FULL

    def _announce(self, state: tenacity.RetryCallState) -> None:
        if state.attempt_number == _ANNOUNCED_ATTEMPT and state.outcome:
            self._reporter.note(
                f"Waiting for {self.shown_url}: {cause_of(state.outcome.exception())}"
            )

    def _open(self, create: bool) -> None:
        path = Path(str(self.url.database))
        if self.is_sqlite and create:
            path.parent.mkdir(parents=True, exist_ok=True)
        version = None if self.is_sqlite and not path.exists() else self.read(read_version)
        if version is None and not create:
            raise InputError(f"{self.shown_url} holds no studies. Name another with --storage.")
        if version != FORMAT_VERSION:
            self.read(self._upgrade, version)

    def _upgrade(self, connection: Connection, version: int | None) -> None:
        refuse_newer(version)
        from optsvc.storage import migrations

        with migrations.migration_lock(connection):
            version = read_version(connection)  # another process may have been quicker
            refuse_newer(version)
            if version == FORMAT_VERSION:
                return
            if version is None:
                self._create_optunas_tables()
            elif hosts := migrations.hosts_at_work(connection):
                raise DatabaseError(
                    f"{self.shown_url} needs an upgrade that would stop the workers of an older "
                    f"optsvc on {', '.join(hosts)}. Let them finish or stop them, and try again."
                )
            migrations.migrate(connection)
        if version is not None:
            self._reporter.note(f"Upgraded {self.shown_url}. An older optsvc can no longer use it.")

    def _create_optunas_tables(self) -> None:
        try:
            self.optuna_storage(create=True).engine.dispose()
        except optuna.exceptions.StorageInternalError as error:
            raise error.__cause__ or error from None
        except RuntimeError as error:  # the tables of another version of Optuna
            raise DatabaseError(f"cannot use {self.shown_url}: {error}") from None


def cause_of(error: BaseException | None) -> str:
    """The driver's first line. SQLAlchemy's own text adds the statement and its values."""
    line = str(getattr(error, "orig", error)).strip().partition("\n")[0]
    cause = " ".join(line.rpartition(" failed: ")[2].removeprefix("FATAL:").split())
    return f"{cause} (is the disk full?)" if cause == "disk I/O error" else cause
