"""This machine's worker processes, and the parent that answers for them.

The parent sends their heartbeats, so a trial that never yields the interpreter still counts as
alive. It also replaces the dead, ends overlong trials, and frees the trials of silent workers.
"""

import math
import queue
import signal
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from objectives.errors import InputError
from optsvc.events import Reporter
from optsvc.storage.store import DatabaseError, Store, grace_seconds
from optsvc.workers import processes
from optsvc.workers.child import WorkerProcess
from optsvc.workers.conduct import ENOUGH_OPINIONS, Conduct, new_site
from optsvc.workers.devices import device_names
from optsvc.workers.judge import RESTARTED, STOOD_DOWN
from optsvc.workers.live_logs import LiveLogs
from optsvc.workers.messages import PARTING_OF_GRACE, Message
from optsvc.workers.output import log_of
from optsvc.workers.worker import Assignment

BEATS_PER_GRACE = 10
CENSUS_SECONDS = 10.0
"""Between looks at the workers' descendants, each of which reads all the machine's processes."""
REMEMBERED_NOTES = 100
"""Each worker may have the same to say, and it is shown once."""
_KILLED_FROM_OUTSIDE = (-processes.SIGKILL, -signal.SIGTERM)
_LOOK_SECONDS = 0.02
_OVERDUE = "it ran past trial_time_limit"


class WorkerPool:
    def __init__(
        self, store: Store, assignment: Assignment, count: int, reporter: Reporter
    ) -> None:
        """A pool without processes so far, whose cores are to be divided among `count`."""
        self.children: list[WorkerProcess] = []
        self.verdicts: list[str] = []
        """One for each worker that has left because it stood down."""
        self._store, self._assignment, self._reporter = store, assignment, reporter
        self._threads = processes.thread_limits(count)
        self._beat_seconds = grace_seconds() / BEATS_PER_GRACE
        self._next_beat = self._next_census = 0.0
        self._notes: deque[str] = deque(maxlen=REMEMBERED_NOTES)
        self._events: queue.SimpleQueue[tuple[WorkerProcess, str | None]] = queue.SimpleQueue()
        self._sites: dict[str | None, str] = defaultdict(new_site)
        self._workers = 0
        self._live_logs = LiveLogs(store)

    def add(self, device: str | None) -> None:
        self._workers += 1
        self._start(Conduct(f"{self._sites[device]}-{self._workers}", device))

    def tend(self, seconds: float) -> None:
        """Look after the workers for this long, or until the last has left."""
        until = time.monotonic() + seconds
        while True:
            pause = max(min(until, self._next_beat) - time.monotonic(), 0)
            with suppress(queue.Empty):
                child, note = self._events.get(timeout=pause)
                if note is None:
                    self._replace(child)
                else:
                    self._note(note)
            if time.monotonic() >= self._next_beat:
                self._beat()
            if time.monotonic() >= until or not self.children:
                return

    def serve(self) -> None:
        """Until the last worker has left. It is an error if all of them have stood down."""
        while self.children:
            self.tend(self._beat_seconds)
        if len(self.verdicts) == self._workers:
            raise InputError(f"every worker has stood down: {self.verdicts[-1]}")

    def close(self) -> None:
        self._find_descendants()
        self._end_after_checkpoints()
        for child in self.children:
            child.close()
        while not self._events.empty():
            if note := self._events.get()[1]:
                with suppress(OSError):  # the terminal may have hung up
                    self._note(note)
        if self.children:
            self._store.try_salvage([child.unsent for child in self.children])
            held = (child.conduct.unfinished for child in self.children)
            names = [child.name for child in self.children]
            self._store.try_release(names + [lease.worker for lease in held if lease])

    def suspend(self, _number: int, _frame: object) -> None:
        """Ctrl-Z reaches only the parent, since each worker has a process group of its own."""
        processes.suspend_with([child.pid for child in self.children])

    def _end_after_checkpoints(self) -> None:
        until, left = time.monotonic() + PARTING_OF_GRACE * grace_seconds(), self.children
        for child in (child for child in left if child.is_training):
            child.give_notice()
        while left:
            waited = [child for child in left if child.is_training and time.monotonic() < until]
            for child in (child for child in left if child not in waited):
                child.kill()
            if left := waited:
                time.sleep(_LOOK_SECONDS)

    def _start(self, conduct: Conduct) -> None:
        child = WorkerProcess(conduct, self._threads)
        self.children.append(child)
        # A worker that held a trial before its first heartbeat would be taken for dead.
        self._store.beat([(child.name, child.pid, child.device)])
        child.assign(
            self._store.secret_url, self._assignment, lambda *event: self._events.put(event)
        )

    def _note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.append(text)
            self._reporter.note(text)

    def _replace(self, child: WorkerProcess) -> None:
        code, conduct, (farewell, reason) = child.close(), child.conduct, child.farewell
        self._store.try_salvage([child.unsent])
        if farewell == Message.ERROR:
            raise self._stand_down(child, reason)
        if farewell == Message.RESTART and reason:
            self._record_restart(child, f"failed a trial: {reason}")
        if child.is_overdue:
            self._end_overdue(child)
        elif not farewell:
            self._bury(child, code)
        elif not (conduct.unfinished and conduct.unfinished.worker == child.name):
            self._store.release(child.name)
        self.children.remove(child)
        if farewell == Message.UNFIT:
            self._stand_down(child, reason)
            if self.children:
                self._note(f"A worker stood down: {reason}")
        elif farewell == Message.IDLE:
            self.verdicts += conduct.verdicts[-1:]
        else:
            return self._start(conduct)
        if conduct.unfinished:
            self._store.release(conduct.unfinished.worker)

    def _bury(self, child: WorkerProcess, code: int) -> None:
        death, conduct = processes.describe_exit(code), child.conduct
        if child.deadline is None and code not in _KILLED_FROM_OUTSIDE:
            # Its successor would do the same.
            reason = f"worker process {child.pid} {death} before its first trial."
            raise self._stand_down(child, reason)
        log = log_of(child.output.printed.text(), f"[Worker {child.name} {death}.]")
        if conduct.uid and child.deadline is not None:
            conduct.standings[conduct.uid].crashes += 1
            self._leave_to_others(conduct, f"its process {death}", log)
        self._store.release(child.name, death, None, log)
        self._record_restart(child, death)

    def _end_overdue(self, child: WorkerProcess) -> None:
        log = log_of(child.output.printed.text(), f"[Ended here: {_OVERDUE}.]")
        if self._leave_to_others(child.conduct, _OVERDUE, log, ENOUGH_OPINIONS):
            self._record_restart(child, "ran past trial_time_limit")
        self._store.release(child.name, None, _OVERDUE, log)

    def _leave_to_others(
        self, conduct: Conduct, reason: str, log: dict[str, bytes], opinions: float = math.inf
    ) -> bool:
        """Or a machine that crashes or hangs in every trial would spoil one after another."""
        assert conduct.uid
        standing, lease = conduct.standings[conduct.uid], conduct.probation
        standing.fail(reason)
        if not lease or len(lease.refusals) >= opinions:
            return False
        if has_takers := conduct.other_takers(self._store, lease.uid, lease.refusals):
            standing.hand_on(lease.number)
            # The time that a slow machine has spent must not count at the next.
            self._store.refuse(lease, reason, log, starts_again=reason == _OVERDUE)
        return has_takers

    def _record_restart(self, child: WorkerProcess, what: str) -> None:
        self._reporter.note(f"Worker process {child.pid} {what}. Starting another.")
        if not child.conduct.verdicts:  # which matter more
            reason = f"its process {what}"
            self._store.record_incident(child.conduct.worker, RESTARTED, reason, child.device)

    def _stand_down(self, child: WorkerProcess, reason: str) -> InputError:
        """Returns the error for a command that is to end with it."""
        self.verdicts.append(reason)
        # A mistake that ends `tune` is shown there, and is nothing to the database's other users.
        if not self._assignment.uids or child.farewell[0] == Message.UNFIT:
            with suppress(DatabaseError):  # which may be the very reason
                self._store.record_incident(child.conduct.worker, STOOD_DOWN, reason, child.device)
        return InputError(reason)

    def _beat(self) -> None:
        awake = [child for child in self.children if not processes.is_paused(child.pid)]
        if awake:
            self._store.beat([(child.name, child.pid, child.device) for child in awake])
        self._store.release_silent(self._store.silent_workers())
        if time.monotonic() >= self._next_census:
            self._find_descendants()
        self._live_logs.send(self.children)
        self._next_beat = time.monotonic() + self._beat_seconds

    def _find_descendants(self) -> None:
        found = processes.descendants_of_each([child.pid for child in self.children])
        for child in self.children:
            living = [each for each in child.descendants if each.is_running()]
            child.descendants = list({*living, *found[child.pid]})
        self._next_census = time.monotonic() + CENSUS_SECONDS


@contextmanager
def local_workers(
    store: Store,
    assignment: Assignment,
    count: int,
    reporter: Reporter,
    devices: Sequence[str] = (),
) -> Iterator[WorkerPool]:
    """Run `count` worker processes, which take the `devices`, or the environment's, in turn.

    However the block ends, running trials are handed back and no process is left. On the main
    thread, Ctrl-C raises `KeyboardInterrupt` in it, and SIGTERM and SIGHUP raise `SystemExit`.
    """
    pool, devices = WorkerPool(store, assignment, count, reporter), devices or device_names()
    endings = processes.endings()
    with processes.handling(endings | processes.if_unhandled("SIGTSTP", pool.suspend)):
        try:
            for index in range(count):
                pool.add(devices[index % len(devices)] if devices else None)
            yield pool
        finally:
            with processes.ignoring(*endings):
                pool.close()
