"""`optsvc init`: show what the files hold, write the study file, and try it."""

import re
from collections.abc import Sequence
from pathlib import Path

from objectives.errors import InputError
from objectives.reading.data_settings import FileForm
from objectives.reading.notes import counted
from objectives.reading.survey import survey
from optsvc.config.study_file import read_study
from optsvc.display.console import show
from optsvc.drafting.coverage import settle_gaps
from optsvc.drafting.naming import give_names
from optsvc.drafting.obstacles import settle_values
from optsvc.drafting.roles import propose_roles
from optsvc.drafting.study_text import CHECK, study_text
from optsvc.drafting.summary import is_large, show_summary
from optsvc.drafting.words import names_a_load

# The study's notes on what the summary has said in its own way.
_SAID = re.compile("Excluded|Points that start late|Files without|Not searched|Names not in")


def draft_study(paths: Sequence[Path], form: FileForm, out: Path, overwrite: bool) -> None:
    if out.suffix.lower() != ".toml":
        raise InputError(f"--out names the study file to write and ends in .toml, unlike {out}.")
    if out.exists() and not overwrite:
        raise InputError(f"{out} exists. Name another file with --out, or replace it with --force.")
    text, notes = _propose(paths, form, out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("w" if overwrite else "x", encoding="utf-8") as file:
        file.write(text)
    try:
        study = read_study(out)
    except InputError as error:
        notes, last = [], f"To settle before tuning: {error}"
    else:
        shown = {_kind(note) for note in notes}
        notes = [x for x in study.notes if _kind(x) not in shown and not _SAID.match(x)]
        last = f"Next: optsvc tune {out}" if " " not in str(out) else f'Next: optsvc tune "{out}"'
    marks = text.count(CHECK)
    wrote = f"Wrote {out}" + (f", with {counted(marks, 'line')} marked CHECK." if marks else ".")
    show([*notes, "", wrote, last])


def _propose(paths: Sequence[Path], form: FileForm, out: Path) -> tuple[str, list[str]]:
    """Prints the summary. Returns the study's text, and the reader's notes that were printed."""
    found = survey(paths, form, names_a_load)
    proposals = propose_roles(found)
    value_column = give_names(found, proposals)
    found.form = found.form.model_copy(update={"value_column": value_column})
    remedies = settle_values(proposals, found.notes)
    remedies.periods += settle_gaps(proposals)
    notes = found.notes.lines(most=2) if is_large(proposals) else found.notes.lines()
    show_summary(found, proposals, remedies, notes)
    return study_text(paths, found, proposals, remedies, out), notes


def _kind(note: str) -> str:
    return note.partition(":")[0]
