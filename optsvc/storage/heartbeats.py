"""The live workers: their heartbeats, and how they spread over the studies."""

import os
import socket
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from objectives.errors import InputError
from optsvc.storage.progress import Progress
from optsvc.storage.sql import sql, sql_many, take_turns


def grace_seconds() -> float:
    """How long a worker may be silent before its trial goes to another."""
    given = os.environ.get("OPTSVC_GRACE_SECONDS", "30")
    if not given.isdecimal() or int(given) < 1:
        raise InputError(f"OPTSVC_GRACE_SECONDS must be a whole number from 1, not '{given}'.")
    return int(given)


def beat(connection: Connection, workers: Sequence[tuple[str, int, str | None]]) -> None:
    """Vouch for these (worker, process id, device), and enrol those that are not on the roster."""
    shared = {"host": socket.gethostname(), "grace": grace_seconds()}
    rows = [shared | {"worker": w, "pid": pid, "device": device} for w, pid, device in workers]
    query = """INSERT INTO optsvc_workers VALUES (:worker, :host, :pid, :device, NULL, NOW + :grace)
        ON CONFLICT (worker) DO UPDATE SET expires = excluded.expires, pid = excluded.pid"""
    sql_many(connection, query, rows)


def silent_workers(connection: Connection) -> list[str]:
    """Those whose heartbeat has run out, or that hold a trial and never had one."""
    if connection.dialect.name == "postgresql":
        # Nobody could beat while the server was down, so all get their grace anew.
        query = "SELECT NOW - EXTRACT(EPOCH FROM pg_postmaster_start_time())"
        if sql(connection, query).scalar_one() < grace_seconds():
            return []
    query = """SELECT worker FROM optsvc_workers WHERE expires < NOW
        UNION SELECT worker FROM optsvc_leases l WHERE worker IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM optsvc_workers w WHERE w.worker = l.worker)"""
    return list(sql(connection, query).scalars())


def choose_study(
    connection: Connection, worker: str, studies: Sequence[Progress]
) -> Progress | None:
    """Join the study with the fewest other workers. A tie goes to the first."""
    take_turns(connection)
    query = "SELECT uid, COUNT(*) FROM optsvc_workers WHERE worker <> :worker GROUP BY uid"
    crowd = {row[0]: row[1] for row in sql(connection, query, worker=worker)}
    free = [study for study in studies if not (study.spec.sequential and study.uid in crowd)]
    chosen = min(free, key=lambda study: crowd.get(study.uid, 0), default=None)
    query = "UPDATE optsvc_workers SET uid = :uid WHERE worker = :worker"
    sql(connection, query, uid=chosen.uid if chosen else None, worker=worker)
    return chosen


def live_workers(connection: Connection) -> list[dict[str, Any]]:
    """`study` and `trial` are None for a worker that has no trial at the moment."""
    query = """SELECT w.worker, w.host, w.pid, w.device, o.study_name AS study, t.number AS trial
        FROM optsvc_workers w LEFT JOIN optsvc_leases l ON l.worker = w.worker
        LEFT JOIN trials t ON t.trial_id = l.trial_id LEFT JOIN studies o ON o.study_id = t.study_id
        WHERE w.expires >= NOW ORDER BY w.host, w.pid"""
    return [dict(row) for row in sql(connection, query).mappings()]
