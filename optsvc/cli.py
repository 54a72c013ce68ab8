"""The `optsvc` command."""

import importlib
import pkgutil
import sys

import typer

from objectives.errors import InputError
from optsvc import commands
from optsvc.console import say

app = typer.Typer(
    help="Tune, compare and apply dam deformation models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(commands.__path__):
    command = getattr(importlib.import_module(f"optsvc.commands.{module.name}"), module.name, None)
    if command:
        app.command()(command)
app.callback()(lambda: None)


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2)
