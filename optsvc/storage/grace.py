"""The time after which silence counts as death. The other time limits are shares of it."""

import os

from objectives.errors import InputError

DEFAULT_GRACE_SECONDS = 30


def grace_seconds() -> float:
    """How long a worker may be silent before its trial goes to another."""
    given = os.environ.get("OPTSVC_GRACE_SECONDS", str(DEFAULT_GRACE_SECONDS))
    if not given.isdecimal() or int(given) < 1:
        raise InputError(f"OPTSVC_GRACE_SECONDS must be a whole number from 1, not '{given}'.")
    return int(given)
