"""The studies' data, each kept once under its digest."""

from sqlalchemy import Connection, LargeBinary, exists, select

from optsvc.storage.batch import Batch
from optsvc.storage.dialects import InsertIf, given
from optsvc.storage.schema import records

_IS_RECORD = records.c.digest == given("sha")
_CONTENT = select(records.c.content).where(_IS_RECORD)
_IS_KEPT = exists().where(_IS_RECORD)
_KEEP = InsertIf(records, ~_IS_KEPT, digest=given("sha"), content=given("bytes", LargeBinary))


def read_record(connection: Connection, digest: str) -> bytes | None:
    return connection.scalar(_CONTENT, {"sha": digest})


def has_record(connection: Connection, digest: str) -> bool:
    return bool(connection.scalar(select(_IS_KEPT), {"sha": digest}))


def keep_record(batch: Batch, digest: str, content: bytes) -> None:
    batch.add(_KEEP, sha=digest, bytes=content)
