"""Each form of a table gives the very record of the clean one, and so the same predictions."""

import tomllib

import numpy as np
import pandas as pd
import pytest

from objectives.errors import InputError
from objectives.reading import DataSettings, read_record
from tests.objectives.reading.forms import FORMS, ROLES, csv, dated, read, synthetic_table


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return read(tmp_path_factory.mktemp("clean"), synthetic_table())


@pytest.fixture(scope="module")
def icold(real_data):
    data = tomllib.loads((real_data / "icold2022.toml").read_text(encoding="utf-8"))["data"]
    settings = DataSettings(**data)
    table = pd.read_excel(real_data / settings.files[0], engine="openpyxl")
    return data, table, read_record(settings, real_data)[0]


def test_the_clean_table_is_read_as_it_stands(clean):
    (record, notes), table = clean, synthetic_table()
    assert list(record.dates) == list(table.Date)
    np.testing.assert_array_equal(record.loads, table[["Level", "Air", "Rain"]])
    np.testing.assert_array_equal(record.readings, table[["P1", "P2"]])
    assert not notes


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_record(form, clean, tmp_path):
    needs = FORMS[form](synthetic_table(), ROLES["points"], tmp_path)
    record, _ = read_record(DataSettings(date="Date", **ROLES, **needs), tmp_path)
    assert record.digest == clean[0].digest


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_icold_gives_the_same_record(form, icold, tmp_path):
    data, table, expected = icold
    table = table[["Date", *expected.roles.loads, *data["points"]]]
    needs = FORMS[form](table, data["points"], tmp_path)
    assert read_record(DataSettings(**data | needs), tmp_path)[0].digest == expected.digest


def test_icold_keeps_its_readings_and_its_drawdown(icold):
    _, table, record = icold
    np.testing.assert_array_equal(record.readings, table[list(record.roles.points)])
    assert np.isfinite(record.readings[record.row("2010-07-01") :]).sum() == 171
    assert record.load_columns("Water_Level").min() == 164


def test_longyangxia_names_its_damaged_rows_and_learns_no_code(real_data, tmp_path):
    readings = pd.DataFrame({"Date": pd.date_range("1987-01-01", "1999-12-01", freq="MS")})
    roles = {
        "files": [str(real_data / "longyangxia-environment.csv"), "dam.csv"],
        "points": "P1",
        "level": "Upstream",
        "downstream_level": "Downstream",
        "temperatures": "Temprate",
    }
    readings["P1"] = np.sin(readings.index)
    with pytest.raises(InputError, match=r"environment\.csv, line 2051, column 'Temprate'"):
        read(tmp_path, readings, **roles, rainfall=[])
    with pytest.raises(InputError, match=r"begin on 1987-01-01, .* 'Rainfall' on 1995-01-31"):
        read(tmp_path, readings, **roles, rainfall="Rainfall", missing="，1000000.000")
    record, notes = read(tmp_path, readings, **roles, rainfall=[], missing="，1000000.000")
    assert len(record) == 4810
    assert record.loads.max() < 2600
    assert "1000000 at longyangxia-environment.csv" in notes


@pytest.mark.parametrize(
    ("header", "points"),
    [
        ("Date,Level (m),Air [°C],Rain,P1 (mm),P2 (mm)", ["P1", "P2"]),
        ("Date,Level,Air,Rain,Pendulums,\n,m a.s.l.,,,P1,P2", ["P1", "P2"]),
        ("Date,Loads,,,Pendulums,\n,Level,Air,Rain,P1,P2", ["P1", "P2"]),
        (",,,,Block 1,Block 2\nDate,Level,Air,Rain,X,X", ["Block 1 X", "Block 2 X"]),
        (
            "TOA5,a,b,c,d,e,f,g\nTIMESTAMP,Level,Air,Rain,P1,P2\nTS,m,Deg C,mm,mm,mm\n"
            ",Avg,Avg,Tot,Smp,Smp",
            ["P1", "P2"],
        ),
        ("Date,Level,Air,Rain,101,102", ["101", "102"]),
    ],
)
def test_headers(header, points, clean, tmp_path):
    text = f"{header}\n{csv(synthetic_table(), header=False)}"
    record, _ = read(tmp_path, text, points=points)
    np.testing.assert_array_equal(record.readings, clean[0].readings)
    np.testing.assert_array_equal(record.loads, clean[0].loads)


@pytest.mark.parametrize(
    "pattern",
    ["%A, %B %d, %Y", "%b. %d, %Y", "%d/%m/%Y 07h30", "%d/%m/%Y 8:00 a.m.", "%Y/%m/%d 星期三"],
)
def test_dates_as_spreadsheets_show_them(pattern, clean, tmp_path):
    assert read(tmp_path, dated(synthetic_table(), pattern))[0].digest == clean[0].digest


def test_a_month_stands_for_its_first_day(tmp_path):
    table = synthetic_table(60).assign(Date=pd.date_range("2001-01-01", periods=60, freq="MS"))
    expected = read(tmp_path, table)[0].digest
    for pattern in ("%Y-%m", "%m/%Y", "%B %Y"):
        assert read(tmp_path, dated(table, pattern))[0].digest == expected


def test_a_remark_that_spells_a_name_does_not_make_a_table_long(clean, tmp_path):
    table = synthetic_table().assign(Seepage=1.5, Name=["Rain", "Sun"] * 100)
    assert read(tmp_path, table)[0].digest == clean[0].digest


def test_instruments_with_two_components_beside_a_shared_level(clean, tmp_path):
    table = synthetic_table()
    rows = table.melt(["Date", "Level", "Air", "Rain"], var_name="Pendulum", value_name="X")
    record, _ = read(tmp_path, rows.assign(Y=-rows.X), points=["P1 X", "P2 Y"])
    np.testing.assert_array_equal(record.readings, clean[0].readings * [1, -1])
    np.testing.assert_array_equal(record.loads, clean[0].loads)


def test_equal_hours_of_rain_add_up_when_the_time_has_its_own_column(tmp_path):
    table = synthetic_table()
    twice = pd.concat([table.assign(Time="06:00"), table.assign(Time="24:00")])
    record, _ = read(tmp_path, twice)
    np.testing.assert_allclose(record.loads, table[["Level", "Air", "Rain"]] * [1, 1, 2])


def test_a_daily_total_beside_its_hours_counts_once(clean, tmp_path):
    needs = FORMS["hourly_loads"](synthetic_table(), ROLES["points"], tmp_path)
    record, _ = read(tmp_path, synthetic_table(), files=[*needs["files"], "dam.csv"])
    assert record.digest == clean[0].digest


def test_values_with_their_unit(clean, tmp_path):
    def with_unit(unit):
        return synthetic_table().assign(P1=lambda t: t.P1.dropna().astype(str) + unit)

    for unit in (" mm", "mm"):
        assert read(tmp_path, with_unit(unit))[0].digest == clean[0].digest
    with pytest.raises(InputError, match="'P1' in cm"):
        read(tmp_path, with_unit(" cm"))
    with pytest.raises(InputError, match="text stands where a number belongs"):
        read(tmp_path, with_unit(" cm").rename(columns={"P1": "P1 (mm)"}))
    with pytest.raises(InputError, match=r"line 201, column 'P1': '[-.\d]+ cm'"):
        read(tmp_path, " cm".join(csv(with_unit(" mm")).rsplit(" mm", 1)))
