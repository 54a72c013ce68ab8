"""What trials printed, with their tracebacks."""

from collections.abc import Sequence

from optuna.trial import FrozenTrial

from optsvc.storage.store import StoredStudy
from optsvc.workers.output import LOG


def logs_of(stored: StoredStudy, trials: Sequence[FrozenTrial]) -> dict[int, str]:
    """By number, for those of these trials that left any text."""
    if len(trials) == 1:  # the whole study's may be large
        number = trials[0].number
        kept = {number: stored.store.attachment(stored.progress.uid, number, LOG) or b""}
    else:
        kept = stored.attached(LOG)
    texts = {trial.number: log_text(trial, kept.get(trial.number, b"")) for trial in trials}
    return {number: text for number, text in texts.items() if text}


def log_text(trial: FrozenTrial, kept: bytes) -> str:
    """It ends with the reason for a failure, which is all that a killed trial can show."""
    lines = [kept.decode(errors="replace").rstrip()]
    if "failure" in trial.user_attrs:
        lines.append(f"Failed: {trial.user_attrs['failure']}")
    return "\n".join(filter(None, lines))
