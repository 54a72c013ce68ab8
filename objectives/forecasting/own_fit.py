"""A simple model of one point, on periods of its own. Each record here holds only that point."""

from dataclasses import replace

import numpy as np

from objectives import instruments
from objectives.forecasting.assembly import OWN_MODEL
from objectives.forecasting.forecaster import Forecaster
from objectives.forecasting.model_folder import OwnPeriod
from objectives.models import model_class
from objectives.record import Record
from objectives.screening.changes import resolution
from objectives.screening.faults import Fault, leave_out, mend
from objectives.screening.search import declared_faults, find_faults

TRIAL_DAYS, LEAST_ON_TRIAL, MOST_ON_TRIAL = (180, 90), 2, 1 / 3
"""The last days that an earlier fit judges; at least so many readings, and at most this share."""
DEPARTING_WIDTHS = 2.5
"""As far as a check's alert."""


def own_fit(
    searched: Forecaster,
    record: Record,
    faults: tuple[Fault, ...] | None = None,
    history: bool = True,
) -> Forecaster:
    """On all its readings. Unless `faults` are given, it is screened if `searched` is."""
    (point,) = record.roles.points
    if faults is not None:
        faults = tuple(fault for fault in faults if fault.point == point)
    elif searched.is_screened:
        faults = find_faults(record)
    elif not searched.model.is_naive:
        faults = declared_faults(record)
    held_out = instruments.own_held_out(leave_out(faults or (), record).readings[:, 0])
    # Up to its last reading, so that one that is left out at the end is not judged as new.
    held_out = range(held_out.start, int(record.read_rows[-1]) + 1)
    setup = searched.model.setup
    model = model_class(OWN_MODEL)({}, replace(setup, history=setup.history and history))
    own = Forecaster.calibrate(OWN_MODEL, model, record, held_out, faults)
    period = OwnPeriod(params=model.params, held_out_from=held_out.start)
    return replace(own, own_periods={point: period})


def first_own_fit(searched: Forecaster, record: Record) -> Forecaster:
    """No model has judged its last readings. If they run away, a fit must not learn that."""
    departure = _departure(searched, record)
    if departure is None:
        return own_fit(searched, record)
    own = own_fit(searched, record.until(departure))
    periods = {p: x.model_copy(update={"departs": True}) for p, x in own.own_periods.items()}
    return replace(own, own_periods=periods)


def _departure(searched: Forecaster, record: Record) -> int | None:
    rows = record.read_rows
    is_watched = searched.load_bands and not instruments.is_dead(record.readings[:, 0])
    if not is_watched or len(rows) < instruments.LEAST_OWN_READINGS:
        return None
    recent = (int((rows > rows[-1] - days).sum()) for days in TRIAL_DAYS)
    counts = {min(max(count, LEAST_ON_TRIAL), int(MOST_ON_TRIAL * len(rows))) for count in recent}
    # The shorter trial has the better fit, and the longer one sees what began sooner.
    found = (_departure_among(searched, record, rows[-count:]) for count in sorted(counts))
    return next(filter(None, found), None)


def _departure_among(searched: Forecaster, record: Record, tried: np.ndarray) -> int | None:
    """The row since which it is beyond the band of a fit without these, if it ends far beyond."""
    earlier = own_fit(searched, record.until(tried[0]), history=False)
    period = range(tried[0], tried[-1] + 1)
    mended = mend((*(earlier.faults or ()), *earlier.later_steps(record)), record)
    errors = mended.readings[period] - earlier.model.forecast(record.hide_readings_from(0), period)
    width = max(earlier.bands.half_widths(np.ones((1, 1)))[0, 0], resolution(record.readings[:, 0]))
    widths = errors[tried - tried[0], 0] / width
    if not abs(widths[-1]) > DEPARTING_WIDTHS:
        return None
    within = np.flatnonzero(widths * np.sign(widths[-1]) <= 1)
    return int(tried[within.max(initial=-1) + 1])
