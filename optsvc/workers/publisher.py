"""Showing a running trial to the other workers and the dashboard. An outage only delays it."""

import copy
import threading
import time
from collections.abc import Callable

from optuna.trial import FrozenTrial

from optsvc.storage.store import Lease, Store
from optsvc.workers.study_copy import StudyCopy

CURVE_SECONDS = 2.0
"""A learning curve is sent at most this often."""
PAUSE_AFTER_REFUSAL_SECONDS = 15.0
"""An attempt during an outage can take long, and the trial waits for it."""


class Publisher:
    def __init__(
        self, store: Store, lease: Lease, study_id: int, local: StudyCopy, claimed: FrozenTrial
    ) -> None:
        self._store, self._lease, self._study_id, self._local = store, lease, study_id, local
        self.saved = _snapshot(claimed)
        """What the database holds of the trial."""
        self._sent_at = time.monotonic()
        self._paused_until = 0.0
        self._lock = threading.Lock()  # an objective may report from several threads

    def send(self) -> bool:
        """Whether the database now holds all that the trial has."""
        with self._lock:
            if time.monotonic() < self._paused_until:
                return False
            trial = _snapshot(self._local.trials[self.saved.number])
            if not self._store.publish(self._lease, trial, self.saved):
                self._paused_until = time.monotonic() + PAUSE_AFTER_REFUSAL_SECONDS
                return False
            self.saved, self._sent_at = trial, time.monotonic()
            return True

    def exchange(self) -> None:
        """Send, and then see what the others have sent."""
        if self.send():
            changed = self._store.try_changes(self._study_id, self._local.revision)
            self._local.update(trial for trial in changed if trial.number != self.saved.number)

    def throttled(self, action: Callable[[], object]) -> Callable[[], object]:
        """The action, skipped while the last sending is recent."""
        return lambda: time.monotonic() >= self._sent_at + CURVE_SECONDS and action()


def _snapshot(trial: FrozenTrial) -> FrozenTrial:
    """Optuna goes on writing into the dictionaries of a running trial that it has handed out."""
    snapshot = copy.copy(trial)
    for field in "params", "distributions", "intermediate_values", "user_attrs", "system_attrs":
        setattr(snapshot, field, dict(getattr(trial, field)))
    return snapshot
