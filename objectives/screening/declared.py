"""Declared re-zeros and replacements as steps, each of its given or measured size."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from objectives.features.factors import Factors
from objectives.new_zeros import NewZero
from objectives.record import Record
from objectives.screening.changes import ChangeFit, Terms, resolution, robust_scale
from objectives.screening.faults import Fault, mend, offsets
from objectives.screening.point_search import LEAST_READINGS, faults_of
from objectives.threads import one_thread

AGREEING = 4.0
"""Standard deviations within which a later reading helps the first to measure a new zero."""
RECENT_READINGS = 1000


def declared_steps(
    zeros: Iterable[NewZero],
    record: Record,
    known: Sequence[Fault] = (),
    fitted_rows: Mapping[str, int] | None = None,
) -> tuple[Fault, ...]:
    """No size depends on a reading after the first few. Without one, an unsized event has no step.

    Args:
        zeros: Those of the record that are wanted.
        record: The readings as they were read.
        known: The faults that a model is fitted without.
        fitted_rows: Where that model's fit of each point ends, if there is one.
    """
    steps: list[Fault] = []
    for zero in zeros:
        size, until = zero.event.size, None
        if size is None and len(zero.measuring):
            own = [fault for fault in (*known, *steps) if fault.point == zero.point]
            end = fitted_rows[zero.point] if fitted_rows else 0
            size, last = _measure(zero, record.only([zero.point]), own, end)
            until = record.dates[last].date()
        if size is not None:
            day = zero.event.date
            step = Fault(point=zero.point, kind="step", first=day, last=day, size=size)
            steps.append(step.model_copy(update={"declared": zero.event, "measured_until": until}))
    return tuple(steps)


def _measure(
    zero: NewZero, record: Record, known: Sequence[Fault], fitted_rows: int
) -> tuple[float, int]:
    """The size, and the row of the last reading that it rests on."""
    after, first = zero.measuring, int(zero.measuring[0])
    record = record.until(after[-1] + 1)
    terms = Terms.of(record, Factors.fit(record.until(first + 1)))
    record = replace(record, readings=record.readings - offsets(known, record))
    values = _without_faults(record, terms, first, fitted_rows)
    before = np.flatnonzero(~np.isnan(values[:first]))[-RECENT_READINGS:]
    if len(before) < LEAST_READINGS or not np.ptp(values[before]):
        return float(values[first] - values[before[-1]]), first

    def fit(used: np.ndarray) -> ChangeFit:
        rows = np.append(before, used)
        with one_thread():
            return ChangeFit.of(terms, rows, values[rows], rows >= first)

    alone = fit(after[:1])
    scatter = robust_scale(alone.surprises) * np.sqrt(alone.surprise_variance)
    corrected = values[after] - terms.values[after] @ alone.weights[:-1]
    tolerance = max(AGREEING * scatter, resolution(values[before]))
    if first == zero.row and first + 1 in after:
        # A logger's mean on the day itself lies between the former zero and the new one.
        rest = corrected[1] - corrected[0]
        if abs(rest) > tolerance and alone.weights[-1] * np.sign(rest) > -tolerance:
            after, corrected = after[1:], corrected[1:]
    used = after[np.logical_and.accumulate(np.abs(corrected - corrected[0]) <= tolerance)]
    return float((alone if used[-1] == first else fit(used)).weights[-1]), int(used[-1])


def _without_faults(record: Record, terms: Terms, first: int, fitted_rows: int) -> np.ndarray:
    """An instrument is often replaced because it has failed, so its last readings may be wrong."""
    readings = record.readings[:, 0]
    faults = faults_of(record, terms, 0, np.flatnonzero(~np.isnan(readings[:first])))
    # A step that a model does not know would stay in its errors: measure from before it.
    unknown = [f for f in faults if f.kind == "step" and 0 < fitted_rows <= record.row(f.first)]
    values = mend([f for f in faults if f.kind != "creep"], record).readings[:, 0].copy()
    if unknown:
        values += offsets(unknown, record)[:, 0]
        values[record.row(unknown[0].first) : first] = np.nan
    return values
