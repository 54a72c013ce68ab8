from collections import Counter

import numpy as np
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from samplers.core.encoding import Encoding

DISTRIBUTIONS = [
    FloatDistribution(-3, 7),
    FloatDistribution(1e-9, 0.1, log=True),
    FloatDistribution(-10.2, 10.2, step=0.1),
    FloatDistribution(0.1, 0.7, step=0.2),
    IntDistribution(-4, 8, step=3),
    IntDistribution(1, 1000, log=True),
    IntDistribution(0, 2**40),
    CategoricalDistribution([256, 32, 64]),
    CategoricalDistribution([True, False]),
    CategoricalDistribution(["a", None, 3.5]),
]


@pytest.mark.parametrize("distribution", DISTRIBUTIONS, ids=str)
def test_every_position_decodes_to_a_value_that_optuna_accepts(distribution):
    encoding = Encoding({"x": distribution})
    rng = np.random.default_rng(0)
    for position in encoding.confine(rng.uniform(-1.3, 1.3, (100, encoding.width)), rng):
        value = encoding.decode(position)["x"]
        assert distribution._contains(distribution.to_internal_repr(value))
        assert not isinstance(value, np.generic)
        encoded = encoding.codecs["x"].encode(value)
        assert encoding.snap(position) == pytest.approx(encoded)
        assert encoding.decode(encoded)["x"] == pytest.approx(value)


@pytest.mark.parametrize(
    ("distribution", "reach"), [(IntDistribution(1, 3), 1), (CategoricalDistribution("abc"), 5)]
)
def test_no_value_is_favoured(distribution, reach):
    encoding = Encoding({"x": distribution})
    rng = np.random.default_rng(0)
    positions = encoding.confine(rng.uniform(-reach, reach, (1500, encoding.width)), rng)
    counts = Counter(encoding.decode(position)["x"] for position in positions)
    assert list(counts.values()) == pytest.approx([500] * 3, rel=0.15)


def test_the_centre_of_a_log_range_is_its_geometric_mean():
    encoding = Encoding({"x": FloatDistribution(1e-4, 1, log=True)})
    assert encoding.decode(np.zeros(1))["x"] == pytest.approx(0.01)


def test_the_ends_of_a_log_range_are_exact():
    encoding = Encoding({"x": FloatDistribution(0.02, 2000, log=True)})
    assert [encoding.decode(np.array([end]))["x"] for end in (-1, 1)] == [0.02, 2000]
