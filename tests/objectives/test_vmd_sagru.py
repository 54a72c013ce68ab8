"""The whole pipeline. The contract test covers leaks, seeds and storage."""

from dataclasses import replace

import numpy as np
import pytest

from objectives.errors import InputError
from objectives.model import Setup
from objectives.models.neural.decomposition import splitter
from objectives.models.neural.vmd_sagru import VMDSAGRU
from objectives.models.statistical.persistence import Persistence
from objectives.pictures import Heatmap, Panels
from objectives.simulation import simulate_dam

SMALL = {"epochs": 1, "span": 64, "levels": 2}
SETUP = Setup(horizon=10, history=True)
LATER = range(300, 360)


def fitted(record, **params):
    model = VMDSAGRU(SMALL | params, SETUP)
    model.fit(record.until(LATER.start))
    return model


@pytest.fixture(scope="module")
def dam():
    return simulate_dam(seed=2, years=1, points=2, thermometers=2, reading_interval=2)


@pytest.fixture(scope="module")
def model(dam):
    return fitted(dam)


def test_on_a_random_walk_it_is_about_as_good_as_the_last_reading():
    record = simulate_dam(years=3, points=1, thermometers=2)
    walk = np.random.default_rng(0).normal(size=record.readings.shape).cumsum(axis=0)
    record, period, errors = replace(record, readings=walk), range(600, len(record)), []
    for kind in VMDSAGRU, Persistence:
        model = kind({}, Setup(horizon=1, history=True))
        model.fit(record.until(period.start))
        errors.append(np.sqrt(np.mean((model.forecast(record, period) - walk[period]) ** 2)))
    assert 0.97 < errors[0] / errors[1] < 1.3


def test_another_trial_decomposes_nothing(dam, model, monkeypatch):
    model.forecast(dam, LATER)
    monkeypatch.delattr(splitter, "vmd")
    monkeypatch.delattr(splitter, "choose_modes")
    other = fitted(replace(dam, readings=dam.readings.copy()), window=25, units1=9)
    assert other.splitters == model.splitters
    assert np.isfinite(other.forecast(dam, LATER)).all()


def test_the_unit_and_the_zero_of_an_instrument_change_nothing(dam, model):
    metres = replace(dam, readings=dam.readings / 1000 + 7)
    predicted = (fitted(metres).forecast(metres, LATER) - 7) * 1000
    np.testing.assert_allclose(predicted, model.forecast(dam, LATER), atol=0.01)


@pytest.mark.parametrize(
    "change",
    [
        {"network": "gru"},
        {"network": "lstm"},
        {"threshold": "soft"},
        {"threshold": "hard"},
        {"wavelet": "haar"},
        {"levels": 0},
        {"mode_weight": 1.0},
        {"ageing": True},
    ],
)
def test_every_switch_changes_the_prediction(change, dam, model):
    assert (fitted(dam, **change).forecast(dam, LATER) != model.forecast(dam, LATER)).any()


def test_a_point_hears_only_its_own_readings(dam, model):
    other = replace(dam, readings=dam.readings * [1, 2])
    same = model.forecast(other, LATER) == model.forecast(dam, LATER)
    assert same[:, 0].all() and not same[:, 1].any()


def test_a_stuck_instrument_and_one_that_starts_late_are_predicted(dam):
    readings = np.where(np.isnan(dam.readings), np.nan, dam.readings * [0, 1] + 5)
    readings[:250, 1] = np.nan
    record = replace(dam, readings=readings)
    predicted = fitted(record).forecast(record, range(len(record)))
    np.testing.assert_allclose(predicted[:, 0], 5, atol=1e-3)
    assert np.isfinite(predicted).all()


def test_pictures_show_modes_that_add_up_their_clusters_and_the_denoising(dam, model):
    pictures = model.pictures(dam, model.origins(LATER))
    assert [type(picture) for picture in pictures] == [Panels, Heatmap, Panels] * 2
    modes, clusters, denoising = (picture.data for picture in pictures[3:])
    measured = dam.readings[[dam.row(day) for day in modes.index], 1]
    total = modes.xs("part", axis=1, level=1).sum(axis=1)
    np.testing.assert_allclose(total.where(~np.isnan(measured)), measured)
    random = [label for label in clusters.index if "random" in label]
    assert len(denoising.columns) == 2 * len(random)
    assert denoising["remainder", "after"].std() < denoising["remainder", "before"].std()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"network": "lsmt"}, "Did you mean 'lstm'"),
        ({"threshold": "sotf"}, "Did you mean 'soft'"),
        ({"wavelet": "sym77"}, "Did you mean 'sym7'"),
        ({"levels": 5}, "0 to 4 levels"),
        ({"window": 300}, "hold the window"),
        ({"mode_weight": 2.0}, "at least 0 and at most 1"),
    ],
)
def test_bad_parameters_are_named(params, message):
    with pytest.raises(InputError, match=message):
        VMDSAGRU(params, SETUP)


def test_without_history_it_says_why_it_refuses():
    with pytest.raises(InputError, match="splits past readings into modes"):
        VMDSAGRU({}, Setup(horizon=10, history=False))
