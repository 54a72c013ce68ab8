"""The `optsvc` command."""

import atexit
import gc
import os
import re
import sys
from importlib.metadata import version
from itertools import pairwise
from pkgutil import resolve_name
from typing import Annotated

import typer

from objectives.errors import InputError
from optsvc.display.console import say

COMMANDS = {
    "Find a model": ("demo", "init", "tune", "compare", "evaluate"),
    "Use a model": ("predict", "check", "refit", "declare"),
    "Run the service": ("worker", "launch", "status", "dashboard", "stop"),
    "Stored studies": ("report", "logs", "export", "delete"),
}
OBJECTS_BETWEEN_COLLECTIONS = 20_000

app = typer.Typer(
    help="Tune, compare and apply dam deformation models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for panel, names in COMMANDS.items():
    for name in names:
        app.command(rich_help_panel=panel)(resolve_name(f"optsvc.cli.{name}:{name}"))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"optsvc {version('optsvc')}")
        raise typer.Exit


@app.callback()
def _shared_options(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def _refuse_stray_address() -> None:
    """A usage error would quote it, password and all."""
    for before, word in pairwise(sys.argv):
        if re.match(r"postgres[\w+]*://", word) and before != "--storage":
            raise InputError("give a database's address after --storage.")


def main() -> None:
    # Threads that spin while they wait make a fit ten times slower on a shared machine.
    # OpenBLAS always spins, and gains nothing on matrices as small as ours.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching the libraries' objects for cycles, time and again and at the exit, would take a
    # quarter of a short command.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        _refuse_stray_address()
        app()
    except (InputError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2)
