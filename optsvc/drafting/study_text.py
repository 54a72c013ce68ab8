"""The commented study file. Whatever the files left open is marked CHECK."""

import datetime
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from textwrap import wrap

from objectives.reading.folders import table_files
from objectives.reading.notes import listing, quoted
from objectives.reading.survey import Survey, date_orders
from objectives.settings import TaskSettings
from objectives.units import is_length, point_unit
from optsvc.config.specification import default_trials
from optsvc.drafting.file_forms import forms_by_pattern
from optsvc.drafting.obstacles import Remedies
from optsvc.drafting.proposal import (
    UNKNOWN_UNIT,
    UNUSED,
    Proposal,
    grouped_points,
    grouped_unused,
    names_of_unused,
    shortcomings,
    with_role,
)

CHECK = "CHECK: "
WIDTH = 100
MOST_FILES = 8  # that are listed where a pattern would do
_LOAD_COMMENTS = {
    "level": "the reservoir's level",
    "downstream_level": "the tailwater's level",
    "temperatures": "air, water or concrete",
    "rainfall": "rain gauges",
}
_FORM_COMMENTS = {
    "value_column": "the column that the name of an instrument's file stands for",
    "ignore_in_titles": "words in the files' names that are no part of an instrument's",
}


def study_text(
    paths: Sequence[Path], survey: Survey, proposals: Sequence[Proposal], fix: Remedies, out: Path
) -> str:
    files = [_relative(path, out.parent) for path in _files(paths, survey, out.parent)]
    units = Counter(p.unit for p in with_role(proposals, "points") if p.unit != UNKNOWN_UNIT)
    unit = max(units, key=lambda unit: (is_length(unit), units[unit]), default="mm")
    horizon = TaskSettings.model_fields["horizon"].default
    trials = default_trials(len(with_role(proposals, "points")))
    lines = [
        "# Written by optsvc init. Settle the lines marked CHECK, then run optsvc tune on it.",
        "",
        "[data]",
        *_list_lines("files", files, "a relative path starts from this file"),
        *(f"# {CHECK}left out: {_comment(x.error)}" for x in survey.unread if x.error),
        *_form_lines(survey),
        *_points_lines(proposals),
        f"unit = {_toml(unit)}  # of the points that have none of their own",
        *(line for role in _LOAD_COMMENTS for line in _load_lines(role, proposals)),
        *_missing_lines(fix),
        *_exclude_lines(fix),
        *_unused_lines(proposals),
        *_file_lines(survey),
        *_unit_lines(proposals, unit),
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


def _files(paths: Sequence[Path], survey: Survey, folder: Path) -> list[Path]:
    """A folder or a pattern stays one, unless it has a file that cannot be read."""
    faulty = {file.path for file in survey.unread if file.error}
    each = [(path, table_files([path])) for path in paths]
    files = [
        file
        for path, own in each
        for file in ([path] if faulty.isdisjoint(own) else own)
        if file not in faulty
    ]
    # A shell has spelt out the pattern. In the study's own folder it would also match results.
    pattern = files[0].parent / f"*{files[0].suffix}"
    is_apart = files[0].is_file() and pattern.parent.resolve() != folder.resolve()
    if len(files) > MOST_FILES and is_apart and set(table_files([pattern])) == set(files):
        return [pattern]
    return files


def _form_lines(survey: Survey) -> Iterator[str]:
    tables, values = survey.tables, survey.form.model_dump(exclude_defaults=True)
    headings = {table.header.names[table.date_column] for table in tables}
    if len(headings) == 1 and all(table.header.row is not None for table in tables):
        values = {"date": headings.pop()} | values
    for key, order in date_orders(tables).items():
        values.setdefault(key, order)
    comments = dict(_FORM_COMMENTS)
    if survey.form.columns != survey.given.columns:
        comments["columns"] = f"{CHECK}no header rows. Give these their names, with init --columns"
    for key, value in values.items():
        if value != "":
            yield f"{key} = {_toml(value)}" + (f"  # {comments[key]}" if key in comments else "")


def _points_lines(proposals: Sequence[Proposal]) -> Iterator[str]:
    groups, states = grouped_points(proposals), shortcomings(proposals)
    if not groups:
        yield f"points = []  # {CHECK}found nothing for the readings to predict"
        return
    yield "points = [  # the readings to predict"
    for group in groups:
        first = group[0]
        is_known = first.unit != UNKNOWN_UNIT
        way_out = "and this is a guess" if is_known else "so give it under [data.units]"
        doubts = [first.remark, f"no unit is stated, {way_out}" * first.is_unit_guessed]
        mark = f". {CHECK}{'; '.join(filter(None, doubts))}" * any(doubts)
        yield f"    # {first.kind}" + f", in {_comment(first.unit)}" * is_known + mark
        yield from _wrapped(point.name for point in group)
        short = [(point.name, *states[point.name]) for point in group if point.name in states]
        for state in dict.fromkeys(own for _, own, _ in short):
            names = (name + f" ({day})" * bool(day) for name, own, day in short if own == state)
            text = _comment(f"{state}: {', '.join(names)}")
            yield from (f"    #   {line}" for line in wrap(text, WIDTH - 8, break_on_hyphens=False))
    yield "]"


def _load_lines(role: str, proposals: Sequence[Proposal]) -> Iterator[str]:
    chosen, comment = with_role(proposals, role), _LOAD_COMMENTS[role]
    if doubts := listing(_comment(load.remark) for load in chosen if load.doubtful):
        comment = CHECK + doubts
    if not role.endswith("level"):
        yield from _list_lines(role, [load.name for load in chosen], comment) if chosen else ()
    elif chosen:
        yield f"{role} = {_toml(chosen[0].name)}  # {comment}"
    elif role == "level":
        yield f'level = ""  # {CHECK}found nothing for {comment}'


def _missing_lines(fix: Remedies) -> Iterator[str]:
    if fix.repeated:
        names = listing(map(quoted, fix.clashes), 3, ", ")
        comment = f"values for one date differ in {names}"
        if fix.repeated == "mean":
            comment = f"{CHECK}{comment}. Is each one instrument?"
        yield f"repeated = {_toml(fix.repeated)}  # {comment}"
    if not (fix.words or fix.typos or fix.codes):
        yield '# missing = [-8888.8, "broken"]  # your own codes for no value'
        return
    yield "missing = [  # read as no value"
    yield from _wrapped([*fix.codes, *fix.words])
    if fix.typos:
        yield f"    # {CHECK}these hold digits, and may be mistyped values"
    for text, stray in fix.typos.items():
        yield f"    {_toml(text)},  # first at {_comment(stray.place)}"
    yield "]"


def _exclude_lines(fix: Remedies) -> Iterator[str]:
    if not fix.periods:
        yield "# exclude = [{ start = 2004-03-01, end = 2004-06-30 }]  # readings to leave out"
        return
    yield "exclude = [  # optsvc check leaves these out too"
    for period in fix.periods:
        start, end, columns = period.exclusion.start, period.exclusion.end, period.exclusion.columns
        keys = [f"start = {start}"] * (start > datetime.date.min) + [f"end = {end}"]
        keys += [f"columns = {_toml(columns)}"] * bool(columns)
        yield f"    {{ {', '.join(keys)} }},  # {CHECK * period.doubtful}{_comment(period.reason)}"
    yield "]"


def _unused_lines(proposals: Sequence[Proposal]) -> Iterator[str]:
    if with_role(proposals, UNUSED):
        yield "# Not used:"
    for group in grouped_unused(proposals):
        names = names_of_unused(group)
        yield f"#   {names}: {CHECK * group[0].doubtful}{_comment(group[0].remark)}"


def _file_lines(survey: Survey) -> Iterator[str]:
    """The names by position are written out, so that a later file may have another name."""
    forms: dict[str, list[str]] = {}
    sheets: dict[str, list[str]] = {}
    bare = [table for table in survey.tables if table.header.row is None and not table.form.columns]
    for table in survey.tables:
        file, _, sheet = table.grid.label.partition(", sheet ")
        if any(fault.startswith(f"{file}, sheet ") for fault in survey.faulty_sheets) and sheet:
            sheets.setdefault(file, []).append(table.grid.title)
    for table in bare:
        mark = f"  # {CHECK}no header row; rename these here and above" * (table is bare[0])
        line = f"columns = {_toml(list(filter(None, table.header.names)))}{mark}"
        if len(bare) == 1 and len(survey.tables) == 1:
            yield line
        elif ", sheet " not in table.grid.label:
            forms[table.grid.label] = [line]
    for file, names in sheets.items():
        faults = (x for x in survey.faulty_sheets if x.startswith(f"{file}, sheet "))
        forms[file] = [f"# {CHECK}left out: {_comment(fault)}." for fault in faults]
        forms[file] += _list_lines("sheets", names, "all the others")
    for pattern, own in forms_by_pattern(survey).items():
        forms.setdefault(pattern, []).extend(f"{key} = {_toml(x)}" for key, x in own.items())
    for file, lines in forms.items():
        yield from ("", f"[data.file.{_toml(file)}]", *lines)


def _unit_lines(proposals: Sequence[Proposal], study_unit: str) -> Iterator[str]:
    """TOML allows a point one table, so none is written here."""
    units: dict[str, list[str]] = {}
    flows = []
    for point in (point for group in grouped_points(proposals) for point in group):
        named = point_unit(point.name, study_unit)
        # A name that says flow gives no unit, and then its limits stay above zero.
        if point.unit == UNKNOWN_UNIT and not named:
            flows.append(point.name)
        elif point.unit != named:
            units.setdefault(point.unit, []).append(point.name)
    if units or flows:
        yield from ("", "[data.units]  # limits, re-zeros and the like go in [data.point.NAME]")
    for unit, names in units.items():
        yield from _list_lines(_key(unit), names)
    if flows:
        yield from (f"# {line}" for line in _list_lines(_key("L/s"), flows))


def _list_lines(key: str, items: Sequence[str], comment: str = "") -> Iterator[str]:
    comment = comment and f"  # {comment}"
    if len(line := f"{key} = {_toml(items)}") <= WIDTH or len(items) == 1:
        yield line + comment
    else:
        yield from (f"{key} = [{comment}", *_wrapped(items), "]")


def _wrapped(items: Iterable[object]) -> Iterator[str]:
    line = ""
    for text in (f" {_toml(item)}," for item in items):
        if line and len(line + text) > WIDTH - 3:
            yield "   " + line
            line = ""
        line += text
    if line:
        yield "   " + line


def _relative(path: Path, folder: Path) -> str:
    path, folder = path.resolve(), folder.resolve()
    is_near = any(x.name and folder.is_relative_to(x) for x in (path, *path.parents))
    return Path(os.path.relpath(path, folder) if is_near else path).as_posix()


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _comment(text: object) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in str(text))
