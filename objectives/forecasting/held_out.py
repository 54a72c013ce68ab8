"""A model's errors on rows that it is not yet fitted on, and then its fit on those too."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, cpu_count, delayed

from objectives.features.latest_readings import latest
from objectives.model import DivergedError, Model, State
from objectives.models.blend import Blend
from objectives.record import Record
from objectives.threads import one_thread

CUTOFFS = 8
"""How often the readings are cut off, to measure the errors beyond the horizon."""
LEAST_MEASURED = 3
FITS_A_PROCESS = 20
"""Starting a process takes as long as a few fits of one point, so it must have this many."""


@dataclass(frozen=True)
class HeldOut:
    """Errors are NaN where there is none."""

    with_history: np.ndarray | None
    """[attempt, day, point]: each reading as predicted from every origin that reaches it, and after
    each cutoff. None with `history = false`."""
    from_loads: np.ndarray | None
    """[day, point] with every reading hidden. None if the model cannot do without."""


def fit_and_measure(model: Model, record: Record, period: range) -> HeldOut:
    """Fit on the rows before the period to measure the errors there, then on the whole record."""
    with one_thread():
        if isinstance(model, Blend):
            return _of_blend(model, record, period)
        model.fit(record.until(period.start))
        with_history = _errors_with_history(model, record, period) if model.setup.history else None
        from_loads = None
        if model.works_from_loads or not model.setup.history:
            blind = record.hide_readings_from(0)
            from_loads = record.readings[period] - model.forecast(blind, period)
        model.fit(record)
        return HeldOut(with_history, from_loads)


def unmeasured(record: Record, period: range) -> np.ndarray:
    """[point]: whether it has too few readings in the period for a band."""
    return np.asarray((~np.isnan(record.readings[period])).sum(axis=0) < LEAST_MEASURED)


def leads_from(readings: np.ndarray, origins: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """[row, point]: the days from each point's last reading before an origin to its row.

    A point that is not yet read counts from the start of the record.
    """
    age = np.minimum(latest(readings)[1][origins], origins[:, None] + 1)
    return (age + (rows - origins)[:, None]).astype(int)


def leads_with_history(record: Record, period: range, horizon: int) -> np.ndarray:
    """Those of `HeldOut.with_history`."""
    rows, (within, cutoffs) = np.array(period), _attempts(period, horizon)
    first = leads_from(record.readings, rows, rows)
    leads = np.zeros((within + len(cutoffs), *first.shape), np.int32)
    for step in range(within):
        leads[step, step:] = first[: len(rows) - step] + step
    for attempt, cutoff in enumerate(cutoffs, within):
        leads[attempt, cutoff:] = first[cutoff] + np.arange(len(rows) - cutoff)[:, None]
    return leads


def _attempts(period: range, horizon: int) -> tuple[int, range]:
    return min(horizon, len(period)), range(0, len(period), -(-len(period) // CUTOFFS))


def _errors_with_history(model: Model, record: Record, period: range) -> np.ndarray:
    rows, (within, cutoffs) = np.array(period), _attempts(period, model.setup.horizon)
    errors = np.full((within + len(cutoffs), *record.readings[period].shape), np.nan)
    predicted = model.predict(record, rows)
    if not np.isfinite(predicted).all():
        raise DivergedError("the model predicts values that are not finite")
    for step in range(within):
        errors[step, step:] = record.readings[rows[step:]] - predicted[: len(rows) - step, step]
    for attempt, cutoff in enumerate(cutoffs, within):
        rest = period[cutoff:]
        blind = model.forecast(record.hide_readings_from(rest.start), rest)
        errors[attempt, cutoff:] = record.readings[rest] - blind
    return errors


def _of_blend(blend: Blend, record: Record, period: range) -> HeldOut:
    """A weighted mean's error is the weighted mean of the errors, so each member can work apart."""
    within, cutoffs = _attempts(period, blend.setup.horizon)
    from_loads = np.zeros(record.readings[period].shape)
    with_history: np.ndarray = np.zeros((within + len(cutoffs), *from_loads.shape))
    weights, load_weights = (blend.weights_of(record, blind) for blind in (False, True))
    for index, own in _measured_members(blend, record, period):
        places = blend.places_of(index, record)
        if own.with_history is not None:
            for total, errors in zip(with_history, own.with_history, strict=True):  # without copies
                total[:, places] += weights[index, places] * errors
        if own.from_loads is not None:
            from_loads[:, places] += load_weights[index, places] * own.from_loads
    return HeldOut(
        with_history if blend.setup.history else None,
        from_loads if blend.works_from_loads else None,
    )


def _measured_members(blend: Blend, record: Record, period: range) -> Iterator[tuple[int, HeldOut]]:
    members = dict(enumerate(blend.members))
    parts = {index: blend.part_of(index, record) for index in members}
    # A user's class may not survive the way to another process.
    apart = [i for i in members if type(members[i]).__module__.startswith("objectives.models.")]
    fits = sum(len(parts[index].roles.points) for index in apart)
    processes = min(cpu_count(), len(apart), fits // FITS_A_PROCESS)
    apart = apart if processes > 1 else []
    jobs = (delayed(_measure_apart)(members[index], parts[index], period) for index in apart)
    results = Parallel(max(processes, 1), return_as="generator", batch_size=1, max_nbytes=None)(
        jobs
    )
    for index in members.keys() - set(apart):
        yield index, fit_and_measure(members[index], parts[index], period)
    for index, (own, state) in zip(apart, results, strict=True):
        members[index].restore(state)
        yield index, own


def _measure_apart(model: Model, record: Record, period: range) -> tuple[HeldOut, State]:
    return fit_and_measure(model, record, period), model.state()
