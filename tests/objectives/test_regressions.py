from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag

from objectives.model import Setup
from objectives.models import model_class
from objectives.models.statistical.kalman_filter import Belief, run_filter
from objectives.models.statistical.state_space import (
    Drift,
    Drifts,
    Estimation,
    Readings,
)


def test_hst_recovers_a_dam_that_follows_its_equation(small_dam):
    depth, days = small_dam.loads[:, 0] - 1100, np.arange(len(small_dam))
    exact = 1e-6 * depth**4 + 3 * np.sin(2 * np.pi * days / 365.25) + 2 * np.log(1 + days / 100)
    record = replace(small_dam, readings=np.column_stack([exact, -exact]))
    model = model_class("hst")({"ridge": 0.0}, Setup(30, False))
    model.fit(record.until(900))
    inside = record.loads[900:, 0] >= record.loads[:900, 0].min()
    predicted = model.forecast(record, range(900, len(record)))
    np.testing.assert_allclose(predicted[inside], record.readings[900:][inside], atol=1e-4)


@pytest.mark.parametrize("name", ["hstt", "kalman", "dlm"])
def test_past_readings_carry_an_offset_forward(name, small_dam):
    model = model_class(name)({}, Setup(10, True))
    model.fit(small_dam.until(800))
    shifted = replace(
        small_dam, readings=small_dam.readings + (small_dam.days[:, None] > small_dam.days[820])
    )
    origin = np.array([900])
    moved = model.predict(shifted, origin) - model.predict(small_dam, origin)
    assert (moved > 0.5).all() and (moved < 1.3).all()


@pytest.mark.parametrize("name", ["hstt", "kalman", "dlm"])
@pytest.mark.parametrize("fault", ["one is the others' mean", "one is stuck", "all are stuck"])
def test_thermometers_that_add_nothing_while_fitted_do_no_harm_later(name, fault, small_dam):
    loads = small_dam.loads.copy()
    temperatures = loads[:900, 2:5]
    if fault == "one is the others' mean":
        temperatures[:, 2] = temperatures[:, :2].mean(axis=1)
    else:
        temperatures[:, 2 if fault == "one is stuck" else 0 :] = 12.3
    record = replace(small_dam, loads=loads)
    model = model_class(name)({}, Setup(30, False))
    model.fit(record.until(900))
    errors = record.readings[900:] - model.forecast(record, range(900, len(record)))
    assert (np.nanmax(np.abs(errors), axis=0) < np.nanstd(record.readings, axis=0)).all()


def test_the_filter_equals_the_closed_form_posterior():
    rng = np.random.default_rng(0)
    days = np.sort(rng.choice(400, 30, replace=False))
    terms, gains, values = rng.normal(size=(30, 2)), rng.normal(size=(30, 2)), rng.normal(size=30)
    drifts, variances = Drifts([Drift(10), Drift(90, velocity_days=15)]), np.array([0.3, 0.2, 0.05])
    priors = np.diag([2.0, 0.5])
    start = Belief(np.zeros(5), block_diag(priors, drifts.covariance(variances[:-1])))
    observed, gaps = np.hstack([terms, gains[:, drifts.owners]]), np.diff(days, prepend=days[0])
    _, end = run_filter(start, drifts, variances, observed, gaps, values, np.inf)

    apart = np.abs(days[:, None] - days)
    rough = 0.3 * np.exp(-apart / 10) * gains[:, 0]
    smooth = 0.2 * (90 * np.exp(-apart / 90) - 15 * np.exp(-apart / 15)) / 75 * gains[:, 1]
    kernel = terms @ priors @ terms.T + gains[:, :1] * rough + gains[:, 1:] * smooth
    weighted = np.linalg.solve(kernel + 0.05 * np.eye(30), values)
    expected = [*priors @ terms.T @ weighted, rough[-1] @ weighted, smooth[-1] @ weighted]
    np.testing.assert_allclose([*end.mean[:3], end.mean[3:].sum()], expected)


def test_variance_estimates_find_the_noise_and_drop_a_useless_group():
    rng = np.random.default_rng(0)
    terms = np.hstack([np.ones((300, 1)), rng.normal(size=(300, 10))])
    values = terms[:, 1:6].sum(axis=1) / 2 + rng.normal(0, 0.1, 300)
    readings = Readings(np.arange(300) * 7, values, terms, np.ones((300, 1)))
    priors, errors = Estimation(500, 12, 0.05).variances(
        readings, np.repeat([0, 1], 5), Drifts([Drift(60)])
    )
    assert priors[1] == pytest.approx(0.25, rel=0.2)
    assert priors[-1] < 1e-3
    assert errors.sum() == pytest.approx(0.01, rel=0.3)
