"""What is declared of a saved model's instruments after it was fitted."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date

import numpy as np

from objectives.forecasting.forecaster import Forecaster
from objectives.instruments import LEAST_READINGS
from objectives.new_zeros import new_zeros
from objectives.reading import DataSettings, Update
from objectives.reading.notes import listing
from objectives.record import Record
from objectives.screening.faults import Fault
from objectives.screening.naming import describe


def absorbing(model: Forecaster, record: Record, notify: Callable[[str], object]) -> Forecaster:
    """The model with a step for each new zero that no fitted reading follows.

    Its size is the declared one, or is measured from the first readings after it in `record`.
    """
    withdrawn = [
        fault
        for fault in model.faults or ()
        if fault.declared
        and fault.declared not in record.events.get(fault.point, ())
        and model.last_fitted_rows[fault.point] < record.row(fault.first)
    ]
    if withdrawn:
        model = replace(model, faults=tuple(f for f in model.faults or () if f not in withdrawn))
    steps = model.later_steps(record)
    if steps:
        model = replace(model, faults=(*(model.faults or ()), *steps))
        named = listing(f"{step.point} has {describe(step, steps, record)}" for step in steps)
        notify(f"Taken into account: {named}.")
    if not model.model.is_naive and (unfitted := listing(_fitted_without(model, record))):
        notify(
            f"Declared within the fitted history, and fitted from the next refit on: {unfitted}."
        )
    return model


def _fitted_without(model: Forecaster, record: Record) -> Iterator[str]:
    """The events for which the model has no step, neither declared nor found."""
    for zero in new_zeros(record):
        steps = (f for f in model.faults or () if (f.point, f.kind) == (zero.point, "step"))
        if zero.row <= model.last_fitted_rows[zero.point] and not any(
            zero.row <= record.row(step.first) <= zero.first for step in steps
        ):
            yield f"the {zero.event.kind} of {zero.point} on {zero.event.date}"


def sets_a_zero(faults: tuple[Fault, ...], record: Record) -> np.ndarray:
    """[day, point]: whether a reading measured a new zero, and so says nothing of the dam."""
    marked = np.zeros(record.readings.shape, bool)
    for fault in faults:
        if fault.measured_until:
            rows = slice(record.row(fault.first), record.row(fault.measured_until) + 1)
            marked[rows, record.roles.points.index(fault.point)] = True
    return marked


def is_declared_retired(data: DataSettings | None, point: str, day: date) -> bool:
    """In its table, or by an exclusion without an end."""
    return data is not None and (
        data.of_point(point).is_retired_on(day)
        or any(each.start <= day < each.end == date.max for each in data.exclusions_of(point))
    )


def in_service(update: Update, model: Forecaster) -> Update:
    """Without the readings that were stored before their point was declared retired.

    The search's model cannot lose a point, so one that would be left with too few keeps them.
    """
    days, record = dict(model.data.retirements if model.data else {}), update.record
    for point in days.keys() & set(model.searched_points):
        left = record.readings[: max(record.row(days[point]), 0), record.roles.points.index(point)]
        if (~np.isnan(left)).sum() < LEAST_READINGS["training"]:
            del days[point]
    whole = update.whole and update.whole.without_readings_from(days)
    return replace(update, record=record.without_readings_from(days), whole=whole)
