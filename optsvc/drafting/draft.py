"""`optsvc init`: show what the files hold, write the study file, and try it."""

from collections.abc import Sequence
from pathlib import Path

from rich.table import Table
from rich.text import Text

from objectives.errors import InputError
from objectives.reading.data_settings import FileForm
from objectives.reading.notes import counted, iso
from objectives.reading.survey import Survey, survey
from optsvc.config.study_file import read_study
from optsvc.display.console import console, plain
from optsvc.drafting.roles import UNUSED, Proposal, kind_of, propose_roles
from optsvc.drafting.study_text import study_text

_ROLE_NAMES = {"points": "point", "temperatures": "temperature", "downstream_level": "downstream"}


def draft_study(paths: Sequence[Path], form: FileForm, out: Path, overwrite: bool) -> None:
    if out.suffix.lower() != ".toml":
        raise InputError(f"--out names the study file to write and ends in .toml, unlike {out}.")
    if out.exists() and not overwrite:
        raise InputError(f"{out} exists. Name another file with --out, or replace it with --force.")
    found = survey(paths, form, kind_of)
    proposals = propose_roles(found.found)
    _show(found, proposals)
    text = study_text(paths, form, found, proposals, out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("w" if overwrite else "x", encoding="utf-8") as file:
        file.write(text)
    marks = text.count("CHECK: ")
    _print(f"\nWrote {out}" + (f", with {counted(marks, 'line')} marked CHECK." if marks else "."))
    try:
        study = read_study(out)
    except InputError as error:
        _print(f"To settle before tuning: {error}")
        return
    for note in study.notes:
        if note.partition(":")[0] not in {shown.partition(":")[0] for shown in found.notes}:
            _print(note)
    _print(f"Next: optsvc tune {out}" if " " not in str(out) else f'Next: optsvc tune "{out}"')


def _show(found: Survey, proposals: Sequence[Proposal]) -> None:
    for table in found.tables:
        span = f"{iso(table.days.min())} to {iso(table.days.max())}"
        headerless = ", no header row" * (table.header.row is None)
        _print(f"{table.grid.label}: {counted(len(table.rows), 'row')}, {span}{headerless}")
    overview = Table(box=None, pad_edge=False, collapse_padding=True)
    for heading in ("Column", "Role", "Days", "From", "To", "Every", "Gap", "Range"):
        is_count = heading in ("Days", "Every", "Gap")
        overview.add_column(heading, justify="right" if is_count else "left", overflow="fold")
    for proposal in proposals:
        overview.add_row(*(Text(plain(cell)) for cell in _row(proposal)))
    console.print()
    console.print(overview)
    _print("Every: usual days between values. Gap: most days without one. ?: a guess.")
    for proposal in proposals:
        column = proposal.column
        if proposal.role == UNUSED and proposal.doubtful:
            _print(f"{column.name} is left out: {proposal.remark}.")
        if column.strays and not column.is_text:
            cells = counted(len(column.strays), "cell")
            _print(f"Text stands among numbers in {cells}, first at {column.strays[0]}.")
    for note in found.notes:
        _print(note)


def _row(proposal: Proposal) -> list[str]:
    column, values = proposal.column, proposal.column.values
    role = _ROLE_NAMES.get(proposal.role, proposal.role) + "?" * proposal.doubtful
    if column.is_text or not len(values):
        return [column.name, proposal.remark]
    return [
        column.name,
        role,
        str(len(values)),
        iso(values.index[0])[:7],
        iso(values.index[-1])[:7],
        f"{column.interval:.0f}",
        str(column.longest_gap),
        f"{values.min():.4g} to {values.max():.4g}",
    ]


def _print(text: str) -> None:
    console.print(plain(text), soft_wrap=True)
