"""Terminal output. Names and messages hold users' text, so nothing in them is markup."""

import io
import re
import sys

from rich.console import Console

if isinstance(sys.stdout, io.TextIOWrapper):
    # Windows writes a redirected output in its code page, which may lack "²" or a point's name.
    sys.stdout.reconfigure(errors="backslashreplace")

console = Console(markup=False, highlight=False, emoji=False)
messages = Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(text: str) -> None:
    messages.print(plain(text), soft_wrap=True)


def plain(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def duration(seconds: float) -> str:
    for unit, size in ("days", 86400), ("hours", 3600), ("minutes", 60):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.3g} s"
