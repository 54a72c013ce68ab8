"""What in the values would stop a study. It is settled, or else its column is left out."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.names import as_text
from objectives.reading.data_settings import Exclusion
from objectives.reading.garbling import refuse_garbled_unit
from objectives.reading.notes import Notes, iso, listing, quoted
from objectives.reading.series import Series, Stray
from objectives.reading.survey import spread_of
from objectives.reading.suspects import Kind, is_running_total
from objectives.units import standard_spelling
from optsvc.drafting.proposal import UNUSED, Proposal

RARE = 0.01  # of a column's values
HABITUAL = 0.2  # of a column's days
APART = 0.25  # of a column's spread: repeats of one reading lie closer
LEAST_CODE_USES = 3
_KINDS: dict[str, Kind] = {"points": "point", "temperatures": "temperature", "rainfall": "rain"}


@dataclass
class Period:
    exclusion: Exclusion
    reason: str
    doubtful: bool = False

    @property
    def span(self) -> str:
        start, end = self.exclusion.start, self.exclusion.end
        return f"{start} to {end}" if start > datetime.date.min else f"up to {end}"


@dataclass
class Remedies:
    words: dict[str, Stray] = field(default_factory=dict)
    """Texts that mean no value, each where it first stands."""
    typos: dict[str, Stray] = field(default_factory=dict)
    """Those with digits, which may hide a value."""
    codes: list[float] = field(default_factory=list)
    periods: list[Period] = field(default_factory=list)
    repeated: str | None = None
    clashes: list[str] = field(default_factory=list)
    """The quantities that need `repeated`."""


def period(first: int | None, last: int, *columns: str) -> Exclusion:
    start = datetime.date.min if first is None else datetime.date.fromisoformat(iso(first))
    return Exclusion(start=start, end=datetime.date.fromisoformat(iso(last)), columns=columns)


def settle_values(proposals: Sequence[Proposal], notes: Notes) -> Remedies:
    """Leaves each proposal with the values that the study will read."""
    remedies, wild = Remedies(), []
    for proposal in proposals:
        if proposal.role == UNUSED:
            continue
        series, kind = proposal.found.series.copy(), _KINDS.get(proposal.role, "level")
        series.drop_codes(kind, notes)
        if fault := _fault_of(proposal, series):
            if proposal.role == "level":
                proposal.take("level", fault)
            else:
                proposal.leave_out(fault, doubtful=True)
                continue
        for stray in series.strays:
            if not _has_digits(stray):
                remedies.words.setdefault(as_text(stray.cell), stray)
            elif not fault:
                remedies.typos.setdefault(as_text(stray.cell), stray)
        wild.append((proposal, _drop_wild(series, kind, notes)))
        _settle_repeats(proposal, series, kind, remedies)
    for proposal, entries in wild:
        _settle_wild(proposal, entries, proposals, remedies)
    return remedies


def _fault_of(proposal: Proposal, series: Series) -> str:
    """One that has more than one sensible answer."""
    try:
        for part in series.parts:
            refuse_garbled_unit(part)
    except InputError as error:
        return str(error).rstrip(".")
    if error_in_numbers := proposal.found.error:
        return str(error_in_numbers).rstrip(".")
    units = {standard_spelling(x.unit): x.written_unit for x in series.parts if x.unit}
    if len({unit.lstrip("°") for unit in units}) > 1:
        return f"its files give it in {' and '.join(units.values())}, and nothing is converted"
    figures = [stray for stray in series.strays if _has_digits(stray)]
    if len(figures) > max(1, RARE * len(series.values)):
        return f"some values are not written as numbers: {listing(map(str, figures), 2)}"
    if proposal.role == "rainfall" and is_running_total(series.values):
        return "it hardly ever decreases, like a running total"
    if proposal.role == "points" and (example := _several_instruments(series)):
        return (
            f"its values for one date differ as those of several instruments do ({example}). "
            "Give each its own name, or set `name_column`"
        )
    return ""


def _several_instruments(series: Series) -> str:
    """As with left/P1.csv and right/P1.csv, or rows for each depth. Returns two such values."""
    stamps = pd.MultiIndex.from_arrays([series.entries["day"], series.entries["second"]])
    if stamps.duplicated().sum() <= HABITUAL * len(stamps):
        return ""
    by_stamp = pd.Series(series.values).groupby(stamps.factorize(sort=True)[0])
    means, ranges = by_stamp.mean(), by_stamp.max() - by_stamp.min()
    if not ranges.median() > max(APART * spread_of(means), 3 * means.diff().abs().median()):
        return ""
    pair = (int(rows[ranges.idxmax()]) for rows in (by_stamp.idxmin(), by_stamp.idxmax()))
    return " and ".join(map(series.describe, pair))


def _has_digits(stray: Stray) -> bool:
    return bool(re.search(r"\d", as_text(stray.cell)))


def _drop_wild(series: Series, kind: Kind, notes: Notes) -> np.ndarray:
    """Returns the entries for which the reader would refuse a load."""
    dropped = [series.entries[:0]]
    if kind == "point":
        series.drop_lone_wild_values(notes, np.empty(0), np.inf)
    while series.screen(kind, notes) and kind != "point":
        is_wild = series.are_wild()
        dropped.append(series.entries[is_wild])
        series.entries = series.entries[~is_wild]
    return np.concatenate(dropped)


def _settle_repeats(proposal: Proposal, series: Series, kind: Kind, remedies: Remedies) -> None:
    """A second value is a correction, unless second values are the habit."""
    try:
        proposal.values = series.daily(kind, None, Notes())
    except InputError:
        proposal.values = series.daily(kind, "last", Notes())
        remedies.clashes.append(proposal.name)
        is_habit = (proposal.values != series.daily(kind, "mean", Notes())).mean() > HABITUAL
        remedies.repeated = "mean" if is_habit else remedies.repeated or "last"


def _settle_wild(
    proposal: Proposal, wild: np.ndarray, proposals: Sequence[Proposal], remedies: Remedies
) -> None:
    """One that recurs is a code, unless it is a true value elsewhere. Others lose their days."""
    for value, uses in zip(*np.unique(wild["value"], return_counts=True), strict=True):
        used = (other.values for other in proposals if other.role != UNUSED)
        if uses >= LEAST_CODE_USES and value and not any((x == value).any() for x in used):
            remedies.codes = sorted({*remedies.codes, float(value)})
    wild = wild[~np.isin(wild["value"], remedies.codes)]
    days = np.unique(wild["day"])
    proposal.values = proposal.values.drop(days, errors="ignore")
    _, starts = np.unique(proposal.values.index.searchsorted(days), return_index=True)
    for run in np.split(days, starts[1:]) if len(days) else ():
        value = wild["value"][wild["day"] == run[0]][0]
        reason = f"{quoted(proposal.name)} is {value:.10g}, far from all its other values"
        remedies.periods.append(Period(period(run[0], run[-1], proposal.name), reason))
