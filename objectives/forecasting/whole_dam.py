"""From a model of the searched points to one of the whole dam, in which none blocks another.

A point that the shared periods do not suit gets a simple model on periods of its own, or is left
out with the reason.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from objectives import instruments
from objectives.forecasting.assembly import Assembly
from objectives.forecasting.bands import Bands
from objectives.forecasting.forecaster import Forecaster
from objectives.forecasting.held_out import unmeasured
from objectives.forecasting.load_envelope import LoadEnvelope
from objectives.forecasting.own_fit import first_own_fit, own_fit
from objectives.model import Model
from objectives.record import Record
from objectives.screening.faults import Fault, leave_out


def whole_dam(searched: Forecaster, whole: Record, stop: int) -> Forecaster:
    """From a model of some of the points of `whole`. Own periods end before row `stop`."""
    known = whole.until(stop)
    left_out = _left_out(known, searched.record.roles.points)
    return _completed(searched, whole, known, left_out, {}, None)


def refitted(
    old: Forecaster,
    whole: Record,
    stop: int,
    faults: tuple[Fault, ...] | None,
    held: Collection[str] = (),
) -> Forecaster:
    """The same parameters on the rows before `stop`, with as many days held out.

    `faults` are those of the points that have a model. `held` ones keep their former faults and
    bands, and are fitted no further.
    """
    searched, known = _searched_again(old, whole, stop, faults, held), whole.until(stop)
    left_out = _left_out(known, [*old.searched_points, *held])
    sources = dict.fromkeys(held, old)
    return _completed(searched, whole, known, left_out, sources, faults, old.record.roles.points)


def rescreened(old: Forecaster, faults: tuple[Fault, ...]) -> Forecaster:
    """The same model of the same readings, without these faults."""
    known = old.fitted_record
    searched = _searched_again(old, known, old.fitted_rows, faults, ())
    new = _completed(searched, known, known, {}, {}, faults, known.roles.points)
    kept = {name: getattr(old, name) for name in ("record", "whole", "left_out", "silent_since")}
    return replace(new, own_fitted_rows=new.own_fitted_rows | old.own_fitted_rows, **kept)


def _searched_again(
    old: Forecaster,
    whole: Record,
    stop: int,
    faults: tuple[Fault, ...] | None,
    held: Collection[str],
) -> Forecaster:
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
    return replace(new, record=record, data=old.data, models=old.models)


def _completed(
    searched: Forecaster,
    whole: Record,
    known: Record,
    left_out: dict[str, str],
    held: Mapping[str, Forecaster],
    faults: tuple[Fault, ...] | None,
    watched: Collection[str] = (),
) -> Forecaster:
    """With a model for every point that is not left out.

    Args:
        searched: A model of some of the points.
        whole: The record of all points.
        known: The part of it that may be fitted.
        left_out: The reason for each point that gets none.
        held: The former model of each point that keeps it.
        faults: Those of the `watched` points.
        watched: The points that had a model before, which has judged their last readings.
    """
    shared = searched.record.roles.points
    fitted = leave_out(searched.faults or (), searched.record.until(searched.fitted_rows))
    lacking = unmeasured(fitted, searched.held_out(searched.fitted_rows))
    sources: dict[str, Forecaster] = {}
    for point in (point for point in whole.roles.points if point not in left_out):
        if point in held:
            sources[point] = held[point]
        elif point in shared and not lacking[shared.index(point)]:
            sources[point] = searched
        elif point in watched:
            sources[point] = own_fit(searched, known.only([point]), faults)
        else:
            sources[point] = first_own_fit(searched, known.only([point]))
    silent = {
        point: known.dates[np.flatnonzero(~np.isnan(readings))[-1]].date()
        for point, readings in zip(known.roles.points, known.readings.T, strict=True)
        if point in sources and instruments.is_dead(readings)
    }
    model = replace(searched, left_out=left_out, silent_since=silent)
    if whole.roles.points == shared and all(each is searched for each in sources.values()):
        return model
    return _joined(model, sources, whole)


def _left_out(record: Record, but_for: Collection[str]) -> dict[str, str]:
    others = ((p, place) for place, p in enumerate(record.roles.points) if p not in but_for)
    return {point: why for point, place in others if (why := _why_no_model(record, place))}


def _why_no_model(record: Record, place: int) -> str | None:
    readings, point = record.readings[:, place], record.roles.points[place]
    if reason := instruments.why_worthless(readings):
        return reason
    if instruments.is_dead(readings):
        return f"has not been read since {record.dates[~np.isnan(readings)][-1]:%Y-%m-%d}"
    return instruments.why_unreliable(record, point) or instruments.why_too_new(readings)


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
        only_declared=bool(faults) and not searched.is_screened,
        own_periods=periods,
        own_fitted_rows={p: end for p, end in ends.items() if end != searched.fitted_rows},
    )


def _own_model(model: Model, point: str) -> Model:
    return model.own[point] if isinstance(model, Assembly) else model
