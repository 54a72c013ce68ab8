"""Workers that were restarted or stood down, and why. The note outlives the worker."""

import socket
from typing import Any

from sqlalchemy import Connection, delete, select

from optsvc.storage.dialects import NOW, Upsert
from optsvc.storage.schema import incidents

REMEMBERED_SECONDS = 24 * 3600
MOST_SHOWN = 100

_IS_RECENT = incidents.c.time > NOW - REMEMBERED_SECONDS
_FORGET_OLD = delete(incidents).where(~_IS_RECENT)
_RECENT = select(incidents).where(_IS_RECENT).order_by(incidents.c.time.desc()).limit(MOST_SHOWN)
_record = Upsert(incidents, ["state", "reason", "time"], time=NOW)


def record_incident(
    connection: Connection, worker: str, state: str, reason: str, device: str | None
) -> None:
    connection.execute(_FORGET_OLD)
    place = {"worker": worker, "host": socket.gethostname(), "device": device}
    _record(connection, [place | {"state": state, "reason": reason}])


def recent_incidents(connection: Connection) -> list[dict[str, Any]]:
    return [dict(row) for row in connection.execute(_RECENT).mappings()]
