"""The number of the database's format, by which each release knows a later one's database."""

from sqlalchemy import Connection, inspect, select

from optsvc.storage.schema import formats

FORMAT_VERSION = 2
"""Also the name of the latest migration."""

STORED_VERSION = select(formats.c.version)


class NewerFormatError(Exception):
    pass


def read_version(connection: Connection) -> int | None:
    """None for a database that optsvc has not set up."""
    if not inspect(connection).has_table(formats.name):
        return None
    return connection.scalar(STORED_VERSION)


def refuse_newer(version: int | None) -> None:
    if version is not None and version > FORMAT_VERSION:
        raise NewerFormatError
