import numpy as np
import pytest
from scipy.linalg import block_diag

from objectives.models.statistical.kalman_filter import Belief, run_filter
from objectives.models.statistical.state_space import Drift, Drifts, Estimation, Readings

DRIFTS = Drifts([Drift(3000), Drift(20), Drift(3), Drift(30, velocity_days=5)])
WEIGHTS = 6


def reading_by_reading(start, variances, observed, gaps, values, tolerance):
    """The textbook filter."""
    mean, covariance, surprise, means = start.mean, start.covariance, start.surprise, [start.mean]
    steady = block_diag(np.zeros((WEIGHTS, WEIGHTS)), DRIFTS.covariance(variances[:-1]))
    for seen, gap, value in zip(observed, gaps, values, strict=True):
        keep = np.append(np.ones(WEIGHTS), np.exp(-gap / DRIFTS.memories))
        mean, covariance = keep * mean, steady + (covariance - steady) * np.outer(keep, keep)
        error = value - seen @ mean
        excess = abs(error) / (tolerance * np.sqrt(seen @ covariance @ seen + variances[-1]))
        is_step = excess > 1 and surprise * error > 0
        covariance[WEIGHTS, WEIGHTS] += is_step * error**2
        surprise = error if excess > 1 and not is_step else 0.0
        shared = covariance @ seen
        variance = (seen @ shared + variances[-1]) * (excess if surprise else 1)
        mean = mean + shared * error / variance
        covariance = covariance - np.outer(shared, shared) / variance
        means.append(mean)
    return np.array(means), Belief(mean, covariance, surprise)


@pytest.mark.parametrize("tolerance", [2.0, np.inf])
@pytest.mark.parametrize("seed", range(8))
def test_blocks_give_what_one_update_a_reading_gives(seed, tolerance):
    rng = np.random.default_rng(seed)
    count = [0, 1, 64, 65, 128, 300, 300, 300][seed]
    variances = 10 ** rng.uniform(-5, -2, 5)
    gains = np.column_stack([np.ones((count, 3)), rng.normal(size=count)])[:, DRIFTS.owners]
    observed = np.hstack([rng.normal(size=(count, WEIGHTS)), gains])
    gaps = rng.choice([1, 7, 30, 4000], count, p=[0.5, 0.3, 0.19, 0.01])
    steps = np.cumsum(rng.normal(size=count) * (rng.random(count) < 0.05))
    values = observed[:, 0] + steps + 0.05 * rng.standard_t(2, count)
    prior = block_diag(np.eye(WEIGHTS), DRIFTS.covariance(variances[:-1]) / 2)
    start = Belief(rng.normal(size=len(prior)) / 10, prior, surprise=rng.choice([0.0, 1.0]))
    given = variances, observed, gaps, values, tolerance
    means, end = run_filter(start, DRIFTS, *given)
    expected_means, expected = reading_by_reading(start, *given)
    np.testing.assert_allclose(means, expected_means, atol=1e-8)
    np.testing.assert_allclose(end.covariance, expected.covariance, atol=1e-10)
    assert end.surprise == pytest.approx(expected.surprise)


@pytest.mark.parametrize("count", [40, 41])  # They are packed differently.
def test_a_round_of_estimation_is_mackays_update_on_whole_matrices(count):
    rng, drift = np.random.default_rng(0), Drift(30, velocity_days=5)
    days, groups = np.cumsum(rng.integers(1, 9, count)), np.array([0, 0, 2, 2, 2])
    values, terms, gains = (rng.normal(size=(count, *shape)) for shape in ([], [6], [1]))
    kernels = [own @ own.T for own in (terms[:, 1:3], terms[:, 3:])]
    kernels += [drift.correlation(np.abs(days[:, None] - days)) * (gains @ gains.T), np.eye(count)]
    precision = np.linalg.inv(1 + 0.004 * sum(kernels))
    weighted = precision @ values
    plain = [0.004 * weighted @ each @ weighted / np.trace(precision @ each) for each in kernels]

    readings = Readings(days, values, terms, gains)
    priors, errors = Estimation(300, 1, 0.004).variances(readings, groups, Drifts([drift]))

    assert priors == pytest.approx([1, *np.repeat(plain[:2], [2, 3])])
    assert errors == pytest.approx(plain[2:])
