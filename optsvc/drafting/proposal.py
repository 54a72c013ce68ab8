"""What is proposed for one quantity."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from objectives.instruments import LEAST_READINGS
from objectives.reading.assemble import LATE_START
from objectives.reading.gaps import LONGEST_GAP, MISSED_READINGS
from objectives.reading.notes import iso, listing, quoted
from objectives.reading.survey import Found
from objectives.reading.titles import is_numbered

UNUSED = "unused"
UNKNOWN_UNIT = "?"
MOST_NAMES = 12  # that are listed on one line
MOST_CHANNELS = 8  # value columns of one instrument's file


@dataclass
class Proposal:
    found: Found
    role: str = "points"
    """A key of `[data]`, or UNUSED."""
    kind: str = "point"
    """What a point measures, if that is known."""
    remark: str = ""
    doubtful: bool = False
    name: str = ""
    unit: str = ""
    is_unit_guessed: bool = False
    values: pd.Series = field(init=False)
    """Indexed by day since 1970. Once the role is settled, they are as the study reads them."""

    def __post_init__(self) -> None:
        self.values = self.found.values

    @cached_property
    def has_own_file(self) -> bool:
        """Or sheet, which is named after it."""
        found = self.found
        if not found.parts or found.shares_heading:
            return True
        is_narrow = len(found.parts[0].table.value_columns) <= MOST_CHANNELS
        is_named = is_numbered(found.heading) or found.parts[0].is_long
        return is_numbered(found.title) and is_narrow and not is_named

    @property
    def interval(self) -> float:
        return float(self.values.index.diff().to_series().median()) if len(self.values) > 1 else 0

    def take(self, role: str, doubt: str = "") -> None:
        self.role, self.remark, self.doubtful = role, doubt, bool(doubt)

    def leave_out(self, why: str, doubtful: bool = False) -> None:
        self.role, self.remark, self.doubtful = UNUSED, why, doubtful


def with_role(proposals: Iterable[Proposal], *roles: str) -> list[Proposal]:
    return [proposal for proposal in proposals if proposal.role in roles]


def grouped_points(proposals: Sequence[Proposal]) -> list[list[Proposal]]:
    """By kind and unit, in the order of the columns, or of the numbers in the files' names."""
    groups: dict[tuple[str, str, bool, str], list[Proposal]] = {}
    for point in with_role(proposals, "points"):
        key = point.kind, point.unit, point.is_unit_guessed, point.remark
        groups.setdefault(key, []).append(point)
    for group in groups.values():
        if all(point.has_own_file for point in group):
            group.sort(key=lambda point: re.sub(r"\d+", lambda x: x[0].zfill(12), point.name))
    return list(groups.values())


def shortcomings(proposals: Sequence[Proposal]) -> dict[str, tuple[str, str]]:
    """For each point that is not read throughout: a word for that, and a date if one applies."""
    points = with_role(proposals, "points")
    read = [point.values.index for point in points if len(point.values)]
    first = pd.Series([days[0] for days in read]).median()
    last = pd.Series([days[-1] for days in read]).quantile(0.75)
    found = {}
    for point in points:
        days = point.values.index
        if not len(days):
            found[point.name] = "empty", ""
        elif days[-1] < last - max(LONGEST_GAP, MISSED_READINGS * point.interval):
            found[point.name] = "stopped", iso(days[-1])[:7]
        elif days[0] > first + LATE_START:
            found[point.name] = "late", iso(days[0])[:7]
        elif point.values.nunique() == 1:
            found[point.name] = "constant", ""
        elif len(days) < sum(LEAST_READINGS.values()):
            found[point.name] = "seldom read", ""
    return found


def grouped_unused(proposals: Sequence[Proposal]) -> list[list[Proposal]]:
    """By the reason, the doubtful first."""
    groups: dict[tuple[bool, str], list[Proposal]] = {}
    for proposal in sorted(with_role(proposals, UNUSED), key=lambda x: not x.doubtful):
        groups.setdefault((proposal.doubtful, proposal.remark), []).append(proposal)
    return list(groups.values())


def names_of_unused(group: Sequence[Proposal]) -> str:
    """A heading that many files have stands for them all."""
    counts = Counter(proposal.found.heading for proposal in group)
    names = (
        f"{quoted(x.found.heading)} of {count} instruments"
        if (count := counts[x.found.heading]) > 3
        else quoted(x.name)
        for x in group
    )
    return listing(names, MOST_NAMES, ", ")
