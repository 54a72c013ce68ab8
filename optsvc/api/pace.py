"""Trials done, the best so far and the time left, worked out for a reporter."""

import time
from collections.abc import Callable, Sequence

from optsvc.display.console import duration
from optsvc.display.spending import standing
from optsvc.events import SearchProgress
from optsvc.storage.store import Front, Progress, Store


class Pace:
    def __init__(
        self, store: Store, studies: Sequence[Progress], describe_best: Callable[[float], str]
    ) -> None:
        self._store, self._describe_best = store, describe_best
        self._front: Front | None = None
        self._started = self._changed = time.monotonic()
        self._done = self._done_before = sum(study.evaluated for study in studies)
        self._best = self._read_best(studies)

    def measure(self, studies: Sequence[Progress]) -> SearchProgress:
        done, total = sum(s.evaluated for s in studies), sum(s.expected for s in studies)
        over, now = sum(study.is_over for study in studies), time.monotonic()
        if done == self._done_before and not any(study.running for study in studies):
            self._started = now  # the wait for workers says nothing of their pace
        if done != self._done:
            self._done, self._changed, self._best = done, now, self._read_best(studies)
        parts = [f"{done}/{total} trials", self._best]
        if len(studies) == 1 and studies[0].spec.search.has_budget:
            parts[0] = standing(studies[0])
        if len(studies) > 1:
            parts.append(f"{over}/{len(studies)} studies")
        if failed := sum(study.failed for study in studies):
            parts.append(f"{failed} failed")
        if over < len(studies):
            parts.append(self._time_left(studies, now))
        return SearchProgress(done, total, ", ".join(filter(None, parts)), over == len(studies))

    def _read_best(self, studies: Sequence[Progress]) -> str:
        study, *others = studies
        if others or not study.complete:
            return ""
        if study.spec.has_several_objectives:
            self._front = self._store.front(study, self._front)
            return f"{len(self._front.trials)} on the front"
        return "" if study.best is None else self._describe_best(study.best)

    def _time_left(self, studies: Sequence[Progress], now: float) -> str:
        if self._done <= self._done_before:
            return "" if any(study.running for study in studies) else "waiting for workers"
        pace = (self._changed - self._started) / (self._done - self._done_before)
        seconds = pace * sum(s.expected - s.evaluated for s in studies if not s.is_over)
        seconds -= min(now - self._changed, pace)
        if len(studies) == 1 and (limit := studies[0].spec.search.time_limit):
            seconds = min(seconds, limit - (studies[0].elapsed or 0))
        return f"about {duration(max(1, round(seconds)))} left"
