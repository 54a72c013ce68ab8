"""CSV, TSV and space-separated text."""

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
from objectives.reading.limits import check_limit, check_shape

ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "big5", "cp932"),
)
DELIMITERS = ("\t", ";", "|", ",", "，")
SPACED_CELLS = (
    re.compile(r"\S+(?: \S+)*"),  # two spaces part cells, so names may hold one
    re.compile(r'"[^"]*"|\S+'),
    re.compile(r'"[^"]*"|\S+(?: \d\d?:\d\d\S*)?'),  # a time stays with its date
)
Separator = str | re.Pattern[str]


def text_grid(path: Path, encoding: str | None) -> Grid:
    label = path.name
    text = _decode(path.read_bytes(), encoding)
    check_limit(label, max(text.count("\n"), text.count("\r")), "rows")
    separator = _separator(text[:300_000])
    if isinstance(separator, str):
        check_limit(label, text.count(separator), "cells")
    rows, lines, width = [], [], 0
    for line, row in _rows(text, separator, label):
        if any(row):
            rows.append(row)
            lines.append(line)
            if len(row) > width or len(rows) % 10_000 == 0:
                width = max(width, len(row))
                check_shape(label, len(rows), width)
    check_shape(label, len(rows), width)
    cells = np.full((len(rows), width), "", object)
    for target, row in zip(cells, rows, strict=True):
        target[: len(row)] = row
    widths = np.array([len(row) for row in rows])
    return Grid(label, path.stem, cells, np.array(lines), widths, not isinstance(separator, str))


def _decode(content: bytes, encoding: str | None) -> str:
    # Numbers say nothing about an encoding, and drown the few words that do.
    words = re.sub(rb"[-0-9.,;:/\s]{4,}", b" ", content[:2_000_000])
    encoding = encoding or chardet.detect(words, include_encodings=ENCODINGS)["encoding"]
    return content.decode(encoding or "utf-8", "replace").replace("\ufeff", "").rstrip("\x1a\0")


def _rows(text: str, separator: Separator, label: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line it starts on. Equal cells share their memory."""
    stream = io.StringIO(text, newline=None)
    if not isinstance(separator, str):
        for line, content in enumerate(stream, 1):
            yield line, [sys.intern(cell.strip('"')) for cell in separator.findall(content)]
        return
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if reader.line_num > line and _swallows_rows(row, separator):
                raise csv.Error
            yield line, [sys.intern(cell.strip()) for cell in row]
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{label}, line {line}: a quotation mark is not closed, or a cell is far too long."
        ) from None


def _swallows_rows(row: list[str], separator: str) -> bool:
    """A remark may run over several lines, but these are not dated rows of the table."""
    inner_lines = (line for cell in row for line in cell.split("\n")[1:] if separator in line)
    return any(looks_like_date(cell) for line in inner_lines for cell in line.split(separator))


def _separator(sample: str) -> Separator:
    """The one that sets most dates apart. Titles and decimal commas mislead `csv.Sniffer`."""
    lines = [line[:2_000] for line in islice(io.StringIO(sample, newline=None), 300)]

    def merit(separator: Separator) -> tuple[int, int]:
        if isinstance(separator, str):
            rows = [line.split(separator) for line in lines]
        else:
            rows = [separator.findall(line) for line in lines]
        rows = [row for row in rows if len(row) > 1]
        dated = sum(any(looks_like_date(cell.strip('" \n')) for cell in row) for row in rows)
        return dated, max(Counter(map(len, rows)).values(), default=0)

    delimiter, spaces = max(DELIMITERS, key=merit), max(SPACED_CELLS, key=merit)
    return spaces if merit(spaces)[0] > 2 * merit(delimiter)[0] else delimiter
