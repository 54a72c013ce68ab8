"""New input over a stored record."""

import numpy as np
import pandas as pd
import pytest

from objectives.errors import InputError
from objectives.reading import DataSettings, update_record
from tests.objectives.reading.forms import FORMS, ROLES, csv, dated, long, read, synthetic_table

SETTINGS = DataSettings(files="dam.csv", date="Date", **ROLES)
TABLE = synthetic_table(330)
MONTH = TABLE[300:]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return read(tmp_path_factory.mktemp("stored"), TABLE[:300])[0]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return read(tmp_path_factory.mktemp("whole"), TABLE)[0]


@pytest.mark.parametrize("form", FORMS)
def test_a_new_month_in_any_form(form, stored, whole, tmp_path):
    needs = FORMS[form](MONTH, ROLES["points"], tmp_path)
    saved = DataSettings(**SETTINGS.model_dump() | needs).model_dump_json()
    settings = DataSettings.model_validate_json(saved)
    update = update_record(stored, settings, [tmp_path / name for name in settings.files])
    assert update.record.digest == whole.digest
    assert np.flatnonzero(update.new_rows).tolist() == list(MONTH.index)
    assert update.new_readings.sum() == MONTH[["P1", "P2"]].count().sum()


@pytest.mark.parametrize(
    "frame",
    [
        MONTH,
        MONTH.set_index("Date"),
        MONTH.set_index("Date").rename_axis(None).tz_localize("Asia/Shanghai"),
        MONTH.set_index("Date").to_period("D").convert_dtypes(),
        long(MONTH),
        TABLE,
    ],
)
def test_data_frames(frame, stored, whole):
    assert update_record(stored, SETTINGS, [frame]).record.digest == whole.digest


def test_a_scenario_has_constant_loads_and_no_points(stored):
    scenario = MONTH[["Date"]].assign(Level=2600.0, Air=5.0, Rain=0.0)
    update = update_record(stored, DataSettings.for_record(stored), [scenario])
    assert (update.record.loads[300:] == [2600, 5, 0]).all()
    assert len(update.record) == 330
    assert not update.new_readings.any()
    assert "lacks" not in "".join(update.notes)


def test_new_values_win_and_blanks_erase_nothing(stored):
    correction = TABLE.loc[[52, 59], ["Date", "P1"]].assign(P1=[500.0, np.nan])
    update = update_record(stored, SETTINGS, [correction])
    expected = stored.readings.copy()
    expected[52, 0] = 500
    np.testing.assert_array_equal(update.record.readings, expected)
    np.testing.assert_array_equal(update.record.loads, stored.loads)
    assert np.argwhere(update.new_readings).tolist() == [[52, 0]]
    assert f"replaced: 'P1' on 1999-12-11, {stored.readings[52, 0]:g} by 500." in update.notes[-1]


def test_a_grown_file_replaces_nothing(stored):
    assert update_record(stored, SETTINGS, [TABLE]).notes == []


def test_a_renamed_point_is_pointed_out(stored):
    notes = update_record(stored, SETTINGS, [MONTH.rename(columns={"P2": "P-2"})]).notes
    assert notes == ["Points that the new input lacks: 'P2' (it has 'P-2')."]


def test_codes_are_judged_against_the_stored_values(stored):
    update = update_record(stored, SETTINGS, [MONTH.assign(P2=-9999, Rain=1e6)])
    assert np.isnan(update.record.readings[300:, 1]).all()
    assert not update.record.loads[300:, 2].any()


def test_one_more_row_of_a_monthly_record(tmp_path):
    monthly = TABLE[24::28]
    before, _ = read(tmp_path, monthly[:-1])
    update = update_record(before, SETTINGS, [monthly[-1:]])
    np.testing.assert_allclose(update.record.loads, read(tmp_path, monthly)[0].loads)
    assert update.new_readings[-1].all()


def test_values_before_the_record_are_left_out(stored, whole):
    early = TABLE[:5].assign(Date=pd.date_range("1990-01-01", periods=5))
    update = update_record(stored, SETTINGS, [early, MONTH])
    assert update.record.digest == whole.digest
    assert "before 1999-10-20: 15 values" in update.notes[0]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (MONTH[20:], "'Level' has no values from 2000-08-15 to 2000-09-03"),
        (MONTH[20:].drop(columns=["P1", "P2"]), "no values from 2000-08-15"),
        (MONTH.assign(Air=np.nan), "'Air' has no values"),
        (MONTH.rename(columns={"Air": "Airs"}), "without 'Air'.*Did you mean 'Airs'"),
        (MONTH[["Date", "P1"]], "knows its loads until 2000-08-14"),
        (MONTH[["Date"]].assign(Other=1.0), "unknown column 'Level'"),
        (MONTH.assign(P1="x"), "DataFrame 1, row 0, column 'P1'"),
        (MONTH[:0], "is empty"),
    ],
)
def test_new_input_that_cannot_serve(frame, message, stored):
    with pytest.raises(InputError, match=message):
        update_record(stored, SETTINGS, [frame])


def test_a_few_days_need_the_saved_order_of_day_and_month(stored, tmp_path):
    path = tmp_path / "week.csv"
    path.write_text(csv(dated(TABLE[286:293], "%d.%m.%Y")), encoding="utf-8")
    with pytest.raises(InputError, match="day_first"):
        update_record(stored, SETTINGS, [path])
    update = update_record(stored, SETTINGS.model_copy(update={"day_first": True}), [path])
    assert update.record.digest == stored.digest
