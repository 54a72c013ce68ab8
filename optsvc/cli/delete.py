import sys
from typing import Annotated

from typer import Option, confirm

import optsvc
from optsvc.cli import options
from optsvc.display.console import plain, say


def delete(
    study: Annotated[str, Option(metavar="NAME", help=options.STUDY_HELP)],
    every: Annotated[
        bool, Option("--all", help="Delete all the studies of the study file of that name.")
    ] = False,
    yes: Annotated[bool, Option("--yes", help="Do not ask, as a terminal otherwise does.")] = False,
    storage: options.Storage = None,
) -> None:
    """Remove a study and its trials from the database. Its result files stay."""

    def ask(question: str) -> bool:
        return yes or not sys.stdin.isatty() or confirm(plain(question), abort=True)

    for name in optsvc.delete(study, every=every, storage=storage, confirm=ask):
        say(f"Deleted {name}.")
