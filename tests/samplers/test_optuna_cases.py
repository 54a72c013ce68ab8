"""The cases that Optuna ships for third-party samplers."""

from functools import partial

import pytest
from optuna.testing import pytest_samplers as cases

import samplers


class TestOptunaCases(
    cases.BasicSamplerTestCase, cases.RelativeSamplerTestCase, cases.SingleOnlySamplerTestCase
):
    @pytest.fixture(params=samplers.__all__)
    def sampler(self, request):
        # A small population, so that these short studies get past the first generation.
        return partial(getattr(samplers, request.param), population_size=3, seed=0)
