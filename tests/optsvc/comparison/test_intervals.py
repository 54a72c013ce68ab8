import numpy as np
import pytest

from benchmarks.significance import DAYS, lasting_errors
from optsvc.comparison.intervals import Intervals, rmse
from optsvc.comparison.significance import LEVEL


@pytest.fixture(scope="module")
def intervals():
    return Intervals(DAYS, horizon=30)


def is_rare(alarms):
    return np.mean(alarms) <= LEVEL + 2 * np.sqrt(LEVEL / len(alarms))


@pytest.mark.parametrize("memory", [30, 365])
def test_equally_good_models_are_rarely_called_different(intervals, memory):
    rng = np.random.default_rng(0)
    found = [intervals.difference(*lasting_errors(rng, memory)) for _ in range(150)]
    assert is_rare([each.p <= LEVEL for each in found])
    assert all((each.p <= LEVEL) == (each.low > 0 or each.high < 0) for each in found)


def test_the_luck_of_training_is_in_the_interval(intervals):
    rng = np.random.default_rng(0)
    draws = [lasting_errors(rng, 7) * rng.lognormal(0, 0.3, (2, 4, 1, 1)) for _ in range(100)]
    assert is_rare([intervals.difference(*draw).p <= LEVEL for draw in draws])
    assert not is_rare([intervals.difference(*draw[:, :1]).p <= LEVEL for draw in draws])


def test_a_much_better_model_is_found(intervals):
    errors, reference = lasting_errors(np.random.default_rng(1), 30)
    found = intervals.difference(errors / 4, reference)
    assert found.estimate == pytest.approx(rmse(errors) / 4 - rmse(reference))
    assert found.low < found.estimate < found.high < 0
    assert found.p < LEVEL


def test_a_model_does_not_differ_from_itself(intervals):
    errors, _ = lasting_errors(np.random.default_rng(2), 30)
    found = intervals.difference(errors, errors)
    assert (found.low, found.high, found.p) == (0, 0, 1)


def test_two_offsets_give_no_interval(intervals):
    noise = lasting_errors(np.random.default_rng(3), 1) / 10
    found = intervals.difference(noise[0] + 1, noise[1] + 2)
    assert np.isnan(found.low) and found.p == 1


@pytest.mark.parametrize(
    ("days", "horizon", "read"), [(100, 1, 100), (900, 366, 900), (900, 1, 200)]
)
def test_too_few_blocks_give_no_interval(days, horizon, read):
    errors = np.random.default_rng(0).choice([-1.0, 1.0], (1, days, 1))
    errors[:, read:] = np.nan
    found = Intervals(days, horizon).difference(errors, 3 * errors)
    assert (found.estimate, found.p) == (-2, 1)
    assert np.isnan(found.low)
