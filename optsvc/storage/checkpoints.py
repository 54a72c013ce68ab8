"""A trial's latest checkpoint, among its attachments: a head, and its files in pieces.

Each piece is a transaction, so that no lock is held for long. The head comes last, and only then
does the former checkpoint go. Each takes the lease, so a worker that has lost it changes nothing.
"""

import hashlib
import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import exists, func, select, update

from optsvc.storage.attachments import (
    CHECKPOINT,
    DROP_CHECKPOINT,
    read_one,
    starts_with,
    write_attachments,
)
from optsvc.storage.batch import Batch
from optsvc.storage.database import Database
from optsvc.storage.dialects import given
from optsvc.storage.leases import IS_LEASE, LOCK_HELD, WAS_LOCKED, Lease
from optsvc.storage.schema import attachments, leases
from optsvc.storage.variables import TRIAL_ID, UID

FORMAT_VERSION = 1
PIECE_BYTES = 4 * 2**20
SILENCE_SECONDS = 10.0
"""How long the answer to a piece is waited for. The training waits meanwhile."""
_TOKEN_BYTES = 8
_HEAD_LENGTH = len(CHECKPOINT) + 2 * _TOKEN_BYTES

_ITS_HEAD = func.substr(attachments.c.name, 1, _HEAD_LENGTH)
_heads = attachments.alias("heads")
_HEADS = select(_heads.c.name).where(
    _heads.c.uid == UID,
    _heads.c.trial_id == TRIAL_ID,
    starts_with(_heads.c.name, CHECKPOINT),
    func.length(_heads.c.name) == _HEAD_LENGTH,
)
_DROP_HEADLESS = DROP_CHECKPOINT.where(_ITS_HEAD.not_in(_HEADS))
_DROP_OTHERS = DROP_CHECKPOINT.where(given("head") != _ITS_HEAD)
# A trial that gets on is not what kills its workers, however many it outlives.
_FORGIVE = update(leases).where(IS_LEASE).values(deaths=0)
_READ_HEAD = _HEADS.add_columns(_heads.c.content)

HAS_CHECKPOINT = exists().where(
    attachments.c.uid == leases.c.uid,
    attachments.c.trial_id == leases.c.trial_id,
    starts_with(attachments.c.name, CHECKPOINT),
)
"""Of a row of `leases`."""


@dataclass(frozen=True)
class StoredCheckpoint:
    facts: Mapping[str, Any]
    """What JSON can hold."""
    files: Mapping[str, bytes]


def save(db: Database, lease: Lease, checkpoint: StoredCheckpoint) -> bool:
    def send(name: str, content: bytes, *before: Any) -> bool:
        batch = Batch(is_durable=False, **lease.parameters)
        batch.add(LOCK_HELD, *before, head=head)
        was_locked = batch.ask(WAS_LOCKED)
        write_attachments(batch, {name: content})
        return db.try_send(batch, SILENCE_SECONDS) and bool(was_locked[0][0])

    head, sent, files = CHECKPOINT + secrets.token_hex(_TOKEN_BYTES), 0, {}
    for name, content in checkpoint.files.items():
        first = sent
        for start in range(0, len(content), PIECE_BYTES):
            clearing = [] if sent else [_DROP_HEADLESS]  # of an attempt that was cut off
            if not send(f"{head}/{sent}", content[start : start + PIECE_BYTES], *clearing):
                return False
            sent += 1
        files[name] = {"pieces": [first, sent], "sha256": hashlib.sha256(content).hexdigest()}
    listing = {"format": FORMAT_VERSION, "facts": checkpoint.facts, "files": files}
    return send(head, json.dumps(listing).encode(), _DROP_OTHERS, _FORGIVE)


def load(db: Database, lease: Lease) -> StoredCheckpoint | None:
    for head, text in db.ask(_READ_HEAD, **lease.parameters):
        listing, files = json.loads(text), {}
        if listing["format"] != FORMAT_VERSION:
            return None
        for name, file in listing["files"].items():
            names = (f"{head}/{piece}" for piece in range(*file["pieces"]))
            files[name] = b"".join(
                db.read(read_one, lease.uid, lease.number, each) or b"" for each in names
            )
            if hashlib.sha256(files[name]).hexdigest() != file["sha256"]:
                return None
        return StoredCheckpoint(listing["facts"], files)
    return None
