"""Workers that were restarted or stood down, and why. The note outlives the worker."""

import json
import socket
from typing import Any

from sqlalchemy import Connection, delete, select

from optsvc.storage.batch import Batch
from optsvc.storage.database import Database
from optsvc.storage.dialects import NOW, InsertIf, given
from optsvc.storage.schema import incidents

REMEMBERED_SECONDS = 24 * 3600
MOST_SHOWN = 100

_IS_RECENT = incidents.c.time > NOW - REMEMBERED_SECONDS
_FORGET_OLD = delete(incidents).where(~_IS_RECENT)
_RECENT = select(incidents).where(_IS_RECENT).order_by(incidents.c.time.desc()).limit(MOST_SHOWN)
_RECORD = InsertIf(
    incidents,
    replace=["state", "reason", "time"],
    time=NOW,
    **{name: given(name) for name in ("worker", "host", "device", "state", "reason")},
)


def record_incident(db: Database, worker: str, state: str, reason: str, device: str | None) -> None:
    batch = Batch(worker=worker, host=socket.gethostname(), device=device)
    batch.add(_FORGET_OLD, _RECORD, state=state, reason=json.dumps(reason))
    db.send(batch)


def recent_incidents(connection: Connection) -> list[dict[str, Any]]:
    rows = connection.execute(_RECENT).mappings()
    return [{**row, "reason": json.loads(row["reason"])} for row in rows]
