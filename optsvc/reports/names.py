"""Users' names, cut to a length that leaves room for the picture."""

from collections.abc import Iterable
from itertools import takewhile

LONGEST_LABEL = 22
_LEAD = 3
"""The characters kept before the first one in which two names differ."""


def short_labels(names: Iterable[str], longest: int = LONGEST_LABEL) -> dict[str, str]:
    """No two read alike. Where they would, the part in which they differ is kept."""
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        alike.setdefault(elided(name.rpartition(".py:")[2], longest), []).append(name)
    labels: dict[str, str] = {}
    for label, group in alike.items():
        labels |= {group[0]: label} if len(group) == 1 else _told_apart(group, longest)
    uses = list(labels.values())
    return {name: label if uses.count(label) == 1 else name for name, label in labels.items()}


def elided(text: str, longest: int) -> str:
    half = longest // 2
    return text if len(text) <= longest else f"{text[: half - 1]}…{text[-half:]}"


def _told_apart(names: list[str], longest: int) -> dict[str, str]:
    head, start = longest // 4, _shared_length(names) - _LEAD
    if start <= head:
        return {name: elided(name, longest) for name in names}
    shared_end = _shared_length([name[start + _LEAD :][::-1] for name in names])
    end = max(shared_end - _LEAD, 0)
    return {
        name: f"{name[:head]}…{elided(name[start : len(name) - end], longest - head - 2)}"
        + "…" * bool(end)
        for name in names
    }


def _shared_length(names: list[str]) -> int:
    return len(list(takewhile(lambda same: len(set(same)) == 1, zip(*names, strict=False))))
