"""A worker process from its start to its end, which comes with its parent's at the latest."""

import os
import threading
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import optuna

from objectives.errors import InputError
from optsvc.storage.store import Store
from optsvc.workers.messages import Message, Parent
from optsvc.workers.processes import DEVICE_VARIABLE, kill_descendants
from optsvc.workers.worker import Assignment, Worker


def live(pipe: Connection, url: str, name: str, assignment: Assignment) -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)

    def send(message: Any) -> None:
        with suppress(ConnectionError):  # the parent has gone, and `_leave_with_parent` sees to it
            pipe.send(message)

    store, parent = Store(url, joining=True), Parent(send)
    threading.Thread(target=_leave_with_parent, args=(pipe, store, name), daemon=True).start()
    try:
        _check_device()
        Worker(store, name, assignment, parent).serve()
        parent.tell(Message.IDLE)
    except InputError as error:
        parent.tell(Message.ERROR, str(error))


def _check_device() -> None:
    """A worker with a device that is not there would fail a shared study's trials one by one."""
    if (device := os.environ.get(DEVICE_VARIABLE) or "cpu") != "cpu":
        import torch

        try:
            torch.zeros(1, device=device).item()
        except Exception as error:
            raise InputError(f"cannot use device '{device}': {error}".splitlines()[0]) from None


def _leave_with_parent(pipe: Connection, store: Store, name: str) -> None:
    with suppress(OSError):
        pipe.poll(None)  # the parent sends nothing more, so this returns when its end closes
    kill_descendants(os.getpid())
    store.try_release([name])
    os._exit(1)
