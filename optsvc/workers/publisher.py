"""Showing a running trial to the other workers and the dashboard. An outage only delays it."""

import threading
import time
from collections.abc import Callable

from optsvc.storage.store import Lease, Saved, Store, snapshot
from optsvc.workers.study_copy import StudyCopy

CURVE_SECONDS = 2.0
"""A learning curve is sent at most this often."""
PAUSE_AFTER_REFUSAL_SECONDS = 15.0
"""An attempt during an outage can take seconds, and the trial waits for it."""


class Publisher:
    def __init__(self, store: Store, lease: Lease, local: StudyCopy) -> None:
        self._store, self._lease, self._local = store, lease, local
        self.saved = Saved(local.history.trials[lease.number])
        """What the database holds of the trial."""
        self._sent_at = time.monotonic()
        self._paused_until = 0.0
        self._lock = threading.RLock()  # an objective may report from several threads

    def send(self) -> bool:
        """Whether the database now holds all that the trial has."""
        with self._lock:
            if time.monotonic() < self._paused_until:
                return False
            trial = snapshot(self._local.trials[self._lease.number])
            if not (saved := self._store.publish(self._lease, trial, self.saved)):
                self._paused_until = time.monotonic() + PAUSE_AFTER_REFUSAL_SECONDS
                return False
            self.saved, self._sent_at = saved, time.monotonic()
            return True

    def exchange(self) -> None:
        """Send, and then see what the others have sent."""
        with self._lock:
            if self.send():
                self._store.try_catch_up(self._local.history)
                self._local.refresh(running=self._lease.number)

    def throttled(self, action: Callable[[], object]) -> Callable[[], object]:
        """The action, skipped while the last sending is recent."""
        return lambda: time.monotonic() >= self._sent_at + CURVE_SECONDS and action()
