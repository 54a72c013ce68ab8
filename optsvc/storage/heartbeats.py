"""The live workers: their heartbeats, and how they spread over the studies."""

import os
import socket
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Double, bindparam, exists, extract, func, select, union, update

from objectives.errors import InputError
from optsvc.storage.dialects import NOW, Upsert, take_turns
from optsvc.storage.format_version import STORED_VERSION, refuse_newer
from optsvc.storage.progress import Progress
from optsvc.storage.schema import leases, optuna_studies, trials, workers

DEFAULT_GRACE_SECONDS = 30

_VERSION = select(STORED_VERSION)
_beat = Upsert(workers, ["expires", "pid"], expires=NOW + bindparam("grace", type_=Double))
_SERVER_UPTIME = select(NOW - extract("epoch", func.pg_postmaster_start_time()))
_SILENT = union(
    select(workers.c.worker).where(workers.c.expires < NOW),
    select(leases.c.worker).where(
        leases.c.worker.is_not(None), ~exists().where(workers.c.worker == leases.c.worker)
    ),
)
_OTHERS_BY_STUDY = (
    select(workers.c.uid, func.count())
    .where(workers.c.worker != bindparam("name"))
    .group_by(workers.c.uid)
)
_AT_STUDY = select(workers.c.worker).where(
    workers.c.uid == bindparam("study_uid"), workers.c.expires >= NOW
)
_JOIN_STUDY = update(workers).where(workers.c.worker == bindparam("name"))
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


def grace_seconds() -> float:
    """How long a worker may be silent before its trial goes to another."""
    given = os.environ.get("OPTSVC_GRACE_SECONDS", str(DEFAULT_GRACE_SECONDS))
    if not given.isdecimal() or int(given) < 1:
        raise InputError(f"OPTSVC_GRACE_SECONDS must be a whole number from 1, not '{given}'.")
    return int(given)


def beat(connection: Connection, alive: Sequence[tuple[str, int, str | None]]) -> None:
    """Renew the heartbeat of each (worker, process id, device), adding the row of a new one."""
    refuse_newer(connection.scalar(_VERSION))
    shared = {"host": socket.gethostname(), "grace": grace_seconds()}
    rows = [shared | {"worker": name, "pid": pid, "device": device} for name, pid, device in alive]
    _beat(connection, rows)


def silent_workers(connection: Connection) -> list[str]:
    """Those whose heartbeat has run out, or that hold a trial and never had one."""
    is_server = connection.dialect.name == "postgresql"
    if is_server and connection.execute(_SERVER_UPTIME).scalar_one() < grace_seconds():
        return []  # nobody could send a heartbeat while the server was down
    return list(connection.scalars(_SILENT))


def choose_study(
    connection: Connection, worker: str, studies: Sequence[Progress]
) -> Progress | None:
    take_turns(connection)
    others = dict(connection.execute(_OTHERS_BY_STUDY, {"name": worker}).all())
    free = [study for study in studies if not (study.spec.sequential and study.uid in others)]
    chosen = min(free, key=lambda study: others.get(study.uid, 0), default=None)
    connection.execute(_JOIN_STUDY, {"name": worker, "uid": chosen.uid if chosen else None})
    return chosen


def workers_at(connection: Connection, uid: str) -> list[str]:
    return list(connection.scalars(_AT_STUDY, {"study_uid": uid}))


def live_workers(connection: Connection) -> list[dict[str, Any]]:
    return [dict(row) for row in connection.execute(_LIVE).mappings()]
