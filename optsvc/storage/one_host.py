"""Keeping a SQLite file to one machine at a time.

Its processes agree through shared memory, so two machines on a network drive corrupt it. Neither
sees the other's rows in time, so the evidence is a small file beside it, which each user renews.
"""

import json
import math
import socket
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil
from filelock import SoftFileLock, Timeout

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_BOOT_TIME_DRIFT_SECONDS = 2
_RENEWALS_PER_WATCH = 8
_STALE_SECONDS = 300
"""An older mark is not watched. This also allows for clocks that disagree."""
_LOCK_SECONDS = 2


class OtherHostError(Exception):
    """Its argument is the name of the machine that is using the file."""


@cache
def this_machine() -> dict[str, Any]:
    """Containers share their kernel's boot id, and a new name does not change it."""
    boot = _BOOT_ID.read_text(encoding="ascii").strip() if _BOOT_ID.exists() else None
    return {"host": socket.gethostname(), "boot": boot, "booted": psutil.boot_time()}


class HostMark:
    def __init__(self, database: Path, watch_seconds: float) -> None:
        """Another machine's mark holds only if it is renewed within `watch_seconds`.

        So one that was copied with the file, or was left before a reboot, only delays the start.
        """
        self._path, self._watch_seconds = Path(f"{database}-host"), watch_seconds
        self._machine, self._due = this_machine(), -math.inf

    def renew(self) -> None:
        """Call it before each use of the database."""
        if time.monotonic() < self._due:
            return
        found = self._read()
        if self._is_foreign(found) and time.time() - found["time"] < _STALE_SECONDS:
            until = time.monotonic() + self._watch_seconds
            while time.monotonic() < until and self._read() == found:
                time.sleep(self._watch_seconds / _RENEWALS_PER_WATCH)
        with suppress(OSError):  # in a folder that cannot be written, SQLite says what is wrong
            self._replace(found)
        self._due = time.monotonic() + self._watch_seconds / _RENEWALS_PER_WATCH

    def _replace(self, found: dict[str, Any]) -> None:
        # Of jobs that start together only one may win. Network drives do not all pass locks on,
        # but they all create a file only once.
        lock = SoftFileLock(f"{self._path}-lock", timeout=_LOCK_SECONDS)
        try:
            lock.acquire()
        except Timeout:  # its holder has died
            Path(lock.lock_file).unlink(missing_ok=True)
            return self._replace(found)
        try:
            if (latest := self._read()) != found and self._is_foreign(latest):
                raise OtherHostError(latest["host"])
            draft = Path(f"{self._path}-new")
            draft.write_text(json.dumps(self._machine | {"time": time.time()}), encoding="ascii")
            draft.replace(self._path)
        finally:
            lock.release()

    def _read(self) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            return json.loads(self._path.read_bytes())
        return {}

    def _is_foreign(self, mark: dict[str, Any]) -> bool:
        own = self._machine
        if not mark or mark["boot"] or own["boot"]:
            return bool(mark) and mark["boot"] != own["boot"]
        is_same_boot = abs(mark["booted"] - own["booted"]) < _BOOT_TIME_DRIFT_SECONDS
        return not is_same_boot and mark["host"] != own["host"]
