"""A model that an earlier release saved must open, and predict what it did then.

`saved/format-1` is a blend of every model, kept tiny and fitted on a simulated dam. Its
`members.csv` has each member's forecast of the 20 days after the fit. Never write it again.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from objectives.forecaster import Forecaster

FOLDER = Path(__file__).with_name("saved") / "format-1"
EXPECTED = pd.read_csv(FOLDER / "members.csv")


@pytest.fixture(scope="module")
def saved():
    return Forecaster.load(FOLDER)


@pytest.mark.parametrize("name", EXPECTED.columns)
def test_each_model_predicts_as_on_the_day_it_was_saved(saved, name):
    names = [member["model"] for member in saved.model.params["members"]]
    period = range(saved.fitted_rows, saved.fitted_rows + len(EXPECTED))
    predicted = saved.model.members[names.index(name)].forecast(saved.record, period)
    np.testing.assert_allclose(predicted[:, 0], EXPECTED[name], atol=0.01)
