"""What the reader tells the user."""

from collections.abc import Iterable

import numpy as np

from objectives.names import as_text


class Notes:
    """Findings grouped by kind, so that fifty thermometers make one line and not fifty."""

    def __init__(self) -> None:
        self._found: dict[str, list[str]] = {}

    def add(self, kind: str, item: str) -> None:
        self._found.setdefault(kind, []).append(item)

    def extend(self, others: "Notes") -> None:
        for kind, items in others._found.items():
            self._found.setdefault(kind, []).extend(items)

    def take(self, kind: str) -> list[str]:
        """Removes that kind, for a caller that says it in its own way."""
        return self._found.pop(kind, [])

    def lines(self, most: int = 6) -> list[str]:
        return [f"{kind}: {listing(items, most)}." for kind, items in self._found.items()]


def listing(items: Iterable[str], most: int = 6, separator: str = "; ") -> str:
    distinct = list(dict.fromkeys(items))
    rest = [f"and {len(distinct) - most} more"] if len(distinct) > most else []
    return separator.join(distinct[:most] + rest)


def quoted(cell: object) -> str:
    """A user's text, shortened, with control characters made visible."""
    text = as_text(cell)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def iso(day: int) -> str:
    """The date of a day since 1970."""
    return str(np.datetime64(int(day), "D"))
