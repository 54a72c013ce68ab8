"""The same model and parameters, fitted on newer readings."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring import new_data
from objectives.monitoring.alert_spells import departures, lasting_jumps, spells
from objectives.monitoring.check_bands import CheckBands
from objectives.monitoring.checking import Check
from objectives.monitoring.new_data import Day, Notify, Source
from objectives.reading.notes import listing
from objectives.record import Record
from objectives.screening.faults import Fault, leave_out
from objectives.screening.naming import describe
from objectives.screening.search import find_faults
from objectives.task import LEAST_READINGS

MOST_WIDENING = 1.5
MOST_SPEED_UP = 1.3
"""Creep that is faster than accepted by this factor must be accepted again."""
_WAYS_OUT = "Stop before that with --until DATE or, once the cause is known, pass --accept-alerts."


def refit(
    model: Forecaster,
    *sources: Source,
    until: Day | None = None,
    accept_alerts: bool = False,
    day_first: bool | None = None,
    notify: Notify = warnings.warn,
) -> Forecaster:
    """A new model. Its bands come from its last days, as many as the validation period had.

    Alerts that are over are left out. One that stands is refused or, once accepted, is a step.

    Args:
        model: As for `predict`, like `sources`, `day_first` and `notify`.
        until: No reading after this day is fitted.
        accept_alerts: Take the alerts that stand as explained: steps or creep.
    """
    model = new_data.screened(model, notify)
    update = new_data.unchanged(model.record)
    if sources:
        update = new_data.lay_over(model, sources, day_first, bridge_gaps=True)
        for note in update.notes:
            notify(note)
    record = new_data.with_known_loads(update.record, notify)
    read = record.read_rows
    last = len(record) if until is None else new_data.row_of(record, until)
    stop = int(read[read <= last].max(initial=0)) + 1
    only_accepts = stop == model.fitted_rows and accept_alerts and _has_creep_to_accept(model)
    if stop <= model.fitted_rows and not only_accepts:
        raise InputError(
            f"the model is fitted on all up to {model.last_fitted_day:%Y-%m-%d}, "
            f"and there is no later reading to fit{' before --until' if until else ''}."
        )
    alerts: dict[str, list[pd.DataFrame]] = {}
    standing: dict[str, int] = {}
    if model.load_bands and not only_accepts:
        judged = Check(model, update.record, range(model.fitted_rows, stop), update=update).judged
        for point, own in judged.groupby("point", sort=False):
            alerts[point] = spells(own)
            if alerts[point] and alerts[point][-1].index[-1] == own.index[-1]:
                standing[point] = record.row(alerts[point].pop()["date"].iloc[0])
            if lasting := lasting_jumps(own):
                standing[point] = record.row(lasting[0]["date"].iloc[0])
    if standing and not accept_alerts:
        since = (f"{point} since {record.dates[row]:%Y-%m-%d}" for point, row in standing.items())
        raise InputError(
            f"the last readings are in alert, or have not returned from one ({listing(since)}), "
            f"and a refit would learn them as normal. {_WAYS_OUT}"
        )

    if model.model.is_naive:
        _require_readings(record, model.held_out(stop))
        return model.refitted(record, stop, None)
    faults = _faults(model, record.until(stop), standing, accept_alerts)
    if not accept_alerts:
        faults += _alerts_left_out(alerts, faults)
    _require_readings(leave_out(faults, record), model.held_out(stop))
    for fault in faults:
        if record.row(fault.last) >= model.fitted_rows:
            notify(f"{fault.point} is fitted without {describe(fault, faults, record)}.")
    return _with_bands_held(model.refitted(record, stop, faults), model, standing)


def _with_bands_held(new: Forecaster, old: Forecaster, accepted: Collection[str]) -> Forecaster:
    """An accepted movement that is neither a step nor creep must not blind the check either."""
    if not (accepted and new.load_bands):
        return new
    share = MOST_WIDENING * CheckBands(old).from_loads() / CheckBands(new).from_loads()
    share = np.where(np.isin(new.record.roles.points, list(accepted)), np.minimum(share, 1), 1)
    return replace(new, load_bands=replace(new.load_bands, scale=new.load_bands.scale * share))


def _has_creep_to_accept(model: Forecaster) -> bool:
    return any(fault.kind == "creep" and not fault.accepted for fault in model.faults or ())


def _faults(
    model: Forecaster, record: Record, standing: dict[str, int], accept: bool
) -> tuple[Fault, ...]:
    """The whole history is screened anew. What was accepted or left out before stays so."""
    before = model.faults or ()
    unlearnt = [fault for fault in before if fault.kind == "alert"]
    steps = [fault for fault in before if fault.kind == "step" and fault.accepted]
    found = find_faults(leave_out(unlearnt, record), steps, standing)
    new = [f for f in found if f.kind == "step" and record.row(f.first) >= model.fitted_rows]
    if new and not accept:
        named = listing(f"{step.point} shows {describe(step, found, record)}" for step in new)
        raise InputError(f"{named}, and a refit would take that as the new normal. {_WAYS_OUT}")

    def acceptance(fault: Fault) -> dict[str, date | float | None]:
        is_creep = fault.kind == "creep"
        rate = sum(f.size for f in found if (f.point, f.kind) == (fault.point, "creep"))
        if accept and (is_creep or fault in new):
            return {
                "accepted": record.dates[-1].date(),
                "accepted_rate": rate if is_creep else None,
            }
        for old in before:
            if (old.point, old.kind) != (fault.point, fault.kind) or not old.accepted:
                continue
            # Creep is dated and measured anew in each fit, so it is known by its rate.
            is_no_faster = 0 <= rate / (old.accepted_rate or np.nan) < MOST_SPEED_UP or not rate
            if fault.first <= old.accepted and (
                is_no_faster if is_creep else fault.first == old.first
            ):
                return {"accepted": old.accepted, "accepted_rate": old.accepted_rate}
        return {}

    return (*(fault.model_copy(update=acceptance(fault)) for fault in found), *unlearnt)


def _alerts_left_out(
    alerts: dict[str, list[pd.DataFrame]], faults: Sequence[Fault]
) -> tuple[Fault, ...]:
    def uncovered(point: str) -> Iterator[Fault]:
        for spell in alerts[point]:
            first, last = (day.date() for day in spell["date"].iloc[[0, -1]])
            if not any(f.point == point and f.first <= first and last <= f.last for f in faults):
                size = max(departures(spell), key=abs)
                yield Fault(point=point, kind="alert", first=first, last=last, size=size)

    return tuple(fault for point in alerts for fault in uncovered(point))


def _require_readings(record: Record, held_out: range) -> None:
    least = LEAST_READINGS["validation"]
    counts = (~np.isnan(record.readings[held_out])).sum(axis=0)
    for point, count in zip(record.roles.points, counts, strict=True):
        if count < least:
            raise InputError(
                f"point '{point}' has {count} readings that are not in alert since "
                f"{record.dates[held_out.start]:%Y-%m-%d}, and its bands need {least}. "
                "Give an earlier --until, or tune again without the point."
            )
