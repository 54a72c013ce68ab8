"""Terminal output. Names and messages hold users' text, so nothing in them is markup."""

import io
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

if isinstance(sys.stdout, io.TextIOWrapper):
    # Windows writes a redirected output in its code page, which may lack "²" or a point's name.
    sys.stdout.reconfigure(errors="backslashreplace")

console = Console(markup=False, highlight=False, emoji=False, force_jupyter=False)
messages = Console(markup=False, highlight=False, emoji=False, stderr=True, force_jupyter=False)


def say(text: str) -> None:
    messages.print(plain(text), soft_wrap=True)


def show_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column holds names, and the others numbers."""
    table = Table(
        Column(header[0], overflow="fold"),
        *(Column(heading, justify="right", overflow="fold") for heading in header[1:]),
        box=box.SIMPLE_HEAD,
        show_edge=False,
    )
    for row in rows:
        table.add_row(*map(plain, row))
    if console.measure(table, options=console.options.update_width(1000)).maximum > console.width:
        table.padding = 0, 0  # rather than break a number or a name
    console.print(f"\n{plain(title)}", style="bold", soft_wrap=True)
    console.print(table)


def show_listing(what: str, headers: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """A table as wide as its cells need."""
    if not rows:
        console.print(f"No {what}.")
        return
    columns = (Column(header, overflow="fold") for header in headers)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*map(_cell, row))
    # A name that is broken over two lines can be neither copied nor searched for in a log.
    needed = console.measure(table, options=console.options.update_width(1000)).maximum
    table.width = needed
    console.print(table, "", crop=False)


def _cell(value: Any) -> str:
    return (
        f"{value:.6g}" if isinstance(value, float) else plain(str("-" if value is None else value))
    )


def show(lines: Iterable[str]) -> None:
    for line in lines:
        console.print(plain(line), soft_wrap=True)


def plain(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def show_output(title: str, text: str) -> None:
    console.print(f"==> {title} <==", style="bold")
    print(plain_output(text), end="\n\n", flush=True)  # rich is slow on megabytes


def plain_output(text: str) -> str:
    """What a program printed, without its colours, and with a line for each state of a bar."""
    uncoloured = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text)
    return "\n".join(plain(line.expandtabs()) for line in uncoloured.splitlines())


def duration(seconds: float) -> str:
    for unit, size in ("days", 86400), ("hours", 3600), ("minutes", 60):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.3g} s"
