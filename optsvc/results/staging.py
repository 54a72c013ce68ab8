"""Replacing a folder's files together, so that new results never lie beside old ones."""

import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from optsvc.workers.processes import endings, ignoring

READY = ".optsvc-ready"
"""Holds a whole set of new files while they are moved into place."""
_LOCK = ".optsvc-lock"
# Readers and scripts take these to vouch for the rest. They go first, and come back last.
_VOUCHERS = ("model.json", "report.html", "compare.json", "evaluate.json", "result.json")


@contextmanager
def staging(out: Path, make_room: Callable[[], None] = lambda: None) -> Iterator[Path]:
    """A folder whose files replace those of `out` only when all have been written.

    `make_room` is called just before that, while no other command can change `out`.
    """
    # Not from `tempfile`: on Windows its folders are private, and their files stay so when moved.
    stage = out / f".optsvc-writing-{uuid.uuid4().hex[:8]}"
    stage.mkdir(parents=True)
    try:
        yield stage
        with settled(out), ignoring(*endings()):
            make_room()
            stage.rename(out / READY)
            _move_in(out)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def settled(out: Path) -> Iterator[None]:
    """Hold the folder against other commands, and finish the move of one that was killed."""
    with FileLock(out / _LOCK):
        if (out / READY).exists():
            _move_in(out)
        yield


def _move_in(out: Path) -> None:
    ready = out / READY
    names = [path.relative_to(ready) for path in ready.rglob("*") if path.is_file()]
    vouchers = [name for voucher in _VOUCHERS for name in names if name.name == voucher]
    for name in reversed(vouchers):
        (out / name).unlink(missing_ok=True)
    for name in [*(name for name in names if name not in vouchers), *vouchers]:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (ready / name).replace(out / name)
    shutil.rmtree(ready)
