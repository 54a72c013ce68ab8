"""`[data.point.NAME]`, and instruments whose faults must not stop the others."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from objectives.errors import InputError
from objectives.reading import DataSettings, read_record, update_record
from objectives.record import Record
from tests.objectives.reading.forms import ROLES, csv, read, synthetic_table

TABLE = synthetic_table(400)
OLD, NEW = TABLE[:360], TABLE[360:]
READ_ROW = 52


def settings(**changes):
    return DataSettings(**{"files": "dam.csv", **ROLES, **changes})


def own_files(folder, table):
    """A file for the loads, and one for each point under the same heading."""
    folder.mkdir(exist_ok=True)
    (folder / "loads.csv").write_text(csv(table.drop(columns=ROLES["points"])))
    for point in ROLES["points"]:
        own = table[["Date", point]].dropna().rename(columns={point: "Reading (mm)"})
        (folder / f"{point}.csv").write_text(csv(own))
    return folder


@pytest.mark.parametrize(
    ("point", "message"),
    [
        ({"P11": {}}, "unknown point 'P11'. Did you mean 'P1'"),
        ({"Level": {}}, "unknown point 'Level'"),
        ({"P1": {}, "p1": {}}, "'P1' has two tables"),
        ({"P1": {"units": "m"}}, "Did you mean 'unit'"),
        ({"P1": {"unit": " "}}, "a unit is 1 to 30 characters"),
        ({"P1": {"other_names": "p2"}}, "already names 'P2'"),
        ({"P1": {"other_names": "Air"}}, "already names 'Air'"),
        ({"P1": {"other_names": "X"}, "P2": {"other_names": "x"}}, "already names 'P1'"),
        ({"P1": {"retired": 2020}}, "write true or a date"),
        ({"P1": {"events": [{"date": "2000-01-01"}] * 2}}, "two events are dated 2000-01-01"),
        ({"P1": {"events": {"date": "2000-01-01", "size": np.nan}}}, "finite"),
        ({"P1": {"limits": {"alarm": {"below": 5, "above": 5}}}}, r"below \(5\) must be less"),
        ({"P1": {"limits": {"warning": {"above": 9}, "alarm": {"above": 5}}}}, "warning.above"),
        ({"P1": {"limits": {"warning": {"below": 1}, "alarm": {"below": 5}}}}, "alarm.below"),
        ({"P1": {"limits": {"warning": {"rate": 2}, "alarm": {"rate": 1}}}}, "warning.rate"),
    ],
)
def test_a_faulty_table(point, message):
    with pytest.raises(ValidationError, match=message):
        settings(point=point)


def test_a_declared_unit_labels_its_point_and_is_stored(tmp_path):
    record, _ = read(tmp_path, TABLE, point={"p2": {"unit": "L/s"}})
    stored = Record.from_bytes(record.to_bytes())
    assert [stored.unit_of("P1"), stored.unit_of("P2"), stored.shared_unit] == ["mm", "L/s", None]
    assert stored.of_points([1]).shared_unit == "L/s"
    assert stored.is_flow("P2")


@pytest.mark.parametrize(("stated", "declared"), [("m", "metres"), ("masl", "m"), ("lps", "L/s")])
def test_a_declared_unit_is_checked_against_the_files(stated, declared, tmp_path):
    table = TABLE.rename(columns={"P2": f"P2 ({stated})"})
    assert read(tmp_path, table, point={"P2": {"unit": declared}})[0].unit_of("P2") == declared
    for wrong in "cm", "kPa":
        with pytest.raises(InputError, match=f'in {stated}, but .data.point."P2". says {wrong}'):
            read(tmp_path, table, point={"P2": {"unit": wrong}})


def test_many_undeclared_units_give_a_table_to_copy(tmp_path):
    units = {"PZ-1": "m", "PZ 2": "m", "UP": "kPa", "W": "L/s"}
    table = TABLE.assign(**{f"{point} ({unit})": TABLE.P2 for point, unit in units.items()})
    with pytest.raises(InputError, match="4 points in another unit") as refusal:
        read(tmp_path, table, points=["P1", *units])
    tables = tomllib.loads(str(refusal.value).partition("\n")[2])["data"]
    assert read(tmp_path, table, points=["P1", *units], **tables)[0].point_units == units


def test_lengths_that_only_the_names_state(tmp_path):
    record, _ = read(tmp_path, TABLE.rename(columns={"P2": "P2 (m)"}), points=["P1", "P2 (m)"])
    assert list(map(record.unit_of, record.roles.points)) == ["mm", "m"]


def test_what_changes_no_reading_keeps_the_digest(tmp_path):
    table = {"unit": "mm", "other_names": "X", "retired": True, "events": {"date": "2030-01-01"}}
    table["limits"] = {"alarm": {"above": 3}}
    assert read(tmp_path, TABLE, point={"P1": table})[0].digest == read(tmp_path, TABLE)[0].digest


def test_a_rename_in_the_history_and_in_new_files(tmp_path):
    record, point = read(tmp_path, OLD)[0], {"P1": {"other_names": ["PL-1", "Pendulum"]}}
    both = OLD.assign(**{"P1": OLD.P1[:210], "PL-1": OLD.P1[200:]})
    assert read(tmp_path, both, point=point)[0].digest == record.digest
    update = update_record(record, settings(point=point), [NEW.rename(columns={"P1": "Pendulum"})])
    np.testing.assert_array_equal(update.record.readings[:, 0], TABLE.P1)
    assert not (update.unknown_columns or update.absent_points)
    with pytest.raises(InputError, match=r"column 'P1' and .* column 'PL-1'"):
        read(tmp_path, both.assign(**{"PL-1": both["PL-1"] + 9}), point=point)


def test_a_retired_point_is_not_read_from_its_day(tmp_path):
    table = TABLE.astype({"P1": object})
    table.loc[300:, "P1"] = "out of order"
    record, notes = read(tmp_path, table, point={"P1": {"retired": TABLE.Date[300].date()}})
    np.testing.assert_array_equal(record.readings[:, 0], TABLE.P1.where(TABLE.index < 300))
    assert "100 values of 'P1' (retired from 2000-08-15)" in notes


@pytest.mark.parametrize("content", ["", "Date,Reading (mm)\n"])
def test_a_point_whose_file_is_empty_stays_but_a_mistyped_one_does_not(content, tmp_path):
    (own_files(tmp_path, TABLE) / "P2.csv").write_text(content)
    for name in "P2", "P2 Reading":
        record, _ = read_record(settings(files=".", points=["P1", name]), tmp_path)
        assert np.isnan(record.readings[:, 1]).all()
    with pytest.raises(InputError, match="unknown column 'P22'"):
        read_record(settings(files=".", points=["P1", "P22"]), tmp_path)


def test_a_lone_wild_reading_is_left_out_and_one_that_may_last_is_kept(tmp_path):
    table = TABLE.copy()
    table.loc[READ_ROW, "P2"] = 3120
    record, notes = read(tmp_path, table[:360])
    assert np.isnan(record.readings[READ_ROW, 1])
    assert "left out: 3120 at dam.csv, line 54, column 'P2'" in notes
    table.loc[381, "P2"] = 3120
    again = update_record(record, settings(), [table]).record
    np.testing.assert_array_equal(again.readings[[READ_ROW, 381], 1], [np.nan, 3120])
    for rows in [395], [374, 381, 388]:
        table = pd.concat([TABLE, synthetic_table(900)[400:].assign(P2=3.0)])
        table = table[:400] if len(rows) == 1 else table
        table.loc[rows, "P2"] = 3120
        record, notes = read(tmp_path, table)
        assert (record.readings[rows, 1] == 3120).all()
        assert "kept, so please check them: 3120" in notes


FAULTS = {
    "line 8, column 'Reading .mm.': 'ERR'": lambda text: text + "2000-11-22,ERR\n",
    "on 2000-11-18 is .* and 90 at": lambda text: text + "2000-11-18,90\n",
    "in cm, but": lambda text: text.replace("(mm)", "(cm)"),
    "line 8 is damaged": lambda text: text + "2000-11-22,1,2,3\n",
    "P2.csv": lambda _: "%PDF-1.4" + "\x01\x02\x03 stream" * 99,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_in_one_point_of_new_files_leaves_the_others_readable(cause, tmp_path):
    record, path = read(tmp_path, OLD)[0], own_files(tmp_path / "new", NEW) / "P2.csv"
    path.write_text(FAULTS[cause](path.read_text()))
    update = update_record(record, settings(), [path.parent], skip_unreadable=True)
    np.testing.assert_array_equal(update.record.readings[:, 0], TABLE.P1)
    assert list(update.unreadable) == ["P2"]
    with pytest.raises(InputError, match=cause) as refusal:
        update_record(record, settings(), [path.parent])
    assert str(refusal.value).startswith(update.unreadable["P2"])


@pytest.mark.parametrize(
    "line", ["2000-11-23,high,3,0\n", "2000-11-23,2490,3\n2000-11-24,1,1,1,1\n"]
)
def test_a_fault_in_the_loads_stops_everything(line, tmp_path):
    record, path = read(tmp_path, OLD)[0], own_files(tmp_path / "new", NEW) / "loads.csv"
    path.write_text(path.read_text() + line)
    with pytest.raises(InputError, match=r"loads\.csv, line 42"):
        update_record(record, settings(), [path.parent], skip_unreadable=True)


def test_a_study_names_all_its_faults_at_once(tmp_path):
    own_files(tmp_path, TABLE)
    for point, line in ("P1", "2000-11-22,ERR\n"), ("P2", "2000-11-22,1,2,3\n"):
        path = tmp_path / f"{point}.csv"
        path.write_text(path.read_text() + line)
    with pytest.raises(InputError, match=r"(?s)3 faults.*'ERR'.*P2.csv.*damaged.*column 'P3'"):
        read_record(settings(files=".", points=["P1", "P2", "P3"]), tmp_path)


def test_readings_older_than_the_loads_cost_no_thermometer(tmp_path):
    table = TABLE.copy()
    table.loc[:99, ["Level", "Air"]] = table.loc[:109, "Rain"] = np.nan
    with pytest.raises(InputError, match=r"'Level' on 2000-01-28; 'Air'.*end = 2000-02-06 }") as no:
        read(tmp_path, table)
    assert "leave out" not in str(no.value)
    record, _ = read(tmp_path, table, exclude={"end": "2000-02-06"})
    assert record.roles.loads == ("Level", "Air", "Rain")
    table.loc[:199, "Air"] = np.nan
    with pytest.raises(InputError, match="from 2000-01-28 on, leave out 'Air' and exclude only"):
        read(tmp_path, table)
