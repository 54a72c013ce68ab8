"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from objectives.errors import InputError
from objectives.names import name_key
from objectives.reading.grid import Grid, grid_of, stripped
from objectives.reading.notes import quoted
from objectives.reading.size_limits import check_limit, check_shape

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


def is_workbook(path: Path) -> bool:
    """By content, because loggers give the extension .xls to plain text."""
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def sheet_grids(path: Path, wanted: tuple[str, ...], seen: list[str]) -> Iterator[Grid]:
    """The sheets named or, if it has none of them, all visible ones. Adds all names to `seen`."""
    try:
        _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            seen += book.sheet_names
            for name in _choose(book, wanted):
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                label = f"{path.name}, sheet {quoted(name)}"
                check_shape(label, sheet.height, sheet.width)
                if sheet.start:
                    cells = stripped(np.array(sheet.to_python(), object))
                    yield grid_of(label, name, cells, sheet.start[0] + 1, sheet.start[1] + 1)
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path.name} cannot be opened as a workbook ({error}). "
            "Save it again as .xlsx, without a password."
        ) from None


def _choose(book: CalamineWorkbook, wanted: tuple[str, ...]) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    named = [sheet.name for sheet in sheets if name_key(sheet.name) in map(name_key, wanted)]
    return named or [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]


def _check_size(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one cell in a far corner would cost gigabytes."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        check_limit(path.name, sum(part.file_size for part in parts), "bytes unpacked")
        for part in (part for part in parts if "worksheets/" in part.filename):
            rows, columns, tail = 0, 0, b""
            with archive.open(part) as stream:
                while chunk := stream.read(1 << 22):
                    if found := _FILLED_CELL.findall(tail + chunk):
                        rows = max(rows, int(found[-1][1]))
                        columns = max(columns, *map(_column_number, {cell[0] for cell in found}))
                        check_shape(f"a sheet of {path.name}", rows, columns)
                    tail = chunk[-100:]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
