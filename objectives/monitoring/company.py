"""Whether other instruments moved when one went into alert.

Several together point to the dam, or to something that they share. One alone points to its own
fault, or to a cause close by. Nothing here changes an alert.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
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
FREEDOM = 3, 12
"""The least and the most for Student's t, as real errors have long tails however many there are."""
LEAST_CHANGES = 6
LEAST_SCALE = 0.15
"""Half-widths. Medians of rounded readings may never have changed."""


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
class Witness:
    """One point's deviations from its prediction by the loads."""

    rows: np.ndarray
    deviations: np.ndarray
    half_width: float
    usual: int
    """How many of its readings, from the first, show how it behaves by itself."""
    _scales: dict[tuple[int, int, int], tuple[float, float]] = field(default_factory=dict)

    def saw(self, movement: Movement) -> tuple[float, int] | None:
        """The chance of as large a change, and the days over which it is measured. None if the
        point was not read on both sides."""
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
        if shape not in self._scales:
            self._scales[shape] = self._scale(*shape)
        scale, freedom = self._scales[shape]
        return 2 * stdtr(freedom, -abs(change) / scale), rows[first] - rows[end - 1]

    def _scale(self, before: int, apart: int, after: int) -> tuple[float, float]:
        """Of the same change at all earlier times, with its degrees of freedom."""
        usual = self.deviations[: self.usual]
        if (count := len(usual) - apart - after + 1) < LEAST_CHANGES:
            return self.half_width / np.sqrt(2), FREEDOM[0]
        earlier, later = (np.median(sliding_window_view(usual, n), axis=1) for n in (before, after))
        scale = max(robust_scale(later[apart:] - earlier[:count]), LEAST_SCALE * self.half_width)
        return scale, float(np.clip(count / (apart + after), *FREEDOM))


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
                seen[other] = 0.0, own.span
        read = {other: saw for other, saw in seen.items() if saw and other != point}
        if not read:
            text = "Cannot tell whether others moved: none was read in those days."
            return Company(CANNOT_TELL, (), 0, text)
        chances = {other: chance for other, (chance, _) in read.items()}
        moved = tuple(sorted(self._beyond_chance(point, chances), key=chances.__getitem__))
        others = f"{counted(len(read), 'other point')} read in those days"
        if not moved:
            text = f"It is alone: none of the {others} moved{self._kin(point, chances)}."
            if len(read) == 1:
                text = f"It is alone: {next(iter(read))} was read in those days, and did not move."
            return Company(ALONE, (), len(read), text)
        is_dated = any(read[other][1] <= 2 * (movement.span + WEEK) for other in moved)
        totals = Counter(self.kinds[other] for other in read)
        by_kind = Counter(self.kinds[other] for other in moved).most_common()
        shares = (f"{count} of {totals[kind]} {kind}".rstrip() for kind, count in by_kind)
        text = f"Of the {others}, {len(moved)} moved too: {listing(moved, 8, ', ')}"
        text = f"{text} ({listing(shares)})." if len(read) > 1 else f"{moved[0]} moved too."
        if not is_dated:
            text += " The readings are too far apart to tell whether at the same time."
        return Company(TOGETHER if is_dated else PERHAPS, moved, len(read), text)

    def _beyond_chance(self, point: str, chances: Mapping[str, float]) -> list[str]:
        """Among 150 points some always change. One counts if its change is too large for that, or
        if too many changed in one of its groups. The point's own kind is the first suspect."""
        groups: dict[object, list[str]] = {"all": list(chances)}
        for other in chances:
            groups.setdefault(self.kinds[other], []).append(other)
            groups.setdefault((self.kinds[other].unit,), []).append(other)
        found = set()
        for key, group in groups.items():
            level = CHANCE if key in (self.kinds[point], "all") else CHANCE / len(groups)
            changed = [other for other in group if chances[other] < CHANCE]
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
