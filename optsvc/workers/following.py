"""Run local workers on submitted studies, and follow the studies to their end."""

import time
from collections.abc import Callable, Sequence

from objectives.errors import InputError
from optsvc.config.plugins import LocalCode
from optsvc.events import Reporter
from optsvc.storage.store import Progress, Store
from optsvc.workers.pool import local_workers
from optsvc.workers.stranded import StrandedStudies
from optsvc.workers.worker import Assignment

USUAL_PAUSE_SECONDS = 0.3
ENDING_PAUSE_SECONDS = 0.05
"""While the last trials run, so that the end is noticed at once."""
LONGEST_PAUSE_SECONDS = 1.0
PAUSE_PER_QUERY = 20
"""A slow database is asked less often: the pause is this many times its last answer's time."""


def follow(
    store: Store,
    studies: Sequence[Progress],
    code: LocalCode,
    workers: int,
    reporter: Reporter,
    on_progress: Callable[[list[Progress]], None],
) -> list[Progress]:
    """Wait until the studies are over, and return how they ended.

    An interrupt stops the local workers, hands their trials back, and is raised again.

    Args:
        store: Where the studies have been submitted.
        studies: As `Store.submit` returned them.
        code: What the local workers may run.
        workers: How many processes to start here. With 0, other machines do the work.
        reporter: Receives the workers' notes.
        on_progress: Called several times a second with all the studies, and last as they ended.
    """
    latest = {study.uid: study for study in studies}
    stranded = StrandedStudies(store)
    with local_workers(store, Assignment(code, uids=tuple(latest)), workers, reporter) as pool:
        pause = 0.0
        while uids := [uid for uid, study in latest.items() if not study.is_over]:
            pool.tend(pause)
            asked = time.monotonic()
            current = {study.uid: study for study in store.progress(uids)}
            if gone := [latest[uid].name for uid in uids if uid not in current]:
                raise InputError(f"study '{gone[0]}' has been deleted from {store.shown_url}.")
            latest |= current
            on_progress(list(latest.values()))
            stranded.check(list(current.values()), pool)
            has_room = any(study.has_room for study in current.values())
            least = USUAL_PAUSE_SECONDS if has_room else ENDING_PAUSE_SECONDS
            pause = max(least, PAUSE_PER_QUERY * (time.monotonic() - asked))
            pause = min(pause, LONGEST_PAUSE_SECONDS)
    return list(latest.values())
