"""Submit studies, run local workers on them, and follow them to their end."""

import shlex
from collections.abc import Sequence

from optsvc.config.specification import StudySpec
from optsvc.config.study_file import StudyFile
from optsvc.console import Notes, duration, say
from optsvc.preparation import dam_objective, submit
from optsvc.storage.store import Progress, Store
from optsvc.workers.following import follow
from optsvc.workers.processes import default_workers
from optsvc.workers.progress_bar import ProgressBar

LONG_SEARCH_SECONDS = 3 * 3600


def run(
    store: Store, file: StudyFile, plans: Sequence[StudySpec], detach: bool = False
) -> list[Progress]:
    studies = submit(store, plans, file.record)
    left = sum(study.budget - study.evaluated for study in studies if not study.is_over)
    done = sum(study.evaluated for study in studies)
    what = f"Study {studies[0].name}" if len(studies) == 1 else f"{len(studies)} studies"
    say(f"{what}: {left} trials to run" + (f", {done} done before." if done else "."))
    if all(study.is_over for study in studies):
        return studies
    wanted = default_workers() if file.search.workers is None else file.search.workers
    workers = 0 if detach else min(wanted, left)
    say(f"Dashboard: {command(store, 'dashboard')}")
    if not workers:
        own = file.code.objective
        code = ("--objective", f"{own.path}:{own.function}") if own else ()
        say(f"Start workers with: {command(store, 'worker', *code)}")
    if detach:
        return studies
    if workers:
        _warn_of_a_long_search(file, studies, workers)
    try:
        with ProgressBar(store, studies) as bar:
            return follow(store, studies, file.code, workers, Notes(), bar.show)
    except (KeyboardInterrupt, SystemExit):
        say("Interrupted. Finished trials are kept, and the same command carries on.")
        raise


def command(store: Store, *words: str) -> str:
    """A command on this database for the user to copy."""
    storage = () if store.is_default else ("--storage", store.shown_url)
    password = "  (with the password in PGPASSWORD)" if store.has_password else ""
    return shlex.join(["optsvc", *words, *storage]) + password


def _warn_of_a_long_search(file: StudyFile, studies: list[Progress], workers: int) -> None:
    if file.record is None:
        return
    estimates: dict[str, float] = {}
    total = 0.0
    for study in (study for study in studies if not study.is_over):
        search = study.spec.search
        if search.model not in estimates:
            seconds = dam_objective(study.spec, file.record).estimate_trial_seconds()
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
