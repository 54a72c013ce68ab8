"""The connection to the database: transactions that outlast an outage, and errors of one line."""

import math
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

import optuna
import tenacity
from sqlalchemy import Connection, StaticPool, create_engine, event
from sqlalchemy.exc import DBAPIError, OperationalError

from objectives.errors import InputError
from optsvc.events import Reporter
from optsvc.storage.address import parse_address, without_password
from optsvc.storage.batch import Answer, Batch
from optsvc.storage.format_version import (
    FORMAT_VERSION,
    NewerFormatError,
    read_version,
    refuse_newer,
)
from optsvc.storage.grace import grace_seconds
from optsvc.storage.one_host import HostMark, OtherHostError

T = TypeVar("T")

PATIENCE_SECONDS = 6 * 3600
"""How long an outage is waited out."""
BRIEF_SILENCE_SECONDS = 2.0
"""How long an answer that can be done without is waited for."""
_SILENCE_OF_GRACE = 1 / 3
"""Leaves time to connect again before the heartbeats run out."""
_WATCH_OF_GRACE = 1 / 4
"""For another machine to show that it uses a SQLite file. Heartbeats come every tenth."""
_UPGRADE_SILENCE_SECONDS = 3600.0
_ANNOUNCED_ATTEMPT, _ANNOUNCED_SECONDS = 4, 5
"""Shorter waits are the usual contention of workers, and not worth a line."""
_DISK_FULL, _READ_ONLY = "53100", "25006"  # PostgreSQL's error codes
_WHOLE_ENCODINGS = ("UTF8", "SQL_ASCII")  # the second stores whatever bytes it is given
# SQLite's wait for a lock cannot be interrupted, so it is short and `send` repeats it.
_SQLITE = {"timeout": 2}
_SQLITE_FOR_OPTUNA = {"timeout": 60}

_silence_limit = ContextVar("silence_limit", default=60.0)  # the default is for Optuna's queries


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
        self.lost_at = -math.inf
        """When the server was last out of reach or read-only, on the monotonic clock."""
        self._reporter, self._reached, self._has_announced = reporter, joining, False
        self.engine = create_engine(
            self.url, isolation_level="AUTOCOMMIT", pool_size=1, **self._engine_options(_SQLITE)
        )
        if self.is_sqlite:
            self._mark = HostMark(Path(str(self.url.database)), _WATCH_OF_GRACE * grace_seconds())
            event.listen(self.engine, "connect", _use_write_ahead_log)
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
        """For SQLite it is the path, as SQLAlchemy 2.0 cannot write every path as an address."""
        return self.shown_url if self.is_sqlite else self.url.render_as_string(hide_password=False)

    def read(self, work: Callable[..., T], *args: Any) -> T:
        """`work(connection, *args)`, outside a transaction. It is repeated through an outage."""
        silence = max(_SILENCE_OF_GRACE * grace_seconds(), BRIEF_SILENCE_SECONDS)

        def attempt() -> T:
            nonlocal silence
            try:
                return self._attempt(work, args, silence)
            except DBAPIError as error:
                if isinstance(error.orig, TimeoutError):
                    silence *= 2  # the server may only need longer
                raise

        try:
            self._has_announced = False
            return self._retrying(attempt)
        except (DBAPIError, NewerFormatError) as error:
            if isinstance(error, NewerFormatError) or self._is_newer():
                message = f"{self.shown_url} was written by a newer optsvc. Upgrade to use it."
            else:
                message = f"cannot use {self.shown_url}: {cause_of(error)}"
            raise DatabaseError(message) from None

    def try_read(
        self, work: Callable[..., T], *args: Any, silence: float | None = None
    ) -> T | None:
        """One brief attempt, for what can wait or be done without."""
        with suppress(DBAPIError, NewerFormatError, DatabaseError):
            return self._attempt(work, args, silence or BRIEF_SILENCE_SECONDS)
        return None

    def send(self, batch: Batch) -> bool:
        """Run a transaction, which must be safe to run twice."""
        return self.read(batch.run)

    def ask(self, query: Any, **values: Any) -> Answer:
        """A query's rows, in the driver's own types."""
        answer = (batch := Batch()).ask_afterwards(query, **values)
        self.send(batch)
        return answer

    def try_send(self, batch: Batch, silence: float | None = None) -> bool:
        """Whether one attempt was answered. It is brief, unless it is given more `silence`."""
        return bool(self.try_read(batch.run, silence=silence))

    def optuna_storage(self, create: bool = False) -> optuna.storages.RDBStorage:
        options = self._engine_options(_SQLITE_FOR_OPTUNA)
        # `creator` opens the file. Any name will do that is not one of a database in memory.
        address = "sqlite:///file" if self.is_sqlite else self.secret_url
        # Optuna's set-up would take two connections at once, which a small pooler may not have.
        pool: Any = {"poolclass": StaticPool} if create else {"pool_pre_ping": True, "pool_size": 2}
        storage = optuna.storages.RDBStorage(
            address.replace("{", "{{").replace("}", "}}"),  # Optuna formats the address
            engine_kwargs=options | pool,
            skip_table_creation=not create,
        )
        event.listen(storage.engine, "checkout", self._keep_to_one_host)
        return storage

    def _engine_options(self, for_sqlite: dict[str, Any]) -> dict[str, Any]:
        if self.is_sqlite:
            path = str(self.url.database)
            return {"creator": lambda: sqlite3.connect(path, check_same_thread=False, **for_sqlite)}
        return {"creator": self._connect_to_server, "use_native_hstore": False}

    def _connect_to_server(self) -> Any:
        from optsvc.storage.postgresql import connect  # users of SQLite do without the driver

        _, address = self.engine.dialect.create_connect_args(self.url)
        return connect(address, _silence_limit.get)

    def _keep_to_one_host(self, *_args: object) -> None:
        try:
            if self.is_sqlite:
                self._mark.renew()
        except OtherHostError as host:
            raise DatabaseError(
                f"{self.shown_url} is in use on another machine, {host}, and sharing a SQLite file "
                "would corrupt it. For several machines, give a PostgreSQL address with --storage."
            ) from None

    def _attempt(self, work: Callable[..., T], args: tuple[Any, ...], silence: float) -> T:
        self._keep_to_one_host()
        before = _silence_limit.set(silence)
        try:
            with self.engine.connect() as connection:
                return self._work_on(connection, work, args)
        finally:
            _silence_limit.reset(before)

    def _work_on(self, connection: Connection, work: Callable[..., T], args: tuple[Any, ...]) -> T:
        try:
            return work(connection, *args)
        except BaseException as error:
            if not self.is_sqlite:
                connection.invalidate()  # after a failover, only a new one finds the new server
            driver_error = self.engine.dialect.loaded_dbapi.Error
            if isinstance(error, driver_error):  # a batch goes past SQLAlchemy
                raise DBAPIError.instance(None, None, error, driver_error) from None
            raise

    def _is_newer(self) -> bool:
        """A statement also fails because a later release has changed the tables meanwhile."""
        return self._reached and (self.try_read(read_version) or 0) > FORMAT_VERSION

    def _may_pass(self, error: BaseException) -> bool:
        if not isinstance(error, DBAPIError):
            return False
        if self.is_sqlite:
            code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
            return code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)
        self.lost_at, state = time.monotonic(), getattr(error.orig, "sqlstate", None)
        is_lost = error.connection_invalidated or isinstance(error, OperationalError)
        return self._reached and (is_lost or state == _READ_ONLY) and state != _DISK_FULL

    def _announce(self, state: tenacity.RetryCallState) -> None:
        is_long = (state.seconds_since_start or 0) >= _ANNOUNCED_SECONDS
        is_due = is_long or state.attempt_number >= _ANNOUNCED_ATTEMPT
        if is_due and state.outcome and not self._has_announced:
            self._has_announced = True
            cause = cause_of(state.outcome.exception())
            self._reporter.note(f"Waiting for {self.shown_url}: {cause}")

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

        _silence_limit.set(_UPGRADE_SILENCE_SECONDS)
        with migrations.migration_lock(connection):
            version = read_version(connection)  # another process may have been quicker
            refuse_newer(version)
            if version == FORMAT_VERSION:
                return
            if version is None:
                self._refuse_narrow_encoding(connection)
                self._create_optunas_tables()
            elif hosts := migrations.hosts_at_work(connection):
                raise DatabaseError(
                    f"{self.shown_url} needs an upgrade that would stop the workers of an older "
                    f"optsvc on {', '.join(hosts)}. Let them finish or stop them, and try again."
                )
            migrations.migrate(connection)
        if version is not None:
            self._reporter.note(f"Upgraded {self.shown_url}. An older optsvc can no longer use it.")

    def _refuse_narrow_encoding(self, connection: Connection) -> None:
        """Now, and not when a trial's result holds a character that it lacks."""
        if self.is_sqlite:
            return
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding not in _WHOLE_ENCODINGS:
            raise DatabaseError(
                f"{self.shown_url} has the encoding {encoding}, which cannot hold all names. "
                "Create a database with: createdb --encoding UTF8 --template template0 NAME"
            )

    def _create_optunas_tables(self) -> None:
        try:
            self.optuna_storage(create=True).engine.dispose()
        except optuna.exceptions.StorageInternalError as error:
            raise error.__cause__ or error from None
        except RuntimeError as error:  # the tables of another version of Optuna
            raise DatabaseError(f"cannot use {self.shown_url}: {error}") from None


def _use_write_ahead_log(connection: Any, _record: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = NORMAL")


def cause_of(error: BaseException | None) -> str:
    """The driver's first line. SQLAlchemy's own text adds the statement and its values."""
    line = str(getattr(error, "orig", error)).strip().partition("\n")[0]
    cause = " ".join(line.rpartition(" failed: ")[2].removeprefix("FATAL:").split())
    return f"{cause} (is the disk full?)" if cause == "disk I/O error" else cause
