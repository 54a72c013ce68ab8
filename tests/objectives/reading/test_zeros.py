"""Zeros that are readings, and zeros that stand for blanks. All values are simulated."""

import tomllib

import numpy as np
import pandas as pd
import pytest

from objectives.reading import DataSettings, read_record, update_record
from tests.objectives.reading.forms import ROLES, read, synthetic_table

SETTINGS = DataSettings(files="dam.csv", **ROLES)
DAYS = np.arange(400)
# It lingers at its extremes and crosses zero at several times its usual step.
CROSSING = np.tanh(3 * np.sin(np.pi * DAYS / 26)).round(2)


@pytest.fixture
def table():
    table = synthetic_table(400)
    return table.assign(P1=table.P1.round() / 100 + 12)


@pytest.fixture
def stored(table, tmp_path):
    return read(tmp_path, table[:300])[0]


def test_a_joint_that_passes_through_zero_keeps_its_zeros(table, tmp_path):
    record, notes = read(tmp_path, table.assign(P1=CROSSING))
    np.testing.assert_array_equal(record.readings[:, 0], CROSSING)
    assert "Codes" not in notes


@pytest.mark.parametrize("joint", [CROSSING, np.sin(DAYS / 12).clip(0).round(2)])
def test_blanks_and_true_zeros_in_one_column(joint, table, tmp_path):
    blank = (joint > 0.95) & (DAYS % 4 == 0) & (DAYS > 50)
    record, _ = read(tmp_path, table.assign(P1=np.where(blank, 0, joint)))
    np.testing.assert_array_equal(record.readings[:, 0], np.where(blank, np.nan, joint))


def test_weekends_shown_as_zero_are_blanks_even_at_a_crossing(table, tmp_path):
    joint = np.where(DAYS % 7 < 2, np.nan, (0.003 + 4 * np.sin(DAYS / 58)).round(3))
    record, _ = read(tmp_path, table.assign(P1=np.nan_to_num(joint)))
    np.testing.assert_array_equal(record.readings[:, 0], joint)


def test_blanks_at_the_end_of_a_new_file_are_no_readings(table, stored):
    update = update_record(stored, SETTINGS, [table[300:].fillna(0)])
    np.testing.assert_array_equal(update.record.readings[:, 0], table.P1)


def test_rows_still_to_be_filled_in_are_no_readings(table, stored):
    table.loc[360:, ["Level", "P1", "P2"]] = np.nan
    update = update_record(stored, SETTINGS, [table[300:].fillna({"Level": 0, "P1": 0})])
    np.testing.assert_array_equal(update.record.readings[:, 0], table.P1[:360])


@pytest.mark.parametrize("blanks", ["none", "a few", "every unread day"])
def test_a_point_that_leaps_to_zero_and_stays_there_keeps_its_zeros(blanks, table, stored):
    table.loc[table.P1.notna() & (table.index > 380), "P1"] = 0
    table.loc[{"none": [], "a few": [311, 325, 339]}.get(blanks, table.P1.isna()), "P1"] = 0
    readings = update_record(stored, SETTINGS, [table[300:]]).record.readings[:, 0]
    assert (readings[[381, 388, 395]] == 0).all()
    assert not (readings[:374] == 0).any()


def test_the_real_joint_keeps_its_zeros(real_data):
    study = tomllib.loads((real_data / "icold2022-others.toml").read_text(encoding="utf-8"))
    record, _ = read_record(DataSettings(**study["data"]), real_data)
    readings = pd.DataFrame(record.readings, columns=record.roles.points)
    assert (readings["C4_C5"] == 0).sum() == 3
