"""The same model and parameters, fitted on newer readings."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.forecasting.forecaster import Forecaster
from objectives.forecasting.whole_dam import refitted
from objectives.instruments import is_dead, stuck_rows
from objectives.monitoring import new_data
from objectives.monitoring.alert_spells import departures, lasting_jumps, spells
from objectives.monitoring.check_bands import CheckBands
from objectives.monitoring.checking import Check
from objectives.monitoring.declarations import absorbing, in_service, is_declared_retired
from objectives.monitoring.new_data import Day, Notify, Source
from objectives.reading import Update
from objectives.reading.notes import listing
from objectives.record import Record
from objectives.screening.faults import Fault, leave_out
from objectives.screening.naming import describe
from objectives.screening.search import find_faults

MOST_WIDENING = 1.5
MOST_SPEED_UP = 1.3
"""Creep that is faster than accepted by this factor must be accepted again."""
MOST_HELD_SHARE = 0.1
"""Of the points. With more in alert it may be the dam that moves, and a user must decide."""
_WAYS_OUT = (
    "Stop before that with --until DATE, refit the other points with --hold-alerts or, once the "
    "cause is known, pass --accept-alerts."
)


def refit(
    model: Forecaster,
    *sources: Source,
    until: Day | None = None,
    accept_alerts: bool = False,
    hold_alerts: bool = False,
    day_first: bool | None = None,
    notify: Notify = warnings.warn,
) -> Forecaster:
    """A new model. Its bands come from its last days, as many as the validation period had.

    Alerts that are over are left out. One that stands is refused or, once accepted, is a step.
    Among many points, the few in alert are held as they were, and the others refitted.

    Args:
        model: As for `predict`, like `sources`, `day_first` and `notify`.
        until: No reading after this day is fitted.
        accept_alerts: Take the alerts that stand as explained: steps or creep.
        hold_alerts: Hold the points in alert however many they are.
    """
    model = new_data.screened(model, notify)
    update = replace(new_data.unchanged(model.record), whole=model.whole)
    if sources:
        update = new_data.lay_over(model, sources, day_first, bridge_gaps=True)
        for note in update.notes:
            notify(note)
        model = model.without_late_readings(model.record, update.record)
    update = in_service(update, model)
    model = absorbing(model, update.record, lambda _: None)
    whole = new_data.with_known_loads(update.whole or update.record, notify)
    record = whole.only(model.record.roles.points)
    stop = _last_row(model, whole, until, accept_alerts) + 1
    alerts, standing = _alerts(model, update, stop)
    most_held = len(record.roles.points) * (1 if hold_alerts else MOST_HELD_SHARE)
    retired = _out_of_service(model, record.until(stop))
    if len(blocking := [x for x in standing if x not in retired]) > most_held and not accept_alerts:
        since = (f"{point} since {record.dates[standing[point]]:%Y-%m-%d}" for point in blocking)
        raise InputError(
            f"the last readings are in alert, have not returned from one or are stuck "
            f"({listing(since)}), and a refit would learn them as normal. {_WAYS_OUT}"
        )

    faults, held = None, []
    if not model.model.is_naive:
        faults, steps = _faults(model, record.until(stop), standing, accept_alerts)
        if not accept_alerts:
            held = list(dict.fromkeys([*standing, *(step.point for step in steps)]))
            if len(set(held) - retired) > most_held:
                steps = [step for step in steps if step.point not in retired]
                named = listing(f"{s.point} shows {describe(s, faults, record)}" for s in steps)
                raise InputError(
                    f"{named}, and a refit would take that as the new normal. {_WAYS_OUT}"
                )
            faults += _alerts_left_out(alerts, faults)
    new = refitted(model, whole, stop, faults, held)
    for note in _changes(model, new, [point for point in held if point not in retired]):
        notify(note)
    return _with_bands_held(new, model, standing.keys() - held)


def _last_row(model: Forecaster, record: Record, until: Day | None, accept: bool) -> int:
    read = record.read_rows
    last = int(
        read[read <= (new_data.row_of(record, until) if until else len(record))].max(initial=0)
    )
    has_more_to_accept = bool(model.held_points) or _has_creep_to_accept(model)
    if last + 1 < model.fitted_rows + (not (accept and has_more_to_accept)):
        raise InputError(
            f"the model is fitted on all up to {model.last_fitted_day:%Y-%m-%d}, "
            f"and there is no later reading to fit{' before --until' if until else ''}."
        )
    return last


def _out_of_service(model: Forecaster, record: Record) -> set[str]:
    """An instrument often fails before it ends. Its last alert is held, and stops no refit."""
    return {
        point
        for point, readings in zip(record.roles.points, record.readings.T, strict=True)
        if is_dead(readings) or is_declared_retired(model.data, point, record.dates[-1].date())
    }


def _alerts(
    model: Forecaster, update: Update, stop: int
) -> tuple[dict[str, list[pd.DataFrame]], dict[str, int]]:
    """Each point's spells that are over, and the row on which one that stands began."""
    alerts: dict[str, list[pd.DataFrame]] = {}
    standing: dict[str, int] = {}
    record, first = update.record, min(map(model.fitted_rows_of, update.record.roles.points))
    if not model.load_bands or stop <= first:
        return alerts, standing
    judged = Check(
        model, record, range(min(model.fitted_rows, stop - 1), stop), update=update
    ).judged
    for point, own in judged.groupby("point", sort=False):
        own = own[own["date"] > record.dates[model.fitted_rows_of(point) - 1]]
        alerts[point] = spells(own) if len(own) else []
        if alerts[point] and alerts[point][-1].index[-1] == own.index[-1]:
            standing[point] = record.row(alerts[point].pop()["date"].iloc[0])
        if len(own) and (lasting := lasting_jumps(own)):
            standing[point] = record.row(lasting[0]["date"].iloc[0])
        if len(own) and len(stuck := stuck_rows(record.until(stop), point)):
            standing.setdefault(point, max(int(stuck[0]), model.fitted_rows_of(point)))
    return alerts, standing


def _changes(old: Forecaster, new: Forecaster, held: Sequence[str]) -> Iterator[str]:
    faults = new.faults or ()
    fresh: dict[str, list[str]] = {}
    for fault in faults:
        is_known = fault.point in old.record.roles.points
        is_fitted = new.record.row(fault.first) < new.fitted_rows_of(fault.point)
        if not is_known or (
            is_fitted and new.record.row(fault.last) >= old.fitted_rows_of(fault.point)
        ):
            fresh.setdefault(fault.point, []).append(describe(fault, faults, new.record))
    for point, named in fresh.items():
        yield f"{point} is fitted without {listing(named)}."
    if held:
        yield (
            "Not refitted, so that their alerts and steps are not learnt as normal: "
            f"{', '.join(held)}. A check goes on judging them as before. Once the cause is known, "
            "declare it under [data.point.NAME], or pass --accept-alerts."
        )
    if added := [point for point in old.left_out if point not in new.left_out]:
        yield f"Now read for long enough, and given a model: {', '.join(added)}."


def _with_bands_held(new: Forecaster, old: Forecaster, accepted: Collection[str]) -> Forecaster:
    """An accepted movement that is neither a step nor creep must not blind the check either."""
    if not (accepted and new.load_bands):
        return new
    before, after = (
        pd.Series(CheckBands(each).from_loads(), each.record.roles.points) for each in (old, new)
    )
    most = MOST_WIDENING * before[list(accepted)].reindex(after.index, fill_value=np.inf)
    share = np.minimum(most / after, 1).to_numpy()
    return replace(new, load_bands=replace(new.load_bands, scale=new.load_bands.scale * share))


def _has_creep_to_accept(model: Forecaster) -> bool:
    return any(fault.kind == "creep" and not fault.accepted for fault in model.faults or ())


def _faults(
    model: Forecaster, record: Record, standing: dict[str, int], accept: bool
) -> tuple[tuple[Fault, ...], list[Fault]]:
    """All faults, and the steps among the new readings.

    The whole history is screened anew. What was accepted or left out before stays so.
    """
    before = model.faults or ()
    unlearnt = [fault for fault in before if fault.kind == "alert"]
    steps = [fault for fault in before if fault.kind == "step" and fault.accepted]
    found = find_faults(leave_out(unlearnt, record), steps, standing)
    new = [
        f
        for f in found
        if f.kind == "step"
        and not f.declared
        and record.row(f.first) >= model.fitted_rows_of(f.point)
    ]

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

    return (*(fault.model_copy(update=acceptance(fault)) for fault in found), *unlearnt), new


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
