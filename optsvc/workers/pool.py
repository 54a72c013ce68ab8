"""This machine's worker processes, and the parent that answers for them.

The parent sends their heartbeats, so a trial that never yields the interpreter still counts as
alive. It also replaces the dead, ends overlong trials, and frees the trials of silent workers.
"""

import signal
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import wait

from objectives.errors import InputError
from optsvc.events import Reporter
from optsvc.storage.store import Store, grace_seconds
from optsvc.workers import processes
from optsvc.workers.child import WorkerProcess
from optsvc.workers.messages import Message
from optsvc.workers.worker import Assignment

BEATS_PER_GRACE = 10
REMEMBERED_NOTES = 100
"""Each worker may have the same to say, and it is shown once."""
_KILLED_FROM_OUTSIDE = (-processes.SIGKILL, -signal.SIGTERM)


class WorkerPool:
    def __init__(
        self, store: Store, assignment: Assignment, count: int, reporter: Reporter
    ) -> None:
        """A pool without processes so far, whose cores are to be divided among `count`."""
        self.children: list[WorkerProcess] = []
        self._store, self._assignment, self._reporter = store, assignment, reporter
        self._threads = processes.thread_limits(count)
        self._beat_seconds = grace_seconds() / BEATS_PER_GRACE
        self._next_beat = 0.0
        self._notes: deque[str] = deque(maxlen=REMEMBERED_NOTES)

    def add(self, device: str | None) -> None:
        child = WorkerProcess(device, self._threads)
        self.children.append(child)
        # A worker that held a trial before its first heartbeat would be taken for dead.
        self._store.beat([(child.name, child.pid, device)])
        child.assign(self._store.secret_url, self._assignment)

    def tend(self, seconds: float) -> None:
        """Look after the workers for this long, or until the last has left."""
        until = time.monotonic() + seconds
        while True:
            pause = max(min(until, self._next_beat) - time.monotonic(), 0)
            if self.children:
                wait([child.pipe for child in self.children], pause)
            else:
                time.sleep(pause)
            for child in list(self.children):
                self._check(child)
            if time.monotonic() >= self._next_beat:
                self._beat()
            if time.monotonic() >= until or not self.children:
                return

    def close(self) -> None:
        for child in self.children:
            child.kill()
        for child in self.children:
            child.close()
        if self.children:
            self._store.try_release([child.name for child in self.children])

    def _check(self, child: WorkerProcess) -> None:
        has_ended = child.has_ended  # asked first, so that its last messages are read
        for message, value in child.messages():
            if message == Message.ERROR:
                raise InputError(value)
            if message == Message.IDLE:
                child.is_idle = True
            elif message == Message.DEADLINE:
                child.deadline = value
            elif value not in self._notes:
                self._notes.append(value)
                self._reporter.note(value)
        if has_ended or child.is_idle or child.is_overdue:
            self._replace(child, has_ended)

    def _replace(self, child: WorkerProcess, has_ended: bool) -> None:
        child.kill()
        code, death, failure = child.close(), None, None
        if has_ended and not child.is_idle:
            death = processes.describe_exit(code)
            if child.deadline is None and code not in _KILLED_FROM_OUTSIDE:
                # Its successor would do the same.
                raise InputError(f"worker process {child.pid} {death} before its first trial.")
            self._reporter.note(f"Worker process {child.pid} {death}. Starting another.")
        elif child.is_overdue:
            failure = "it ran past trial_time_limit"
        self._store.release(child.name, death, failure)
        self.children.remove(child)
        if not child.is_idle:
            self.add(child.device)

    def _beat(self) -> None:
        awake = [child for child in self.children if not processes.is_paused(child.pid)]
        if awake:
            self._store.beat([(child.name, child.pid, child.device) for child in awake])
        for worker in self._store.silent_workers():
            self._store.release(worker, "stopped answering")
        self._next_beat = time.monotonic() + self._beat_seconds


@contextmanager
def local_workers(
    store: Store,
    assignment: Assignment,
    count: int,
    reporter: Reporter,
    devices: Sequence[str] = (),
) -> Iterator[WorkerPool]:
    """Run `count` worker processes, which take the `devices` in turn.

    However the block ends, running trials are handed back and no process is left. On the main
    thread, Ctrl-C raises `KeyboardInterrupt` in it and SIGTERM raises `SystemExit`.
    """
    pool = WorkerPool(store, assignment, count, reporter)
    endings = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: processes.exit_on_signal}
    with processes.handling(endings):
        try:
            for index in range(count):
                pool.add(devices[index % len(devices)] if devices else None)
            yield pool
        finally:
            with processes.handling(dict.fromkeys(endings, signal.SIG_IGN)):
                pool.close()
