import numpy as np
import pandas as pd
import pytest

from objectives.errors import InputError
from objectives.monitoring import predict
from tests.objectives.monitoring.dam import POINTS, RECORD, STORED, fitted, frame


def test_the_original_data_gives_the_test_periods_predictions():
    model = fitted()
    expected = model.forecast(STORED, range(model.fitted_rows, len(STORED))).dropna()
    days = predict(model, frame(None, "2013-12-31")).dropna()
    pd.testing.assert_frame_equal(days.drop(columns="unprecedented"), expected)


@pytest.mark.parametrize("name", ["hstt", "persistence", "gru"])
def test_a_scenario_counts_its_lead_from_each_points_last_reading(name):
    days = predict(fitted(name), frame("2014-01-01").drop(columns=POINTS), notify=print)
    for point, own in days.groupby("point"):
        last_read = frame(None, "2013-12-31")[point].last_valid_index()
        assert own["date"].tolist() == list(pd.date_range("2014-01-01", RECORD.dates[-1]))
        assert (own["lead"] == (own["date"] - last_read).dt.days).all()
        assert (np.diff(own["upper"] - own["lower"]) > -1e-9).all()


def test_the_forecast_after_the_last_reading_draws_on_it():
    month = frame("2014-01-01", "2014-02-20")
    month.loc["2014-01-11":, POINTS] = np.nan
    month.loc["2014-01-10", POINTS] = [50, 60]
    days = predict(fitted("persistence"), month).set_index("date")
    assert days.loc["2014-01-11", "lead"].tolist() == [1, 1]
    assert set(days.loc["2014-01-11":, "predicted"]) == {50, 60}
    assert not set(days.loc[:"2014-01-10", "predicted"]) & {50, 60}


def test_a_later_start_does_not_shorten_the_lead():
    scenario = frame("2014-01-01").drop(columns=POINTS)
    whole = predict(fitted(), scenario, notify=print).query("date >= '2014-08-10'")
    late = predict(fitted(), scenario, start="2014-08-10", notify=print)
    pd.testing.assert_frame_equal(late, whole.reset_index(drop=True))


def test_a_drawdown_and_its_aftermath_are_flagged_but_one_wet_day_is_not():
    scenario = frame("2014-01-01", "2014-12-01").drop(columns=POINTS)
    scenario.loc["2014-01-20", "rain"] = 1.2 * frame()["rain"].max()
    scenario.loc["2014-06-01":"2014-07-15", "upstream"] = 1120
    notes = []
    days = predict(fitted(), scenario, notify=notes.append)
    assert "unprecedented" in notes[-1] and "upstream (1120 to" in notes[-1]
    flagged = days.loc[days["unprecedented"], "date"]
    assert flagged.min() == pd.Timestamp("2014-06-01")
    assert pd.Timestamp("2014-07-16") < flagged.max() < pd.Timestamp("2014-10-01")


def test_fitted_days_are_predicted_only_on_request():
    old = frame("2012-01-01", "2012-12-31")
    with pytest.raises(InputError, match="nothing later"):
        predict(fitted(), old)
    with pytest.warns(UserWarning, match="no evidence"):
        days = predict(fitted(history=False), old, start="1990-01-01")
    assert days["date"].iloc[0] == RECORD.dates[0]
    assert (days["lower"] < days["upper"]).all()
    with pytest.raises(InputError, match="files end on 2012-12-31"):
        predict(fitted(), old, start="2013-01-01")


def test_a_skipped_month_is_named():
    with pytest.raises(InputError, match=r"2014-01-01 to 2014-01-31.*until 2013-12-31"):
        predict(fitted(), frame("2014-02-01", "2014-02-28"))
