"""What every registered model promises."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from objectives.errors import InputError
from objectives.forecasting.forecaster import Forecaster
from objectives.model import Setup
from objectives.models import MODELS, model_class
from objectives.settings import TaskSettings
from objectives.task import Task
from objectives.tuning.spaces import nearest_inside

HORIZON = 20
QUICK = {"epochs": 1, "trees": 10}

pytestmark = pytest.mark.parametrize("name", MODELS)


def quick_params(name):
    return {key: value for key, value in QUICK.items() if key in model_class(name).defaults}


def fitted(name, record, history=True, seed=0):
    task = Task(record, TaskSettings(horizon=HORIZON, history=history))
    model = model_class(name)(quick_params(name), Setup(HORIZON, history, seed))
    model.fit(task.training_record)
    return task, model


shared_fit = cache(fitted)


def scrambled_from(record, row):
    """Other values on other days."""
    rng = np.random.default_rng(0)
    readings = record.readings.copy()
    noise = rng.normal(500, 100, readings[row:].shape)
    readings[row:] = np.where(rng.random(noise.shape) < 0.5, noise, np.nan)
    return replace(record, readings=readings)


def test_readings_from_an_origin_on_change_nothing_up_to_it(name, small_dam):
    task, model = shared_fit(name, small_dam)
    origins = model.origins(task.validation)
    before = model.predict(small_dam, origins)
    assert before.shape == (len(origins), HORIZON, 2)
    for index in (0, 3):
        after = model.predict(scrambled_from(small_dam, origins[index]), origins)
        np.testing.assert_allclose(after[: index + 1], before[: index + 1], rtol=1e-9)
        assert not np.allclose(after[-1], before[-1]), "with history, readings must count"


def test_test_readings_change_no_validation_score_and_one_seed_gives_one_result(name, small_dam):
    task, model = shared_fit(name, small_dam)
    readings = small_dam.readings.copy()
    readings[task.test] *= -3
    other_task, other = fitted(name, replace(small_dam, readings=readings))
    expected = model.forecast(task.tuning_record, task.validation)
    np.testing.assert_array_equal(
        other.forecast(other_task.tuning_record, task.validation), expected
    )


def test_without_history_no_later_reading_matters(name, small_dam):
    if model_class(name).needs_history:
        with pytest.raises(InputError, match="history = false"):
            fitted(name, small_dam, history=False)
        return
    task, model = fitted(name, small_dam, history=False)
    expected = model.forecast(small_dam, task.test)
    for record in scrambled_from(small_dam, task.validation.start), small_dam.hide_readings_from(0):
        np.testing.assert_array_equal(model.forecast(record, task.test), expected)


def test_a_saved_model_predicts_the_same_and_holds_no_pickle(name, small_dam, tmp_path):
    task = Task(small_dam, TaskSettings(horizon=HORIZON))
    forecaster = Forecaster.fit(name, quick_params(name), task, seed=0)
    forecaster.save(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}
    loaded = Forecaster.load(tmp_path)
    expected = forecaster.forecast(small_dam, task.test)
    assert loaded.forecast(loaded.record, task.test).equals(expected)
    assert (expected["lower"] < expected["upper"]).all()


def test_spaces_name_real_parameters_and_the_default_space_holds_the_defaults(name):
    model = model_class(name)
    for space in model.spaces.values():
        assert set(space) <= set(model.defaults)
    for parameter, distribution in model.spaces["default"].items():
        assert nearest_inside(distribution, model.defaults[parameter]) == model.defaults[parameter]
