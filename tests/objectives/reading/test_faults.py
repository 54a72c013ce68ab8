"""What cannot be read for certain is refused, with its place and the way out."""

import openpyxl
import pandas as pd
import pytest
from pydantic import ValidationError

from objectives.errors import InputError
from objectives.reading import DataSettings, read_record
from objectives.reading.size_limits import LIMITS
from tests.objectives.reading.forms import ROLES, csv, dated, long, read, split, synthetic_table


def with_line(number, line):
    lines = csv(synthetic_table()).split("\n")
    lines[number - 1] = line
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1999-11-17,2490.1,ca. 3,0,,", r"dam\.csv, line 30, column 'Air': 'ca\. 3'"),
        ("1999-11-17,2490.1,3,0,1_0,", "line 30, column 'P1': '1_0'"),
        ("1999-11-17,2490.1,inf,0,,", "line 30, column 'Air'"),
        ("1999-11-17,2490.1,\x1b[2J,0,,", r"'\\x1b\[2J'"),
        ("1999-11-17,2490,1,3,0,,", "line 30 is damaged: it has 7 cells where 6"),
        ("1999-11-17,3,0,,", "line 30 is damaged: it has 5 cells.*column 'P2'"),
        ("1999-11-17;2490.1;3;0;;", "line 30, column 'Date'.* is not a date"),
        ("1999-11-31,2490.1,3,0,,", "line 30, column 'Date': '1999-11-31' is not a possible date"),
        ("17 Nov,2490.1,3,0,,", "line 30, column 'Date': '17 Nov' is not a date"),
        ("11月17日,2490.1,3,0,,", "line 30, column 'Date'"),
        ("1998-11-17,2490.1,3,0,,", "line 30, column 'Date': 1998-11-17 stands between 1999-11-16"),
        ("2099-11-17,2490.1,3,0,1,", "line 30, column 'Date'.*Correct its year"),
        ("199-11-17,2490.1,3,0,,", "line 30, column 'Date'"),
        (",2490.1,3,0,,", "line 30, column 'Date': the row has values but no date"),
        ('1999-11-17,2490.1,3,0,,"2', "line 30: a quotation mark is not closed"),
        ("Date,Air,Level,Rain,P1,P2", "line 30: a second header"),
        ("1999-11-16,2485,4.2,0,,", "'Level' on 1999-11-16 is .* line 29.* line 30.*repeated"),
    ],
)
def test_a_faulty_row_is_named(line, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, with_line(30, line))


def test_a_header_that_is_one_short_does_not_shift_the_columns(tmp_path):
    table = synthetic_table().fillna(1.0)
    with pytest.raises(InputError, match="line 2 is damaged"):
        read(tmp_path, "Date,Level,Rain,P1,P2\n" + csv(table, header=False), temperatures=[])


@pytest.mark.parametrize("date", [None, "Date", "Read on"])
def test_readings_pasted_beside_the_loads_do_not_take_their_dates(date, tmp_path):
    loads, readings = split(synthetic_table(), ROLES["points"])
    readings = readings.rename(columns={"Date": "Read on"}).reset_index(drop=True)
    with pytest.raises(InputError, match=r"side by side.*200.*'Date'.*26 in column 'Read on'"):
        read(tmp_path, pd.concat([loads, readings], axis=1), date=date)


def test_a_second_column_of_dates_may_belong_to_the_same_rows(tmp_path):
    table = synthetic_table()
    expected = read(tmp_path, table)[0].digest
    for other in (table.Date[:50], table.Date + pd.Timedelta(days=2), table.Date[5::40][::-1]):
        assert read(tmp_path, table.assign(Entered=other), date="Date")[0].digest == expected


def test_rows_of_many_years_may_be_in_any_order(tmp_path):
    table = synthetic_table(1500)
    expected = read(tmp_path, table)[0].digest
    late_entry = pd.concat([table[:52], table[53:900], table[52:53], table[900:]])
    for rows in (table.sample(frac=1, random_state=0), table[::-1], late_entry):
        assert read(tmp_path, rows)[0].digest == expected


def test_a_stray_cell_in_a_workbook_is_named_by_sheet_and_row(tmp_path):
    table = synthetic_table().astype(object)
    table.loc[24, "P1"] = pd.Timestamp("2024-05-01")  # what a spreadsheet makes of 1.5
    table.to_excel(tmp_path / "dam.xlsx", index=False, sheet_name="Data", startrow=3)
    with pytest.raises(InputError, match=r"dam\.xlsx, sheet 'Data', row 29, column 'P1'"):
        read_record(DataSettings(files="dam.xlsx", **ROLES), tmp_path)
    with pytest.raises(InputError, match=r"unknown sheet 'Date'\. Did you mean 'Data'"):
        read_record(DataSettings(files="dam.xlsx", sheets="Date", **ROLES), tmp_path)


def test_stray_text_can_be_declared_excluded_or_left_in_an_unused_column(tmp_path):
    text = with_line(33, "1999-11-20,2490.1,3,0,1.5,Broken")
    period = {"start": "1999-11-20", "end": "1999-11-20"}
    for way_out in ({"missing": "broken"}, {"exclude": period}, {"points": "P1"}):
        assert len(read(tmp_path, text, **way_out)[0]) == 200


def test_the_order_of_day_and_month_is_not_guessed(tmp_path):
    table = synthetic_table(24).assign(Date=pd.date_range("2001-01-01", periods=24, freq="MS"))
    table[["P1", "P2"]] = table[["Air", "Rain"]]
    with pytest.raises(InputError, match=r"line 3.*'01/02/2001' is ambiguous.*day_first"):
        read(tmp_path, dated(table, "%d/%m/%Y"))
    expected = read(tmp_path, table)[0].digest
    assert read(tmp_path, dated(table, "%d/%m/%Y"), day_first=True)[0].digest == expected
    assert read(tmp_path, dated(table, "%m/%d/%Y"), day_first=False)[0].digest == expected


def test_dates_that_contradict_each_other_or_the_setting(tmp_path):
    table = synthetic_table()
    mixed = pd.concat([dated(table[:100], "%d/%m/%Y"), dated(table[100:], "%m/%d/%Y")])
    with pytest.raises(InputError, match=r"line 2.*day first.*line 102.*month first"):
        read(tmp_path, mixed)
    with pytest.raises(InputError, match="not a possible date with day_first = false"):
        read(tmp_path, dated(table, "%d/%m/%Y"), day_first=False)


def test_dates_half_converted_by_a_spreadsheet(tmp_path):
    table = synthetic_table()
    table["Date"] = [
        day.strftime("%d/%m/%Y") if day.day > 12 else day.replace(month=day.day, day=day.month)
        for day in table.Date
    ]
    table.to_excel(tmp_path / "dam.xlsx", index=False)
    with pytest.raises(InputError, match="swapped their day and month"):
        read_record(DataSettings(files="dam.xlsx", **ROLES), tmp_path)


def test_a_comma_that_may_mark_thousands_is_not_guessed(tmp_path):
    table = synthetic_table()
    table["Level"] = [f"2,{400 + day}" for day in table.index]
    with pytest.raises(InputError, match=r"line 2, column 'Level': '2,400' is ambiguous.*decimal"):
        read(tmp_path, table)
    assert read(tmp_path, table, decimal=".")[0].loads[0, 0] == 2400
    table = table.assign(Air=table.index % 9, Rain=table.index % 2, P1=table.index, P2=-table.index)
    assert read(tmp_path, table, decimal=",")[0].loads[0, 0] == 2.4


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (synthetic_table(), {"level": "Levle"}, "unknown column 'Levle'. Did you mean 'Level'"),
        (synthetic_table(), {"date": "Dat"}, "Did you mean 'Date'"),
        (synthetic_table(), {"files": "other.csv"}, "there is no file"),
        (synthetic_table().rename(columns={"P2": "P1"}), {"points": "P1"}, "2 different columns"),
        (
            synthetic_table().assign(Day=lambda t: t.Date[::-1].values),
            {},
            "2 different columns of dates",
        ),
        (synthetic_table().rename(columns={"P1": "P1 (cm)"}), {}, "in cm, but `unit`"),
        (csv(synthetic_table(), header=False), {}, "no header row.*`columns`"),
        (csv(synthetic_table(), header=False), {"columns": ["Date", "Level"]}, "6 columns"),
        ("", {}, "is empty"),
        (synthetic_table(), {"files": "*.dat"}, r"there is no file .*\*\.dat"),
        (synthetic_table(), {"encoding": "utf-16"}, "not in the `encoding` given"),
        ("%PDF-1.4" + "\x01\x02\x03 stream" * 99, {}, "neither text nor a workbook"),
        ("\n\n", {}, "is empty"),
        ("Date,Level,P1\n", {}, "is empty"),
        ("PK\x03\x04 cut short", {}, "cannot be opened as a workbook"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_faults_of_a_whole_file(content, settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, **settings)


def test_a_mistyped_name_in_a_long_table_is_reported(tmp_path):
    _, notes = read(tmp_path, csv(long(synthetic_table())).replace("P2", "PP2", 1))
    assert "'PP2' (1 row, from dam.csv, line 628)" in notes


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"temperatures": "level"}, "listed twice"),
        ({"points": []}, "`points` is empty"),
        ({"dayfirst": True}, "Did you mean 'day_first'"),
        ({"encoding": "ansi-ish"}, "unknown encoding"),
        ({"exclude": {"columns": "P11"}}, "Did you mean 'P1'"),
        ({"exclude": {"start": "2002-01-01", "end": "2001-01-01"}}, "ends before it starts"),
    ],
)
def test_faulty_settings(settings, message):
    with pytest.raises(ValidationError, match=message):
        DataSettings(**{"files": "dam.csv", **ROLES, **settings})


@pytest.mark.parametrize(
    ("text", "measure"),
    [
        (lambda: "\n" * (LIMITS["rows"] + 1), "rows"),
        (lambda: "2001-01-01" + ",1" * LIMITS["columns"], "columns"),
        (lambda: ("2001-01-01" + "," * 1000 + "\n") * 20_001, "cells"),
        (lambda: with_line(30, "2199-05-17,2490.1,3,0,1,"), "150 years"),
    ],
)
def test_limits(text, measure, tmp_path):
    with pytest.raises(InputError, match=f"{measure}, and the limit|the limit is {measure}"):
        read(tmp_path, text())


def test_a_large_file_and_a_cell_in_a_far_corner_are_refused_unread(tmp_path):
    with (tmp_path / "dam.csv").open("wb") as file:
        file.truncate(LIMITS["bytes"] + 1)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "dam.xlsx")
    for name, message in ("dam.csv", "bytes, and the limit"), ("dam.xlsx", "16,384 columns"):
        with pytest.raises(InputError, match=message):
            read_record(DataSettings(files=name, **ROLES), tmp_path)
