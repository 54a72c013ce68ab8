"""What a worker process tells its parent."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import Any

from optsvc.events import Reporter


class Message(Enum):
    """Each is sent in a pair with a value."""

    NOTE = auto()
    """A line for the user."""
    ERROR = auto()
    """Why the worker cannot go on. Another would fare no better, so the command ends."""
    IDLE = auto()
    """No study is open to it, and it was told to leave then."""
    DEADLINE = auto()
    """When to end the running trial, on the machine's monotonic clock. Infinite for never."""


class Parent(Reporter):
    """The parent process, as its worker sees it."""

    def __init__(self, send: Callable[[tuple[Message, Any]], None]) -> None:
        self._send = send
        self._deadline: float | None = None

    def tell(self, message: Message, value: Any = None) -> None:
        self._send((message, value))

    def note(self, text: str) -> None:
        self.tell(Message.NOTE, text)

    @contextmanager
    def time_limit(self, seconds: float | None) -> Iterator[None]:
        """Have the parent kill this process if the block lasts longer."""
        self._set_deadline(time.monotonic() + (seconds or math.inf))
        try:
            yield
        finally:
            self._set_deadline(math.inf)

    def _set_deadline(self, deadline: float) -> None:
        if deadline != self._deadline:  # without a limit, only the first trial is announced
            self._deadline = deadline
            self.tell(Message.DEADLINE, deadline)
