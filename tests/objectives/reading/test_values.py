"""Codes, outliers, repeats, gaps and exclusions."""

import numpy as np
import pandas as pd
import pytest

from objectives.errors import InputError
from tests.objectives.reading.forms import read, synthetic_table

READ_ROW = 52


@pytest.fixture
def table():
    return synthetic_table(400)


@pytest.mark.parametrize("code", [-9999, -999.9, 9999, 99999, 1e6, 32767, -3.4e38])
def test_a_code_is_no_value_in_any_column(code, table, tmp_path):
    table.iloc[READ_ROW, 1:] = np.nan
    expected, _ = read(tmp_path, table)
    table.iloc[READ_ROW, 1:] = code
    record, notes = read(tmp_path, table)
    assert record.digest == expected.digest
    assert "line 54, column 'P1'" in notes


def test_a_level_may_pass_through_999_but_not_fall_to_zero(table, tmp_path):
    table["Level"] = np.linspace(990, 1029.9, 400).round(1)
    expected = table.Level.to_numpy(copy=True)
    table.loc[200:205, "Level"] = 0
    np.testing.assert_allclose(read(tmp_path, table)[0].loads[:, 0], expected)


def test_a_declared_code(table, tmp_path):
    table.loc[READ_ROW, "P1"] = -1.5
    assert np.isnan(read(tmp_path, table, missing=[-1.5])[0].readings[READ_ROW, 0])


def test_a_spike_in_a_load_is_bridged_and_a_drawdown_is_kept(table, tmp_path):
    table.loc[300:340, "Level"] -= 60 * np.sin(np.linspace(0, np.pi, 41))
    table.loc[100, "Level"] = 249.0
    record, notes = read(tmp_path, table)
    assert record.loads[:, 0].min() == pytest.approx(table.Level[300:340].min())
    assert "249 at dam.csv, line 102" in notes


def test_a_reservoir_emptied_between_monthly_values_is_no_spike(tmp_path):
    monthly = synthetic_table(1500)[24::28].assign(Level=lambda t: 100 + np.sin(t.index))
    monthly.loc[304, "Level"] = 75
    record, notes = read(tmp_path, monthly)
    assert record.loads[:, 0].min() == 75
    assert "kept" in notes


def test_a_jump_in_a_reading_is_kept_and_pointed_out(table, tmp_path):
    table.loc[READ_ROW, "P1"] = 60.0
    record, notes = read(tmp_path, table)
    assert record.readings[READ_ROW, 0] == 60
    assert "60 at dam.csv, line 54, column 'P1'" in notes


def test_repeated_dates(table, tmp_path):
    first = table.P1[READ_ROW]
    again = table.loc[[READ_ROW]]
    record, notes = read(tmp_path, pd.concat([table, again.assign(P1=first + 0.2)]))
    assert record.readings[READ_ROW, 0] == pytest.approx(first + 0.1)
    assert "their mean counts" in notes
    corrected = pd.concat([table, again.assign(P1=first + 8)])
    for rule, change in ("mean", 4), ("last", 8):
        record, _ = read(tmp_path, corrected, repeated=rule)
        assert record.readings[READ_ROW, 0] == pytest.approx(first + change)


def test_short_gaps_are_bridged_and_readings_never(table, tmp_path):
    table.loc[50:63, ["Level", "Rain", "P1"]] = np.nan
    record, notes = read(tmp_path, table)
    np.testing.assert_allclose(record.loads[:, 0], table.Level.interpolate())
    assert not record.loads[50:64, 2].any()
    assert np.isnan(record.readings[50:64, 0]).all()
    assert "interpolated: 'Level' on 14 days" in notes
    assert "dry: 'Rain' on 14 days" in notes


@pytest.mark.parametrize("load", ["Level", "Air", "Rain"])
def test_a_long_gap_is_refused_and_each_way_out_works(load, table, tmp_path):
    table.loc[100:129, load] = np.nan
    message = f"'{load}' has no values from 2000-01-28 to 2000-02-26 .* max_gap = 30"
    with pytest.raises(InputError, match=message):
        read(tmp_path, table)
    assert len(read(tmp_path, table, max_gap=30)[0]) == 400
    record, _ = read(tmp_path, table, exclude={"start": "2000-01-28", "end": "2000-02-26"})
    assert np.isnan(record.readings[100:130]).all()
    record, _ = read(tmp_path, table, exclude={"end": "2000-02-26"})
    assert record.dates[-1] == table.Date.iloc[-1]
    assert str(record.start) == "2000-02-27"


@pytest.mark.parametrize("load", ["Level", "Air", "Rain"])
def test_readings_in_a_gap_that_only_max_gap_bridges_are_left_out(load, table, tmp_path):
    table.loc[100:129, load] = table.loc[200:213, load] = np.nan
    record, notes = read(tmp_path, table, max_gap=30)
    table.loc[100:129, ["P1", "P2"]] = np.nan
    np.testing.assert_array_equal(record.readings, table[["P1", "P2"]])
    assert f"10 readings neither fitted nor scored: '{load}' from 2000-01-28 to 2000-02-26" in notes


def test_a_load_that_is_seldom_read_by_habit_has_no_long_gap(tmp_path):
    table = synthetic_table(1441)
    table.loc[table.index % 120 != 0, "Air"] = np.nan
    record, _ = read(tmp_path, table, max_gap=130)
    np.testing.assert_array_equal(record.readings, table[["P1", "P2"]])


def test_loads_are_kept_beyond_the_readings_up_to_a_long_gap(table, tmp_path):
    table.loc[(table.index < 100) | (table.index > 300), ["P1", "P2"]] = np.nan
    table.loc[10:39, "Air"] = table.loc[350:379, "Level"] = np.nan
    record, notes = read(tmp_path, table)
    assert list(record.dates) == list(table.Date[40:350])
    assert "starts on 1999-11-29, where a load breaks off: 'Air'" in notes


def test_readings_beyond_the_loads(table, tmp_path):
    table.loc[394:, "Level"] = np.nan
    assert read(tmp_path, table)[0].dates[-1] == table.Date[395]
    table.loc[385:, "Level"] = np.nan
    with pytest.raises(InputError, match="'Level' has no values from 2000-11-08 to 2000-11-18"):
        read(tmp_path, table, max_gap=100)


@pytest.mark.parametrize(
    "rows", [np.r_[0:400:7], np.r_[0:400:30], np.r_[0:210:30, 210:400], np.r_[0:100:7, 135:400:7]]
)
def test_weekly_and_monthly_loads(rows, table, tmp_path):
    table.loc[~table.index.isin(rows), ["Level", "Air", "Rain"]] = np.nan
    record, _ = read(tmp_path, table)
    np.testing.assert_allclose(record.loads[:, 0], table.Level.interpolate()[: len(record)])
    assert np.isfinite(record.readings).sum() == table[["P1", "P2"]].count().sum()


def test_rain_written_down_only_when_it_falls(table, tmp_path):
    table.loc[100:250, "Rain"] = table.loc[380:, "Rain"] = 0
    expected, _ = read(tmp_path, table)
    assert read(tmp_path, table.replace({"Rain": {0: np.nan}}))[0].digest == expected.digest


def test_an_exclusion_covers_its_columns_and_both_its_ends(table, tmp_path):
    period = {"start": table.Date[52].date(), "end": table.Date[59].date()}
    record, notes = read(tmp_path, table, exclude=[period | {"columns": ["p1", "Air"]}])
    table.loc[52:59, ["P1", "Air"]] = np.nan
    assert record.digest == read(tmp_path, table)[0].digest
    assert "2 values of 'P1'" in notes


@pytest.mark.parametrize("value", [np.nan, 4.0])
def test_constant_and_empty_columns(value, table, tmp_path):
    record, notes = read(tmp_path, table.assign(Air=value))
    assert record.roles.loads == ("Level", "Rain")
    assert "left out: 'Air'" in notes
    record, _ = read(tmp_path, table.assign(P2=value))
    np.testing.assert_array_equal(record.readings[:, 1], value)
    for names in ["P1", "P2"], ["Level"]:
        with pytest.raises(InputError, match=f"'{names[-1]}' (is always 4|has no values)"):
            read(tmp_path, table.assign(**dict.fromkeys(names, value)))


def test_a_point_that_starts_late(tmp_path):
    table = synthetic_table(600)
    table.loc[:450, "P2"] = np.nan
    record, notes = read(tmp_path, table)
    np.testing.assert_array_equal(record.readings[:, 1], table.P2)
    assert "start late: 'P2' on 2001-01-13" in notes


def test_zeros_that_stand_for_blanks_are_no_readings(table, tmp_path):
    table["P1"] = np.where(table.P1.notna(), 1 + 8 * np.sin(table.index / 58), np.nan)
    record, notes = read(tmp_path, table.fillna({"P1": 0}))
    assert record.digest == read(tmp_path, table)[0].digest
    assert "0 at dam.csv, line 2, column 'P1'" in notes


def test_a_joint_that_closes_reads_zero(table, tmp_path):
    table["P1"] = np.sin(np.arange(400) / 12).clip(0).round(2)
    np.testing.assert_array_equal(read(tmp_path, table)[0].readings[:, 0], table.P1)


def test_a_running_total_is_not_learnt_as_daily_rain(table, tmp_path):
    since_new_year = table.Rain.groupby(table.Date.dt.year).cumsum()
    with pytest.raises(InputError, match=r"'Rain'.*running total"):
        read(tmp_path, table.assign(Rain=since_new_year))


@pytest.mark.parametrize(
    ("role", "column", "unit", "other"),
    [("level", "Level", "m", "ft"), ("temperatures", "Air", "°C", "°F")],
)
def test_a_load_keeps_the_unit_in_its_name(role, column, unit, other, table, tmp_path):
    converted = table.rename(columns={column: f"{column} ({other})"})
    with pytest.raises(InputError, match=f"in {other}, but .* says {unit}"):
        read(tmp_path, converted, **{role: f"{column} ({unit})"})


def test_settings_that_meet_nothing_are_pointed_out(table, tmp_path):
    exclude = {"start": "2020-03-01", "end": "2020-06-30"}
    _, notes = read(tmp_path, table, exclude=exclude, file={"dma.csv": {"day_first": True}})
    assert "outside the record: 2020-03-01 to 2020-06-30" in notes
    assert "match no file: 'dma.csv'" in notes


def test_readings_that_are_copied_down_are_pointed_out(table, tmp_path):
    assert "as if copied down: 'P1'; 'P2'" in read(tmp_path, table.ffill())[1]
