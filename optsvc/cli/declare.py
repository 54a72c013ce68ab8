"""`optsvc declare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import optsvc
from optsvc.cli.model_options import ModelFolder


def declare(
    model_folder: ModelFolder,
    tables: Annotated[
        Path,
        Argument(metavar="STUDY.toml", help="A study file, or a file of its points' tables alone."),
    ],
) -> None:
    """Copy units, limits, events, other names and retirements into a saved model."""
    from optsvc.display.console import say, show

    changes = optsvc.declare(model_folder, tables, notify=say)
    show(changes)
    say(f"Saved in {model_folder}." if changes else f"{model_folder} already has all of these.")
