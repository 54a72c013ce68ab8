"""Dates as loggers and agencies write them, and numbers that only look like dates."""

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from objectives.errors import InputError
from objectives.reading import DataSettings, read_record
from objectives.reading.data_settings import FileForm
from objectives.reading.notes import Notes
from objectives.reading.series import Series
from objectives.reading.sources import read_columns
from tests.objectives.reading.forms import ROLES, csv, dated, read, synthetic_table

TIMES = pd.date_range("2019-12-20 06:30", periods=40)
VALUES = 400.25 + np.arange(len(TIMES))
SECONDS = (TIMES - pd.Timestamp("1970")).total_seconds().astype(int)


def rows_of(dates, separator=","):
    dates = TIMES.strftime(dates) if isinstance(dates, str) else dates
    return "".join(f"{date}{separator}{x}\n" for date, x in zip(dates, VALUES, strict=False))


def columns_in(folder, text, **form):
    (folder / "dam.txt").write_text(text, encoding="utf-8")
    notes = Notes()
    columns = read_columns([folder / "dam.txt"], lambda _: FileForm(**form), (), notes)
    return {column.name: column for column in columns}, "\n".join(notes.lines())


def level_in(folder, text, **form):
    entries = Series("Level", [columns_in(folder, text, **form)[0]["Level"]]).entries
    times = pd.to_datetime(entries["day"] * 86_400 + entries["second"], unit="s")
    return list(times), list(entries["value"])


@pytest.mark.parametrize(
    ("heading", "dates"),
    [
        *(("Date Time", f"%Y%m%d{x}") for x in (" %H%M", " %H%M%S", "_%H%M", "-%H%M", "%H:%M")),
        *(("Date", f"%Y-%m-%d {x}") for x in ("%H%M", "%H.%M.%S", "%H:%M PST", "%H:%M:%S +01")),
        ("Date", "%d%b%Y %H%M"),
        ("Date", "%d%b%Y:%H:%M:%S"),
        ("Date,Time", "%Y%m%d,%H%M"),
        ("Date,Time", "%Y%m%d,%H%M%S"),
        ("Date,Clock", "%d%b%Y,%H%M"),
        ("Year,Day,Time", "%Y,%j,630"),
        ("Year_RTM,Day_RTM,Hour_Minute_RTM", "%Y,%j,630"),
        ("Julian Day,Year,Hour,Minute", "%j,%Y,6,30"),
        ("#YY,MM,DD,hh,mm", "%y,%m,%d,%H,%M"),
        ("YEAR,MO,DY,HR,MIN,SEC", "%Y,%b,%d,%H,%M,0"),
        ("Date,Time", "%Y%j,%H:%M"),
        ("Timestamp", SECONDS),
        ("time (ms)", SECONDS * 1000),
        ("datenum", SECONDS / 86_400 + 719_529),
        ("Date", SECONDS / 86_400 + 25_569),
        ("Date (MJD)", SECONDS / 86_400 + 40_587),
        ("JD", SECONDS / 86_400 + 2_440_587.5),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_notations_that_need_no_setting(heading, dates, tmp_path):
    text = f"{heading},Level\n{rows_of(dates)}"
    assert level_in(tmp_path, text) == (list(TIMES), list(VALUES))
    assert list(columns_in(tmp_path, text)[0]) == ["Level"]
    titled = "Exported, 2024-01-05\n" + text.replace(",", ";").replace(".25", ",25")
    assert level_in(tmp_path, titled) == (list(TIMES), list(VALUES))


@pytest.mark.parametrize(
    ("top", "dates", "separator"),
    [
        ("Year Day Time Level\n", "%Y %j %H%M", " "),
        ("Date Time Level\n", "%Y%m%d %H%M", "   "),
        (
            '"TOA5","Dam","CR1000","4711"\n"TIMESTAMP","RECORD","Level"\n"TS","RN","m"\n"","","Avg"\n',
            '"%Y-%m-%d %H:%M:%S",19%m%d',
            ",",
        ),
        (
            "# retrieved: 2024-01-05 10:00:00 EST\n#  69928  00062  Lake elevation\n"
            "agency_cd\tsite_no\tdatetime\ttz_cd\tLevel\n5s\t15s\t20d\t6s\t14n\n",
            "USGS\t01646500\t%Y-%m-%d %H:%M\tEST",
            "\t",
        ),
        ("STATIONS_ID;MESS_DATUM;  QN;Level\n", "   44;%Y%m%d%H%M;  3", ";  "),
    ],
    ids=["spaces", "aligned", "TOA5", "USGS", "DWD"],
)
@pytest.mark.parametrize("days", [1, 40])
def test_layouts_of_loggers_and_agencies(top, dates, separator, days, tmp_path):
    text = top + rows_of(TIMES[:days].strftime(dates), separator)
    assert level_in(tmp_path, text) == (list(TIMES[:days]), list(VALUES[:days]))


@pytest.mark.parametrize(
    ("heading", "dates", "form"),
    [
        ("Date", "%Y%m%d 2400", {}),
        ("Year,Day,Time", "%Y,%j,2400", {}),
        ("Date", "%y%m%d 2400", {"date_format": "%y%m%d %H%M"}),
    ],
)
def test_2400_ends_its_day(heading, dates, form, tmp_path):
    table = columns_in(tmp_path, f"{heading},Level\n{rows_of(dates)}", **form)[0]["Level"].table
    assert list(table.days) == list(SECONDS // 86_400)
    assert set(table.seconds) == {86_400}


def test_a_level_with_a_decimal_comma_is_no_time_of_day(tmp_path):
    text = "Date Level\n2019-01-01 1204,5\n2019-01-02 1205,25\n"
    assert level_in(tmp_path, text)[1] == [1204.5, 1205.25]
    assert level_in(tmp_path, text.replace("Date ", "Date,"))[1] == [5, 25]


def test_unix_times_are_told_from_dates_with_an_hour(tmp_path):
    hours = pd.date_range("2019-01-01", periods=40, freq="h")
    assert level_in(tmp_path, "Time,Level\n" + rows_of(hours.strftime("%Y%m%d%H")))[0] == [*hours]
    text = "Time,Level\n" + rows_of(1_801_011_200 + 600 * np.arange(8))
    assert level_in(tmp_path, text)[0][0] == pd.Timestamp("2027-01-27 00:53:20")
    assert "Unix time" in columns_in(tmp_path, text)[1]


@pytest.mark.parametrize(
    ("heading", "dates"),
    [
        ("Record", 43_466 + np.arange(40)),
        ("Time (s)", 36_000 + 60 * np.arange(40)),
        ("Run time", 43_466 + np.arange(40)),
        ("Time", 100 * np.arange(400, 440) * (np.arange(40) % 2)),
        ("Data", np.random.default_rng(0).normal(43_466, 50, 40)),
        ("Day", np.arange(40)),
        ("Date", 740_101 + np.arange(28)),  # in 1974, or by MATLAB in 2026
        ("Year,Miesiąc,Day", TIMES[:10].strftime("%Y,%m,%d")),
        ("Year,Month,Dzień", "%Y,%m,%d"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_doubtful_numbers_are_not_read_as_dates(heading, dates, tmp_path):
    with pytest.raises(InputError, match=r"no column of dates: .*line.*`date_format`"):
        columns_in(tmp_path, f"{heading},Level\n{rows_of(dates)}")


def test_a_counter_beside_dates_stays_a_column(tmp_path):
    text = "Date,Day count,Level\n" + rows_of("%Y-%m-%d,43%j")
    for form in ({}, {"date_format": "excel"}, {"date_format": "%y%j"}):
        assert list(columns_in(tmp_path, text, **form)[0]) == ["Day count", "Level"]


def test_a_day_that_the_year_lacks(tmp_path):
    with pytest.raises(InputError, match="line 3: the year '2019' has no day '366'"):
        columns_in(tmp_path, "Year,DOY,Level\n2019,365,1\n2019,366,2\n")


def test_the_parts_of_a_date_may_be_named_by_columns(tmp_path):
    names = ["Array", "Year", "Day", "Time", "Level"]
    text = rows_of("101,%Y,%j,630")
    assert level_in(tmp_path, text, columns=names) == (list(TIMES), list(VALUES))
    assert list(columns_in(tmp_path, text, columns=names)[0]) == ["Array", "Level"]


@pytest.mark.parametrize(
    ("heading", "dates", "codes"),
    [
        ("When", "%y%m%d%H%M", "%y%m%d%H%M"),
        ("When", "%d%m%Y %H:%M", "%d%m%Y"),
        ("When", "%Y-%d-%m %H:%M", "%Y-%d-%m %H:%M"),
        ("When", "%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S %Y"),
        ("A,B,C,D", "101,%Y,%j,630", "%Y,%j,%H%M"),
        ("When", SECONDS, "%s"),
        ("When", SECONDS / 86_400 + 719_529, "MATLAB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_stated_format(heading, dates, codes, tmp_path):
    text = f"{heading},Level\n{rows_of(dates)}"
    assert level_in(tmp_path, text, date_format=codes) == (list(TIMES), list(VALUES))


def test_a_stated_format_for_all_files_or_one(tmp_path):
    table = synthetic_table()
    expected = read(tmp_path, table)[0].digest
    readings = dated(table[["Date", "P1", "P2"]], "%d%m%y").astype({"Date": int})
    readings.to_excel(tmp_path / "readings.xlsx", index=False)
    loads, files = table.drop(columns=["P1", "P2"]), ["dam.csv", "readings.xlsx"]
    form = {"date_format": "%d%m%y"}
    for settings in (form, {"file": {"*.xlsx": form}}):
        assert read(tmp_path, loads, files=files, **settings)[0].digest == expected


def test_a_date_that_does_not_fit_the_stated_format(tmp_path):
    text = "Date,Level\n" + rows_of(TIMES[5:].strftime("%m/%d/%Y"))
    with pytest.raises(InputError, match=r"line 2: '12/25/2019' does not fit date_format"):
        columns_in(tmp_path, text, date_format="%d/%m/%Y")


@pytest.mark.parametrize("codes", ["", "YYYY-MM-DD", "%d.%m", "%Y-%M-%d", "%Y %Y", "%Q"])
def test_a_format_that_gives_no_date(codes):
    with pytest.raises(ValidationError, match="gives no date"):
        FileForm(date_format=codes)


def across(pattern="%d.%m.%Y"):
    return dated(synthetic_table(), pattern).set_index("Date").T.rename_axis("Point").reset_index()


def test_dates_across_the_columns(tmp_path):
    expected = read(tmp_path, synthetic_table())[0].digest
    table = across().assign(Mean=1.5)
    table.insert(0, "No.", range(5))
    table.insert(2, "Unit", ["m", "°C", "mm", "mm", "mm"])
    for text in (csv(across()), "Dam;2024-01-05\n" + csv(table, sep=";", decimal=",")):
        assert read(tmp_path, text)[0].digest == expected
    assert read(tmp_path, across("%y%m%d"), date_format="%y%m%d")[0].digest == expected
    assert columns_in(tmp_path, csv(table))[0]["Air"].unit == "°c"
    table["22.10.1999"] = [2490, 1, 0, "1..5", None]
    table.to_excel(tmp_path / "dam.xlsx", index=False, startcol=1)
    with pytest.raises(InputError, match="sheet 'Sheet1', column 7, row 'P1'"):
        read_record(DataSettings(files="dam.xlsx", **ROLES), tmp_path)


def test_one_date_across_and_two_directions(tmp_path):
    columns, _ = columns_in(tmp_path, "Point,Direction,2019-03-04\nP1,X,1.5\n,Y,2.5\nP2,X,3.5\n")
    values = {name: column.cells(column.rows)[0] for name, column in columns.items()}
    assert values == {"P1 X": "1.5", "P1 Y": "2.5", "P2 X": "3.5"}


def test_a_lost_separator_does_not_move_values_to_other_dates(tmp_path):
    with pytest.raises(InputError, match="line 3 is damaged"):
        columns_in(tmp_path, "Point,2019-03-04,2019-03-11,2019-03-18\nP1,1,2,3\nP2,1,3\n")


def test_a_row_of_dates_above_an_ordinary_table(tmp_path):
    text = "Installed,2001-01-01,2002-01-01\nDate,Air,Level\n" + rows_of("%Y-%m-%d %H:%M,3")
    assert level_in(tmp_path, text) == (list(TIMES), list(VALUES))


@pytest.mark.parametrize("top", ["", "40,2\n", "40\n", "Logger 7\n", "-,m\n", "Serial:,A17\n"])
def test_columns_names_a_file_without_a_header(top, tmp_path):
    text = top + rows_of("%Y-%m-%d %H:%M")
    assert level_in(tmp_path, text, columns=["Date", "Level"]) == (list(TIMES), list(VALUES))


@pytest.mark.parametrize("top", ["Date,Level\n", "Read on,Level\n", ",Level\n", "t,Level\n-,m\n"])
@pytest.mark.parametrize("names", [["Date", "P1"], ["Date", "P1", "P2"]])
def test_a_header_outranks_columns(top, names, tmp_path):
    assert list(columns_in(tmp_path, top + rows_of("%Y-%m-%d"), columns=names)[0]) == ["Level"]


def test_parts_of_a_date_that_were_saved_as_decimals(tmp_path):
    text = "Year,Day,Time,Level\n" + rows_of("%Y.0,%j.0,630.0")
    assert level_in(tmp_path, text) == (list(TIMES), list(VALUES))


def test_levels_do_not_fit_a_format_that_is_meant_for_another_file(tmp_path):
    text = "Year,DOY,Level\n2019,1,2490\n2019,2,2491\n"
    days = [pd.Timestamp("2019-01-01"), pd.Timestamp("2019-01-02")]
    assert level_in(tmp_path, text, date_format="excel") == (days, [2490, 2491])


@pytest.mark.parametrize(("codes", "form"), [("%Y%m%d", {}), ("%y%m%d", {"date_format": "%y%m%d"})])
def test_a_long_table_that_ends_with_its_dates_is_not_turned(codes, form, tmp_path):
    table = synthetic_table()
    rows = dated(table, codes).melt("Date", var_name="Sensor", value_name="Value").dropna()
    record, _ = read(tmp_path, rows[["Sensor", "Value", "Date"]], **form)
    assert record.digest == read(tmp_path, table)[0].digest
