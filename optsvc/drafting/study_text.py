"""The commented study file. Whatever the files left open is marked CHECK."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from objectives.names import LENGTH_UNITS, as_text
from objectives.reading.data_settings import FileForm
from objectives.reading.dates import shows_day_first
from objectives.reading.notes import quoted
from objectives.reading.survey import Survey
from objectives.settings import TaskSettings
from optsvc.config.specification import SearchSettings
from optsvc.drafting.roles import UNUSED, Proposal, with_role

MOST_STRAY_TEXTS = 20
_ROLE_COMMENTS = {
    "points": "the readings to predict",
    "level": "the reservoir's level",
    "downstream_level": "the tailwater's level",
    "temperatures": "air, water or concrete",
    "rainfall": "rain gauges",
}


def study_text(
    paths: Sequence[Path], form: FileForm, found: Survey, proposals: Sequence[Proposal], out: Path
) -> str:
    files = [_relative(path, out.parent) for path in paths]
    horizon = TaskSettings.model_fields["horizon"].default
    trials = SearchSettings.model_fields["trials"].default
    lines = [
        "# Written by optsvc init. Settle the lines marked CHECK, then run optsvc tune on it.",
        "",
        "[data]",
        f"files = {_toml(files)}  # a relative path starts from this file",
        *_form_lines(form, found),
        *(line for role in _ROLE_COMMENTS for line in _role_lines(role, proposals)),
        _unit_line(proposals),
        *_missing_lines(proposals),
        "# exclude = [{ start = 2004-03-01, end = 2004-06-30 }]  # readings to leave out",
        *_unused_lines(proposals),
        *_headerless_lines(paths, form, found),
        "",
        "[task]",
        f"horizon = {horizon}  # days predicted from one origin",
        "history = true  # false: from the loads alone (a network needs that for optsvc check)",
        "# The readings are split 6:2:2 in time, unless validation_from and test_from give dates.",
        "",
        "[search]",
        f"trials = {trials}",
    ]
    return "\n".join(lines) + "\n"


def _form_lines(form: FileForm, found: Survey) -> Iterator[str]:
    values = form.model_dump(exclude_defaults=True)
    headings = {table.header.names[table.date_column] for table in found.tables}
    if len(headings) == 1 and all(table.header.row is not None for table in found.tables):
        values = {"date": headings.pop()} | values
    year_last = [table for table in found.tables if not table.year_first]
    shown = {
        "day_first": {shows_day_first(table.cells(table.date_column)) for table in year_last},
        "year_first": {table.year_first for table in found.tables},
    }
    # A later file of a few days may not show the order itself.
    for key, orders in shown.items():
        if len(orders := orders - {None}) == 1:
            values.setdefault(key, orders.pop())
    yield from (f"{key} = {_toml(value)}" for key, value in values.items() if value != "")


def _role_lines(role: str, proposals: Sequence[Proposal]) -> Iterator[str]:
    chosen, comment = with_role(proposals, role), _ROLE_COMMENTS[role]
    names = [proposal.column.name for proposal in chosen]
    doubts = [f"  # CHECK: {proposal.remark}" * proposal.doubtful for proposal in chosen]
    single = role.endswith("level")
    if not chosen:
        if role in ("points", "level"):
            yield f"{role} = {_toml('' if single else [])}  # CHECK: found nothing for {comment}"
    elif single:
        yield f"{role} = {_toml(names[0])}{doubts[0] or f'  # {comment}'}"
    elif any(doubts) or len(_toml(names)) > 60:
        yield f"{role} = [  # {comment}"
        yield from (f"    {_toml(name)},{doubt}" for name, doubt in zip(names, doubts, strict=True))
        yield "]"
    else:
        yield f"{role} = {_toml(names)}  # {comment}"


def _unit_line(proposals: Sequence[Proposal]) -> str:
    stated = [LENGTH_UNITS.get(point.column.unit) for point in with_role(proposals, "points")]
    if unit := next(filter(None, stated), None):
        return f"unit = {_toml(unit)}  # of the points"
    return 'unit = "mm"  # CHECK: the files do not give the unit of the points'


def _missing_lines(proposals: Sequence[Proposal]) -> Iterator[str]:
    """Text that holds digits may be a value written another way. Unless rare, it needs mending."""
    strays = []
    for column in (proposal.column for proposal in proposals if proposal.role != UNUSED):
        words = [stray for stray in column.strays if not re.search(r"\d", as_text(stray.cell))]
        strays += (
            column.strays if len(column.strays) - len(words) < len(column.values) / 100 else words
        )
    places = {as_text(stray.cell): stray.place for stray in reversed(strays)}
    if not 0 < len(places) <= MOST_STRAY_TEXTS:
        yield '# missing = [-8888.8, "broken"]  # your own codes for no value'
        return
    yield "missing = [  # read as no value"
    for text, place in reversed(places.items()):
        yield f"    {_toml(text)},  # CHECK: first at {_comment(place)}"
    yield "]"


def _unused_lines(proposals: Sequence[Proposal]) -> Iterator[str]:
    if unused := with_role(proposals, UNUSED):
        yield "# Not used:"
    for proposal in unused:
        mark = "CHECK: " * proposal.doubtful
        yield f"#   {quoted(proposal.column.name)}: {mark}{proposal.remark}"


def _headerless_lines(paths: Sequence[Path], form: FileForm, found: Survey) -> Iterator[str]:
    """The names by position are written out, so that a later file may have another name."""
    tables = [table for table in found.tables if table.header.row is None]
    for table in [] if form.columns else tables:
        file = next(path.name for path in paths if table.grid.label.startswith(path.name))
        if len(tables) > 1 and table.grid.label != file:
            continue
        if len(tables) > 1:
            yield from ("", f"[data.file.{_toml(file)}]")
        names = list(filter(None, table.header.names))
        yield f"columns = {_toml(names)}  # CHECK: no header row; rename these here and above"


def _relative(path: Path, folder: Path) -> str:
    path, folder = path.resolve(), folder.resolve()
    is_near = any(parent.name and folder.is_relative_to(parent) for parent in path.parents)
    return Path(os.path.relpath(path, folder) if is_near else path).as_posix()


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _comment(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)
