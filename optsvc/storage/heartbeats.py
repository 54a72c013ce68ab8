"""The live workers and their heartbeats."""

import socket
import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    Connection,
    Double,
    Integer,
    and_,
    delete,
    exists,
    extract,
    false,
    func,
    null,
    select,
    union,
)

from optsvc.storage.batch import Batch
from optsvc.storage.database import Database
from optsvc.storage.dialects import NOW, InsertIf, by_dialect, each, given
from optsvc.storage.grace import grace_seconds
from optsvc.storage.schema import leases, optuna_studies, trials, workers

_BEAT = InsertIf(
    workers,
    replace=["expires", "pid"],
    worker=each("name"),
    pid=each("process", Integer),
    device=each("used"),
    host=given("machine"),
    expires=NOW + given("grace", Double),
)
_SERVER_UPTIME = select(
    by_dialect(
        Double, sqlite=null(), postgresql=NOW - extract("epoch", func.pg_postmaster_start_time())
    )
)
HAS_EXPIRED = workers.c.expires < NOW
# A claim is a sign of life too. After an outage a worker can be back before its parent is.
IS_DESERTED = and_(
    leases.c.claimed < NOW - given("grace", Double),
    ~exists().where(workers.c.worker == leases.c.worker, ~HAS_EXPIRED),
)
_SILENT = union(
    select(workers.c.worker).where(HAS_EXPIRED),
    select(leases.c.worker).where(leases.c.worker.is_not(None), IS_DESERTED),
)
_WRITE_NOTHING = delete(workers).where(false())
_LIVE = (
    select(
        *workers.c["worker", "host", "pid", "device"],
        optuna_studies.c.study_name.label("study"),
        trials.c.number.label("trial"),
    )
    .outerjoin_from(workers, leases, leases.c.worker == workers.c.worker)
    .outerjoin(trials, trials.c.trial_id == leases.c.trial_id)
    .outerjoin(optuna_studies, optuna_studies.c.study_id == trials.c.study_id)
    .where(workers.c.expires >= NOW)
    .order_by(workers.c.host, workers.c.pid)
)


def beat(db: Database, alive: Sequence[tuple[str, int, str | None]]) -> None:
    """Renew the heartbeat of each (worker, process id, device), adding the row of a new one."""
    batch = Batch(machine=socket.gethostname(), grace=grace_seconds())
    batch.add_rows(_BEAT, ("name", "process", "used"), alive)
    db.send(batch)


def silent_workers(db: Database) -> list[str]:
    """Those whose heartbeat has run out, or that hold a trial and never had one."""
    batch = Batch(grace=grace_seconds())
    batch.add(_WRITE_NOTHING)  # so that a process without workers notices a read-only spell too
    uptime, silent = batch.ask_afterwards(_SERVER_UPTIME), batch.ask_afterwards(_SILENT)
    db.send(batch)
    # Nobody could send a heartbeat while the server was down, out of reach or read-only.
    usable_for = time.monotonic() - db.lost_at
    if min(usable_for, uptime[0][0] or usable_for) < grace_seconds():
        return []
    return [worker for (worker,) in silent]


def live_workers(connection: Connection) -> list[dict[str, Any]]:
    return [dict(row) for row in connection.execute(_LIVE).mappings()]
