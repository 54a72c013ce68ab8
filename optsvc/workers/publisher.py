"""Showing a running trial to the other workers and the dashboard. An outage only delays it."""

import copy
import threading
import time
from collections.abc import Callable

from optuna.trial import FrozenTrial

from optsvc.storage.database import Database
from optsvc.storage.leases import Lease, publish
from optsvc.storage.trial_rows import read_trials
from optsvc.workers.study_copy import Mirror

CURVE_SECONDS = 2.0
PAUSE_AFTER_REFUSAL_SECONDS = 15.0


class Publisher:
    def __init__(
        self, db: Database, lease: Lease, study_id: int, mirror: Mirror, claimed: FrozenTrial
    ) -> None:
        self._db, self._lease, self._study_id, self._mirror = db, lease, study_id, mirror
        self.saved = _snapshot(claimed)
        """What the database holds of the trial."""
        self._sent_at = time.monotonic()
        self._paused_until = 0.0
        self._lock = threading.Lock()  # an objective may report from several threads

    def send(self) -> bool:
        with self._lock:
            if time.monotonic() < self._paused_until:
                return False
            trial = _snapshot(self._mirror.trials[self.saved.number])
            if not self._db.try_write(publish, self._lease, trial, self.saved):
                self._paused_until = time.monotonic() + PAUSE_AFTER_REFUSAL_SECONDS
                return False
            self.saved, self._sent_at = trial, time.monotonic()
            return True

    def exchange(self) -> None:
        """Send, and then see what the others have sent."""
        if self.send():
            changed = self._db.try_write(read_trials, self._study_id, self._mirror.trials) or []
            self._mirror.update(trial for trial in changed if trial.number != self.saved.number)

    def now_and_then(self, action: Callable[[], object]) -> Callable[[], object]:
        return lambda: time.monotonic() >= self._sent_at + CURVE_SECONDS and action()


def _snapshot(trial: FrozenTrial) -> FrozenTrial:
    """Optuna goes on writing into the dictionaries of a running trial that it has handed out."""
    snapshot = copy.copy(trial)
    for field in "params", "distributions", "intermediate_values", "user_attrs", "system_attrs":
        setattr(snapshot, field, dict(getattr(trial, field)))
    return snapshot
