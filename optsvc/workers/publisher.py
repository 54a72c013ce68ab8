"""Showing a running trial to the other workers and the dashboard. An outage only delays it.

A trial does not wait while its parameters travel. Until they have arrived the parent process holds
them, so a trial that crashes at once still runs again with the same ones.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import optuna
from optuna.trial import FrozenTrial

from optsvc.storage.store import Lease, Saved, Store, Unsent, snapshot
from optsvc.workers.messages import Parent
from optsvc.workers.study_copy import StudyCopy

PARAMETER_SECONDS = 0.02
"""Parameters that are drawn within this time are sent together."""
CURVE_SECONDS = 2.0
"""A learning curve is sent at most this often."""
PAUSE_AFTER_REFUSAL_SECONDS = 15.0
"""An attempt during an outage can take seconds, and a trial that reports waits for it."""


class Publisher:
    def __init__(self, store: Store, lease: Lease, local: StudyCopy, parent: Parent) -> None:
        self._store, self._lease, self._local, self._parent = store, lease, local, parent
        self.saved = Saved(local.history.trials[lease.number])
        """What the database holds of the trial."""
        self._sent_at = time.monotonic()
        self._paused_until = 0.0
        self._timer: threading.Timer | None = None
        self._is_over = False
        self._sending = threading.RLock()
        self._entrusting = threading.Lock()

    @contextmanager
    def during_trial(self) -> Iterator[None]:
        """Nothing is sent after the block, so `saved` stays true."""
        try:
            yield
        except (Exception, SystemExit) as error:
            if not isinstance(error, optuna.TrialPruned):
                self.send()  # a failed trial may be handed back, and needs its parameters then
            raise
        finally:
            with self._sending:
                self._is_over = True
            if timer := self._timer:
                timer.cancel()

    def send(self) -> bool:
        """Whether the database now holds all that the trial had."""
        with self._sending:
            if self._is_over or time.monotonic() < self._paused_until:
                return False
            if not (saved := self._store.publish(self._lease, self._snapshot(), self.saved)):
                self._paused_until = time.monotonic() + PAUSE_AFTER_REFUSAL_SECONDS
                return False
            self.saved, self._sent_at = saved, time.monotonic()
            if self._parent.unsent:
                self._entrust()
            return True

    def send_soon(self) -> None:
        """Without waiting."""
        self._entrust()
        self._send_after(PARAMETER_SECONDS)

    def exchange(self) -> None:
        """Send, and then see what the others have sent."""
        with self._sending:
            if self.send():
                self._store.try_catch_up(self._local.history)
                self._local.refresh(running=self._lease.number)

    def throttled(self, action: Callable[[], object]) -> Callable[[], object]:
        """The action, skipped while the last sending is recent."""
        return lambda: time.monotonic() >= self._sent_at + CURVE_SECONDS and action()

    def _send_after(self, seconds: float) -> None:
        if not self._timer and not self._is_over:
            timer = self._timer = threading.Timer(seconds, self._send_when_due)
            timer.daemon = True
            timer.start()

    def _send_when_due(self) -> None:
        self._timer = None
        if not self.send():
            self._send_after(PAUSE_AFTER_REFUSAL_SECONDS)

    def _entrust(self) -> None:
        with self._entrusting:
            self._parent.entrust(Unsent.of(self._lease, self._snapshot(), self.saved))

    def _snapshot(self) -> FrozenTrial:
        return snapshot(self._local.trials[self._lease.number])
