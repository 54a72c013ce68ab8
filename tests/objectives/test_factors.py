import numpy as np
import pytest
from scipy.signal import lfilter

from objectives.lags import smooth


@pytest.mark.parametrize("shape", [(1, 2), (5, 0), (64,), (65, 3), (3000, 2)])
@pytest.mark.parametrize("days", [0.5, 30, 2000])
def test_smoothing_is_a_first_order_filter_that_no_later_day_changes(shape, days):
    series, keep = np.random.default_rng(0).normal(size=shape), np.exp(-1 / days)
    lag = smooth(series, days, before=2)
    np.testing.assert_allclose(lag, lfilter([1 - keep], [1, -keep], series - 2, axis=0) + 2)
    np.testing.assert_array_equal(smooth(series[:40], days, before=2), lag[:40])
