"""The faults of a history: the steps that are declared, and what a search finds beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from objectives.features.factors import Factors
from objectives.new_zeros import new_zeros
from objectives.record import Record
from objectives.screening.changes import Terms
from objectives.screening.declared import declared_steps
from objectives.screening.faults import Fault, offsets
from objectives.screening.point_search import faults_of


def find_faults(
    record: Record,
    accepted_steps: Sequence[Fault] = (),
    accepted_from: Mapping[str, int] | None = None,
    scored_from: int | None = None,
) -> tuple[Fault, ...]:
    """The faults of all the record's readings.

    `accepted_steps` are kept whatever their size. `accepted_from` gives a row for each point
    whose latest readings a user has accepted: whatever they show from there on is a step.
    A new zero is measured from all readings, or from its first few if it lies in the rows from
    `scored_from` on, where no forecast may depend on a later reading.
    """
    terms = Terms.of(record, Factors.fit(record))
    zeros = [zero for zero in new_zeros(record) if len(zero.measuring)]
    declared = list(zip(zeros, declared_steps(zeros, record), strict=True))
    record = replace(record, readings=record.readings - offsets([f for _, f in declared], record))
    faults: list[Fault] = []
    for place, point in enumerate(record.roles.points):
        own = [(zero.first, step) for zero, step in declared if step.point == point]
        to_refine = {
            int(first): step
            for first, step in own
            if step.measured_until and first < (scored_from or len(record))
        }
        given = [record.row(s.first) for s in accepted_steps if s.point == point and not s.declared]
        rows = np.flatnonzero(~np.isnan(record.readings[:, place]))
        since = (accepted_from or {}).get(point)
        found = faults_of(record, terms, place, rows, [*given, *to_refine], since)
        steps = [step for _, step in own]
        for rest in [f for f in found if f.kind == "step" and record.row(f.first) in to_refine]:
            step = to_refine[record.row(rest.first)]
            better = {"size": step.size + rest.size, "measured_until": None}
            steps[steps.index(step)] = step.model_copy(update=better)
            found.remove(rest)
        faults += sorted(steps + found, key=lambda fault: fault.first)
    return tuple(faults)


def declared_faults(record: Record, scored_from: int | None = None) -> tuple[Fault, ...] | None:
    """For a history that is not screened: only its declared steps, or None if it has none."""
    points = [point for point in record.roles.points if record.events.get(point)]
    found = find_faults(record.only(points), scored_from=scored_from) if points else ()
    return tuple(fault for fault in found if fault.declared) or None
