"""The search for the faults of one point's history.

Suspects are taken out one by one, so that no fault hides another. Then only those are kept that
stand out from the clean readings that remain.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from objectives.record import Record
from objectives.screening.bad_spells import find_bad_spells
from objectives.screening.changes import ChangeFit, Terms, resolution, robust_scale
from objectives.screening.faults import Fault, Kind
from objectives.screening.levels import Levels, Trend, ramp
from objectives.threads import one_thread

LEAST_READINGS = 15
SUSPECT_SPIKE, SUSPECT_STEP = 4.5, 3.0
"""In standard errors. A step scores low until it is fitted, as it passes for a random walk."""
SIGNIFICANT, GROSS = 6.0, 20.0
"""In standard errors. A gross fault is one even where the readings wander further by themselves."""
LASTING = 4.0
"""In standard errors of the levels, so that a rise after rain that dies away is no step."""
LEAST_SIZE = 3.5
"""In standard deviations of the load-corrected readings about their trend."""
MOST_ROUNDS = 50
MOST_LEFT_OUT, MOST_STEPS = 0.2, 0.03
"""Shares of the readings. More than that is how the point behaves."""
CONFIRMING_READINGS = 3
EXCURSION_DAYS = 90
SURGE_SHARE = 0.25
"""Of a step. If the changes before and after it both reach this, it is the peak of a surge."""


def faults_of(
    record: Record,
    terms: Terms,
    place: int,
    rows: np.ndarray,
    accepted_steps: Sequence[int] = (),
    accepted_from: int | None = None,
) -> list[Fault]:
    """Of one point's readings in `rows`. The steps on the accepted rows are kept at any size."""
    point, readings = record.roles.points[place], np.full(len(record), np.nan)
    readings[rows] = record.readings[rows, place]
    if len(rows) < LEAST_READINGS or not np.ptp(readings[rows]):
        return []
    search = _Search(terms, rows, readings, accepted_from, list(accepted_steps))
    with one_thread():
        found = sorted(search.run(), key=lambda fault: fault[1])
    faults = []
    for kind, first, last, size in found:
        days = {"first": record.dates[first].date(), "last": record.dates[last].date()}
        faults.append(Fault(point=point, kind=kind, size=size, **days))
    return faults


@dataclass
class _Search:
    terms: Terms
    read: np.ndarray
    """The rows of all readings."""
    readings: np.ndarray
    accepted_from: int | None
    accepted_steps: list[int]
    steps: list[int] = field(default_factory=list)
    """The row of each one's first reading."""
    left_out: set[int] = field(default_factory=set)
    onsets: list[int] = field(default_factory=list)

    def run(self) -> Iterator[tuple[Kind, int, int, float]]:
        """Each fault's kind, first and last row, and size."""
        # Rounding to the resolution is an error that no run of equal readings shows.
        self.least_scale = max(resolution(self.readings) / 3, 1e-9)
        creep = self._search(set())
        terms, readings = self.terms.values[self.rows], self.readings[self.rows]
        bad = find_bad_spells(terms, self._shapes(), readings, self.least_scale)
        if bad.any():
            # With the spikes among them, and again from the start, as they misled the search.
            within = np.interp(self.read, self.rows, bad) > 0
            creep = self._search(set(self.read[within].tolist()))
        if self.accepted_from is not None:
            self._take_accepted_step(self.accepted_from)
        if creep.onsets:  # Given the steps' sizes, so that the two add up to what was measured.
            creep = self._levels().find_creep(self._without_steps(self.rows))
        yield from (("step", row, row, size) for row, size in self._step_sizes().items())
        for onset, rate in zip(creep.onsets, creep.rates, strict=True):
            yield "creep", onset, onset, rate
        departures = self._departures()
        is_out = np.isin(self.read, list(self.left_out))
        for spell in np.split(self.read, np.flatnonzero(np.diff(is_out)) + 1):
            if spell[0] in self.left_out:
                size = max((departures[row] for row in spell), key=abs)
                yield "spike" if len(spell) == 1 else "excursion", spell[0], spell[-1], size

    def _search(self, bad_spells: set[int]) -> Trend:
        self.bad_spells, self.left_out = bad_spells, set(bad_spells)
        self.steps, self.onsets = list(self.accepted_steps), []
        self._refit()
        self._take_suspects()
        self._date_steps()
        self._join_excursions()
        creep = self._settle()
        return self._settle() if self._join_excursions() else creep

    def _refit(self) -> None:
        self.rows = rows = np.setdiff1d(self.read, list(self.left_out))
        firsts = np.searchsorted(rows, self.steps)
        self.steps = sorted({int(rows[first]) for first in firsts if 0 < first < len(rows)})
        if self.steps or self.left_out or self.onsets:
            self.fit = ChangeFit.of(self.terms, rows, self.readings[rows], *self._shapes())
        else:
            self.fit = self._plain_fit
        usual = np.sqrt(self.fit.surprise_variance)
        self.surprise = max(robust_scale(self.fit.surprises) * usual, self.least_scale)
        self.noise = self.surprise / usual

    @cached_property
    def _plain_fit(self) -> ChangeFit:
        """Without any fault: the first fit, and most often the last."""
        return ChangeFit.of(self.terms, self.read, self.readings[self.read])

    def _shapes(self) -> list[np.ndarray]:
        steps = [self.rows >= step for step in self.steps]
        return steps + [ramp(self.rows, onset) for onset in self.onsets]

    def _take_suspects(self) -> None:
        seeks_steps, most_steps = True, len(self.steps) + 2 + MOST_STEPS * len(self.read)
        for _ in range(MOST_ROUNDS):
            spikes = np.abs(np.divide(*self.fit.spike_scores)) / self.noise
            steps = np.abs(np.divide(*self.fit.step_scores)) / self.noise
            # At either end, too few readings tell a step from a spike, and a spike is the safer.
            confirmed = np.arange(1, len(self.rows)) >= CONFIRMING_READINGS
            confirmed &= confirmed[::-1]
            if self.accepted_from is not None:
                confirmed |= self.rows[1:] >= self.accepted_from
                spikes[-1] = 0
            steps *= confirmed * seeks_steps
            room = int(MOST_LEFT_OUT * len(self.read)) - len(self.left_out)
            if room > 0 and spikes.max() > max(SUSPECT_SPIKE, steps.max()):
                padded = np.pad(spikes, 1)
                peaks = (spikes >= padded[:-2]) & (spikes >= padded[2:])
                peaks &= spikes > max(SUSPECT_SPIKE, steps.max(), spikes.max() / 2)
                self.left_out.update(self.rows[peaks][:room].tolist())
                self._refit()
            elif steps.max() > SUSPECT_STEP and len(self.steps) < most_steps:
                step = int(self.rows[1 + steps.argmax()])
                self.steps.append(step)
                self._refit()
                if self._step_scores()[step] < SUSPECT_SPIKE:
                    seeks_steps = False
            else:
                return

    def _date_steps(self) -> None:
        """A step's first readings may have been taken for spikes."""
        departures, steps = self._departures(), []
        for step, size in self._step_sizes().items():
            earlier = [] if step in self.accepted_steps else self.read[self.read < step].tolist()
            for row in reversed(earlier):
                if abs(departures.get(row, 0) - size) > abs(size) / 3:
                    break
                self.left_out.discard(row)
                step = row
            steps.append(step)
        if steps != self.steps:
            self.steps = steps
            self._refit()

    def _join_excursions(self) -> bool:
        """Steps that soon cancel leave the datum as it was."""
        sizes = {x: size for x, size in self._step_sizes().items() if x not in self.accepted_steps}
        while sizes:
            first = min(sizes)
            total = np.cumsum(list(sizes.values()))
            over = np.abs(total) < np.maximum.accumulate(np.abs(total)) / 4
            end = list(sizes)[over.argmax()]
            within = self.rows[(self.rows >= first) & (self.rows < end)]
            if over.any() and (end - first <= EXCURSION_DAYS or len(within) <= CONFIRMING_READINGS):
                self.left_out.update(within.tolist())
                self.steps = [
                    x for x in self.steps if x in self.accepted_steps or not first <= x <= end
                ]
                sizes = {step: size for step, size in sizes.items() if step > end}
            else:
                del sizes[first]
        if joined := len(self.rows) + len(self.left_out) > len(self.read):
            self._refit()
        return joined

    def _settle(self) -> Trend:
        """Clears the suspects that do not stand out, until all that remain do."""
        while True:
            levels, readings = self._levels(), self.readings[self.rows]
            trend = levels.find_creep(readings, self.steps)
            if trend.onsets != self.onsets:
                self.onsets = trend.onsets
                self._refit()
            least = LEAST_SIZE * levels.scatter(trend)
            sizes, scores = self._step_sizes(), self._step_scores()
            steps = [
                step
                for step, lasting in zip(
                    self.steps, levels.step_scores(readings, trend), strict=False
                )
                if step in self.accepted_steps
                or scores[step] > GROSS
                or (
                    scores[step] > SIGNIFICANT
                    and abs(sizes[step]) > least
                    and lasting * np.sign(sizes[step]) > LASTING
                    and not self._is_in_surge(step, sizes[step])
                )
            ]
            least = min(GROSS * self.surprise, max(SIGNIFICANT * self.surprise, least))
            left_out = {row for row, size in self._departures().items() if abs(size) > least}
            left_out |= self.bad_spells & self.left_out
            if (steps, left_out) == (self.steps, self.left_out):
                return trend
            self.steps, self.left_out = steps, left_out
            self._refit()

    def _is_in_surge(self, step: int, size: float) -> bool:
        """A slope moves so in the rains. To take out the fastest change would hide that it does."""
        changes = np.pad(np.diff(self._corrected(self.rows)), 1) / size
        place = np.searchsorted(self.rows, step)
        return bool(changes[[place - 1, place + 1]].min() > SURGE_SHARE)

    def _take_accepted_step(self, row: int) -> None:
        """An accepted alert may be a step too small to be found unprompted."""
        scores = np.abs(np.divide(*self.fit.step_scores)) / self.noise * (self.rows[1:] >= row)
        if max([-1, *self.steps]) < row and scores.max() > SUSPECT_STEP:
            self.steps.append(int(self.rows[1 + scores.argmax()]))
            self._refit()

    def _levels(self) -> Levels:
        loads = self.terms.loads
        terms = self.terms.values[self.rows, loads]
        return Levels(self.rows, terms, self.fit.penalties[loads], self.surprise)

    def _step_sizes(self) -> dict[int, float]:
        return dict(zip(self.steps, self.fit.weights[len(self.terms.groups) :], strict=False))

    def _step_scores(self) -> dict[int, float]:
        scores = np.abs(self.fit.weights) / np.sqrt(np.diag(self.fit.covariance)) / self.noise
        return dict(zip(self.steps, scores[len(self.terms.groups) :], strict=False))

    def _without_steps(self, rows: np.ndarray) -> np.ndarray:
        steps = self._step_sizes().items()
        return self.readings[rows] - sum(size * (rows >= step) for step, size in steps)

    def _corrected(self, rows: np.ndarray) -> np.ndarray:
        loads = self.terms.loads
        return self._without_steps(rows) - self.terms.values[rows, loads] @ self.fit.weights[loads]

    def _departures(self) -> dict[int, float]:
        """Of each reading that is left out, from the line between its neighbours."""
        out = np.array(sorted(self.left_out), int)
        around = np.interp(out, self.rows, self._corrected(self.rows))
        return dict(zip(out.tolist(), self._corrected(out) - around, strict=True))
