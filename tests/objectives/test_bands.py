"""Bands, on errors whose true size is known."""

from dataclasses import replace

import numpy as np
import pytest

from objectives.errors import InputError
from objectives.forecasting.bands import Bands
from objectives.forecasting.forecaster import Forecaster
from objectives.lags import smooth
from objectives.model import Setup
from objectives.models import model_class
from objectives.record import Record, Roles
from objectives.settings import TaskSettings
from objectives.task import Task


def record_of(readings):
    roles = Roles(points=tuple(f"P{i}" for i in range(readings.shape[1])), level="level")
    return Record(np.datetime64("2000-01-01"), np.zeros((len(readings), 1)), readings, roles)


def persistence(record, horizon=10, history=True):
    task = Task(record, TaskSettings(horizon=horizon, history=history))
    return task, Forecaster.fit("persistence", {}, task, seed=0)


def coverage(days):
    readings = days.dropna()
    return readings["measured"].between(readings["lower"], readings["upper"]).mean()


@pytest.fixture(scope="module")
def walks():
    return record_of(np.random.default_rng(0).normal(size=(3000, 30)).cumsum(axis=0))


def test_a_random_walks_band_grows_with_the_root_of_the_lead_also_past_the_horizon(walks):
    _, model = persistence(walks)
    for lead in (1, 9, 49):
        assert model.bands.scale[lead - 1].mean() == pytest.approx(lead**0.5, rel=0.12)
    widths = model.bands.half_widths(np.arange(1, 3000)[:, None].repeat(30, axis=1))
    assert (np.diff(widths, axis=0) >= 0).all()
    assert (widths[-1] > 2 * widths[len(model.bands.scale)]).all()


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_coverage_is_near_the_level(walks, level):
    task, model = persistence(walks)
    assert coverage(model.forecast(walks, task.test, level)) == pytest.approx(level, abs=0.025)


def test_a_point_that_falls_silent_gets_the_band_of_its_own_lead(walks):
    task, model = persistence(walks)
    readings = walks.readings.copy()
    readings[task.test.start - 100 :, 0] = np.nan
    usual = model.forecast(walks, task.test).iloc[:2]
    silent = model.forecast(replace(walks, readings=readings), task.test).iloc[:2]
    assert silent["lead"].tolist() == [101, 1]
    ratio = (silent["upper"] - silent["lower"]) / (usual["upper"] - usual["lower"])
    assert ratio[0] > 5
    assert ratio[1] == 1


@pytest.mark.parametrize(("interval", "memory"), [(1, 60), (45, 1)])
def test_few_or_autocorrelated_errors_still_cover(interval, memory):
    noise = smooth(np.random.default_rng(1).normal(size=(1800, 200)), memory)[300:]
    noise[np.arange(len(noise)) % interval > 0] = np.nan
    widths = Bands.from_loads(noise[300:665]).half_widths(np.ones((1, 200)))
    later = np.abs(noise[900:][~np.isnan(noise[900:, 0])])
    assert (later <= np.nanquantile(np.abs(noise[300:665]), 0.95, axis=0)).mean() < 0.92, "too easy"
    assert 0.94 < (later <= widths).mean() < 0.995


def test_test_readings_play_no_part(small_dam):
    task = Task(small_dam, TaskSettings())
    readings = small_dam.readings.copy()
    readings[task.test] *= 5
    other = Task(replace(small_dam, readings=readings), TaskSettings())
    first, second = (Forecaster.fit("hstt", {}, each, seed=0) for each in (task, other))
    np.testing.assert_array_equal(first.bands.scale, second.bands.scale)
    np.testing.assert_array_equal(first.load_bands.scale, second.load_bands.scale)


def test_a_constant_point_and_a_horizon_beyond_the_validation_period_get_bands(walks):
    record = record_of(np.column_stack([walks.readings[:200, 0], np.full(200, 3.3)]))
    task, model = persistence(record, horizon=366)
    days = model.forecast(record, task.test)
    assert (days["lower"] < days["upper"]).all()
    assert coverage(days[days["point"] == "P1"]) == 1


@pytest.mark.parametrize("level", [95, 1, 0, np.nan])
def test_a_level_must_be_a_share(level):
    with pytest.raises(InputError, match="band level"):
        Bands(np.ones((1, 1)), np.ones((1, 1))).half_widths(np.ones((1, 1)), level)


@pytest.mark.parametrize("change", [0.6, 2.5])
def test_bands_follow_errors_that_have_changed_and_only_those_before_the_origin(change):
    noise = np.random.default_rng(0).normal(size=(2600, 12))
    noise[1000:] *= change
    record = record_of(noise)
    model = Forecaster.calibrate(
        "", model_class("persistence")({}, Setup(10, True)), record, range(600, 1000), None
    )
    days = model.forecast(record, range(1000, 2600))
    late = days[days["date"] >= record.dates[1400]].reset_index(drop=True)
    assert 0.93 < late["measured"].between(late["lower"], late["upper"]).mean() < 0.998
    assert model.forecast(record, range(1400, 2600)).equals(late)

    noise[1400:] *= 50
    other = model.forecast(record_of(noise), range(1400, 2600))
    np.testing.assert_allclose(other["upper"][: 10 * 12], late["upper"][: 10 * 12])
