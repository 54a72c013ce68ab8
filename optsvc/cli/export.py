from pathlib import Path
from typing import Annotated

from typer import Option

import optsvc
from optsvc.cli import options
from optsvc.display.console import show


def export(
    study: options.StudyName = None,
    out: Annotated[
        Path | None,
        Option(help="A .csv or .json file, or a folder for both; runs/exports if unset."),
    ] = None,
    storage: options.Storage = None,
) -> None:
    """Write a study's trials as a table, and as JSON with their curves and logs."""
    show(map(str, optsvc.export(study, storage=storage, out=out)))
