"""From a model of the searched points to one of the whole dam, in which none blocks another.

A point that the shared periods do not suit gets a simple model on periods of its own, or is left
out with the reason.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from objectives import instruments
from objectives.forecasting.assembly import OWN_MODEL, Assembly
from objectives.forecasting.bands import Bands
from objectives.forecasting.forecaster import Forecaster
from objectives.forecasting.held_out import unmeasured
from objectives.forecasting.load_envelope import LoadEnvelope
from objectives.forecasting.model_folder import OwnPeriod
from objectives.model import Model
from objectives.models import model_class
from objectives.record import Record
from objectives.screening.faults import Fault, leave_out
from objectives.screening.search import declared_faults, find_faults


def whole_dam(
    searched: Forecaster,
    whole: Record,
    stop: int,
    faults: tuple[Fault, ...] | None = None,
    old: Forecaster | None = None,
    held: Collection[str] = (),
) -> Forecaster:
    """Own periods end before row `stop`.

    Args:
        searched: A model of some of the points.
        whole: The record of all points.
        stop: The first row that no point is fitted on.
        faults: Those of `old`'s points up to that row. Other points are screened here.
        old: The model that is being refitted.
        held: Those of its points that keep their bands, and are fitted no further.
    """
    known, shared = whole.until(stop), searched.record.roles.points
    fitted = leave_out(searched.faults or (), searched.record.until(searched.fitted_rows))
    lacking = unmeasured(fitted, searched.held_out(searched.fitted_rows))
    modelled = old.record.roles.points if old else shared
    sources: dict[str, Forecaster] = {}
    left_out = {}
    for place, point in enumerate(whole.roles.points):
        if old and point in held:
            sources[point] = old
        elif point in shared and not lacking[shared.index(point)]:
            sources[point] = searched
        elif point not in shared and (reason := _why_no_model(known, place)):
            left_out[point] = reason
        else:
            found = faults if point in modelled else None
            sources[point] = _own_fit(searched, known.only([point]), found)
    silent = {
        point: known.dates[np.flatnonzero(~np.isnan(readings))[-1]].date()
        for point, readings in zip(known.roles.points, known.readings.T, strict=True)
        if point in sources and instruments.is_dead(readings)
    }
    model = replace(searched, left_out=left_out, silent_since=silent)
    if whole.roles.points == shared and all(each is searched for each in sources.values()):
        return model
    return _joined(model, sources, whole)


def _why_no_model(record: Record, place: int) -> str | None:
    readings, point = record.readings[:, place], record.roles.points[place]
    if reason := instruments.why_worthless(readings):
        return reason
    if instruments.is_dead(readings):
        return f"has not been read since {record.dates[~np.isnan(readings)][-1]:%Y-%m-%d}"
    return instruments.why_garbled(record, point) or instruments.why_too_new(readings)


def _own_fit(searched: Forecaster, record: Record, faults: tuple[Fault, ...] | None) -> Forecaster:
    (point,) = record.roles.points
    if faults is not None:
        faults = tuple(fault for fault in faults if fault.point == point)
    elif searched.faults is not None:
        faults = find_faults(record)
    elif not searched.model.is_naive:
        faults = declared_faults(record)
    held_out = instruments.own_held_out(leave_out(faults or (), record).readings[:, 0])
    # Up to its last reading, so that one that is left out at the end is not judged as new.
    held_out = range(held_out.start, int(record.read_rows[-1]) + 1)
    model = model_class(OWN_MODEL)({}, searched.model.setup)
    own = Forecaster.calibrate(OWN_MODEL, model, record, held_out, faults)
    period = OwnPeriod(params=model.params, held_out_from=held_out.start)
    return replace(own, own_periods={point: period})


def _joined(searched: Forecaster, sources: Mapping[str, Forecaster], whole: Record) -> Forecaster:
    """Each point takes all that is its own from its source."""
    columns = [(each, each.record.roles.points.index(point)) for point, each in sources.items()]
    periods = {p: each.own_periods[p] for p, each in sources.items() if p in each.own_periods}
    own = {point: _own_model(sources[point].model, point) for point in periods}
    ends = {point: each.fitted_rows_of(point) for point, each in sources.items()}
    faults = [f for point, each in sources.items() for f in each.faults or () if f.point == point]
    leads = len(searched.bands.scale)

    def bands(name: str) -> Bands | None:
        if (shared := getattr(searched, name)) is None:
            return None
        return Bands.joined([(getattr(e, name), i) for e, i in columns], leads, shared)

    def envelope(side: str) -> np.ndarray:
        return np.array([getattr(each.envelope, side)[place] for each, place in columns])

    return replace(
        searched,
        model=Assembly(searched.model, searched.record.roles.points, own),
        record=whole.only(list(sources)),
        whole=whole,
        bands=bands("bands") or searched.bands,
        load_bands=bands("load_bands"),
        envelope=LoadEnvelope(envelope("low"), envelope("high")),
        faults=None if searched.faults is None and not faults else tuple(faults),
        own_periods=periods,
        own_fitted_rows={p: end for p, end in ends.items() if end != searched.fitted_rows},
    )


def _own_model(model: Model, point: str) -> Model:
    return model.own[point] if isinstance(model, Assembly) else model


def refitted(
    old: Forecaster,
    whole: Record,
    stop: int,
    faults: tuple[Fault, ...] | None,
    held: Collection[str] = (),
    own_stop: int | None = None,
) -> Forecaster:
    """The same parameters on the rows before `stop`, with as many days held out.

    `faults` are those of the points that have a model, and `held` ones keep their former faults.
    Own periods end before `own_stop`, if it is given.
    """
    model, points = old.searched_model, old.searched_points
    record = whole.only(points)
    readings = record.readings.copy()
    for point in set(held) & set(points):
        readings[old.fitted_rows_of(point) :, points.index(point)] = np.nan
    own = None
    if faults is not None:
        own = tuple(f for f in old.faults or () if f.point in held and f.point in points)
        own += tuple(f for f in faults if f.point not in held and f.point in points)
    fresh = old.models.build(old.name, model.params, model.setup)
    new = Forecaster.calibrate(
        old.name, fresh, replace(record, readings=readings), old.held_out(stop), own
    )
    new = replace(new, record=record, data=old.data, models=old.models)
    return whole_dam(new, whole, own_stop or stop, faults, old, held)
