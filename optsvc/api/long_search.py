"""A warning of a search that will take hours, before its first trial can tell the pace."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from optsvc.display.console import duration
from optsvc.events import Reporter
from optsvc.problems import Problem
from optsvc.storage.store import Progress

LONG_SEARCH_SECONDS = 3 * 3600
PATIENCE_SECONDS = 10.0
"""An estimate takes seconds itself, so a search whose first trial ends this soon is spared it."""


@contextmanager
def warning_if_long(
    problems: Sequence[Problem], studies: Sequence[Progress], workers: int, reporter: Reporter
) -> Iterator[Callable[[Sequence[Progress]], None]]:
    """Yields a function that is to be shown the studies as they go on."""

    def warn() -> None:
        with suppress(Exception):  # a model that cannot be built fails its trials, and says why
            _warn(problems, studies, workers, reporter)

    def watch(now: Sequence[Progress]) -> None:
        if sum(study.complete for study in now) > sum(study.complete for study in studies):
            timer.cancel()

    # In a thread, since the workers' heartbeats must not wait for it.
    timer = threading.Timer(PATIENCE_SECONDS, warn if workers else lambda: None)
    timer.start()
    try:
        yield watch
    finally:
        timer.cancel()
        timer.join()


def _warn(
    problems: Sequence[Problem], studies: Sequence[Progress], workers: int, reporter: Reporter
) -> None:
    estimates: dict[str, float] = {}
    total = 0.0
    for problem, study in zip(problems, studies, strict=True):
        if study.is_over:
            continue
        if problem.subject not in estimates:
            estimates[problem.subject] = problem.estimate_trial_seconds() or 0.0
        seconds = estimates[problem.subject] * (study.expected - study.evaluated) / workers
        search = study.spec.search
        total += min(
            seconds, search.time_limit or seconds, (search.time_budget or math.inf) / workers
        )
    if total > LONG_SEARCH_SECONDS:
        slowest = max(estimates, key=estimates.__getitem__)
        reporter.note(
            f"This will take long: a mid-range trial of {slowest} needs about "
            f"{duration(estimates[slowest])} on this machine, and the search {duration(total)} or "
            "more. Ctrl-C stops it. Narrow [search.ranges], or add workers with GPUs."
        )
