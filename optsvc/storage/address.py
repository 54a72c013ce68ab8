"""Database addresses, and keeping their passwords out of sight."""

import re
import shlex
import sys
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from objectives.errors import InputError

DEFAULT_STORAGE = "runs/optsvc.db"
_FORM = "write the storage as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, or as a file's path"


def parse_address(storage: str | None) -> URL:
    """No error quotes the address: where it is malformed, the password could be anywhere in it."""
    storage = storage or DEFAULT_STORAGE
    if not re.search(r"://|^[^/\\:]{2,}:.*@|password=", storage):
        return _sqlite(storage)
    try:
        url = make_url(storage)
    except (ArgumentError, ValueError):
        raise InputError(f"{_FORM}.") from None
    if url.get_backend_name() == "sqlite":
        if url.database in (None, "", ":memory:"):
            raise InputError("workers cannot share a database in memory. Give a file's path.")
        return _sqlite(str(url.database))
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError(f"only PostgreSQL and SQLite are supported: {_FORM}.")
    if storage.count("@") > 1:
        raise InputError("the storage address has a second '@'. In a password, write it as %40.")
    password = url.normalized_query.get("password", (url.password,))[0]
    url = url.difference_update_query(["password"])
    return url.set(drivername="postgresql+psycopg", password=password)


def without_password(url: URL) -> str:
    """An address that works as it is shown, given the password in PGPASSWORD or ~/.pgpass."""
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    bare = url._replace(drivername="postgresql", password=None)
    return bare.difference_update_query(["sslpassword"]).render_as_string()


def hide_passwords(text: str) -> str:
    text = re.sub(r"(://[^:/@\s]*):.*@", r"\1@", text)
    return re.sub(r"(password=)[^&\s]*", r"\1***", text)


def command_line() -> str:
    return shlex.join(["optsvc", *map(hide_passwords, sys.argv[1:])])


def _sqlite(path: str) -> URL:
    return URL.create("sqlite", database=str(Path(path).expanduser().resolve()))
