"""Submit studies, run local workers on them, and follow them to their end."""

import shlex
import time
from collections.abc import Sequence

from objectives.errors import InputError
from optsvc.config.specification import StudySpec
from optsvc.config.study_file import StudyFile
from optsvc.console import duration, say
from optsvc.storage.address import parse_address
from optsvc.storage.database import Database
from optsvc.storage.progress import Progress, read_progress
from optsvc.storage.studies import dam_objective
from optsvc.storage.submit import submit
from optsvc.workers.pool import local_workers
from optsvc.workers.processes import default_workers
from optsvc.workers.progress_bar import ProgressBar
from optsvc.workers.worker import Orders

LONG_SEARCH_SECONDS = 3 * 3600


def run(
    db: Database, file: StudyFile, plans: Sequence[StudySpec], detach: bool = False
) -> list[Progress]:
    studies = submit(db, plans, file.record)
    left = sum(study.budget - study.evaluated for study in studies if not study.is_over)
    done = sum(study.evaluated for study in studies)
    what = f"Study {studies[0].name}" if len(studies) == 1 else f"{len(studies)} studies"
    say(f"{what}: {left} trials to run" + (f", {done} done before." if done else "."))
    if all(study.is_over for study in studies):
        return studies
    wanted = default_workers() if file.search.workers is None else file.search.workers
    workers = 0 if detach else min(wanted, left)
    say(f"Dashboard: {command(db, 'dashboard')}")
    if not workers:
        own = file.code.objective
        code = ("--objective", f"{own.path}:{own.function}") if own else ()
        say(f"Start workers with: {command(db, 'worker', *code)}")
    if detach:
        return studies
    if workers:
        _warn_of_a_long_search(file, studies, workers)
    try:
        return _follow(db, studies, Orders(tuple(s.uid for s in studies), code=file.code), workers)
    except SystemExit:
        say("Interrupted. Finished trials are kept, and the same command carries on.")
        raise


def command(db: Database, *words: str) -> str:
    """A command on this database for the user to copy."""
    storage = () if db.url == parse_address(None) else ("--storage", db.shown_url)
    password = "  (with the password in PGPASSWORD)" if db.url.password else ""
    return shlex.join(["optsvc", *words, *storage]) + password


def _follow(db: Database, studies: list[Progress], orders: Orders, workers: int) -> list[Progress]:
    latest = {study.uid: study for study in studies}
    with local_workers(db, orders, workers) as pool, ProgressBar(db, studies) as bar:
        pause = 0.0
        while uids := [uid for uid, study in latest.items() if not study.is_over]:
            pool.tend(pause)
            asked = time.monotonic()
            current = {study.uid: study for study in db.read(read_progress, uids)}
            if gone := [latest[uid].name for uid in uids if uid not in current]:
                raise InputError(f"study '{gone[0]}' has been deleted from {db.shown_url}.")
            latest |= current
            bar.show(list(latest.values()))
            # Following costs little, and looks most closely when the last trials are running.
            is_ending = not any(study.has_room for study in current.values())
            pause = min(max(0.05 if is_ending else 0.3, 20 * (time.monotonic() - asked)), 1.0)
    return list(latest.values())


def _warn_of_a_long_search(file: StudyFile, studies: list[Progress], workers: int) -> None:
    if file.record is None:
        return
    estimates: dict[str, float] = {}
    total = 0.0
    for study in (study for study in studies if not study.is_over):
        search = study.plan.search
        if search.model not in estimates:
            seconds = dam_objective(study.plan, file.record).estimate_trial_seconds()
            estimates[search.model] = seconds or 0.0
        seconds = estimates[search.model] * (study.budget - study.evaluated) / workers
        total += min(seconds, search.time_limit or seconds)
    if total > LONG_SEARCH_SECONDS:
        slowest = max(estimates, key=estimates.__getitem__)
        say(
            f"This will take long: a mid-range trial of {slowest} needs about "
            f"{duration(estimates[slowest])} on this machine, and the search {duration(total)} or "
            "more. Ctrl-C stops it. Narrow [search.ranges], or add workers with GPUs."
        )
