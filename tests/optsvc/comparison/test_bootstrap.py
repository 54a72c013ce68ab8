import numpy as np
import pytest
from scipy.signal import lfilter

from optsvc.comparison.bootstrap import BlockBootstrap
from optsvc.comparison.significance import LEVEL

DAYS = 900


@pytest.fixture(scope="module")
def bootstrap():
    return BlockBootstrap(DAYS, horizon=30)


def lasting_errors(rng):
    """Of two equally good models: weekly readings at two points, with a month's memory."""
    errors = lfilter([1], [1, -np.exp(-1 / 30)], rng.normal(size=(2, 2 * DAYS, 2)), axis=1)
    errors[:, np.arange(2 * DAYS) % 7 > 0] = np.nan
    return errors[:, DAYS:]


def test_equally_good_models_are_rarely_called_different(bootstrap):
    rng = np.random.default_rng(0)
    alarms = [bootstrap.difference(*lasting_errors(rng)).p <= LEVEL for _ in range(300)]
    assert np.mean(alarms) <= LEVEL + 2 * np.sqrt(LEVEL / len(alarms))


def test_a_much_better_model_is_found(bootstrap):
    errors, reference = lasting_errors(np.random.default_rng(1))
    found = bootstrap.difference(errors / 4, reference)
    expected = np.sqrt(np.nanmean(errors**2)) / 4 - np.sqrt(np.nanmean(reference**2))
    assert found.estimate == pytest.approx(expected)
    assert found.low < expected < found.high < 0
    assert found.p < LEVEL


def test_a_model_does_not_differ_from_itself(bootstrap):
    errors, _ = lasting_errors(np.random.default_rng(2))
    found = bootstrap.difference(errors, errors)
    assert (found.low, found.high, found.p) == (0, 0, 1)


@pytest.mark.parametrize(
    ("days", "horizon", "read"), [(100, 1, 100), (900, 366, 900), (900, 1, 200)]
)
def test_too_few_blocks_give_no_interval(days, horizon, read):
    errors = np.where(np.arange(days)[:, None] < read, 1.0, np.nan)
    found = BlockBootstrap(days, horizon).difference(errors, 3 * errors)
    assert (found.estimate, found.p) == (-2, 1)
    assert np.isnan(found.low)
