"""What a worker process tells its parent."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import Any

from optsvc.events import Reporter
from optsvc.storage.store import Lease, Unsent, grace_seconds
from optsvc.workers import processes

PARTING_OF_GRACE = 1 / 6
"""How long a worker that is to end may take over a last checkpoint. Docker and Slurm give 10 s."""


class Message(Enum):
    """Each is sent in a pair with a value."""

    NOTE = auto()
    """A line for the user."""
    ERROR = auto()
    """Why the worker cannot go on. Another would fare no better, so the command ends."""
    UNFIT = auto()
    """Why its device cannot be used. It leaves, and the other workers go on."""
    IDLE = auto()
    """No study is open to it, and it was told to leave then."""
    RESTART = auto()
    """It wants a fresh process in its place: why, or None where nothing is wrong."""
    CONDUCT = auto()
    """How its trials have gone, for the process that may follow it."""
    DEADLINE = auto()
    """When to end the running trial, on the machine's monotonic clock. Infinite for never."""
    PRINTING = auto()
    """The lease of a trial that has begun to print."""
    UNSENT = auto()
    """What the database still lacks of the running trial, in case the process dies. Or None."""
    TRAINING = auto()
    """Whether it would take a checkpoint, if it were told that it is about to be ended."""


class Parent(Reporter):
    """The parent process, as its worker sees it."""

    def __init__(
        self, send: Callable[[tuple[Message, Any]], None], take_output: Callable[[], str] = str
    ) -> None:
        self._send = send
        self.take_output = take_output
        """What this process has printed since the last call."""
        self.lease: Lease | None = None
        """That of the latest trial."""
        self.unsent: Unsent | None = None
        self.is_leaving = False
        """Whether this process is about to be ended."""
        self._deadline: float | None = None
        self._is_training = self._is_terminated = False

    def tell(self, message: Message, value: Any = None) -> None:
        self._send((message, value))

    def entrust(self, unsent: Unsent | None) -> None:
        self.unsent = unsent
        self.tell(Message.UNSENT, unsent)

    def note(self, text: str) -> None:
        self.tell(Message.NOTE, text)

    @contextmanager
    def supervising(self, lease: Lease, seconds: float) -> Iterator[None]:
        """Run a trial in the block. The parent kills this process if it lasts longer."""
        self.lease = lease
        self.take_output()  # what came before is not this trial's
        self._set_deadline(time.monotonic() + seconds)
        try:
            yield
        finally:
            self._set_deadline(math.inf)

    @contextmanager
    def training(self) -> Iterator[None]:
        """From the block's start until `done_training`, an end waits briefly for a checkpoint.

        Slurm and systemd send their SIGTERM to every process, so this one puts that off too.
        """
        worker = os.getpid()

        def put_off(_number: int, _frame: object) -> None:
            if os.getpid() != worker or not self._is_training:
                _end_by_sigterm()
            self.is_leaving = self._is_terminated = True
            seconds = PARTING_OF_GRACE * grace_seconds()
            threading.Timer(seconds, os.kill, (worker, processes.SIGKILL)).start()

        self._is_training = True
        self.tell(Message.TRAINING, self._is_training)
        try:
            with processes.handling(processes.if_unhandled("SIGTERM", put_off)):
                yield
        finally:
            if self._is_terminated:  # the trial may have failed by the end of its own children
                _end_by_sigterm()

    def leave(self) -> None:
        self.is_leaving = True

    def done_training(self) -> None:
        if self._is_terminated:
            _end_by_sigterm()
        if self._is_training:
            self._is_training = False
            self.tell(Message.TRAINING, self._is_training)

    def _set_deadline(self, deadline: float) -> None:
        if deadline != self._deadline:  # without a limit, only the first trial is announced
            self._deadline = deadline
            self.tell(Message.DEADLINE, deadline)


def _end_by_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.raise_signal(signal.SIGTERM)
