"""What new input shows besides its values: unknown loads, renamed points and peaks."""

import numpy as np
import pandas as pd
import pytest

from objectives.errors import InputError
from objectives.reading import DataSettings, update_record
from tests.objectives.reading.forms import ROLES, long, read, synthetic_table

SETTINGS = DataSettings(files="dam.csv", **ROLES)
TABLE = synthetic_table(900)
NEW = TABLE[800:]
LAST_READING = 899


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return read(tmp_path_factory.mktemp("stored"), TABLE[:800])[0]


def blanked(table, first, last, *names):
    table = table.copy()
    table.loc[first:last, list(names)] = np.nan
    return table


def unknown_rows(update):
    return [np.flatnonzero(load).tolist() for load in update.record.is_stand_in.T]


def test_bridging_changes_nothing_where_gaps_are_short(stored):
    frame = blanked(NEW, 820, 833, "Level", "Rain")
    plain = update_record(stored, SETTINGS, [frame])
    bridged = update_record(stored, SETTINGS, [frame], bridge_gaps=True)
    assert (bridged.record.digest, bridged.notes) == (plain.record.digest, plain.notes)
    assert not bridged.record.is_stand_in.any()


def test_loads_that_stop_early_are_held_and_then_unknown(stored):
    update = update_record(stored, SETTINGS, [blanked(NEW, 850, 899, "Level")], bridge_gaps=True)
    assert unknown_rows(update) == [list(range(853, LAST_READING + 1)), [], []]
    assert (update.record.loads[849:853, 0] == TABLE.Level[849]).all()
    np.testing.assert_array_equal(update.record.readings, TABLE[ROLES["points"]])
    assert "'Level' from 2002-02-19 to 2002-04-06 is unknown" in update.notes[-1]


def test_stand_ins_follow_the_season(stored):
    table = synthetic_table(1100)
    table["Air"] = np.where(table.index < 800, table.Air, 10 * np.sin(table.index / 58))
    frame = blanked(table[800:], 830, 1030, "Air", "Rain")
    update = update_record(stored, SETTINGS, [frame], bridge_gaps=True)
    _, air, rain = update.record.loads[830:1031].T
    np.testing.assert_allclose(air, table.Air[830:1031], atol=1)
    np.testing.assert_allclose(rain, table.Rain.mean(), atol=1)


def test_a_skipped_month_and_an_empty_column(stored):
    update = update_record(stored, SETTINGS, [NEW[30:].assign(Air=np.nan)], bridge_gaps=True)
    skipped = list(range(800, 830))
    assert unknown_rows(update) == [skipped, list(range(803, 900)), skipped]
    assert sum("is unknown" in note for note in update.notes) == 3
    assert np.isfinite(update.record.loads).all()


@pytest.mark.parametrize("bridge_gaps", [False, True])
def test_max_gap_does_not_make_a_load_known(bridge_gaps, stored):
    settings = SETTINGS.model_copy(update={"max_gap": 60})
    update = update_record(stored, settings, [blanked(NEW, 820, 859, "Level")], bridge_gaps)
    assert unknown_rows(update) == [list(range(820, 860)), [], []]
    assert update.new_readings[820:860].any()


def test_an_old_gap_in_a_growing_file_stays_unknown(tmp_path):
    table = blanked(TABLE, 100, 139, "Level")
    record, _ = read(tmp_path, table[:800], max_gap=60)
    update = update_record(record, SETTINGS.model_copy(update={"max_gap": 60}), [table])
    assert unknown_rows(update) == [list(range(100, 140)), [], []]


def test_stored_loads_fill_a_gap_between_files(stored):
    assert not update_record(stored, SETTINGS, [TABLE[:700], NEW]).record.is_stand_in.any()


@pytest.mark.parametrize("rows", [slice(-1, None), slice(None)])
def test_a_mistyped_year_is_not_bridged(rows, stored):
    frame = NEW.copy()
    frame.loc[frame.index[rows], "Date"] += pd.DateOffset(years=1)
    with pytest.raises(InputError, match="Is a year mistyped"):
        update_record(stored, SETTINGS, [frame], bridge_gaps=True)


def test_an_absent_load_is_not_bridged(stored):
    with pytest.raises(InputError, match="without 'Air'"):
        update_record(stored, SETTINGS, [NEW.drop(columns="Air")], bridge_gaps=True)


@pytest.mark.parametrize("layout", [pd.DataFrame, long])
def test_a_renamed_point(layout, stored):
    frame = NEW.rename(columns={"P1": "Crest"}).assign(Dead=-9999)
    update = update_record(stored, SETTINGS, [layout(frame)])
    assert (update.absent_points, update.unknown_columns) == (("P1",), ("Crest",))
    assert update.successors == {"P1": ("Crest",)}
    assert "Points that the new input lacks: 'P1' (it has 'Crest')." in update.notes


def test_a_point_renamed_in_mid_file(stored):
    frame = blanked(NEW, 850, 899, "P1").assign(Crest=NEW.P1[50:], Battery="12,345", By="Bo")
    update = update_record(stored, SETTINGS, [frame])
    assert (update.absent_points, update.unknown_columns) == ((), ("Crest", "Battery"))
    assert update.successors == {"P1": ("Crest",)}
    assert "'P1' after 2002-02-09 (then 'Crest')" in update.notes[0]


def test_an_excluded_point_has_no_successor(stored):
    settings = DataSettings(files="a", exclude={"start": "2001-12-01", "columns": "P1"}, **ROLES)
    assert update_record(stored, settings, [NEW.assign(Battery=12.0)]).successors == {}


@pytest.mark.parametrize("hour_column", [False, True])
def test_the_peaks_of_logger_data(hour_column, stored):
    times = pd.date_range(NEW.Date.iloc[0], periods=24 * 100, freq="h")
    logger = pd.DataFrame({"Date": times, "P1": np.random.default_rng(0).normal(5, 0.2, 2400)})
    logger.loc[[24 * 4 + 22, 24 * 4 + 3, 24 * 4 + 9], "P1"] = 30.0, 2.0, -9999
    if hour_column:
        logger = logger.assign(Date=times.normalize(), Hour=times.hour)
    peaks = update_record(stored, SETTINGS, [NEW, logger]).peaks
    assert peaks["row"].tolist() == np.repeat(np.arange(800, 900), 2).tolist()
    assert peaks.loc[peaks["row"] == 804, ["point", "time", "value"]].to_numpy().tolist() == [
        ["P1", times[24 * 4 + 3], 2.0],
        ["P1", times[24 * 4 + 22], 30.0],
    ]
    np.testing.assert_allclose(peaks["usual"], 0.2, rtol=0.1)


def test_the_median_of_an_odd_count_is_no_deviation(stored):
    times = NEW.Date.iloc[0] + pd.to_timedelta([6, 12, 18, 30], "h")
    logger = pd.DataFrame({"Date": times, "P2": [1.0, 2.0, 5.0, 3.0]})
    peaks = update_record(stored, SETTINGS, [NEW, logger]).peaks
    assert peaks["usual"].tolist() == pytest.approx([1.4826 * 2] * 2)


def test_daily_values_have_no_peaks(stored):
    peaks = update_record(stored, SETTINGS, [NEW, NEW]).peaks
    assert peaks.empty
    assert list(peaks) == ["row", "point", "time", "value", "usual"]
