"""CSV, TSV and space-separated text."""

import codecs
import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import chardet
import numpy as np

from objectives.errors import InputError
from objectives.reading.dates import looks_like_date
from objectives.reading.grid import TOP, Grid
from objectives.reading.numbers import is_number
from objectives.reading.size_limits import check_limit, check_shape

Separator = str | re.Pattern[str]

# Chosen with benchmarks/decoding.py. A table has few words to judge by, so each further encoding
# takes more Western and Chinese files for its own than it reads right.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030"),
)
LONGEST_LINE = 200_000  # a longer one has too many columns, which its first piece shows
CLEARLY = 1.5  # times as many numbers, since a date in words has spaces too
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
    by_spaces = separator in SPACES
    delimiter = None if by_spaces else str(separator)
    return Grid(label, path.stem, cells, np.array(lines), widths, by_spaces, codec, delimiter)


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
            yield line, [cell.strip("\0").strip() for cell in row]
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

    text = "".join(lines)
    delimiters = [delimiter for delimiter in DELIMITERS if delimiter in text] or [DELIMITERS[0]]

    @cache
    def split(separator: Separator) -> list[list[str]]:
        if isinstance(separator, str):
            return [next(csv.reader([line], delimiter=separator), []) for line in lines]
        return list(_spaced_rows(iter(lines), separator))

    @cache
    def dated(separator: Separator) -> list[int]:
        rows = enumerate(split(separator))
        return [i for i, row in rows if len(row) > 1 and any(map(looks_like_date, row))]

    def merit(separator: Separator) -> tuple[int, int]:
        widths = Counter(len(row) for row in split(separator) if len(row) > 1)
        return len(dated(separator)), max(widths.values(), default=0)

    best: Separator = max(delimiters, key=merit)
    if best == "," and _are_decimal_commas(lines, dated(best)):
        return max(SPACES, key=merit)
    if 2 * len(dated(best)) >= len(lines):
        return best
    spaces = max(SPACES, key=merit)
    best = spaces if len(dated(spaces)) > 2 * len(dated(best)) else best

    # Where the dates are numbers, or run across, the rows below any title's date decide.
    def numeric(separator: Separator) -> float:
        rows = (row for row in split(separator)[max(dated(best), default=-1) + 1 :] if len(row) > 1)
        return sum(sum(is_number(cell.strip()) for cell in row) / len(row) for row in rows)

    delimiter = max(delimiters, key=numeric)
    rival = SPACES[0] if numeric(SPACES[0]) > CLEARLY * numeric(delimiter) else delimiter
    return rival if numeric(rival) > max(numeric(best), 2 * len(dated(best))) else best


def _are_decimal_commas(lines: list[str], dated: list[int]) -> bool:
    """In `2019-01-01 1204,5` the level is no time of day, unless the header has commas too."""
    has_header = bool(dated) and dated[0] > 0 and "," in lines[dated[0] - 1]
    spaced = (re.match(r"\s*[^\s,]+ +(0|[1-9]\d*),\d+(\s|$)", lines[i]) for i in dated)
    return bool(dated) and not has_header and all(spaced)
