"""What a worker process prints. Its parent shows it, and keeps it for the log of the trial.

Both streams of the process are one pipe, so C code and child processes are covered, the order is
kept, and a crash loses nothing. The parent gives notice before it reads a trial's first bytes.
So a worker that finds neither bytes nor a notice knows, without asking, that nothing was printed.
"""

import os
import queue
import select
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

LOG = "log"
"""The name of the attachment."""
HEAD_BYTES = 16 * 1024
TAIL_BYTES = 48 * 1024
"""Of a longer output, the middle is left out."""
LEAVING = False
"""From the parent, among its answers: it is about to end the worker."""
_REQUEST = b"\0optsvc: send the output\0"
_READ_BYTES = 2**20
"""All that a pipe can hold, so that a request is never read in two parts."""
_CAN_PEEK = sys.platform != "win32"
_STANDARD_OUTPUT = 1


class Excerpt:
    """The start and the end of some bytes."""

    def __init__(self, first: bytes = b"") -> None:
        self._kept, self.size = b"", 0
        self.add(first)

    def add(self, more: bytes) -> None:
        kept = self._kept + more
        if len(kept) > HEAD_BYTES + TAIL_BYTES:
            kept = kept[:HEAD_BYTES] + kept[-TAIL_BYTES:]
        self._kept, self.size = kept, self.size + len(more)

    def text(self) -> str:
        kept = self._kept
        if lost := self.size - len(kept):
            kept = b"%b\n[%d bytes left out]\n%b" % (kept[:HEAD_BYTES], lost, kept[HEAD_BYTES:])
        return kept.decode(errors="backslashreplace")


def log_of(printed: str, *endings: str) -> dict[str, bytes]:
    """The attachment, or none if there is nothing to say."""
    parts = [printed, *(Excerpt(ending.encode()).text() for ending in endings)]
    text = "".join(part.removesuffix("\n") + "\n" for part in parts if part)
    return {LOG: text.encode()} if text else {}


class OutputRelay(threading.Thread):
    """The parent's side. It answers with text, and gives notice with None."""

    def __init__(self, descriptor: int, answer: Callable[[str | None], None]) -> None:
        super().__init__(daemon=True)
        self._descriptor, self._answer = descriptor, answer
        self.printed = Excerpt()
        """Since the worker last asked."""
        self.is_shown = True

    def run(self) -> None:
        with os.fdopen(self._descriptor, "rb", buffering=0) as pipe:
            has_given_notice = False
            while True:
                if not has_given_notice:
                    _has_bytes(self._descriptor, wait=True)
                    self._answer(None)
                if not (chunk := pipe.read(_READ_BYTES)):
                    return
                before, request, after = chunk.partition(_REQUEST)
                self._keep(before)
                if request:
                    text, self.printed = self.printed.text(), Excerpt()
                    self._answer(text)
                    if after:
                        self._answer(None)
                        self._keep(after)
                has_given_notice = bool(after or not request)

    def _keep(self, chunk: bytes) -> None:
        self.printed.add(chunk)
        if chunk and self.is_shown:
            with suppress(OSError), os.fdopen(_STANDARD_OUTPUT, "wb", closefd=False) as shown:
                shown.write(chunk)


class OwnOutput:
    """The worker's side."""

    def __init__(self, pipe: Connection, reading_end: int) -> None:
        self._pipe, self._reading_end = pipe, reading_end
        self._writing_end = os.dup(_STANDARD_OUTPUT)  # an objective may redirect the original
        self._is_with_parent = False
        self._answers: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen(self, on_notice: Callable[[], None], on_leaving: Callable[[], None]) -> None:
        """For a thread of its own. It returns when the parent has gone."""
        with suppress(EOFError, OSError):
            while self._pipe.poll(None):
                self._is_with_parent = True
                if (answer := self._pipe.recv()) is None:
                    on_notice()
                elif answer is LEAVING:
                    on_leaving()
                else:
                    self._is_with_parent = False
                    self._answers.put(answer)

    def take(self) -> str:
        """What has been printed since the last call."""
        # Asked in the order in which output travels, so that none slips between two questions.
        if _has_bytes(self._reading_end) or _has_bytes(self._pipe.fileno()) or self._is_with_parent:
            os.write(self._writing_end, _REQUEST)
            return self._answers.get()
        return ""


def _has_bytes(descriptor: int, wait: bool = False) -> bool:
    """Windows cannot tell, and so a worker there always asks."""
    if not _CAN_PEEK:
        return True
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    return bool(poll.poll(None if wait else 0))
