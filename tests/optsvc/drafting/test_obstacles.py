import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from objectives.errors import InputError
from objectives.reading import update_record
from optsvc.config.study_file import read_study
from tests.optsvc.drafting.archives import NEXT_MONTH, simulated

WHOLE = simulated(2).set_axis(["Level", "Air", "Rain", "P1 (mm)", "P2 (mm)"], axis=1)
DAM, LOADS = WHOLE[~NEXT_MONTH], ["Level", "Air", "Rain"]


def without(table, columns, start=None, end=None):
    table = table.copy()
    table.loc[start:end, columns] = np.nan
    return table


def studied(run, table):
    _, text = run("dam.csv", table=table.reset_index())
    return read_study("study.toml"), text


def periods(study):
    return [(str(x.start) * (x.start > datetime.date.min), str(x.end)) for x in study.data.exclude]


def test_readings_without_loads_go_and_the_thermometer_stays(run):
    table = without(without(DAM, LOADS, end="2015-03-31"), "Air", end="2015-06-30")
    table = without(without(table, "Level", "2016-05-01", "2016-06-30"), LOADS, "2018-12-01")
    study, text = studied(run, table)
    assert study.record.roles.loads == tuple(LOADS)
    assert periods(study)[:2] == [("", "2015-06-30"), ("2016-05-01", "2016-06-30")]
    assert "CHECK: " not in text
    month = update_record(study.record, study.data, [WHOLE[NEXT_MONTH]], bridge_gaps=True)
    assert month.new_readings.sum() == WHOLE[NEXT_MONTH].iloc[:, 3:].count().sum()


@pytest.mark.parametrize("gap", [(None, "2017-06-30"), ("2018-06-01", None)])
def test_a_late_or_dead_thermometer_goes_and_the_readings_stay(gap, run):
    study, text = studied(run, without(DAM, "Air", *gap))
    assert (study.data.temperatures, periods(study)) == ((), [])
    assert "'Air': CHECK" in text


def test_a_second_thermometer_or_rain_is_worth_few_readings(run):
    table = DAM.assign(Concrete=DAM.Air / 2)
    study, text = studied(run, without(table, ["Concrete", "Rain"], end="2015-09-30"))
    assert (study.record.roles.loads, periods(study)) == (("Level", "Air"), [])
    assert "CHECK: " not in text


def test_an_instruments_thermometer_serves_where_there_is_no_other(run):
    DAM.Level.to_csv("loads.csv")
    for i in 1, 2, 3:
        table = pd.DataFrame({"Joint (mm)": DAM["P1 (mm)"] * i, "Temp": DAM.Air / i}).dropna()
        table[: 50 if i == 1 else None].to_csv(f"J{i}.csv")
    run(".")
    roles = read_study("study.toml").record.roles
    assert (roles.points, roles.temperatures) == (("J1", "J2", "J3"), ("J2 Temp",))


def test_one_run_settles_every_obstacle(run):
    table = DAM.assign(**{"Rain total": DAM.Rain.cumsum()}).astype(object)
    table.iloc[100:106, 0] = -8888.8
    table.iloc[300:305, 1] = 700 + np.arange(5)
    table.iloc[[7, 14, 21], 3] = ["frozen", "no access", "1.2.3"]
    table.to_csv("dam.csv")
    DAM.iloc[[500]].assign(Level=DAM.Level.iloc[500] + 5).to_csv("resent.csv")
    Path("P3.csv").write_text("")
    Path("notes.txt").write_text("")
    Path("P4.csv").write_text("Date,Value\n2016-01-01,1\n2016-02-31,2\n2016-03-01,3\n")
    Path("P5.xlsx").write_bytes(b"PK\x03\x04 cut short")
    output, _ = run(".")
    study = read_study("study.toml")
    assert study.record.roles.points == ("P1 (mm)", "P2 (mm)", "P3")
    assert study.record.roles.loads == tuple(LOADS)
    assert study.record.loads[500, 0] == pytest.approx(DAM.Level.iloc[500] + 5)
    assert np.abs(study.record.loads[:, :2] - DAM[["Level", "Air"]]).max().max() < 10
    for named in "P4.csv, line 3", "P5.xlsx", "notes.txt", "running total", "-8888.8", "Next:":
        assert named in output


def test_a_mistyped_path_is_not_left_out(run):
    with pytest.raises(InputError, match=r"no file .*pendulms\.csv"):
        run("dam.csv", "pendulms.csv", table=DAM.reset_index())


def test_a_damaged_sheet_does_not_cost_the_workbook(run):
    with pd.ExcelWriter("dam.xlsx") as book:
        DAM[LOADS].to_excel(book, sheet_name="Loads")
        for name in "J1", "J10":
            table = DAM["P1 (mm)"].dropna().rename("Opening (mm)").reset_index().astype(object)
            table.loc[9, "Date"] = "2015-02-31" if name == "J1" else table.Date[9]
            table.to_excel(book, sheet_name=name, index=False)
    output, _ = run("dam.xlsx")
    assert "Left out: dam.xlsx, sheet 'J1', row 11" in output
    assert read_study("study.toml").record.roles.points == ("J10",)


def test_a_short_file_is_read_as_the_others_are(run):
    DAM.to_csv("dam.csv", sep=";", decimal=",", date_format="%d/%m/%Y")
    Path("P3.csv").write_text("Date;Value (mm)\n01/12/2018;1,234\n02/12/2018;1,250\n")
    run("dam.csv", "P3.csv")
    record = read_study("study.toml").record
    assert record.readings[record.row(datetime.date(2018, 12, 2)), -1] == 1.25
