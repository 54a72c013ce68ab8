"""Makes sure that text read in the wrong encoding is noticed."""

from collections.abc import Collection, Iterable

from objectives.errors import InputError
from objectives.names import as_text, unit_of
from objectives.reading.columns import Column
from objectives.reading.grid import Grid
from objectives.reading.notes import Notes, listing, quoted

UNDECODED = "\N{REPLACEMENT CHARACTER}"
UNIT_ENCODINGS = ("utf-8", "cp1252", "cp1253", "cp437", "gb18030", "big5", "cp932", "cp949")
"""Each has its own bytes for the signs in °C, µm and m³. Most others share those of cp1252."""


def may_be_garbled(grid: Grid, cell: object) -> bool:
    """ASCII survives a wrong encoding, and other encodings' text does not pass for Unicode."""
    text = as_text(cell)
    if grid.encoding is None or text.isascii():
        return False
    return UNDECODED in text or not grid.encoding.startswith("utf")


def encoding_advice(cells: Iterable[tuple[Grid, object]]) -> str:
    """What to add to an error that one of these cells may have caused, if it may be garbled."""
    for grid, cell in cells:
        if may_be_garbled(grid, cell):
            return (
                f" {grid.label} is read as {grid.encoding}: if {quoted(cell)} is garbled, set "
                "`encoding` under [data] (for optsvc init: --encoding)."
            )
    return ""


def note_unmatched_names(columns: Iterable[Column], wanted: Collection[str], notes: Notes) -> None:
    """A name that another file supplies raises no error, yet this file's values would be lost."""
    doubtful: dict[str, list[str]] = {}
    for column in columns:
        grid, is_wanted = column.table.grid, any(key in wanted for key in column.bare_keys)
        if not is_wanted and not column.table.form.encoding and may_be_garbled(grid, column.name):
            doubtful.setdefault(f"{grid.label} as {grid.encoding}", []).append(quoted(column.name))
    for guess, names in doubtful.items():
        notes.add(
            "If these names are garbled, set `encoding` or run optsvc init with --encoding",
            f"{guess} ({listing(names, most=3, separator=', ')})",
        )


def refuse_garbled_unit(column: Column) -> None:
    """A unit that is not recognised is not checked, so µm could pass for mm, or °F for °C."""
    grid = column.table.grid
    if column.unit or grid.encoding is None:
        return
    for text in column.unit_places:
        written = text.encode(grid.encoding, errors="replace")
        is_lost = UNDECODED in text and not column.table.form.encoding
        is_unit = (unit_of(written.decode(other, errors="replace")) for other in UNIT_ENCODINGS)
        if may_be_garbled(grid, text) and (is_lost or any(is_unit)):
            raise InputError(
                f"the unit of {quoted(column.name)} cannot be read."
                + encoding_advice([(grid, text)])
            )
