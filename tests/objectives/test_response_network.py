"""A bare attention network learns what the loads do, on simulated dams whose response is known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from optuna.trial import FixedTrial

from objectives.lags import smooth
from objectives.model import Setup
from objectives.models import model_class
from objectives.models.neural.resampling import resampled
from objectives.objective import DamObjective
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task
from objectives.tuning.definition import SearchDefinition

FITTED_DAYS, HORIZON = 1460, 30
ORIGINS = np.arange(FITTED_DAYS, 1790, HORIZON)
LEVEL, THERMOMETERS = {0: 0.01}, {2: 0.5, 3: 120}
"""The days by which each load column follows a step. One thermometer is deep in the concrete."""


def response(loads):
    """Of three points: to the water alone, to the heat alone, and to both."""
    water, heat = 20 * ((loads[:, 0] - 1155) / 45) ** 2, -smooth(loads[:, 2] - 19, 20)
    return np.column_stack([water, heat, water + heat])


@cache
def dam():
    record = simulate_dam(seed=3, years=5, points=3, thermometers=2)
    noise = np.random.default_rng(0).normal(0, 0.1, record.readings.shape)
    return replace(record, readings=response(record.loads) + noise)


@cache
def fitted(name):
    model = model_class(name)({}, Setup(HORIZON, history=True))
    model.fit(dam().until(FITTED_DAYS))
    return model


@pytest.mark.parametrize("name", ["stformer", "transformer", "informer", "reformer"])
@pytest.mark.parametrize(("columns", "step"), [(LEVEL, -3), (THERMOMETERS, 3)])
def test_a_step_in_a_load_moves_the_forecast_the_right_way_and_about_as_far(name, columns, step):
    model, record, found, true = fitted(name), dam(), [], []
    usual = model.predict(record, ORIGINS)
    for origin, before in zip(ORIGINS, usual, strict=True):
        loads = record.loads.copy()
        for column, days in columns.items():
            loads[origin:, column] += smooth(np.full(len(loads) - origin, step * 1.0), days)
        found.append(model.predict(replace(record, loads=loads), origin[None])[0, -1] - before[-1])
        true.append((response(loads) - response(record.loads))[origin + HORIZON - 1])
    found, true = np.mean(found, axis=0), np.mean(true, axis=0)
    assert true[2] < -1
    np.testing.assert_allclose(found, true, atol=0.3 * -true[2])


def test_the_attention_shares_follow_the_load_that_matters():
    shares = fitted("stformer").attention(dam(), ORIGINS).shares()
    assert shares.idxmax(axis=1).tolist()[:2] == ["water", "temperature"]
    water_alone, heat_alone, both = shares["water"] / shares["temperature"]
    assert heat_alone < both < water_alone
    assert water_alone > 3 * heat_alone


@pytest.mark.parametrize("age", [1, 30, 31, 100])
def test_the_latest_error_is_carried_forward_from_before_the_window_too(age):
    model, origin = fitted("stformer"), ORIGINS[5:6]
    blind = dam().hide_readings_from(0)

    def predicted(reading):
        readings = blind.readings.copy()
        readings[origin - age, 1] = reading
        return model.predict(replace(blind, readings=readings), origin)[0]

    expected = np.zeros((HORIZON, 3))
    expected[:, 1] = np.exp(-(age + np.arange(HORIZON)) / model.params["residual_memory"])
    np.testing.assert_allclose(predicted(1) - predicted(0), expected, atol=1e-4)


def test_resampled_years_pair_the_loads_anew_and_get_their_response():
    record = dam().until(FITTED_DAYS)
    weekly = np.where(np.arange(FITTED_DAYS)[:, None] % 7, np.nan, record.readings)
    first, *others = resampled(replace(record, readings=weekly), Setup(HORIZON, history=True))
    np.testing.assert_array_equal(first.loads, record.loads)
    for copy in others:
        assert not np.array_equal(copy.loads, record.loads)
        np.testing.assert_array_equal(np.sort(copy.loads, axis=0), np.sort(record.loads, axis=0))
        errors = (copy.readings - response(copy.loads))[100:]
        assert (errors.std(axis=0) < 0.15 * copy.readings.std(axis=0)).all()


def test_a_study_that_stored_no_defaults_goes_on_with_the_network_that_it_began_with(small_dam):
    task = Task(small_dam, TaskSettings(screen=False))
    on_kalman = DamObjective(task, "kalman-stformer")
    old = DamObjective(
        task, "stformer", definition=SearchDefinition(space=on_kalman.definition.space)
    )
    old.require_comparable()
    assert old.starting_params == [on_kalman.default_params]
    assert old.all_params({}) == on_kalman.all_params({})
    trial = FixedTrial(old.default_params)
    old.defaults["epochs"], on_kalman.fixed["epochs"] = 1, 1
    assert old(trial) == on_kalman(FixedTrial(old.default_params))
    new = DamObjective(task, "stformer", definition=DamObjective(task, "stformer").definition)
    assert new.build({}).inputs == "levels, temperatures, rain, time; past readings"
