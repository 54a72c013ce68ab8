import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from examples.make_instrument_files import write_dam
from objectives.errors import InputError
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


def test_abbreviated_loads_are_known(run):
    loads = {"HW El": LEVEL, "TW": LEVEL / 9 + 300, "AirT": LEVEL - 400, "Ppt": (LEVEL * 7) % 5}
    run(*write(loads=pd.DataFrame(loads), X1=DAM[1][~NEXT_MONTH].rename("Deflection, in")))
    record = read_study("study.toml").record
    assert (record.roles.loads, units_of(record)) == (tuple(loads), {"X1": "in"})


@pytest.mark.parametrize("swing", [0.001, 0.3])
def test_no_instrument_outranks_a_level_whose_name_is_unknown(swing, run):
    files = {f"M{i}": (400 + swing * DAM[i][~NEXT_MONTH]).rename("Elev (m)") for i in (1, 2, 3)}
    _, text = run(*write(loads=pd.DataFrame({"Kote": LEVEL, "Air": LEVEL - 400}), **files))
    assert 'level = "Kote"  # CHECK' in text


def test_like_instruments_get_one_kind_and_come_in_order(run):
    files = {f"OW{i}": (LEVEL / 5 + 330 - 7 * i).rename("Value") for i in (1, 2, 3, 20)}
    run(*sorted(write(loads=LEVEL.rename("Reservoir"), **files)))
    assert list(units_of(read_study("study.toml").record).items()) == [(x, "m") for x in files]


def test_a_month_is_read_in_the_form_that_each_files_years_showed(run):
    days = pd.date_range("2015-01-01", "2019-01-31")
    values = pd.Series(np.arange(len(days)) % 997 / 1000 + 2, days, name="Opening (mm)").round(3)
    for folder, rows, stamp in (
        ("all", values[:"2018"], "2018"),
        ("new", values[-29:-27], "2019-01"),
    ):
        Path(folder).mkdir()
        DAM.level[(folder == "new") == NEXT_MONTH].rename("Level").to_csv(f"{folder}/loads.csv")
        french = {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y"}
        rows.to_csv(f"{folder}/FM1 ({stamp}).csv", **french)
        (rows + 1).to_csv(f"{folder}/SM1 ({stamp}).csv", date_format="%m/%d/%Y")
    run("all")
    study = read_study("study.toml")
    record = update_record(study.record, study.data, ["new"]).record
    np.testing.assert_allclose(record.readings[record.row("2019-01-03")], [2.466, 3.466])


def test_monthly_dates_do_not_borrow_the_order_of_the_other_files(run):
    LEVEL.rename("Level").to_csv("loads.csv", date_format="%d/%m/%Y")
    monthly = (LEVEL[LEVEL.index.day == 1] - 400).rename("Settlement (mm)")
    monthly.to_csv("SM1.csv", date_format="%m/%d/%Y")
    _, text = run("loads.csv", "SM1.csv")
    record = read_study("study.toml").record
    assert list(record.dates[np.isfinite(record.readings[:, 0])]) == list(monthly.index)
    Path("study.toml").write_text(text.replace("day_first = false", ""), "utf-8")
    assert "evenly spaced the other way round" in " ".join(read_study("study.toml").notes)


def test_a_loggers_further_columns_and_header_rows_raise_no_notes(run):
    def log(name, rows):
        lines = "".join(f"{day},12.{day.day},{x:.2f}\n" for day, x in rows.dropna().items())
        Path(name).write_text(f"TIMESTAMP,BattV,Press\nTS,Volts,kPa\n,Min,Smp\n{lines}", "utf-8")

    for i in 1, 2:
        log(f"VW{i}.dat", DAM[i][~NEXT_MONTH])
    output, _ = run(*write(loads=LEVEL.rename("Level")), "VW1.dat", "VW2.dat")
    assert "without a date" not in output
    study = read_study("study.toml")
    log("VW1.dat", DAM[1][NEXT_MONTH])
    files = [*write(loads=DAM.level[NEXT_MONTH].rename("Level")), "VW1.dat"]
    update = update_record(study.record, study.data, files)
    assert (update.absent_points, update.successors) == (("VW2",), {})


@pytest.mark.parametrize(("offset", "points"), [(30, ("P2",)), (2, ("P1", "P2"))])
def test_two_instruments_of_one_name_are_not_averaged_unasked(offset, points, run):
    values = (LEVEL - 400).rename("Value (mm)")
    for side, own in ("left", values), ("right", values + offset * (1 + values / 20)):
        Path(side).mkdir()
        own.to_csv(f"{side}/P1.csv")
    _, text = run("left", "right", *write(P2=values, loads=LEVEL.rename("Level")))
    assert read_study("study.toml").record.roles.points == points
    assert text.count("CHECK: ") == 1


def test_units_and_ranges_are_shown_as_they_are_written(run):
    values = (LEVEL - LEVEL.min()) / np.ptp(LEVEL)
    columns = {"Level": LEVEL, "Anchor 3 (kN)": values, "Weir（L/s）": values}
    output, _ = run(*write(dam=pd.DataFrame(columns | {"East 1 (m)": values / 2 + 736500})))
    assert sorted(units_of(read_study("study.toml").record).values()) == ["L/s", "kN", "m"]
    assert "736500 to 736500.5" in output


def test_the_units_that_an_error_lists_can_be_pasted(run):
    files = {f"UP-{i}": DAM[i][~NEXT_MONTH].dropna().rename("Uplift (kPa)") for i in range(1, 6)}
    _, text = run(*write(loads=LEVEL.rename("Level"), **files))
    study, text = Path("study.toml"), text.replace('unit = "kPa"', "")
    study.write_text(text, "utf-8")
    with pytest.raises(InputError, match="the study file needs") as raised:
        read_study(study)
    study.write_text(text + str(raised.value).partition("needs:")[2], "utf-8")
    assert units_of(read_study(study).record) == dict.fromkeys(files, "kPa")
