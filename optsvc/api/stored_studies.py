"""Reading the logs of stored studies, taking copies of them, and deleting them."""

from collections.abc import Callable
from pathlib import Path

from optuna.trial import TrialState

from objectives.errors import InputError
from optsvc.api.opening import Location, open_store
from optsvc.display.reporters import choose_reporter
from optsvc.results.trial_logs import logs_of


def logs(
    study: str | None = None,
    *,
    trial: int | None = None,
    failed: bool = False,
    storage: Location = None,
) -> dict[int, str]:
    """What each trial printed, and its traceback, by its number. Silent trials are left out.

    Args:
        study: The study's name, or its study file's. None will do if there is only one.
        trial: Only the trial of this number.
        failed: Only the trials that failed, or wait because a worker could not run them.
        storage: As for `tune`.
    """
    with open_store(storage, choose_reporter()) as store:
        stored = store.load(study)
        chosen = [each for each in stored.trials if trial in (None, each.number)]
        if trial is not None and not chosen:
            count = len(stored.trials)
            raise InputError(f"'{stored.spec.name}' has no trial {trial}: it has {count}, from 0.")
        unlucky = TrialState.FAIL, TrialState.WAITING  # one that waits may have been handed back
        return logs_of(stored, [t for t in chosen if t.state in unlucky or not failed])


def export(
    study: str | None = None, *, storage: Location = None, out: Location = None
) -> list[Path]:
    """Write a study as far as it has come, and return the files. Nothing is run or refitted.

    Args:
        study: As for `logs`, like `storage`.
        out: A `.csv` file for the table of trials, a `.json` file for all that is stored of them,
            or a folder for both and the trials' artifacts. By default it is `runs/exports`.
    """
    from optsvc.results.exports import write_export  # the other calls do without pandas

    with open_store(storage, choose_reporter()) as store:
        return write_export(store.load(study), Path(out or "runs/exports"))


def delete(
    study: str,
    *,
    every: bool = False,
    storage: Location = None,
    confirm: Callable[[str], bool] = lambda _question: True,
) -> list[str]:
    """Remove studies from the database for good, and return their names. Result files stay.

    Args:
        study: The study's name, or its study file's.
        every: Allow a study file's name that stands for several studies.
        storage: As for `tune`.
        confirm: Is asked a question that says what would go. Nothing does unless it agrees.
    """
    if not study:
        raise InputError("name the study to delete with --study.")
    with open_store(storage, choose_reporter()) as store:
        found = store.find(study)
        names = [each.name for each in found]
        if len(found) > 1 and not every:
            raise InputError(
                f"name one of these studies, or add --all (`every` in Python): {', '.join(names)}."
            )
        for name in {worker["study"] for worker in store.live_workers()}.intersection(names):
            raise InputError(f"'{name}' is running. 'optsvc stop' it, and let its trials finish.")
        listed = ", ".join(f"{each.name} ({each.evaluated} trials)" for each in found)
        if not confirm(f"Delete {listed} for good?"):
            return []
        for each in found:
            store.delete(each)
        return names
