"""Arguments and options of the commands that use a saved model."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ISO_DATE = ["%Y-%m-%d"]

ModelFolder = Annotated[
    Path, Argument(metavar="MODEL_DIR", help="The folder named model that tune writes.")
]
Files = Annotated[
    list[Path],
    Argument(metavar="FILE...", help="New loads and readings: files, folders or patterns."),
]
From = Annotated[
    datetime | None,
    Option(
        "--from",
        formats=ISO_DATE,
        metavar="YYYY-MM-DD",
        help="First day; if unset, the files' first that the model is not fitted on.",
    ),
]
Level = Annotated[float, Option(help="Share of readings that the bands should hold.")]
DayFirst = Annotated[
    bool | None,
    Option("--day-first/--month-first", help="How to read dates such as 01/02/2024."),
]
