import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from examples.make_instrument_files import write_dam
from objectives.reading import update_record
from objectives.reading.titles import needless_words, shortened
from optsvc.config.study_file import read_study
from tests.optsvc.drafting.archives import ARCHIVES, NEXT_MONTH, simulated

DAM = simulated(16)
LEVEL = DAM.level[~NEXT_MONTH]


def units_of(record):
    return {point: record.unit_of(point) for point in record.roles.points}


def write(**files):
    for name, table in files.items():
        table.to_csv(f"{name}.csv")
    return [f"{name}.csv" for name in files]


def test_a_file_for_each_instrument_needs_no_edit(run, tmp_path):
    truth = write_dam(tmp_path, 36, years=3)
    output, text = run("history")
    study = read_study("study.toml")
    units = {"PZ": "m", "UP": "kPa", "WR": "L/s"}
    assert units_of(study.record) == {name: units.get(name[:2], "mm") for name in truth.index}
    assert (study.data.files, study.data.level) == (("history",), "Reservoir level (m)")
    assert "CHECK: " not in text
    assert len(output.splitlines()) < 30
    troubled = truth.index[truth.trouble.isin(["empty", "header only", "constant", "late"])]
    assert all(name in output.partition("need no decision")[2] for name in troubled)


@pytest.mark.parametrize("archive", ARCHIVES)
def test_short_names_find_next_months_files(archive, run):
    for folder, rows, stamp in ("month", NEXT_MONTH, "2019-01"), ("all", ~NEXT_MONTH, "2015-2018"):
        Path(folder).mkdir()
        options, points, loads = ARCHIVES[archive](Path(folder), DAM[rows], stamp)
    _, text = run("all", *options)
    study = read_study("study.toml")
    assert (units_of(study.record), study.record.roles.loads) == (points, loads)
    assert text.count("CHECK: ") == text.count("no unit is stated") <= 1
    update = update_record(study.record, study.data, ["month"])
    np.testing.assert_array_equal(
        update.new_readings.any(axis=0), np.isfinite(study.record.readings).any(axis=0)
    )
    days = update.record.dates.get_indexer(DAM.index[7:-7])
    np.testing.assert_allclose(update.record.loads[days, 0], DAM.level[7:-7], atol=0.03)


@pytest.mark.parametrize(
    ("reservoir", "others", "heading"),
    [
        ("Reservoir", ["PZ-03", "PZ-04"], "Water level (m)"),
        ("Lake 1", ["Upstream piezometer", "Toe well"], "Level (m)"),
        ("cote amont", ["P 1", "P 2"], "Valeur (m)"),
        ("W1", ["W2", "W3"], "Level (m)"),
        ("gauge", ["Crest", "Toe"], "Level (m)"),
    ],
)
def test_no_piezometer_passes_for_the_reservoir(reservoir, others, heading, run):
    levels = LEVEL, LEVEL * 0.2 + 380, LEVEL * 0.98 + 7.5
    files = dict(zip([reservoir, *others], (x.rename(heading) for x in levels), strict=True))
    _, text = run(*sorted(write(**files)))
    record = read_study("study.toml").record
    assert (record.roles.level, units_of(record)) == (reservoir, dict.fromkeys(others, "m"))
    assert ("CHECK: " in text) == (reservoir in ("W1", "gauge"))


def test_without_the_reservoirs_file_no_level_is_proposed(run):
    files = {f"PZ-0{i}": (DAM[i] + 380).dropna().rename("Water level (m)") for i in (1, 2)}
    output, text = run(*write(**files))
    assert 'level = ""  # CHECK' in text
    assert "To settle before tuning" in output


def test_a_file_for_each_year_and_instrument(run):
    files = {"level": LEVEL.rename("Reservoir")}
    for i in 1, 2:
        for year, values in DAM[i][~NEXT_MONTH].dropna().groupby(lambda day: day.year):
            files[f"PL{i}_{year}"] = values.rename("Radial (mm)")
    run(*write(**files))
    record = read_study("study.toml").record
    assert record.roles.points == ("PL1", "PL2")
    np.testing.assert_array_equal(record.readings, DAM[[1, 2]][~NEXT_MONTH])


def test_instruments_that_are_numbered_like_years_stay_apart(run):
    files = {f"P-200{i}": DAM[i][~NEXT_MONTH].dropna().rename("Value (mm)") for i in (1, 2)}
    run(*write(Level=LEVEL.rename("Level"), **files))
    assert read_study("study.toml").record.roles.points == tuple(files)


def test_like_instruments_stay_apart_and_copies_of_the_level_are_no_points(run):
    files = {
        f"J{i}": pd.DataFrame({"Gap (mm)": DAM[i], "Level": LEVEL + 50 * (i == 2)}).dropna()
        for i in range(1, 5)
    }
    run(*write(**files))
    record = read_study("study.toml").record
    assert record.roles.points == ("J1", "J2 Gap", "J3", "J4", "J2 Level")
    assert record.loads.max() <= LEVEL.max()


def test_a_file_goes_on_with_a_column_of_its_name(run):
    heads = (DAM[1][~NEXT_MONTH] + 380).rename("Head (m)")
    table = pd.DataFrame({"Level": LEVEL, "PZ-1": heads[:700]})
    run(*write(**{"PZ-1": heads[700:].dropna(), "dam": table}))
    record = read_study("study.toml").record
    assert (record.roles.level, units_of(record)) == ("Level", {"PZ-1": "m"})
    np.testing.assert_allclose(record.readings[:, 0], heads)


def test_a_workbook_for_each_instrument(run):
    for i in 1, 2:
        DAM[i][~NEXT_MONTH].dropna().rename("Opening (mm)").to_excel(f"JM-{i}.xlsx")
    run(*write(loads=LEVEL.rename("Level")), "JM-1.xlsx", "JM-2.xlsx")
    assert read_study("study.toml").record.roles.points == ("JM-1", "JM-2")


def test_a_pattern_that_the_shell_spelt_out_is_written_as_one(run):
    Path("all").mkdir()
    ARCHIVES["all_levels"](Path("all"), DAM, "")
    assert tomllib.loads(run(*Path("all").iterdir())[1])["data"]["files"] == ["all/*.csv"]


def test_files_without_headers_share_their_names(run):
    ARCHIVES["counted_rows"](Path(), DAM, "")
    output, text = run(".")
    assert (text.count("columns = "), text.count("CHECK: ")) == (1, 2)
    assert "Next:" in output


@pytest.mark.parametrize(
    ("titles", "names"),
    [
        ("Dam_Export_PZ_01, Dam_Export_PZ_02, Dam_Export_Rain", "PZ_01, PZ_02, Rain"),
        ("north-dam-pz-1, north-dam-pz-2, north-dam-level", "pz-1, pz-2, level"),
        ("PZ-1 (2024-02-29), 202402_PZ-2, PZ-3 Feb 2024, P_01_2024", "PZ-1, PZ-2, PZ-3, P_01"),
        ("Measuring weir left, Measuring weir right, Measuring weir toe, Reservoir", None),
        (
            ", ".join(f"Export_PL{i}_{x}" for i in "123" for x in ("radial", "tangential")),
            ", ".join(f"PL{i}_{x}" for i in "123" for x in ("radial", "tangential")),
        ),
    ],
)
def test_titles_lose_only_what_names_nothing(titles, names):
    words = needless_words(titles.split(", "))
    assert ", ".join(shortened(title, words) for title in titles.split(", ")) == (names or titles)
