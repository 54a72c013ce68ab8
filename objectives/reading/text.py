"""CSV, TSV and space-separated text."""

import codecs
import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import chardet
import numpy as np

from objectives.errors import InputError
from objectives.reading.dates import looks_like_date
from objectives.reading.grid import Grid
from objectives.reading.header import TOP
from objectives.reading.size_limits import check_limit, check_shape

Separator = str | re.Pattern[str]

# Chosen with benchmarks/decoding.py. A table has few words to judge by, so each further encoding
# takes more Western and Chinese files for its own than it reads right.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030"),
)
LONGEST_LINE = 200_000  # a longer one has too many columns, which its first piece shows
DELIMITERS = ("\t", ";", "|", ",", "，")
SPACES: tuple[Separator, ...] = (
    re.compile(r'"[^"]*"|\S+'),
    re.compile(r'"[^"]*"|\S+(?: \d\d?:\d\d\S*)?'),  # a time stays with its date
    re.compile(r"\S+(?: \S+)*"),  # two spaces part cells, so names may hold one
    " ",  # one space parts cells, so two enclose an empty one
)


def encoding_of(content: bytes) -> str | None:
    """None if it is not text. All of it counts, since the first accent may be in the last row."""
    return chardet.detect(content, include_encodings=ENCODINGS, max_bytes=len(content))["encoding"]


def text_grid(path: Path, encoding: str | None) -> Grid:
    label, content = path.name, path.read_bytes()
    check_limit(label, max(content.count(b"\n"), content.count(b"\r")), "rows")
    encoding = encoding or encoding_of(content)
    if encoding is None:
        raise InputError(
            f"{label} is neither text nor a workbook. If it is text, set `encoding` under [data] "
            "(for optsvc init: --encoding)."
        )
    separator = _separator(list(islice(_lines(content, encoding), TOP)))
    if separator in DELIMITERS[:-1]:
        check_limit(label, content.count(str(separator).encode()), "cells")
    rows, lines, width = [], [], 0
    for line, row in _rows(_lines(content, encoding), separator, label):
        if any(row):
            rows.append([sys.intern(cell) for cell in row])  # equal cells share their memory
            lines.append(line)
            if len(row) > width or len(rows) % 1_000 == 0:
                width = max(width, len(row))
                check_shape(label, len(rows), width)
    check_shape(label, len(rows), width)
    cells = np.full((len(rows), width), "", object)
    for target, row in zip(cells, rows, strict=True):
        target[: len(row)] = row
    widths = np.array([len(row) for row in rows])
    codec = codecs.lookup(encoding).name
    return Grid(label, path.stem, cells, np.array(lines), widths, separator in SPACES, codec)


def _lines(content: bytes, encoding: str) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(content), encoding, errors="replace")
    while line := stream.readline(LONGEST_LINE):
        yield line.strip("\ufeff\x1a\0")


def _rows(
    lines: Iterator[str], separator: Separator, label: str
) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line it starts on."""
    if not isinstance(separator, str):
        yield from enumerate(_spaced_rows(lines, separator), 1)
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    line = 1
    try:
        for row in reader:
            if reader.line_num > line and _swallows_rows(row, separator):
                raise csv.Error
            yield line, [cell.strip() for cell in row]
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{label}, line {line}: a quotation mark is not closed, or a cell is far too long."
        ) from None


def _swallows_rows(row: list[str], separator: str) -> bool:
    """A remark may run over several lines, but these are not dated rows of the table."""
    inner_lines = (line for cell in row for line in cell.split("\n")[1:] if separator in line)
    return any(looks_like_date(cell) for line in inner_lines for cell in line.split(separator))


def _spaced_rows(lines: Iterator[str], pattern: re.Pattern[str]) -> Iterator[list[str]]:
    """In aligned columns an empty cell is only spaces, so values are placed under their names."""
    above: list[list[re.Match[str]]] = []
    header = None
    for line in lines:
        cells = list(pattern.finditer(line))
        if header is None and any(looks_like_date(cell[0]) for cell in cells[:1]):
            header = max(above[::-1], key=len, default=[])
        elif header is None and cells and not re.fullmatch(r"[-=\s]+", line):
            above = [*above[-1:], cells]  # the names, and perhaps their units
        row = [cell[0].strip('"') for cell in cells]
        if header and 0 < len(cells) < len(header) and "  " in line:
            placed = {0: row[0]} | {
                column: cell[0].strip('"')
                for cell in cells[1:]
                for column, name in enumerate(header)
                if cell.start() == name.start() or cell.end() == name.end()
            }
            if list(placed.values()) == row:
                row = [placed.get(column, "") for column in range(len(header))]
        yield row


def _separator(sample: list[str]) -> Separator:
    """The one that sets most dates apart. Titles and decimal commas mislead `csv.Sniffer`."""
    lines = [line[:2_000] for line in sample]

    def merit(separator: Separator) -> tuple[int, int]:
        if isinstance(separator, str):
            rows = [next(csv.reader([line], delimiter=separator), []) for line in lines]
        else:
            rows = list(_spaced_rows(iter(lines), separator))
        rows = [row for row in rows if len(row) > 1]
        dated = sum(any(looks_like_date(cell) for cell in row) for row in rows)
        return dated, max(Counter(map(len, rows)).values(), default=0)

    delimiter = max(DELIMITERS, key=merit)
    if 2 * merit(delimiter)[0] >= len(lines):
        return delimiter
    spaces = max(SPACES, key=merit)
    return spaces if merit(spaces)[0] > 2 * merit(delimiter)[0] else delimiter
