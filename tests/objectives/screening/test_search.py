"""Faults of known date and size, put into simulated dams."""

from dataclasses import replace

import numpy as np
import pytest

from examples.make_instrument_files import write_dam
from objectives.errors import InputError
from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring import Check, refit
from objectives.monitoring.check_bands import CheckBands
from objectives.reading import DataSettings, read_record
from objectives.record import YEAR
from objectives.screening.faults import mend
from objectives.screening.screened_task import ScreenedTask
from objectives.screening.search import find_faults
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task


def dam(seed, interval=7, points=1):
    """The record and each point's noise."""
    shape = {"years": 9, "points": points, "thermometers": 2, "reading_interval": interval}
    record = simulate_dam(seed, **shape)
    return record, np.nanstd(record.readings - simulate_dam(seed, **shape, noise=0).readings, 0)


def moved(record, movement):
    return replace(record, readings=record.readings + np.reshape(movement, (len(record), -1)))


def found(record):
    return [(f.kind, record.row(f.first), record.row(f.last), f.size) for f in find_faults(record)]


@pytest.mark.parametrize("interval", [1, 7, 30])
def test_clean_dams_have_no_faults(interval):
    assert [f for seed in range(4) for f in find_faults(dam(seed, interval, 3)[0])] == []


@pytest.mark.parametrize("interval", [1, 7, 30])
@pytest.mark.parametrize("sign", [1, -1])
def test_faults_do_not_hide_each_other(interval, sign):
    record, (sigma,) = dam(interval, interval)
    rows, read = np.arange(len(record)), record.read_rows
    spike, step, first, onset = (read[int(share * len(read))] for share in (0.2, 0.4, 0.55, 0.7))
    last = read[read > first][1]
    creep = 12 * np.maximum(rows - onset, 0) / YEAR
    movement = 300 * (rows == spike) - 25 * (rows >= step) + 40 * ((rows >= first) & (rows <= last))
    faults = found(moved(record, sign * sigma * (movement + creep)))

    assert [fault[:3] for fault in faults[:3]] == [
        ("spike", spike, spike),
        ("step", step, step),
        ("excursion", first, last),
    ]
    assert [fault[:2] for fault in faults[3:]] == [("creep", pytest.approx(onset, abs=90))]
    sizes = [sign * fault[3] / sigma for fault in faults]
    assert sizes == pytest.approx([300, -25, 40, 12], abs=4)


def test_a_last_reading_that_is_off_is_not_taken_for_a_new_datum():
    record, (sigma,) = dam(0)
    second_last, last = record.read_rows[-2:]
    faults = found(moved(record, 30 * sigma * (np.arange(len(record)) >= second_last)))
    assert [fault[:3] for fault in faults] == [("excursion", second_last, last)]


def test_creep_that_has_stopped_is_not_carried_on():
    record, (sigma,) = dam(1)
    dirty = moved(record, 25 * sigma * np.clip(np.arange(len(record)) - 1200, 0, 730) / YEAR)
    faults = find_faults(dirty)
    assert [fault.kind for fault in faults] == ["creep", "creep"]
    assert sum(fault.size for fault in faults) == pytest.approx(0, abs=1e-9)
    assert np.nanstd(mend(faults, dirty).readings - record.readings) < 2 * sigma


@pytest.mark.parametrize("accident", ["hump", "stuck", "tenfold"])
def test_a_bad_spell_without_a_clear_jump_is_left_out(accident):
    record, (sigma,) = dam(9)
    rows, readings = np.arange(len(record)), record.readings[:, 0]
    spell = (rows > 2000) & (rows < 2300)
    movement = {
        "hump": 80 * sigma * np.sin(np.pi * (rows - 2000) / 300),
        "stuck": np.nanmean(readings) - readings,
        "tenfold": 9 * readings,
    }[accident]
    dirty = moved(record, movement * spell)
    assert np.nanstd(mend(find_faults(dirty), dirty).readings - record.readings) < 1.5 * sigma


def test_steady_acceleration_is_no_steady_trend():
    record, (sigma,) = dam(10)
    task = Task(moved(record, sigma * (np.arange(len(record)) / YEAR) ** 2), TaskSettings())
    result = Check(Forecaster.fit("kalman", {}, task, seed=0), task.record, task.test[:30])
    assert result.bands.new_creep("P1") and (result.alert or result.undecided)


def test_a_typo_is_not_the_resolution_of_a_still_gauge():
    record, _ = dam(3, points=2)
    readings = np.where([True, False], record.readings, 0 * record.readings + 2.5)
    readings[np.flatnonzero(~np.isnan(readings[:, 1]))[100], 1] = 25
    model = Forecaster.fit("hst", {}, Task(replace(record, readings=readings), TaskSettings()), 0)
    assert [(fault.kind, round(fault.size, 1)) for fault in model.faults] == [("spike", 22.5)]
    assert CheckBands(model).narrower[1] == pytest.approx(0.1)


def test_a_mistyped_level_does_not_widen_the_bands():
    record, _ = dam(12)
    task, loads = Task(record, TaskSettings()), record.loads.copy()
    read = record.read_rows[np.isin(record.read_rows, task.validation)]
    loads[read[loads[read, 0].argmax()], 0] -= 20
    typo = Task(replace(record, loads=loads), TaskSettings(screen=False))
    clean, dirty = (Forecaster.fit("hst", {}, each, 0).load_bands.scale[0] for each in (task, typo))
    assert dirty < 1.3 * clean


def test_a_random_walk_is_no_creep():
    record, sigma = dam(2, points=12)
    walks = np.random.default_rng(0).normal(size=record.readings.shape).cumsum(axis=0)
    assert len({fault.point for fault in find_faults(moved(record, sigma * walks))}) <= 1


def test_a_coarse_gauge_that_hardly_moves_has_no_faults():
    record, _ = dam(3)
    flips = 0.1 * (np.random.default_rng(0).random(record.readings.shape) < 0.02)
    assert find_faults(replace(record, readings=0 * record.readings + 5 + flips)) == ()


def test_the_test_period_is_neither_screened_nor_seen_and_screening_can_be_off():
    record, (sigma,) = dam(4)
    task = Task(record, TaskSettings())
    rows = np.arange(len(record))
    early = moved(record, 30 * sigma * (rows >= task.validation[100]))
    late = moved(early, 90 * sigma * (rows >= task.test.start))
    first, second = (ScreenedTask(each, TaskSettings()) for each in (early, late))
    assert first.faults == second.faults != ()
    np.testing.assert_array_equal(first.training_record.readings, task.training_record.readings)
    unscreened = ScreenedTask(early, TaskSettings(screen=False))
    assert unscreened.tuning_record.digest == early.until(task.test.start).digest


@pytest.mark.parametrize("sign", [1, -1])
def test_a_moving_slope_with_a_wide_band_still_shows_a_jump(sign):
    record, (sigma,) = dam(5)
    rng = np.random.default_rng(0)
    speed = np.repeat(rng.gamma(1, 0.1, len(record) // 200 + 1), 200)[: len(record)]
    slope = moved(record, sigma * (speed + rng.normal(0, 0.6, len(record))).cumsum())
    task = Task(slope, TaskSettings())
    model = Forecaster.fit("hstt", {}, task, seed=0)
    row = slope.read_rows[slope.read_rows >= task.test.start][1]
    jumped = moved(slope, sign * 20 * sigma * (np.arange(len(slope)) >= row))
    result = Check(model, jumped, range(task.test.start, row + 1))
    assert result.half_widths[0] > 20 * sigma
    assert result.readings["rule"].tolist() == ["", "jump"]
    assert "a jump from the recent readings" in result.findings[0].text

    later = Check(model, jumped, task.test[-30:])
    assert "did not return" in later.findings[0].text and (later.undecided or later.alert)
    with pytest.raises(InputError, match="have not returned"):
        refit(replace(model, record=jumped))


def test_a_point_of_mere_noise_is_never_normal_unless_it_is_as_quiet_as_the_others():
    record, sigma = dam(6, points=3)
    noise = np.random.default_rng(0).normal(size=record.readings.shape) * sigma[0] * [0, 60, 1]
    readings = np.where([True, False, False], record.readings, 0 * record.readings + noise)
    task = Task(replace(record, readings=readings), TaskSettings())
    result = Check(Forecaster.fit("hstt", {}, task, seed=0), task.record, task.test[:60])
    assert [(f.point, f.status) for f in result.findings if f.doubtful] == [("P2", "too wide")]
    assert result.undecided


def test_a_steady_trend_is_stated_and_is_no_concern():
    record, (sigma,) = dam(7)
    task = Task(moved(record, 30 * sigma * np.arange(len(record)) / YEAR), TaskSettings())
    result = Check(Forecaster.fit("kalman", {}, task, seed=0), task.record, task.test[:60])
    assert result.bands.trends[0] == pytest.approx(30 * sigma, rel=0.1)
    assert "takes a trend of +" in result.findings[0].text
    assert not (result.alert or result.undecided)


def test_no_flow_is_predicted_below_zero_nor_its_band():
    record, _ = dam(8, points=2)
    flow = np.maximum(record.readings - np.nanmedian(record.readings, axis=0), 0)
    roles = record.roles.model_copy(update={"points": ("Weir (L/min)", "Joint")})
    task = Task(replace(record, readings=flow, roles=roles), TaskSettings())
    model = Forecaster.fit("hst", {}, task, seed=0)
    result = Check(model, task.record, task.test)
    for table in model.forecast(task.record, task.test), result.readings, result.days:
        lowest = table.groupby("point")["lower"].min()
        assert lowest["Weir (L/min)"] == 0 > lowest["Joint"]
    assert " mm" not in next(f.text for f in result.findings if f.point != "Joint")


@pytest.mark.parametrize("seed", [2, 3, 8, 11])
def test_the_peak_of_a_slopes_surge_is_no_step(seed):
    record = simulate_dam(seed, years=5, points=1, thermometers=1, reading_interval=30)
    changes = np.random.default_rng(seed).normal(1, 1, len(record.read_rows))
    changes[[4, 5, 6, 7, 8, 19, 20, 29, 30, 41, 42]] += [5, 11, 22, 10, 4, 10, 4, 9, 5, 5, 8]
    readings = record.readings.copy()
    readings[record.read_rows, 0] = changes.cumsum()
    assert found(replace(record, readings=readings)) == []


def test_the_unknown_past_of_a_lag_is_no_fault(tmp_path):
    """This piezometer lags the level by about a month, and is read from the loads' first day."""
    write_dam(tmp_path, instruments=30, seed=0, years=6)
    loads = {
        "level": "Reservoir level",
        "temperatures": ["Air temperature", "Concrete temperature"],
    }
    settings = DataSettings(files="history", points="PZ-02", unit="m", rainfall="Rainfall", **loads)
    record, _ = read_record(settings, tmp_path)
    assert find_faults(record.until(int(0.8 * len(record)))) == ()
