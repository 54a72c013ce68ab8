"""A point's unit."""

import numpy as np
import pytest

from objectives.errors import InputError
from objectives.reading import DataSettings, update_record
from objectives.record import Record, Roles
from tests.objectives.reading.forms import ROLES, csv, long, read, synthetic_table

TABLE = synthetic_table(330)


@pytest.mark.parametrize(
    ("name", "study_unit", "unit", "is_flow"),
    [
        ("P1", "mm", "mm", False),
        ("Weir (L/min)", "mm", "L/min", True),
        ("W2 [m³/s]", "mm", "m³/s", True),
        ("w2_lps", "mm", "lps", True),
        ("量水堰（L/s）", "mm", "L/s", True),
        ("PZ3 (kPa)", "mm", "kPa", False),
        ("Drain 3 (kPa)", "L/s", "kPa", False),
        ("Joint (C)", "mm", "mm", False),
        ("Block PA", "mm", "mm", False),
        ("Seepage", "mm", "", True),
        ("LeftDrain_2", "m", "", True),
        ("Débit de fuite", "mm", "", True),
        ("Sickerwasser", "mm", "", True),
        ("Caudal", "mm", "", True),
        ("渗流量", "mm", "", True),
        ("Seepage", "L/s", "L/s", True),
        ("Seepage", "litres a minute", "litres a minute", True),
        ("PZ1 (m)", "mm", "m", False),
        ("P1 (MM)", "mm", "mm", False),
        ("Pendulum 236 m", "mm", "mm", False),
        ("W1", "L/s", "L/s", True),
        ("P1 (mm)", "L/s", "mm", False),
        ("Seepage pressure", "m", "m", False),
        ("渗流压力", "m", "m", False),
        ("Weir level", "mm", "mm", False),
        ("Weir (mm)", "mm", "mm", False),
        ("weir_mm", "mm", "mm", False),
        ("Drainage gallery joint", "mm", "mm", False),
        ("Overflow block 3", "mm", "mm", False),
    ],
)
def test_the_unit_of_a_point(name, study_unit, unit, is_flow):
    zeros, roles = np.zeros((1, 1)), Roles(points=(name,), level="Level")
    record = Record(np.datetime64("2020-01-01"), zeros, zeros, roles, study_unit)
    assert (record.unit_of(name), record.is_flow(name)) == (unit, is_flow)


def in_the_header(table, unit):
    return csv(table.rename(columns={"P2": f"P2 ({unit})"}))


def in_a_units_row(table, unit):
    return csv(table).replace("\n", f"\n,m,°C,mm,mm,{unit}\n", 1)


def in_a_column(table, unit):
    rows = long(table)
    return csv(rows.assign(Unit=np.where(rows.Instrument == "P2", unit, "")))


@pytest.mark.parametrize("unit", ["L/min", "m³/s", "gpm", "MPa"])
@pytest.mark.parametrize("stated", [in_the_header, in_a_units_row, in_a_column])
def test_a_unit_that_only_the_file_states_is_refused_with_a_way_out(stated, unit, tmp_path):
    with pytest.raises(InputError, match=rf"in {unit}, but `unit`.*{unit}. under .data.point..P2"):
        read(tmp_path, stated(TABLE, unit))
    record, _ = read(tmp_path, stated(TABLE, unit), points=["P1", f"P2 ({unit})"])
    assert [record.unit_of(point) for point in record.roles.points] == ["mm", unit]
    np.testing.assert_array_equal(record.readings[:, 1], TABLE.P2)


def test_a_study_of_flows_takes_any_spelling_and_no_other_unit(tmp_path):
    record, _ = read(tmp_path, in_the_header(TABLE, "lpm"), points="P2", unit="L/min")
    assert record.shared_unit == "L/min"
    for unit in "L/s", "mm":
        with pytest.raises(InputError, match=f"in {unit}, but `unit` under .data. says L/min"):
            read(tmp_path, in_the_header(TABLE, unit), points="P2", unit="L/min")


def test_a_saved_model_takes_a_unit_that_it_did_not_know_but_no_change(tmp_path):
    new = TABLE[300:].rename(columns={"P2": "P2 (L/min)"})
    record, _ = read(tmp_path, TABLE[:300])
    update = update_record(record, DataSettings(files="dam.csv", **ROLES), [new])
    np.testing.assert_array_equal(update.record.readings[:, 1], TABLE.P2)
    record, _ = read(tmp_path, TABLE[:300], points=["P1", "P2 (L/s)"])
    with pytest.raises(InputError, match=r"in L/min, but .* says L/s"):
        update_record(record, DataSettings.for_record(record), [new])
