"""Whether other instruments moved when one went into alert.

Several together point to the dam, or to something that they share. One alone points to its own
fault, or to a cause close by. Nothing here changes an alert.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import bdtrc, stdtr

from objectives.reading.notes import counted, listing
from objectives.screening.changes import robust_scale

TOGETHER, PERHAPS, ALONE, CANNOT_TELL = "together", "perhaps", "alone", "cannot tell"
WEEK = 7
"""The days whose median is a point's state, before a movement and after it."""
FARTHEST_DAYS = 100
"""From a movement to a reading that still tells of it: quarterly readings do."""
CHANCE = 0.01
"""Of one point's change, of a group's count of such changes, and of the largest among many."""
COINCIDENCE = 0.02
"""In a dam's past, the share of times at which as many points may have moved as far."""
FREEDOM = 3, 12
"""The least and the most for Student's t, as real errors have long tails however many there are."""
LEAST_CHANGES = 6
LEAST_SCALE = 0.15
"""Half-widths. Medians of rounded readings may never have changed."""

_Past = tuple[float, float, np.ndarray]
"""Of one kind of change: its standard deviation, the degrees of freedom, and all its sizes."""


@dataclass(frozen=True)
class Movement:
    """Rows of the record."""

    before: int
    """The last reading that does not show it."""
    first: int
    last: int
    """The last day on which it is known to hold."""

    @property
    def span(self) -> int:
        return self.first - self.before


@dataclass(frozen=True)
class Company:
    verdict: str
    """`together`, `perhaps`, `alone` or `cannot tell`."""
    moved: tuple[str, ...]
    """The others that moved, the clearest first."""
    read: int
    """How many others were read before the movement and during it."""
    text: str


@dataclass(frozen=True)
class Change:
    """Of one point, across a movement. Sizes are in standard deviations of such changes."""

    size: float
    chance: float
    days: int
    """Between the two readings that enclose the movement."""
    earlier: np.ndarray
    """The sizes of the same change at all earlier times, sorted."""

    def share_reaching(self, size: float) -> float:
        return float(len(self.earlier) - self.earlier.searchsorted(size)) / max(
            len(self.earlier), 1
        )


@dataclass(frozen=True)
class Witness:
    """One point's deviations from its prediction by the loads."""

    rows: np.ndarray
    deviations: np.ndarray
    half_width: float
    usual: int
    """How many of its readings, from the first, show how it behaves by itself."""
    _pasts: dict[tuple[int, int, int], _Past] = field(default_factory=dict)

    def saw(self, movement: Movement) -> Change | None:
        """None if the point was not read on both sides."""
        rows, slack = self.rows, movement.span // 4  # A monthly round takes several days.
        end, first = rows.searchsorted([movement.before + 1, movement.first])
        last_day = min(movement.last + slack, movement.first + FARTHEST_DAYS)
        if first == len(rows) or rows[first] > last_day:
            first -= 1
        if not end or first < end or rows[first] < movement.first - slack:
            return None
        if rows[end - 1] < movement.before - FARTHEST_DAYS:
            return None
        start, stop = rows.searchsorted([rows[end - 1] - WEEK + 1, rows[first] + WEEK])
        stop = min(stop, rows.searchsorted(last_day + 1))
        change = np.median(self.deviations[first:stop]) - np.median(self.deviations[start:end])
        shape = end - start, first - start, stop - first
        if shape not in self._pasts:
            self._pasts[shape] = self._past(*shape)
        scale, freedom, earlier = self._pasts[shape]
        size = abs(change) / scale
        return Change(size, 2 * stdtr(freedom, -size), rows[first] - rows[end - 1], earlier)

    def _past(self, before: int, apart: int, after: int) -> _Past:
        """The change is from the median of so many readings to that of so many later ones."""
        usual = self.deviations[: self.usual]
        if (count := len(usual) - apart - after + 1) < LEAST_CHANGES:
            return self.half_width / np.sqrt(2), FREEDOM[0], np.empty(0)
        earlier, later = (np.median(sliding_window_view(usual, n), axis=1) for n in (before, after))
        sizes = np.sort(np.abs(later[apart:] - earlier[:count]))
        scale = max(robust_scale(sizes), LEAST_SCALE * self.half_width)
        return scale, float(np.clip(count / (apart + after), *FREEDOM)), sizes / scale


@dataclass(frozen=True)
class Kind:
    """All that a record tells of what an instrument is."""

    name: str
    """The letters that its name begins with, such as PL."""
    unit: str

    @classmethod
    def of(cls, point: str, unit: str) -> Kind:
        letters = re.match(r"[^\W\d_]*", point)
        return cls(letters[0] if letters else "", unit)

    def __str__(self) -> str:
        return f"{self.name} in {self.unit}" if self.name and self.unit else self.name or self.unit


@dataclass(frozen=True)
class Instruments:
    kinds: Mapping[str, Kind]
    witnesses: Mapping[str, Witness]
    breaches: Mapping[str, Movement]
    """Of each point that has passed a fixed limit, with or without a model."""

    def company_of(self, point: str, movement: Movement) -> Company:
        seen = {other: witness.saw(movement) for other, witness in self.witnesses.items()}
        for other, own in self.breaches.items():
            if own.first > movement.before and own.before < movement.first + WEEK // 2:
                seen[other] = Change(np.inf, 0, own.span, np.empty(0))
        read = {other: saw for other, saw in seen.items() if saw and other != point}
        if not read:
            text = "Cannot tell whether others moved: they have no readings to judge by."
            return Company(CANNOT_TELL, (), 0, text)
        chances = {other: change.chance for other, change in read.items()}
        moved = tuple(sorted(self._beyond_chance(point, chances), key=chances.__getitem__))
        others = f"{counted(len(read), 'other point')} read in those days"
        if not moved:
            text = f"It is alone: none of the {others} moved{self._kin(point, chances)}."
            if len(read) == 1:
                text = f"It is alone: {next(iter(read))} was read in those days, and did not move."
            return Company(ALONE, (), len(read), text)
        totals = Counter(self.kinds[other] for other in read)
        by_kind = Counter(self.kinds[other] for other in moved).most_common()
        shares = (f"{count} of {totals[kind]} {kind}".rstrip() for kind, count in by_kind)
        text = f"Of the {others}, {len(moved)} moved too: {listing(moved, 8, ', ')}"
        text = f"{text} ({listing(shares)})." if len(read) > 1 else f"{moved[0]} moved too."
        if all(read[other].days > 2 * (movement.span + WEEK) for other in moved):
            doubt = " The readings are too far apart to tell whether at the same time."
        elif self._may_coincide(point, read, moved):
            doubt = " As much has often happened by itself among so many, so it may be chance."
        else:
            doubt = ""
        return Company(PERHAPS if doubt else TOGETHER, moved, len(read), text + doubt)

    def _may_coincide(self, point: str, read: Mapping[str, Change], moved: Sequence[str]) -> bool:
        """Instruments have faults of their own, far beyond any law of errors. The dam's past tells
        how often one is under way: among the point's kind, and among all."""
        kin = {
            other: each for other, each in read.items() if self.kinds[other] == self.kinds[point]
        }
        for group in kin, read:
            sizes = sorted((read[other].size for other in moved if other in group), reverse=True)
            for count in range(1, len(sizes) + 1):
                share = np.mean([each.share_reaching(sizes[count - 1]) for each in group.values()])
                if bdtrc(count - 1, len(group), share) < COINCIDENCE:
                    return False
        return True

    def _beyond_chance(self, point: str, chances: Mapping[str, float]) -> list[str]:
        """Among 150 points some always change. One counts if its change is too large for that, or
        if too many changed in one of its groups. The point's own kind is the first suspect."""
        groups: dict[object, list[str]] = {}
        for other in chances:
            groups.setdefault(self.kinds[other], []).append(other)
        for other in chances:
            groups.setdefault((self.kinds[other].unit,), []).append(other)
        groups["all"] = list(chances)
        found: set[str] = set()
        for name, group in groups.items():
            level = CHANCE if name in (self.kinds[point], "all") else CHANCE / len(groups)
            # Those found in a narrower group lend no weight to the strays of a wider one.
            changed = [other for other in group if chances[other] < CHANCE and other not in found]
            if changed and bdtrc(len(changed) - 1, len(group), CHANCE) < level:
                found.update(changed)
            found.update(other for other in changed if chances[other] < level / len(group))
        return [other for other in chances if other in found]

    def _kin(self, point: str, read: Mapping[str, float]) -> str:
        kind = self.kinds[point]
        if sum(each == kind for each in self.kinds.values()) == 1 or not str(kind):
            return ""
        count = sum(self.kinds[other] == kind for other in read)
        if not count:
            return f", but none of its kind ({kind}) was read"
        return f", and they include {count} of its kind ({kind})" if count < len(read) else ""
