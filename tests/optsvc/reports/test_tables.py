import csv

import numpy as np
import pandas as pd
import pytest

from optsvc.reports.tables import ReportTable, shown
from optsvc.results.csv_files import write_csv


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r=1"])
def test_formulas_stay_text_in_cells_and_headers(tmp_path, text, dtype):
    write_csv(pd.DataFrame({text: pd.Series([text], dtype=dtype)}), tmp_path / "t.csv")
    assert read(tmp_path / "t.csv") == [[f"'{text}"], [f"'{text}"]]


def test_numbers_and_plain_text_are_untouched(tmp_path):
    cells = [-1.5, "-2e-3", 7, None, "a,b\n=c", 0.1 + 0.2]
    write_csv(pd.DataFrame([cells], dtype=object), tmp_path / "t.csv")
    assert read(tmp_path / "t.csv")[1] == ["-1.5", "-2e-3", "7", "", "a,b\n=c", repr(0.1 + 0.2)]


def test_only_text_beyond_ascii_gets_excels_mark(tmp_path):
    for name, start in ("point", b"point"), ("测点", b"\xef\xbb\xbf"):
        write_csv(pd.DataFrame(columns=[name]), tmp_path / "t.csv")
        assert (tmp_path / "t.csv").read_bytes().startswith(start)


def test_latex_shows_names_as_they_are():
    names = [r"\input{x}", "<script>", "[a]_1 & 5% $#~^"]
    latex = ReportTable(
        "t", "R² of a_b", pd.DataFrame({"Point": names, "x": [-1.5, 2, np.nan]})
    ).latex()
    assert r"\caption{R\textsuperscript{2} of a\_b}" in latex
    assert r"\textbackslash{}input\{x\} & $-$1.5 \\" in latex
    assert r"\textless{}script\textgreater{} & 2 \\" in latex
    assert r"{[}a]\_1 \& 5\% \$\#\textasciitilde{}\textasciicircum{} & – \\" in latex


@pytest.mark.parametrize(
    ("value", "spec", "text"),
    [(0.123456, None, "0.1235"), (12345.6, None, "12346"), (100.0, "#.3g", "100"), (7, None, "7")],
)
def test_numbers_are_shown_briefly(value, spec, text):
    assert shown(value, spec) == text
