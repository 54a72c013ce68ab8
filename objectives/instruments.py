"""What one instrument's readings are good for. They come by day, NaN where unread."""

import numpy as np
from scipy.ndimage import median_filter

from objectives.lags import smooth
from objectives.record import Record

LEAST_READINGS = {"training": 20, "validation": 5}
LEAST_SPAN_DAYS = 360
"""A model that has not seen every season cannot tell the next one from a fault."""
LEAST_OWN_READINGS, OWN_HELD_OUT_SHARE = 16, 0.25
DEAD_DAYS, DEAD_INTERVALS = 365, 3
NEIGHBOURS, STORM_DAYS = 11, 3
USUAL_QUANTILE, GROSS_MULTIPLE = 0.3, 15
"""Together about six standard deviations, however many of the readings are wrong."""
MOST_GROSS_SHARE = 0.15
"""Screening takes out fewer than this. More would widen the bands until nothing shows."""


def why_worthless(readings: np.ndarray) -> str | None:
    values = readings[~np.isnan(readings)]
    if not len(values):
        return "has no readings"
    return f"is always {values[0]:g}" if len(values) > 1 and not np.ptp(values) else None


def why_garbled(record: Record, point: str) -> str | None:
    """A gross error is far from its neighbours, both for this gauge and for all that it moves."""
    readings = record.readings[:, record.roles.points.index(point)]
    values = readings[read := ~np.isnan(readings)]
    if len(values) < NEIGHBOURS or not np.ptp(values):
        return None
    course = median_filter(values, NEIGHBOURS, mode="mirror")
    apart = np.abs(values - course)
    usual = np.quantile(apart[apart > 0], USUAL_QUANTILE) if apart.any() else 0
    # Where all other readings lie on their course, the errors are not the usual scatter.
    usual = min(usual, np.median(np.abs(np.diff(values))) or usual)
    is_gross = apart > max(GROSS_MULTIPLE * usual, np.ptp(np.quantile(course, [0.25, 0.75])))
    # The peak after a storm is no error.
    if record.roles.rainfall:
        wetness = smooth(record.load_columns(*record.roles.rainfall).sum(axis=1), STORM_DAYS)[read]
        is_gross = is_gross[wetness <= np.median(wetness)]
    elif record.is_flow(point):
        is_gross &= values < course
    share = is_gross.mean()
    return f"has gross errors in {share:.0%} of its readings" if share > MOST_GROSS_SHARE else None


def usual_interval(read_rows: np.ndarray) -> float:
    """In days, between the last readings."""
    return float(np.median(np.diff(read_rows[-11:]))) if len(read_rows) > 1 else 0.0


def is_dead(readings: np.ndarray) -> bool:
    """Whether it was read once, and has long been silent on the last day."""
    rows = np.flatnonzero(~np.isnan(readings))
    longest = max(DEAD_DAYS, DEAD_INTERVALS * usual_interval(rows))
    return bool(len(rows) and len(readings) - 1 - rows[-1] > longest)


def why_too_new(readings: np.ndarray) -> str | None:
    """For a model on periods of its own."""
    rows, least = np.flatnonzero(~np.isnan(readings)), LEAST_OWN_READINGS
    if len(rows) < least:
        return f"has only {len(rows)} of the {least} readings that a model needs"
    if (span := np.ptp(rows) + usual_interval(rows)) < LEAST_SPAN_DAYS:
        return f"has been read for only {span:.0f} days, and a model needs a year"
    return None


def own_held_out(readings: np.ndarray) -> range:
    """The rows of its last readings, on which its bands are measured."""
    rows = np.flatnonzero(~np.isnan(readings))
    count = max(round(OWN_HELD_OUT_SHARE * len(rows)), LEAST_READINGS["validation"])
    return range(int(rows[-count]), int(rows[-1]) + 1)
