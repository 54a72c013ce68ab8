"""Trials done, the best so far and the time left: a bar, or plain lines for a log."""

import time
from collections.abc import Sequence
from typing import Self

from rich import progress as rich

from optsvc.console import duration, messages, say
from optsvc.storage.store import Progress, Store

LOG_SECONDS = 15.0


class ProgressBar:
    def __init__(self, store: Store, studies: Sequence[Progress]) -> None:
        self._store = store
        self._bar = rich.Progress(
            rich.BarColumn(bar_width=24),
            rich.TimeElapsedColumn(),
            rich.TextColumn("{task.description}", markup=False),
            console=messages,
            refresh_per_second=2,
            disable=not messages.is_terminal,
        )
        self._task = self._bar.add_task("")
        self._started = self._logged = self._changed = time.monotonic()
        self._done = self._done_before = sum(study.evaluated for study in studies)
        self._best = self._read_best(studies)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_error: object) -> None:
        if messages.is_terminal:
            self._bar.stop()

    def show(self, studies: Sequence[Progress]) -> None:
        done, total = sum(s.evaluated for s in studies), sum(s.budget for s in studies)
        over, now = sum(study.is_over for study in studies), time.monotonic()
        if done == self._done_before and not any(study.running for study in studies):
            self._started = now  # the wait for workers says nothing of their pace
        if done != self._done:
            self._done, self._changed, self._best = done, now, self._read_best(studies)
        parts = [f"{done}/{total} trials", self._best]
        if len(studies) > 1:
            parts.append(f"{over}/{len(studies)} studies")
        if failed := sum(study.failed for study in studies):
            parts.append(f"{failed} failed")
        if over < len(studies):
            parts.append(self._time_left(studies, now))
        text = ", ".join(part for part in parts if part)
        self._bar.update(self._task, completed=done, total=total, description=text)
        is_due = self._changed > self._logged and now > self._logged + LOG_SECONDS
        if not messages.is_terminal and (is_due or over == len(studies)):
            self._logged = now
            say(text)

    def _read_best(self, studies: Sequence[Progress]) -> str:
        if len(studies) > 1 or (best := self._store.best_value(studies[0])) is None:
            return ""
        return f"best validation R² {best:.4f}" if studies[0].spec.data else f"best {best:.6g}"

    def _time_left(self, studies: Sequence[Progress], now: float) -> str:
        if self._done <= self._done_before:
            return "" if any(study.running for study in studies) else "waiting for workers"
        pace = (self._changed - self._started) / (self._done - self._done_before)
        seconds = pace * sum(s.budget - s.evaluated for s in studies if not s.is_over)
        seconds -= min(now - self._changed, pace)
        if len(studies) == 1 and (limit := studies[0].spec.search.time_limit):
            seconds = min(seconds, limit - (studies[0].elapsed or 0))
        return f"about {duration(max(1, round(seconds)))} left"
