"""What `init` prints: each column of a small input, or groups, and then what needs attention."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from rich.console import JustifyMethod
from rich.table import Table
from rich.text import Text

from objectives.reading.notes import counted, iso, listing, quoted
from objectives.reading.survey import Survey, file_of
from optsvc.display.console import console, plain, show
from optsvc.drafting.obstacles import Remedies
from optsvc.drafting.proposal import (
    MOST_NAMES,
    UNKNOWN_UNIT,
    UNUSED,
    Proposal,
    grouped_points,
    grouped_unused,
    names_of_unused,
    shortcomings,
    with_role,
)

MOST_ROWS = 30  # of a table with a row for each column
MOST_TABLES = 8
WIDEST_CELL = 36
MOST_LINES = 6  # of one kind of finding
_LOAD_NAMES = {
    "level": "level",
    "downstream_level": "downstream",
    "temperatures": "temperature",
    "rainfall": "rainfall",
}


def is_large(proposals: Sequence[Proposal]) -> bool:
    return len(proposals) > MOST_ROWS


def show_summary(
    survey: Survey, proposals: Sequence[Proposal], fix: Remedies, notes: Sequence[str]
) -> None:
    show([*_table_lines(survey), ""])
    if is_large(proposals):
        loads = [group for role in _LOAD_NAMES if (group := with_role(proposals, role))]
        headings = ["Role", "Unit", "Count", "Names", "From", "To", "Every"]
        _show_table(headings, map(_group_row, loads + grouped_points(proposals)))
        show(["Every: usual days between values. ?: a guess."])
    else:
        headings = ["Column", "Role", "Unit", "Days", "From", "To", "Every", "Gap", "Range"]
        _show_table(headings, map(_row, proposals))
        show(["Every: usual days between values. Gap: most days without one. ?: a guess."])
    if findings := [*_findings(survey, proposals, fix), *notes]:
        show(["", *findings])


def _table_lines(survey: Survey) -> Iterator[str]:
    tables = survey.tables
    if len(tables) > MOST_TABLES:
        files = len({file_of(table) for table in tables})
        what = counted(files + len(survey.unread), "file")
        what += f" with {counted(len(tables), 'table')}" * (len(tables) > files)
        first, last = min(x.days.min() for x in tables), max(x.days.max() for x in tables)
        rows = counted(sum(len(table.rows) for table in tables), "row")
        yield f"{what}: {rows}, {iso(first)} to {iso(last)}"
        return
    for table in tables:
        span = f"{iso(table.days.min())} to {iso(table.days.max())}"
        headerless = ", no header row" * (table.header.row is None)
        yield f"{table.grid.label}: {counted(len(table.rows), 'row')}, {span}{headerless}"


def _show_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=None, pad_edge=False, collapse_padding=True)
    for heading in headings:
        is_count = heading in ("Count", "Days", "Every", "Gap")
        justify: JustifyMethod = "right" if is_count else "left"
        table.add_column(heading, justify=justify, overflow="fold", max_width=WIDEST_CELL)
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    table.width = console.measure(table, options=console.options.update_width(1000)).maximum
    console.print(table, crop=False)


def _role_and_unit(proposal: Proposal) -> tuple[str, str]:
    role = proposal.kind if proposal.role == "points" else proposal.role
    is_guess = proposal.is_unit_guessed and proposal.unit != UNKNOWN_UNIT
    unit = "" if proposal.role == UNUSED else proposal.unit + "?" * is_guess
    return _LOAD_NAMES.get(role, role) + "?" * proposal.doubtful, unit


def _row(proposal: Proposal) -> list[str]:
    values = proposal.values
    if proposal.remark == "text" or not len(values):
        is_plain = proposal.remark in ("text", "empty")
        return [proposal.name, *([proposal.remark] if is_plain else _role_and_unit(proposal))]
    return [
        proposal.name,
        *_role_and_unit(proposal),
        str(len(values)),
        iso(values.index[0])[:7],
        iso(values.index[-1])[:7],
        f"{proposal.interval:.0f}",
        str(np.diff(values.index).max(initial=1) - 1),
        _range(values.min(), values.max()),
    ]


def _range(low: float, high: float) -> str:
    """A coordinate needs more digits than a reading."""
    size = max(abs(low), abs(high))
    digits = max(4, int(np.log10(size / (high - low))) + 3) if high > low else 7
    return f"{low:.{digits}g} to {high:.{digits}g}"


def _group_row(group: Sequence[Proposal]) -> list[str]:
    names = [proposal.name for proposal in group]
    shown = (", " if len(names) < 3 else " ... ").join(dict.fromkeys([names[0], names[-1]]))
    row = [*_role_and_unit(group[0]), str(len(group)), shown]
    if read := [proposal for proposal in group if len(proposal.values) > 1]:
        intervals = sorted(round(proposal.interval) for proposal in read)
        row.append(iso(min(proposal.values.index[0] for proposal in read))[:7])
        row.append(iso(max(proposal.values.index[-1] for proposal in read))[:7])
        row.append("-".join(map(str, dict.fromkeys([intervals[0], intervals[-1]]))))
    return row


def _findings(survey: Survey, proposals: Sequence[Proposal], fix: Remedies) -> Iterator[str]:
    faults = [str(x.error) for x in survey.unread if x.error] + survey.faulty_sheets
    yield from _at_most([f"Left out: {fault.rstrip('.')}." for fault in faults])
    for load in with_role(proposals, *_LOAD_NAMES):
        if load.doubtful:
            yield f"{quoted(load.name)} is taken for the {_LOAD_NAMES[load.role]}: {load.remark}."
    yield from _at_most(
        [
            f"Not used: {names_of_unused(group)}: {group[0].remark}."
            for group in grouped_unused(proposals)
            if is_large(proposals) or group[0].remark not in ("text", "empty")
        ]
    )
    yield from _at_most([f"Excluded: {x.span}: {x.reason}." for x in fix.periods])
    if fix.repeated:
        how = "the last" if fix.repeated == "last" else "their mean"
        yield f"Values for one date clash, and {how} counts: {_names(map(quoted, fix.clashes))}."
    if strays := [*fix.typos.values(), *fix.words.values()]:
        yield f"Text among numbers is read as no value: {listing(map(str, strays), 3)}."
    if fix.codes:
        yield f"Read as no value: {', '.join(f'{code:.10g}' for code in fix.codes)}."
    states: dict[str, list[str]] = {}
    for name, (state, _) in shortcomings(proposals).items():
        states.setdefault(state, []).append(name)
    if states:
        yield "These points stay in the study and need no decision:"
        yield from (f"  {len(names)} {state}: {_names(names)}" for state, names in states.items())
    named = {proposal.name for proposal in proposals if not proposal.found.parts}
    empty = [x.label for x in survey.unread if not x.error and survey.title_of(x) not in named]
    if empty:
        yield f"Files without readings are passed over: {_names(empty)}."


def _names(names: Iterable[str]) -> str:
    return listing(names, MOST_NAMES, ", ")


def _at_most(lines: Sequence[str]) -> Iterator[str]:
    yield from lines[:MOST_LINES]
    if len(lines) > MOST_LINES:
        yield f"  The study file has {len(lines) - MOST_LINES} more of these."
