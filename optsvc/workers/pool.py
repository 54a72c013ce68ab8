"""This machine's worker processes, and the parent that answers for them.

The parent sends their heartbeats, so a trial that never yields the interpreter still counts as
alive. It also replaces the dead, ends overlong trials, and frees the trials of silent workers.
"""

import multiprocessing
import signal
import socket
import time
import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait

from objectives.errors import InputError
from optsvc.events import Reporter
from optsvc.storage.store import Store, grace_seconds
from optsvc.workers import processes
from optsvc.workers.worker import Assignment, work

_SPAWN = multiprocessing.get_context("spawn")
_KILLED = (-9, -signal.SIGTERM)


class _Child:
    def __init__(self, store: Store, assignment: Assignment, device: str | None) -> None:
        self.name = f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
        self.device = device
        self.deadline = _SPAWN.RawValue("d", 0.0)
        self.is_done = False
        self.pipe, self._sender = _SPAWN.Pipe(duplex=False)
        arguments = (store.secret_url, self.name, assignment, self.deadline, self._sender)
        self.process = _SPAWN.Process(target=work, args=arguments)

    def start(self, threads: dict[str, str]) -> None:
        device = {"OPTSVC_DEVICE": self.device} if self.device else {}
        with processes.inherited(threads | device | {"PYTHONUNBUFFERED": "1"}), self._sender:
            self.process.start()

    @property
    def pid(self) -> int:
        return self.process.pid or 0

    @property
    def is_overdue(self) -> bool:
        return 0 < self.deadline.value < time.monotonic()

    def messages(self) -> Iterator[tuple[str, str]]:
        with suppress(EOFError, OSError):
            while self.pipe.poll():
                yield self.pipe.recv()

    def kill(self) -> None:
        if self.process.is_alive():
            processes.kill_descendants(self.pid)
            self.process.kill()


class Pool:
    def __init__(
        self, store: Store, assignment: Assignment, count: int, reporter: Reporter
    ) -> None:
        self._reporter = reporter
        self.store, self.assignment = store, assignment
        self.children: list[_Child] = []
        self._threads = processes.thread_limits(count)
        self._beat_seconds = grace_seconds() / 10
        self._next_beat = 0.0
        self._said: deque[str] = deque(maxlen=100)  # each worker may have the same to say

    def add(self, device: str | None) -> None:
        child = _Child(self.store, self.assignment, device)
        self.children.append(child)
        self.store.beat([(child.name, 0, device)])  # enrolled before it can claim anything
        child.start(self._threads)
        self._next_beat = 0.0

    def tend(self, timeout: float) -> None:
        """Wait until a worker ends or speaks, or for `timeout`, and do what is due."""
        events = [each for child in self.children for each in (child.process.sentinel, child.pipe)]
        if events:
            wait(events, min(timeout, self._beat_seconds))
        else:
            time.sleep(timeout)
        for child in list(self.children):
            has_ended = not child.process.is_alive()
            self._listen(child)
            if has_ended or child.is_done or child.is_overdue:
                self._replace(child, was_killed=not has_ended)
        if time.monotonic() >= self._next_beat:
            self._beat()

    def close(self) -> None:
        for child in self.children:
            child.kill()
        for child in self.children:
            if child.pid:
                child.process.join()
        if self.children:
            self.store.try_release([child.name for child in self.children])

    def _listen(self, child: _Child) -> None:
        for kind, text in child.messages():
            if kind == "error":
                raise InputError(text)
            child.is_done |= kind == "idle"
            if kind == "note" and text not in self._said:
                self._said.append(text)
                self._reporter.note(text)

    def _replace(self, child: _Child, was_killed: bool) -> None:
        child.kill()
        child.process.join()
        code, death, failure = child.process.exitcode or 0, None, None
        if was_killed:
            failure = "it ran past trial_time_limit" if child.is_overdue else None
        elif not child.is_done:
            death = processes.describe_exit(code)
            if not child.deadline.value and code not in _KILLED:  # its successor would do the same
                raise InputError(f"worker process {child.pid} {death} before its first trial.")
            self._reporter.note(f"Worker process {child.pid} {death}. Starting another.")
        self.store.release(child.name, death, failure)
        self.children.remove(child)
        child.pipe.close()
        child.process.close()
        if not child.is_done:
            self.add(child.device)

    def _beat(self) -> None:
        awake = [child for child in self.children if not processes.is_paused(child.pid)]
        if awake:
            self.store.beat([(child.name, child.pid, child.device) for child in awake])
        for worker in self.store.silent_workers():
            self.store.release(worker, "stopped answering")
        self._next_beat = time.monotonic() + self._beat_seconds


@contextmanager
def local_workers(
    store: Store,
    assignment: Assignment,
    count: int,
    reporter: Reporter,
    devices: Sequence[str] = (),
) -> Iterator[Pool]:
    """However the block ends, running trials are handed back and no process is left."""
    pool, endings = Pool(store, assignment, count, reporter), (signal.SIGINT, signal.SIGTERM)
    with processes.handling(dict.fromkeys(endings, processes.exit_on_signal)):
        try:
            for index in range(count):
                pool.add(devices[index % len(devices)] if devices else None)
            yield pool
        finally:
            with processes.handling(dict.fromkeys(endings, signal.SIG_IGN)):
                pool.close()
