from typing import Annotated

from typer import Option

import optsvc
from optsvc.cli import options
from optsvc.display.console import say, show_output


def logs(
    study: options.StudyName = None,
    trial: Annotated[int | None, Option(metavar="NUMBER", help="Only this trial.")] = None,
    failed: Annotated[bool, Option("--failed", help="Only the trials that failed.")] = False,
    storage: options.Storage = None,
) -> None:
    """Show what each trial of a study printed, and its traceback."""
    texts = optsvc.logs(study, trial=trial, failed=failed, storage=storage)
    for number, text in texts.items():
        show_output(f"Trial {number}", text)
    if not texts:
        say("There is no output of " + ("a failed trial." if failed else "such a trial."))
