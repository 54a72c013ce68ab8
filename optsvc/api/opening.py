"""Opening the database that a call names. Apart from `running`, so that `status` starts quickly."""

import os
from contextlib import closing
from os import PathLike

from objectives.errors import InputError
from optsvc.events import Reporter
from optsvc.storage.store import Store

STORAGE_VARIABLE = "OPTSVC_STORAGE"

Location = str | PathLike[str] | None


def open_store(storage: Location, reporter: Reporter, create: bool = False) -> closing[Store]:
    return closing(Store(address_of(storage), create=create, reporter=reporter))


def address_of(storage: Location) -> str | None:
    if not isinstance(storage, str | PathLike | None):
        raise InputError(
            f"give storage as a PostgreSQL address or a SQLite file, not {type(storage).__name__}."
        )
    return os.fspath(storage) if storage else os.environ.get(STORAGE_VARIABLE)
