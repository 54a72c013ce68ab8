"""One worker process, as its parent sees it.

Each has a thread that reads its messages and ends an overlong trial. That goes on while the parent
waits for the database, and Windows cannot wait for many pipes in one thread.
"""

import math
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from optsvc.storage.store import Lease, Unsent
from optsvc.workers import processes
from optsvc.workers.conduct import Conduct
from optsvc.workers.devices import variables_for
from optsvc.workers.messages import Message
from optsvc.workers.output import LEAVING, OutputRelay
from optsvc.workers.worker import Assignment

# -P keeps the script's folder off the path. Unbuffered, what a killed trial printed is not lost.
_COMMAND = [sys.executable, "-P", "-u", str(Path(__file__).with_name("child_main.py"))]
# Threads that spin while they wait would take the cores of the other workers.
_DEFAULT_VARIABLES = {"OMP_WAIT_POLICY": "PASSIVE", "PYTHONUNBUFFERED": "1"}
_EXIT_SECONDS = 5.0
"""How long a process that has closed its pipe may take to end by itself."""
_LAST_WORDS_SECONDS = 1.0
"""How long a process may take to say where it is, and its last output to arrive."""
_LOOK_SECONDS = 0.5
"""A forked child keeps the pipe of a dead worker open, so the process is looked at as well."""
_FAREWELLS = (Message.ERROR, Message.UNFIT, Message.IDLE, Message.RESTART)

Listener = Callable[["WorkerProcess", str | None], None]
"""Gets a worker's note, or None when the process has ended."""


class WorkerProcess:
    def __init__(self, conduct: Conduct, environment: Mapping[str, str]) -> None:
        """Start the process. It does nothing until `assign` is called."""
        variables = {**_DEFAULT_VARIABLES, **os.environ, **environment}
        variables |= variables_for(conduct.device)
        self.conduct, self.name, self.device = conduct, conduct.next_name(), conduct.device
        self.deadline: float | None = None
        """When to end its trial. None until it has begun its first."""
        self.is_overdue = False
        self.farewell: tuple[Message | None, Any] = None, None
        """The message with which it left, if it did not die."""
        self.printing: Lease | None = None
        self.unsent: Unsent | None = None
        self._is_training = False
        self._sending = threading.Lock()
        self.descendants: list[psutil.Process] = []
        """As last seen. Nothing else leads to those that have left its group, once it is dead."""
        self._pipe, theirs = multiprocessing.Pipe()
        self._output_end, writing_end = os.pipe()
        self.output = OutputRelay(self._output_end, self._answer)
        self._watcher: threading.Thread | None = None
        # Ctrl-C may reach the whole console, and only the parent is to act on it.
        with theirs, os.fdopen(writing_end, "wb") as output, processes.ignoring(signal.SIGINT):
            self._process = subprocess.Popen(
                _COMMAND,
                stdin=_descriptor(theirs),
                stdout=output,
                stderr=output,
                env=variables,
                **_group_options(self._output_end),
            )
        self.pid = self._process.pid

    def assign(self, url: str, assignment: Assignment, listener: Listener) -> None:
        """Through the pipe, because anybody on the machine can read a process's arguments."""
        arguments = self._output_end, url, self.name, assignment, self.conduct
        with suppress(ConnectionError):  # it has died already, which its watcher will notice
            self._pipe.send(sys.path)
            self._pipe.send_bytes(pickle.dumps(arguments))
        self.output.start()
        self._watcher = threading.Thread(target=self._watch, args=(listener,), daemon=True)
        self._watcher.start()

    @property
    def is_training(self) -> bool:
        """Whether it would still take a checkpoint after `give_notice`."""
        return self._is_training and self._process.poll() is None

    def give_notice(self) -> None:
        self._answer(LEAVING)

    def kill(self) -> None:
        """With every process that its trials have started."""
        if self._process.poll() is None:
            self._process.kill()
        if self._watcher is None or self._watcher.is_alive():  # later, its id may be another's
            processes.signal_group(self.pid, processes.SIGKILL)
        processes.kill_all(self.descendants)

    def close(self) -> int:
        """Wait for the process to end, and return its exit code."""
        code = self._process.wait()
        if self._watcher:
            self._watcher.join()
        else:
            os.close(self._output_end)
        self._pipe.close()
        return code

    def _watch(self, listener: Listener) -> None:
        try:
            self._read_messages(listener)
        except (EOFError, OSError):
            self._wait(_EXIT_SECONDS)
        finally:
            if self._process.poll() is None:
                self.descendants += processes.descendants(self.pid)
                if self.is_overdue and processes.SHOW_STACK:
                    self.output.is_shown = False
                    self._process.send_signal(processes.SHOW_STACK)
                    self._wait(_LAST_WORDS_SECONDS)
            self.kill()
            self.output.join(_LAST_WORDS_SECONDS)
            listener(self, None)

    def _read_messages(self, listener: Listener) -> None:
        while not self.is_overdue:
            has_ended = self._process.poll() is not None  # first, so that its last ones are read
            left = (self.deadline or math.inf) - time.monotonic()
            if not self._pipe.poll(0 if has_ended else max(min(left, _LOOK_SECONDS), 0)):
                if has_ended:
                    return
                self.is_overdue = left <= 0
                continue
            message, value = self._pipe.recv()
            if message in _FAREWELLS:
                self.farewell = message, value
                return
            if message == Message.DEADLINE:
                self.deadline = value
            elif message == Message.CONDUCT:
                self.conduct = value
            elif message == Message.PRINTING:
                self.printing = value
            elif message == Message.UNSENT:
                self.unsent = value
            elif message == Message.TRAINING:
                self._is_training = value
            else:
                listener(self, value)

    def _wait(self, seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)

    def _answer(self, answer: str | bool | None) -> None:
        with self._sending, suppress(OSError):
            self._pipe.send(answer)


def _group_options(reading_end: int) -> dict[str, Any]:
    """A group of its own is how its children are found after it has crashed."""
    return {} if sys.platform == "win32" else {"process_group": 0, "pass_fds": [reading_end]}


def _descriptor(pipe: Any) -> int:
    if sys.platform == "win32":
        import msvcrt
        from multiprocessing.reduction import duplicate

        return msvcrt.open_osfhandle(duplicate(pipe.fileno()), 0)
    return pipe.fileno()
