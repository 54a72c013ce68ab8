"""The studies' data, each kept once under its digest."""

from sqlalchemy import Connection, bindparam, insert, select

from optsvc.storage.schema import records

_IS_RECORD = records.c.digest == bindparam("digest")
_CONTENT = select(records.c.content).where(_IS_RECORD)
_DIGEST = select(records.c.digest).where(_IS_RECORD)


def read_record(connection: Connection, digest: str) -> bytes | None:
    return connection.scalar(_CONTENT, {"digest": digest})


def keep_record(connection: Connection, digest: str, content: bytes) -> None:
    """Asks first, so that data which the database holds are not sent again."""
    if not connection.scalar(_DIGEST, {"digest": digest}):
        connection.execute(insert(records), {"digest": digest, "content": content})
