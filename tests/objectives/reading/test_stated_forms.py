"""The decimal mark, and the end at which a two-digit year stands."""

import numpy as np
import pandas as pd
import pytest

from objectives.errors import InputError
from objectives.reading import DataSettings, read_record
from tests.objectives.reading.forms import csv, dated, read

ROLES = {"points": "P1", "temperatures": (), "rainfall": ()}


def table_of(dates):
    return pd.DataFrame({"Date": dates, "Level": 400 + np.arange(len(dates))}).eval("P1 = Level")


def numbers(mark):
    table = table_of(pd.date_range("2019-01-01", periods=30))
    return table.assign(P1=[f"2{mark}{100 + 3 * day}" for day in table.index])


def first_reading(folder, table, **settings):
    return read(folder, csv(table, sep=";"), **ROLES, **settings)[0].readings[0, 0]


@pytest.mark.parametrize(
    ("mark", "decimal", "value"),
    [(".", ",", 2100), (".", ".", 2.1), (",", ".", 2100), (",", ",", 2.1)],
)
def test_a_stated_decimal_mark_is_obeyed(mark, decimal, value, tmp_path):
    assert first_reading(tmp_path, numbers(mark), decimal=decimal) == value
    own = {"dam.csv": {"decimal": decimal}}
    assert (
        first_reading(tmp_path, numbers(mark), decimal=",.".replace(decimal, ""), file=own) == value
    )


@pytest.mark.parametrize(
    ("decimal", "cell"),
    [(",", "2.15"), (",", "0.150"), (",", "2,150.5"), (".", "2,15"), (".", "2.150,5")],
)
def test_a_number_that_contradicts_the_stated_mark(decimal, cell, tmp_path):
    table = numbers(decimal)
    table.loc[3, "P1"] = cell
    with pytest.raises(InputError, match=f"line 5, column 'P1': '{cell}' contradicts.*set decimal"):
        first_reading(tmp_path, table, decimal=decimal)
    assert first_reading(tmp_path, table, decimal=decimal, missing=cell) == 2.1


def test_a_workbook_s_numbers_have_no_mark(tmp_path):
    table = numbers(".").astype({"P1": float})
    table.to_excel(tmp_path / "dam.xlsx", index=False)
    settings = DataSettings(files="dam.xlsx", level="Level", decimal=",", **ROLES)
    np.testing.assert_array_equal(read_record(settings, tmp_path)[0].readings[:, 0], table.P1)


def read_days(folder, table, **settings):
    record, _ = read(folder, table, **ROLES, **settings)
    return list(record.dates[record.read_rows])


CALENDARS = {
    "a month of days": pd.date_range("2019-01-01", periods=28),
    "years of days": pd.date_range("2015-01-01", periods=900),
    "weeks": pd.date_range("2005-03-07", periods=300, freq="7D"),
    "months": pd.date_range("2005-01-01", periods=190, freq="MS"),
    "over the century": pd.date_range("1998-05-01", periods=900),
}


@pytest.mark.parametrize("calendar", CALENDARS)
@pytest.mark.parametrize(
    "pattern", ["%y/%m/%d 08:00:00", "%y.%m.%d", "%y-%b-%d", "%y年%m月%d日", "%d-%b-%y", "%d/%m/%y"]
)
def test_the_dates_show_where_the_year_stands(pattern, calendar, tmp_path):
    dates = CALENDARS[calendar]
    stated = {"day_first": True} if pattern == "%d/%m/%y" else {}
    assert read_days(tmp_path, dated(table_of(dates), pattern), **stated) == list(dates)


@pytest.mark.parametrize("day_first", [True, False])
def test_day_first_does_not_turn_a_year_into_a_day(day_first, tmp_path):
    weeks, days = CALENDARS["weeks"], CALENDARS["a month of days"]
    table = dated(table_of(weeks), "%y/%m/%d")
    assert read_days(tmp_path, table, day_first=day_first) == list(weeks)
    table = dated(table_of(days), "%y/%m/%d")
    assert read_days(tmp_path, table, day_first=day_first, year_first=True) == list(days)


def test_a_month_of_days_is_not_read_as_decades(tmp_path):
    table = dated(table_of(CALENDARS["a month of days"]), "%y/%m/%d")
    with pytest.raises(InputError, match=r"line 2.*'19/01/01'.*start with the year.*year_first"):
        read_days(tmp_path, table, day_first=True)


def test_the_year_is_asked_for_where_both_ends_fit(tmp_path):
    dates = pd.date_range("2019-01-01", periods=12, freq="MS") + pd.Timedelta(days=14)
    table = dated(table_of(dates), "%y/%m/%d")
    with pytest.raises(InputError, match="year_first = true") as refusal:
        read_days(tmp_path, table)
    assert "day_first" not in str(refusal.value)
    assert read_days(tmp_path, table, year_first=True) == list(dates)
    assert read_days(tmp_path, table, year_first=False)[0] == pd.Timestamp("2015-01-19")
    assert "'19/01/15' is 2015-01-19" in read(tmp_path, table, day_first=True, **ROLES)[1]


def test_day_first_dates_sorted_as_text_do_not_pass_for_year_first(tmp_path):
    dates = pd.date_range("2013-01-04", periods=200, freq="7D")
    table = dated(table_of(dates), "%d/%m/%y").sort_values("Date")
    with pytest.raises(InputError, match="year_first = false"):
        read_days(tmp_path, table)
    assert read_days(tmp_path, table, year_first=False) == list(dates)
