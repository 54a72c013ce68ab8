"""New files laid over a stored record."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.instruments import is_dead
from objectives.reading.assemble import load_of
from objectives.reading.bridging import bridge
from objectives.reading.data_settings import DataSettings
from objectives.reading.gaps import (
    SHORT_GAP,
    Load,
    LongGap,
    check_span,
    complete_loads,
    fill,
    within,
)
from objectives.reading.notes import Notes, counted, iso, listing, quoted
from objectives.reading.obstacles import Obstacles, has_headings, is_named_after, may_hold
from objectives.reading.peaks import daily_peaks
from objectives.reading.quantities import NO_VALUES, Quantity, all_names, read_quantities
from objectives.reading.renames import note_vanished, successors_of, unknown_columns
from objectives.reading.sources import EMPTY_FILES, Source, no_such_column, read_columns
from objectives.reading.unread import Unread
from objectives.record import Record, Roles

LONGEST_SILENCE = 330  # days without any value; a mistyped year leaves more
WHERE_DATA_IS = (
    'For a saved model, [data] is "data" in its model.json, with keys written as "KEY": VALUE.'
)
"""The reader's messages speak of a study file, which `predict`, `check` and `refit` do not read."""


@dataclass(frozen=True)
class Update:
    record: Record
    notes: list[str]
    new_readings: np.ndarray
    """[day, point]: whether the reading came from the new input."""
    new_rows: np.ndarray
    """[day]: whether the new input gave any load or reading."""
    absent_points: tuple[str, ...]
    """Those of which the new input has no value."""
    unknown_columns: tuple[str, ...]
    """Those of the new input that hold numbers and are not used."""
    successors: dict[str, tuple[str, ...]]
    """For a point that may have been renamed, the unknown columns that begin where it ends."""
    peaks: pd.DataFrame
    """The lowest and highest reading of each day with several: row, point, time, value, and
    usual, which is the point's robust standard deviation within a day."""
    unmodelled: "Update | None" = None
    """The same for the points that a model leaves out, if it has any."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """The points whose new values cannot all be read, each with the cause. The numbers around a
    text, and the other files of a point with a damaged one, are still in `record`."""
    whole: Record | None = None
    """`record` with those points too."""


def update_record(
    record: Record,
    settings: DataSettings,
    sources: Sequence[Source],
    bridge_gaps: bool = False,
    skip_unreadable: bool | Collection[str] = False,
) -> Update:
    """The record with the new values in place of its own, and extended as far as they reach.

    Args:
        record: What is known so far.
        settings: How the files are read. Its `files` are ignored.
        sources: Paths and DataFrames.
        bridge_gaps: Give stand-ins, not an error, for a load that stops early or has a long gap.
        skip_unreadable: Name a point's fault in `unreadable`, and go on: that of any point, or of
            these. A load's is an error.
    """
    try:
        return _laid_over(record, settings, sources, bridge_gaps, skip_unreadable)
    except InputError as error:
        if "[data]" not in str(error):
            raise
        raise InputError(f"{error} {WHERE_DATA_IS}") from None


def _laid_over(
    record: Record,
    settings: DataSettings,
    sources: Sequence[Source],
    bridge_gaps: bool,
    skip_unreadable: bool | Collection[str],
) -> Update:
    notes, roles, stored_days = Notes(), record.roles, record.days
    names = (*roles.points, *roles.loads)
    values = np.column_stack([record.readings, record.loads])
    stored = {name: pd.Series(values[:, i], stored_days).dropna() for i, name in enumerate(names)}
    unread: list[Unread] = []
    wanted, obstacles = all_names(roles, settings), Obstacles()
    columns = read_columns(sources, settings.form_of, wanted, notes, False, unread)
    found = read_quantities(columns, roles, settings, notes, obstacles, stored)
    _blame_files(unread, roles, settings, found, obstacles, notes)
    has_values = any(len(quantity.daily) for quantity in found.values())
    skipped = roles.points if skip_unreadable is True else skip_unreadable or ()
    obstacles.refuse(but_for=skipped if has_values else ())
    if not found:
        raise no_such_column(roles.level, columns)
    new = {x: found[x].daily.loc[stored_days[0] :] if x in found else NO_VALUES for x in names}
    if early := sum(len(found[name].daily) - len(new[name]) for name in found):
        notes.add(f"Left out for being before {iso(stored_days[0])}", counted(early, "value"))
    new_days = np.unique(np.concatenate([series.index for series in new.values()]))
    if not len(new_days):
        raise InputError(f"the new input has no values from {iso(stored_days[0])} on.")

    last = _last_needed(record, new, bridge_gaps)
    reaches_further = _last_needed(record, new, bridge_gaps=False) > stored_days[-1]
    if reaches_further and (absent := [x for x in roles.loads if x not in found]):
        raise InputError(
            f"the model knows its loads until {iso(stored_days[-1])}, and the new input runs to "
            f"{iso(new_days[-1])} without {listing(map(quoted, absent), separator=', ')}: "
            f"{no_such_column(absent[0], columns)}"
        )
    used = [column for quantity in found.values() for column in quantity.columns]
    unknown = unknown_columns(columns, used, settings.missing)
    in_service = {
        point: new[point]
        for point in roles.points
        if not any(period.covers(new_days[-1:])[0] for period in settings.exclusions_of(point))
        and not settings.of_point(point).is_retired_on(date.fromisoformat(iso(new_days[-1])))
        and point not in obstacles.names
    }
    successors = successors_of(in_service, unknown)
    alive = {
        point: in_service[point]
        for point, readings in zip(roles.points, record.readings.T, strict=True)
        if point in in_service and len(stored[point]) and not is_dead(readings)
    }
    note_vanished(alive, successors, notes)
    for name in names:
        _note_replaced(name, stored[name], new[name], notes)

    loads = [_merged(name, stored[name], new[name], name in roles.rainfall) for name in roles.loads]
    if bridge_gaps:
        _check_no_year_is_skipped(stored_days[-1], new_days, settings.max_gap)
        days, filled = _bridged_loads(loads, stored, last, settings.max_gap, notes)
    else:
        days, filled = _known_loads(loads, stored_days, last, settings, notes)
    fresh = np.column_stack([new[point].reindex(days) for point in roles.points])
    old = np.column_stack([stored[point].reindex(days) for point in roles.points])
    stand_ins = []
    for load in loads:
        gaps = _gaps_filled_before(record, load, new, settings.max_gap)
        gaps += load.long_gaps(days[-1], settings.max_gap)
        stand_ins += [(load.name, int(first), int(end)) for first, end in gaps]
        kept = _still_unknown(record, load.name, new[load.name])
        stand_ins += [(load.name, *gap) for gap in kept]
        for first, end in gaps:
            where = f"{quoted(load.name)} from {iso(first)} to {iso(end)}"
            notes.add(f"Load {where} is unknown", f"{counted(end - first + 1, 'day')} estimated")
    timed = {point: found[point].timed if point in found else NO_VALUES for point in roles.points}
    return Update(
        replace(
            record,
            loads=filled,
            readings=np.where(np.isnan(fresh), old, fresh),
            stand_ins=tuple(sorted(set(stand_ins))),
        ),
        notes.lines(),
        new_readings=~np.isnan(fresh),
        new_rows=np.isin(days, new_days),
        absent_points=tuple(point for point in roles.points if new[point].empty),
        unknown_columns=tuple(unknown),
        successors=successors,
        peaks=daily_peaks(timed, days[0]),
        unreadable={x: obstacles.cause(x) for x in roles.points if x in obstacles.names},
    )


def _blame_files(
    unread: Sequence[Unread],
    roles: Roles,
    settings: DataSettings,
    found: Mapping[str, Quantity],
    obstacles: Obstacles,
    notes: Notes,
) -> None:
    """Lays each damaged file's fault on the points and loads that it may hold."""
    notes.take(EMPTY_FILES)
    of_points = [name for point in roles.points for name in settings.names_of(point)]
    for file in unread:
        if file.error is None:
            if not is_named_after(file, of_points):  # A point's silence is told by its name.
                notes.add(EMPTY_FILES, file.label)
            continue
        points = [x for x in roles.points if may_hold(file, settings.names_of(x))]
        owners = [x for x in points if is_named_after(file, settings.names_of(x))]
        # `Level` in PZ-01.csv is that piezometer's, if the reservoir's stands elsewhere.
        loads = [x for x in roles.loads if may_hold(file, [x]) and not (owners and x in found)]
        if not (points or loads) and has_headings(file):
            notes.add("Files that the model does not use are passed over", str(file.error)[:-1])
            continue
        for name in [*points, *loads] or [""]:
            obstacles.add(name, file.error)


def _known_loads(
    loads: Sequence[Load], stored_days: np.ndarray, last: int, settings: DataSettings, notes: Notes
) -> tuple[np.ndarray, np.ndarray]:
    try:
        return complete_loads(
            loads, stored_days[0], last, settings.max_gap, settings.exclude, notes
        )
    except LongGap as error:
        raise InputError(
            f"load {quoted(error.load)} has {error.gap}, and predictions depend on them. The "
            f"model knows its loads until {iso(stored_days[-1])}: pass files for all days since."
        ) from None


def _bridged_loads(
    loads: Sequence[Load],
    stored: Mapping[str, pd.Series],
    last: int,
    max_gap: int | None,
    notes: Notes,
) -> tuple[np.ndarray, np.ndarray]:
    days = np.arange(loads[0].values.index[0], last + 1)
    check_span(days[0], last, len(loads))
    filled = []
    for load in loads:
        gaps = load.long_gaps(last, max_gap)
        values = fill(load, load.values, days, notes, gaps)
        filled.append(bridge(load, stored[load.name], days, values, within(days, gaps)))
    return days, np.column_stack(filled)


def _check_no_year_is_skipped(stored_end: int, new_days: np.ndarray, max_gap: int | None) -> None:
    days = np.r_[stored_end, new_days[new_days > stored_end]]
    if len(skips := np.flatnonzero(np.diff(days) - 1 > max(LONGEST_SILENCE, max_gap or 0))):
        raise InputError(
            f"there are no values between {iso(days[skips[0]])} and {iso(days[skips[0] + 1])}. "
            f"Is a year mistyped? If not, the model knows its loads until {iso(stored_end)}: "
            "pass files for all days since."
        )


def _still_unknown(record: Record, load: str, given: pd.Series) -> list[tuple[int, int]]:
    """The stored stand-ins, but for the days between new values that are close together."""
    known = given.index.to_numpy()
    bridged = [(a, b) for a, b in pairwise(known) if b - a <= SHORT_GAP] if record.stand_ins else []
    gaps = []
    for name, first, last in record.stand_ins:
        days = np.arange(first, min(last, record.days[-1]) + 1)
        if name == load and len(days := days[~within(days, bridged)]):
            runs = np.split(days, np.flatnonzero(np.diff(days) > 1) + 1)
            gaps += [(int(run[0]), int(run[-1])) for run in runs]
    return gaps


def _gaps_filled_before(
    record: Record, load: Load, new: Mapping[str, pd.Series], max_gap: int | None
) -> list[tuple[int, int]]:
    """A growing file keeps its old gaps. The record filled them and left out their readings."""
    given, first_day = new[load.name], record.days[0]
    if len(given) < 2:
        return []
    read = np.concatenate([new[point].index for point in record.roles.points])
    gaps = []
    for first, last in replace(load, values=given).long_gaps(given.index[-1], max_gap):
        if last <= record.days[-1]:
            rows = slice(first - first_day, last - first_day + 1)
            is_straight = np.allclose(np.diff(record.load_columns(load.name)[rows, 0], 2), 0)
            were_left_out = np.isnan(record.readings[rows]).all()
            if is_straight or (were_left_out and within(read, [(first, last)]).any()):
                gaps.append((first, last))
    return gaps


def _note_replaced(name: str, stored: pd.Series, new: pd.Series, notes: Notes) -> None:
    """It may be a correction, or January's rows under last year's date."""
    stored, new = stored.align(new, join="inner")
    if len(days := new.index[~np.isclose(new, stored, rtol=0)]):
        more = f", and {counted(len(days) - 1, 'later value')}" if len(days) > 1 else ""
        notes.add(
            "Stored values are replaced",
            f"{quoted(name)} on {iso(days[0])}, {stored[days[0]]:g} by {new[days[0]]:g}{more}",
        )


def _last_needed(record: Record, new: dict[str, pd.Series], bridge_gaps: bool) -> int:
    """The last reading, or the day to which a scenario gives its loads."""
    roles = record.roles
    ends = {name: int(series.index[-1]) for name, series in new.items() if len(series)}
    last = max([int(record.days[-1]), *(ends[point] for point in roles.points if point in ends)])
    load_ends = [max(ends.get(x, last), last) for x in roles.loads if x not in roles.rainfall]
    if bridge_gaps and not ends.keys().isdisjoint(roles.points):
        return min(load_ends)  # no stand-ins are needed after the last reading
    return min((end for end in load_ends if end > last), default=last)


def _merged(name: str, stored: pd.Series, new: pd.Series, is_rain: bool) -> Load:
    # The stored values were interpolated, so they bend only on days when the load was read.
    recent = stored.to_numpy()[-730:]
    bends = np.flatnonzero(np.abs(np.diff(recent, 2)) > 1e-7)
    interval = float(np.median(np.diff(bends))) if len(bends) > 1 else 1.0
    if is_rain and len(wet := np.flatnonzero(recent)) > 1:
        interval = float(np.median(np.diff(wet)))
    return replace(
        load_of(name, new, is_rain), values=new.combine_first(stored), least_interval=interval
    )
