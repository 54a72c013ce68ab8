"""The cases that Optuna ships for third-party samplers."""

from functools import partial

import pytest
from optuna.testing import pytest_samplers as cases

from tests.samplers.studies import ALL


class TestOptunaCases(
    cases.BasicSamplerTestCase, cases.RelativeSamplerTestCase, cases.MultiObjectiveSamplerTestCase
):
    @pytest.fixture(params=ALL)
    def sampler(self, request):
        # A small population, so that these short studies get past the first generation.
        return partial(request.param, population_size=3, seed=0)
