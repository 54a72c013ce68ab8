"""One worker process, as its parent sees it."""

import multiprocessing
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from optsvc.workers import processes
from optsvc.workers.messages import Message
from optsvc.workers.worker import Assignment

# -P keeps the script's folder off the path. Unbuffered, what a killed trial printed is not lost.
_COMMAND = [sys.executable, "-P", "-u", str(Path(__file__).with_name("child_main.py"))]
# Threads that spin while they wait would take the cores of the other workers.
_DEFAULT_VARIABLES = {"OMP_WAIT_POLICY": "PASSIVE"}
_EXIT_SECONDS = 5.0
"""How long a process that has closed its pipe may take to end by itself."""


class WorkerProcess:
    def __init__(self, device: str | None, environment: Mapping[str, str]) -> None:
        """Start the process. It does nothing until `assign` is called."""
        self.name = f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
        self.device = device
        self.deadline: float | None = None
        """When to end its trial. None until it has begun its first."""
        self.is_idle = False
        self.pipe, theirs = multiprocessing.Pipe()
        variables = {**_DEFAULT_VARIABLES, **os.environ, **environment}
        own = {processes.DEVICE_VARIABLE: device} if device else {}
        # Ctrl-C reaches the whole process group, and only the parent is to act on it.
        with theirs, processes.handling({signal.SIGINT: signal.SIG_IGN}):
            self._process = subprocess.Popen(
                _COMMAND, stdin=_descriptor(theirs), env=variables | own
            )
        self.pid = self._process.pid

    def assign(self, url: str, assignment: Assignment) -> None:
        """Through the pipe, because anybody on the machine can read a process's arguments."""
        with suppress(ConnectionError):  # it has died already, which the pool will notice
            self.pipe.send(sys.path)
            self.pipe.send_bytes(pickle.dumps((url, self.name, assignment)))

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    @property
    def is_overdue(self) -> bool:
        return self.deadline is not None and self.deadline < time.monotonic()

    def messages(self) -> Iterator[tuple[Message, Any]]:
        """Those that have arrived."""
        try:
            while self.pipe.poll():
                yield self.pipe.recv()
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS)
            self.kill()
            self._process.wait()

    def kill(self) -> None:
        if not self.has_ended:
            processes.kill_descendants(self.pid)
            self._process.kill()

    def close(self) -> int:
        """Wait for the process to end, and return its exit code."""
        code = self._process.wait()
        self.pipe.close()
        return code


def _descriptor(pipe: Any) -> int:
    if sys.platform == "win32":
        import msvcrt
        from multiprocessing.reduction import duplicate

        return msvcrt.open_osfhandle(duplicate(pipe.fileno()), 0)
    return pipe.fileno()
