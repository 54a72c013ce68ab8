"""A file for each instrument: none blocks the others."""

import pandas as pd
import pytest

from objectives.errors import InputError
from objectives.reading import DataSettings, read_record, update_record
from objectives.reading.data_settings import FileForm
from objectives.reading.folders import table_files
from objectives.reading.lookup import ColumnIndex
from objectives.reading.notes import Notes
from objectives.reading.sources import read_columns
from tests.objectives.reading.forms import ROLES, csv, read, synthetic_table

EMPTY = [
    "",
    "\r\n \r\n",
    "\ufeff",
    "Date,P3 (mm)\n",
    "Date,101,102\n",
    "   0,    3\n",
    "Piezometer PZ-3\nLeft abutment\n",
    "Piezometer PZ-3\nSerial number;20417\n",
    "Barrage\nExporté le;2024-01-05;12\n\nDate;P3;P4\n;mm;mm\n",
    "Date,P3\nTotal,0\n",
    '"TOA5","Dam","CR1000","4711"\n"TIMESTAMP","RECORD","P3"\n"TS","RN","mm"\n"","","Smp"\n',
]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return read(tmp_path_factory.mktemp("clean"), synthetic_table())[0]


def write_instruments(folder, heading="Value", **beside):
    table = synthetic_table()
    folder.mkdir(exist_ok=True)
    table.drop(columns=ROLES["points"]).to_csv(folder / "loads.csv", index=False)
    for point in ROLES["points"]:
        own = table[["Date", point]].dropna().rename(columns={point: heading}).assign(**beside)
        own.to_csv(folder / f"{point}.csv", index=False)


@pytest.mark.parametrize("text", EMPTY)
def test_an_empty_file_is_passed_over(text, clean, tmp_path):
    (tmp_path / "P3.csv").write_text(text, encoding="utf-8")
    record, notes = read(tmp_path, synthetic_table(), files=["P3.csv", "dam.csv"])
    assert record.digest == clean.digest
    assert notes == "Files without readings are passed over: P3.csv."
    update = update_record(record, DataSettings.for_record(record), [tmp_path])
    assert update.notes == [notes]


@pytest.mark.parametrize("text", ["Date,P3\n5th of the month,1.5\n", "1.5,2.5\n", "7,1\n8,2\n"])
def test_values_without_dates_are_not_taken_for_an_empty_file(text, tmp_path):
    (tmp_path / "P3.csv").write_text(text)
    with pytest.raises(InputError, match=r"P3\.csv has no column of dates"):
        read(tmp_path, synthetic_table(), files=["P3.csv", "dam.csv"])


def test_all_faulty_files_are_named_at_once_or_collected(tmp_path):
    write_instruments(tmp_path)
    (tmp_path / "P3.csv").write_text("Date,Radial\n2000-01-01,1\n2000-02-31,2\n")
    (tmp_path / "P4.xlsx").write_text("PK\x03\x04 cut short")
    (tmp_path / "P5.csv").touch()
    with pytest.raises(InputError, match=r"(?s)3 faults.*P3\.csv, line 3.*P4\.xlsx.*P6\.csv"):
        read_record(DataSettings(files=[".", "P6.csv"], **ROLES), tmp_path)
    unread = []
    columns = read_columns([tmp_path], lambda _: FileForm(), (), Notes(), unread=unread)
    assert {column.table.grid.title for column in columns} == {"P1", "P2", "loads"}
    assert [(x.label, bool(x.error)) for x in unread] == [
        ("P3.csv", True),
        ("P4.xlsx", True),
        ("P5.csv", False),
    ]
    assert [unread[0].may_hold(x) for x in ("P3", "P3 Radial (mm)", "P4")] == [True, True, False]


@pytest.mark.parametrize("files", ["dam [2000]", "dam [2000]/*.csv", "**/*.csv", "dam*/[Pl]*"])
def test_folders_and_patterns(files, clean, tmp_path):
    folder = tmp_path / "dam [2000]"
    write_instruments(folder)
    (folder / ".old").mkdir()
    for name in (".P1.csv", "~$P1.csv", "Plan.PNG", "study.toml", "optsvc.db", ".old/P1.csv"):
        (folder / name).write_text("1,2,3,4\n5,6,7,8\n")
    record, notes = read_record(DataSettings(files=files, **ROLES), tmp_path)
    assert (record.digest, notes) == (clean.digest, [])


def test_a_real_name_outranks_a_pattern(tmp_path):
    for name in ("P[1].csv", "P1.csv"):
        (tmp_path / name).touch()
    assert table_files([tmp_path / "P[1].csv"]) == [tmp_path / "P[1].csv"]
    (tmp_path / "new").mkdir()
    with pytest.raises(InputError, match="new holds no file"):
        table_files([tmp_path / "new"])


@pytest.mark.parametrize(
    ("heading", "beside"),
    [
        ("Value", {}),
        ("Value", {"Battery": 12.5}),
        ("Radial (mm)", {"Remarks": "", "Weather": "dry", "Flag": 0}),
        ("Level", {}),
    ],
)
def test_a_single_column_answers_to_its_file_s_name(heading, beside, clean, tmp_path):
    write_instruments(tmp_path, heading, **beside)
    assert read_record(DataSettings(files=".", **ROLES), tmp_path)[0].digest == clean.digest


def test_a_sheet_s_name_gives_the_column_with_its_unit(tmp_path):
    table = synthetic_table()
    with pd.ExcelWriter(tmp_path / "dam.xlsx") as book:
        own = table[["Date", "P1"]].rename(columns={"P1": "Head (m)"})
        own.to_excel(book, sheet_name="PZ-01", index=False)
    (tmp_path / "PL-01.csv").write_text(csv(table[["Date", "P1", "P2"]].assign(P2=None)))
    columns = read_columns([tmp_path], lambda _: FileForm(), (), Notes())
    for name in ("PZ-01", "pz-01 (m)", "PZ-01 Head"):
        assert [column.unit for column in ColumnIndex(columns, [name]).find(name)] == ["m"]
    assert not ColumnIndex(columns, ["PL-01"]).find("PL-01")


@pytest.mark.parametrize("heading", ["Air", "Humidity"])
def test_a_file_s_name_does_not_take_over_another_s_heading(heading, clean, tmp_path):
    table = synthetic_table()
    table[["Date", "Air"]].rename(columns={"Air": heading}).to_csv(
        tmp_path / "level.csv", index=False
    )
    rest = table.drop(columns=heading, errors="ignore")
    assert read(tmp_path, rest, files=".")[0].digest == clean.digest


def test_an_instrument_s_file_continues_its_column(clean, tmp_path):
    table = synthetic_table()
    later = table.loc[100:, ["Date", "P1"]].rename(columns={"P1": "Radial"})
    later.to_csv(tmp_path / "P1.csv", index=False)
    table[:100].to_csv(tmp_path / "old.csv", index=False)
    assert read(tmp_path, table[100:].drop(columns="P1"), files=".")[0].digest == clean.digest


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    for year in ("2000", "2001"):
        write_instruments(tmp_path / year)
    (tmp_path / "2001" / "P1.csv").write_text("Date,Value\n2000-02-31,2\n")
    with pytest.raises(InputError, match=r"2001, P1\.csv, line 2"):
        read_record(DataSettings(files="*/*.csv", **ROLES), tmp_path)
