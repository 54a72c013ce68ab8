"""A worker process from its start to its end, which comes with its parent's at the latest."""

import faulthandler
import io
import os
import sys
import threading
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import optuna

from objectives.errors import InputError
from optsvc.config.pinning import pinned
from optsvc.storage.store import Store
from optsvc.workers import processes
from optsvc.workers.conduct import Conduct
from optsvc.workers.devices import own_device_fault
from optsvc.workers.forks import serve_children
from optsvc.workers.judge import Restart
from optsvc.workers.messages import Message, Parent
from optsvc.workers.output import OwnOutput
from optsvc.workers.plain_values import encodable
from optsvc.workers.worker import Assignment, Worker


def live(
    pipe: Connection, output_end: int, url: str, name: str, assignment: Assignment, conduct: Conduct
) -> None:
    _prepare_process()
    output, sending = OwnOutput(pipe, output_end), threading.Lock()

    def send(message: Any) -> None:
        with sending, suppress(ConnectionError):  # the parent has gone, and `listen` sees to it
            pipe.send(message)

    def listen() -> None:
        output.listen(lambda: parent.tell(Message.PRINTING, parent.lease), parent.leave)
        store.try_salvage([parent.unsent])
        _leave(store, [name, *(lease.worker for lease in [conduct.unfinished] if lease)])

    store, parent = Store(url, joining=True), Parent(send, output.take)
    listening = threading.Thread(target=listen, daemon=True)
    listening.start()
    try:
        if fault := own_device_fault():
            parent.tell(Message.UNFIT, f"cannot use device '{conduct.device}': {fault}")
        else:
            with pinned(dict(conduct.late_helpers)), assignment.code.pinned():
                Worker(store, name, assignment, parent, conduct).serve()
            parent.tell(Message.IDLE)
    except Restart as restart:
        parent.tell(Message.RESTART, restart.reason)
    except InputError as error:
        parent.tell(Message.ERROR, encodable(str(error)))
    listening.join()  # the parent ends this process, and can find its children until then


def _prepare_process() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # The log of a trial that crashes or runs too long then shows the line that it was at.
    faulthandler.enable(all_threads=False)
    if processes.SHOW_STACK:
        faulthandler.register(processes.SHOW_STACK, all_threads=False, chain=True)
    serve_children()


def _leave(store: Store, names: list[str]) -> None:
    try:
        processes.kill_all(processes.descendants(os.getpid()))
        store.try_release(names)
    finally:
        processes.signal_group(os.getpid(), processes.SIGKILL)
        os._exit(1)
