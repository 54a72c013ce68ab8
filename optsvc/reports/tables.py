"""Tables as CSV and LaTeX, and numbers as text. Users' names stay text in each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from optsvc.results.csv_files import NUMBER, write_csv
from optsvc.workers.plain_values import encodable

LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[*"}  # Options of the \\ before them.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "²": r"\textsuperscript{2}",
        "\n": " ",
        "\r": " ",
    }
)


@dataclass(frozen=True)
class ReportTable:
    """The frame's columns, without its index. The CSV keeps every digit."""

    name: str
    """The stem of its files."""
    caption: str
    frame: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)
    """Format specifications by column. Other numbers get four significant digits."""

    @property
    def header(self) -> list[str]:
        return [str(column) for column in self.frame.columns]

    @property
    def numeric(self) -> list[bool]:
        return [dtype.kind in "iuf" for dtype in self.frame.dtypes]

    @property
    def rows(self) -> list[list[str]]:
        specs = [self.formats.get(column) for column in self.header]
        return [
            [shown(value, spec) for value, spec in zip(row, specs, strict=True)]
            for row in self.frame.itertuples(index=False, name=None)
        ]

    def save(self, folder: Path) -> None:
        write_csv(self.frame, folder / f"{self.name}.csv")
        (folder / f"{self.name}.tex").write_text(self.latex(), encoding="utf-8")

    def latex(self) -> str:
        lines = [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{self.caption.translate(LATEX_ESCAPES)}}}",
            rf"\begin{{tabular}}{{{''.join('r' if right else 'l' for right in self.numeric)}}}",
            r"\toprule",
            _latex_row(self.header),
            r"\midrule",
            *map(_latex_row, self.rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def shown(value: Any, spec: str | None = None) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    if not (isinstance(value, float) or (spec and isinstance(value, int))):
        return encodable(str(value))
    spec = spec or ".4g"
    if spec.endswith("g") and 1e3 <= abs(value) < 1e7:
        spec = ".0f"
    return format(value, spec).removesuffix(".")


def _latex_row(cells: list[str]) -> str:
    escaped = [
        f"$-${cell[1:]}"
        if cell.startswith("-") and NUMBER.fullmatch(cell)
        else cell.translate(LATEX_ESCAPES)
        for cell in cells
    ]
    return " & ".join(escaped) + r" \\"
