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
LEAST_STUCK, MOST_STUCK_SHARE = 4, 1 / 3


def why_worthless(readings: np.ndarray) -> str | None:
    values = readings[~np.isnan(readings)]
    if not len(values):
        return "has no readings"
    return f"is always {values[0]:g}" if len(values) > 1 and not np.ptp(values) else None


def why_unreliable(record: Record, point: str) -> str | None:
    return _why_stuck(record, point) or why_garbled(record, point)


def _why_stuck(record: Record, point: str) -> str | None:
    """A coarse gauge repeats itself at other times too."""
    readings = record.readings[:, record.roles.points.index(point)]
    rows, runs = _equal_runs(readings)
    longest = rows[runs[: runs.argmax()].sum() :][: runs.max()]
    is_long = len(longest) > max(MOST_STUCK_SHARE * len(rows), LEAST_OWN_READINGS)
    moves_otherwise = len(runs) > max((len(rows) - len(longest)) / 2, LEAST_OWN_READINGS)
    if not (is_long and moves_otherwise) or _is_dry(record, point, value := readings[longest[0]]):
        return None
    first, last = record.dates[longest[[0, -1]]]
    return f"was stuck at {value:g} from {first:%Y-%m-%d} to {last:%Y-%m-%d}"


def stuck_rows(record: Record, point: str) -> np.ndarray:
    """Its last readings, if it has repeated one value over twice as often as ever before."""
    readings = record.readings[:, record.roles.points.index(point)]
    rows, runs = _equal_runs(readings)
    is_long = len(runs) > 1 and runs[-1] >= max(LEAST_STUCK, 2 * runs[:-1].max() + 1)
    is_stuck = is_long and not _is_dry(record, point, readings[rows[-1]])
    return rows[-runs[-1] :] if is_stuck else rows[:0]


def _equal_runs(readings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are read, and the length of each run of equal values among them."""
    rows = np.flatnonzero(~np.isnan(readings))
    starts = np.flatnonzero(np.diff(readings[rows])) + 1
    return rows, np.diff(starts, prepend=0, append=len(rows))


def _is_dry(record: Record, point: str, value: float) -> bool:
    return value == 0 and record.is_flow(point)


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


def late_readings(before: Record, now: Record, stop: int) -> dict[str, int]:
    """Each point's first row before `stop` that is read `now`, after the last that was `before`."""
    late, has_loads = {}, ~now.lacks_loads[:stop]
    for point, readings in zip(now.roles.points, now.readings[:stop].T, strict=True):
        known = before.readings[:stop, before.roles.points.index(point)]
        rows = np.flatnonzero(~np.isnan(readings) & has_loads)
        if len(rows := rows[rows > np.flatnonzero(~np.isnan(known)).max(initial=-1)]):
            late[point] = int(rows[0])
    return late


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
