"""Files in the layouts of loggers and agencies, through `optsvc init`. All values are simulated."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from objectives.errors import InputError
from objectives.reading.data_settings import FileForm
from objectives.reading.lookup import ColumnIndex
from objectives.reading.notes import Notes, iso
from objectives.reading.series import Series
from objectives.reading.sources import read_columns
from optsvc.cli.init import init
from optsvc.config.study_file import read_study

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Returns what init printed, and the [data] table that it wrote."""
    monkeypatch.chdir(CASES / "formats")
    app, out = typer.Typer(), tmp_path / "study.toml"
    app.command()(init)

    def run(arguments):
        words = [*arguments.split(), "--out", str(out)]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0
        return result.output, tomllib.loads(out.read_text(encoding="utf-8"))["data"]

    return run


@pytest.mark.parametrize(
    ("arguments", "name", "first", "span"),
    [
        ("year-first.csv", "P1", 1.2, "2019-01-01 2019-01-28"),
        ("year-first.csv --date-format %y/%m/%d", "P1", 1.2, "2019-01-01 2019-01-28"),
        ("agency-one.csv", "Level", 404.34, "2019-01-01 2019-02-28"),
        ("agency-two.csv", "Air", 1.2, "2019-01-01 2019-02-28"),
        ("day-of-year.dat", "Level", 404.34, "2019-01-01 2019-02-28"),
        ("matlab-days.csv", "P1", 1.2, "2019-01-01 2019-02-28"),
        ("dates-across.csv", "P2", 2.04, "2019-01-07 2019-02-25"),
        ("count-line.txt", "count-line 3", 404.34, "2019-01-01 2019-02-28"),
        (
            "count-line.txt count-line-empty.txt --columns Date,P1,Level",
            "Level",
            404.34,
            "2019-01-01 2019-02-28",
        ),
        ("thousands.csv --decimal-comma", "P1", 2100, "2019-01-01 2019-01-30"),
    ],
)
def test_the_study_reads_the_right_dates_and_values(arguments, name, first, span, run, tmp_path):
    _, data = run(arguments)
    form = FileForm(**{key: data[key] for key in FileForm.model_fields if key in data})
    files = [tmp_path / file for file in data["files"]]
    columns = read_columns(files, lambda _: form, [name], Notes())
    series = Series(name, ColumnIndex(columns, [name]).find(name))
    assert " ".join(map(iso, series.entries["day"][[0, -1]])) == span
    assert series.values[0] == first


def test_day_first_does_not_make_decades_of_a_month(run):
    with pytest.raises(InputError, match=r"start with the year.*--year-first"):
        run("year-first.csv --day-first")


def test_a_point_that_may_mark_thousands_is_mentioned(run):
    assert 'decimal = ","' in run("thousands.csv")[0]


def test_a_joint_that_passes_through_zero_keeps_its_zeros(run, tmp_path):
    output, _ = run("../zero-crossing/dam.csv")
    readings = read_study(tmp_path / "study.toml").record.readings
    assert "Codes for no value" not in output
    assert np.isfinite(readings).sum() == 160
    assert (readings == 0).sum() >= 4


def test_matlab_s_day_numbers_are_written_down_for_short_files_to_come(run):
    assert run("matlab-days.csv")[1]["date_format"] == "matlab"
