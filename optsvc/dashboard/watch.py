"""What the live pages show, read at most once a second however many visitors there are."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from optsvc.dashboard.chart import Chart
from optsvc.dashboard.live_curves import LiveComparison, LiveCurves, comparisons_among
from optsvc.storage.store import DatabaseError, FailureCount, Progress, Store

FRESH_SECONDS = 1.0
PATIENCE_SECONDS = 10.0
MOST_FAILURES = 12


class Watch:
    def __init__(self, store: Store) -> None:
        self._store, self._curves, self._lock = store, LiveCurves(store), threading.Lock()
        self._read_at, self._failed = -FRESH_SECONDS, dict[str, int]()
        self._silence = f"{store.shown_url} does not answer."
        self._charts: dict[tuple[str, bool], tuple[Any, Chart]] = {}
        self.studies: list[Progress] = []
        """Those under way first, and then the newest."""
        self.comparisons: list[LiveComparison] = []
        self.workers: list[dict[str, Any]] = []
        self.incidents: list[dict[str, Any]] = []
        self.failures: list[FailureCount] = []

    def require_answer(self) -> None:
        """The store would wait out an outage for hours, which a visitor must not."""
        if not self._store.answers(PATIENCE_SECONDS):
            raise DatabaseError(self._silence)

    @contextmanager
    def looking(self) -> Iterator[None]:
        if not self._lock.acquire(timeout=PATIENCE_SECONDS):
            raise DatabaseError(self._silence)
        try:
            if time.monotonic() - self._read_at >= FRESH_SECONDS:
                self.require_answer()
                self._read()
            yield
        finally:
            self._lock.release()

    def expire(self) -> None:
        self._read_at = -FRESH_SECONDS

    def chart(self, comparison: LiveComparison, whole: bool = False) -> Chart:
        key = comparison.name, whole
        state = [(r.uid, r.evaluated, r.failed, r.budget, r.state) for r in comparison.runs]
        if self._charts.get(key, (None,))[0] != state:
            curves = self._curves.of(comparison)
            self._charts[key] = state, Chart(curves, comparison.sign, comparison.budget, whole)
        return self._charts[key][1]

    def _read(self) -> None:
        studies = self._store.progress()
        self.studies = sorted(studies, key=lambda s: (s.is_over, not s.running, -s.study_id))
        self.comparisons = comparisons_among(studies)
        self.workers, self.incidents = self._store.live_workers(), self._store.incidents()
        if (failed := {s.uid: s.failed for s in studies if s.failed}) != self._failed:
            ids = [study.study_id for study in studies if study.failed]
            self.failures, self._failed = self._store.failure_counts(ids, MOST_FAILURES), failed
        self._read_at = time.monotonic()
