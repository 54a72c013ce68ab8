"""Noticing that a followed study will not end, because its workers have stood down."""

import time
from collections.abc import Sequence

from objectives.errors import InputError
from optsvc.storage.store import Progress, Store, grace_seconds
from optsvc.workers.judge import ABOUT_A_STUDY, STOOD_DOWN, cannot_work_on
from optsvc.workers.pool import WorkerPool

LOOK_SECONDS = 1.0


class StrandedStudies:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._earlier = store.incidents()
        self._next_look = 0.0
        self._since: float | None = None

    def check(self, studies: Sequence[Progress], pool: WorkerPool) -> None:
        """Raise an `InputError` if nobody is left to run the open ones among these."""
        now, waiting = time.monotonic(), [study for study in studies if not study.is_over]
        if pool.children or not waiting or now < self._next_look:
            return
        self._next_look = now + LOOK_SECONDS
        is_running = any(study.running for study in waiting)
        verdicts = [] if is_running else pool.verdicts or self._verdicts_on(waiting)
        if not verdicts or self._may_be_served(waiting):
            self._since = None
            return
        self._since = self._since or now
        # Where other machines do all the work, a sound one may be about to start.
        if pool.verdicts or now > self._since + grace_seconds():
            raise InputError(
                f"every worker has stood down: {verdicts[0].rstrip('.')}. Finished trials are "
                "kept, and the same command carries on."
            )

    def _verdicts_on(self, studies: Sequence[Progress]) -> list[str]:
        starts = tuple(cannot_work_on(study, "") for study in studies)
        new = (each for each in self._store.incidents() if each not in self._earlier)
        reasons = (each["reason"] for each in new if each["state"] == STOOD_DOWN)
        return [
            why for why in reasons if why.startswith(starts) or not why.startswith(ABOUT_A_STUDY)
        ]

    def _may_be_served(self, studies: Sequence[Progress]) -> bool:
        """A worker that is busy with another study may yet come to these."""
        is_any_busy = any(worker["trial"] is not None for worker in self._store.live_workers())
        return is_any_busy or any(self._store.workers_at(study.uid) for study in studies)
