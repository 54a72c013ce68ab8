"""Simulated instruments that `kalman`'s terms cannot follow."""

from dataclasses import replace

import numpy as np
import pytest

from objectives.forecasting.forecaster import Forecaster
from objectives.lags import smooth
from objectives.model import Setup
from objectives.models import model_class
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task

DAM = simulate_dam(5, years=6, points=1, thermometers=1, reading_interval=5)
FILL, RAIN = (DAM.loads[:, :1] - 1155) / 45, DAM.loads[:, -1:]
NOISE = np.random.default_rng(0).normal(size=(2, len(DAM), 1))
LATER = range(1500, len(DAM))


def instrument(values, name="P1"):
    readings = np.where(np.isnan(DAM.readings), np.nan, values)
    return replace(DAM, readings=readings, roles=DAM.roles.model_copy(update={"points": (name,)}))


def fitted(name, record, **params):
    model = model_class(name)(params, Setup(30, True))
    model.fit(record.until(LATER.start))
    return model


def mae(name, record, **params):
    predicted = fitted(name, record, **params).forecast(record, LATER)
    return np.nanmean(np.abs(record.readings[LATER] - predicted))


@pytest.mark.parametrize(
    "response",
    [
        pytest.param(10 * smooth(smooth(FILL, 9, 0.6), 9, 0.6), id="diffused level"),
        pytest.param(10 * smooth(np.maximum(FILL - 0.45, 0), 25, 0.2), id="above a threshold"),
        pytest.param(0.2 * smooth(RAIN, 8), id="delayed rain"),
        pytest.param(np.cumsum(0.2 * smooth(NOISE[1], 100), axis=0), id="fading velocity"),
    ],
)
def test_it_follows_what_kalman_cannot(response):
    record = instrument(response + 0.01 * NOISE[0])
    assert mae("dlm", record) < 0.75 * mae("kalman", record)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_spike_is_passed_over_and_a_step_is_followed(sign):
    model, (first, second) = fitted("dlm", DAM), DAM.read_rows[DAM.read_rows > 1700][:2]
    rows, size = np.arange(len(DAM))[:, None], sign * 30

    def moved(movement, origin):
        origins = np.array([origin])
        after = model.predict(instrument(DAM.readings + size * movement), origins)
        return (after - model.predict(DAM, origins)) / size

    assert np.abs(moved(rows == first, first + 1)).max() < 0.15
    np.testing.assert_allclose(moved(rows >= first, second + 1), 1, atol=0.15)


def test_a_flow_whose_errors_grow_with_it_gains_from_the_logarithm():
    flow = np.exp(3 * FILL + 0.15 * smooth(RAIN, 8) + 0.02 * NOISE[0])
    weir, pendulum = instrument(flow, "Seepage"), instrument(flow)
    assert mae("dlm", weir, log_flows=True) < 0.8 * mae("dlm", weir)
    assert mae("dlm", pendulum, log_flows=True) == mae("dlm", pendulum)


@pytest.mark.parametrize("log_flows", [False, True])
def test_a_weir_that_runs_dry_is_never_predicted_below_zero(log_flows):
    record = instrument(np.maximum(8 * (FILL - 0.4), 0) + 0.02 * NOISE[0], "Seepage")
    task = Task(record, TaskSettings())
    days = Forecaster.fit("dlm", {"log_flows": log_flows}, task, 0).forecast(record, task.test)
    assert days["predicted"].min() == days["lower"].min() == 0


def test_only_fitted_readings_tell_that_a_flow_has_a_sign():
    flows = 8 * (FILL - 0.6)
    signed, dry = (instrument(each, "Seepage") for each in (flows, np.maximum(flows, 0)))
    for fitted_on, is_bounded in (signed, False), (dry, True):
        task = Task(fitted_on, TaskSettings())
        days = Forecaster.fit("hst", {}, task, 0).forecast(signed, task.test)
        assert (days["lower"].min() == 0) == is_bounded


def test_a_forecast_owes_nothing_to_the_one_before():
    dam, period = simulate_dam(years=2, points=1, thermometers=1), range(600, 700)
    flood = replace(dam, loads=dam.loads + 1)
    model = model_class("dlm")({"rounds": 1}, Setup(30, history=True))
    for stop, record in (400, dam), (500, dam), (None, flood):
        if stop:
            model.fit(dam.until(stop))
        fresh = model_class("dlm")(model.params, Setup(30, history=True))
        fresh.restore(model.state())
        assert np.array_equal(model.forecast(record, period), fresh.forecast(record, period))
