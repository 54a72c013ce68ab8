from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from objectives.errors import InputError
from objectives.forecasting.load_envelope import LoadEnvelope
from objectives.monitoring import Check, Forecaster, check, refit
from objectives.monitoring.alert_spells import lasting_jumps
from objectives.monitoring.check_bands import CheckBands
from objectives.monitoring.trends import trends
from objectives.settings import TaskSettings
from objectives.task import Task
from tests.objectives.monitoring.dam import POINTS, RECORD, SPLIT, STORED, fitted, frame, logged

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def status_of(result):
    return {finding.point: finding.status for finding in result.findings}


def shifted(table, first, half_widths=4):
    table.loc[first:, "P1"] += half_widths * check(fitted(), frame()).half_widths[0]
    return table


def test_by_default_only_unfitted_readings_are_judged():
    result = check(fitted(), frame())
    assert len(result.readings) == frame("2013-07-01")[POINTS].count().sum()
    assert not result.alert and not result.undecided
    with pytest.raises(InputError, match="nothing later"):
        check(fitted(), frame(None, "2013-06-30"))


@pytest.mark.parametrize(("name", "history"), [("hstt", True), ("auto", True), ("gru", False)])
def test_neither_readings_nor_the_start_change_a_prediction_and_components_add_up(name, history):
    model = fitted(name, history)
    untouched = check(model, frame("2014-01-01"))
    changed = check(model, shifted(frame(), "2012-01-01"), start="2014-03-11")
    expected = untouched.readings.query("date >= '2014-03-11'")
    np.testing.assert_allclose(changed.readings["predicted"], expected["predicted"], rtol=1e-6)
    both = untouched.readings.merge(untouched.days, on=["date", "point"])
    np.testing.assert_allclose(both.eval("water + temperature + time"), both["predicted_x"], 1e-6)


def test_a_model_tuned_with_history_is_checked_with_its_loads_only_band():
    with_history, without = (check(fitted(history=each), frame()) for each in (True, False))
    pd.testing.assert_frame_equal(with_history.readings, without.readings)


@pytest.mark.parametrize("name", ["persistence", "gru"])
def test_a_model_that_needs_readings_is_refused(name):
    with pytest.raises(InputError, match="history = false"):
        check(fitted(name), frame())


@pytest.mark.parametrize(("count", "text"), [(1, "on {0}"), (4, "from {0} to {3}")])
def test_a_spell_that_has_ended_is_dated(count, text):
    table = frame()
    days = table.loc["2014-01-01":, "P1"].dropna().index[:count]
    table.loc[days, "P1"] = shifted(frame(), days[0]).loc[days, "P1"]
    dated = text.format(*days.strftime("%Y-%m-%d"))
    assert check(fitted(), table).findings[0].text.startswith(f"Was in alert {dated}:")


def just_outside(table, first):
    """A model whose band ends just short of P1's readings from a day on, though none is a jump."""
    own = check(fitted(), table).readings.query("point == 'P1' and date >= @first")
    bands = fitted().load_bands
    share = 0.99 * own.eval("abs(measured - predicted) / (upper - predicted)")[:2].min()
    return replace(fitted(), load_bands=replace(bands, scale=bands.scale * [share, 1]))


def test_a_finding_dates_the_departure_and_the_alert_apart():
    table = frame("2014-01-01", "2014-02-10")
    model = just_outside(table, "2014-01-29")
    table.loc["2014-02-06":, "P1"] += 20
    text = check(model, table, start="2014-01-29").findings[0].text
    assert "In alert since 2014-02-06" in text
    assert "Beyond the band since 2014-01-29, and up to +20." in text


def test_a_point_that_misses_a_reading_after_one_outside_its_band_is_no_all_clear():
    table = frame("2014-01-01", "2014-02-05")
    table.loc["2014-01-30":, "P1"] = np.nan
    assert not check(fitted(), table).undecided
    result = check(just_outside(table, "2014-01-29"), table)
    assert result.undecided and not result.alert
    assert "when it was beyond the band" in result.findings[0].text


@pytest.mark.parametrize("size", [12, -12])
def test_an_excursion_in_a_loggers_last_hours_is_not_averaged_away(size):
    assert not check(fitted(), logged()).alert
    result = check(fitted(), logged(hours_off=1, size=size))
    last = result.readings.query("point == 'P1'").iloc[-1]
    assert last["lower"] < last["measured"] < last["upper"]
    assert (last["status"], last["rule"]) == ("alert", "peak")
    assert last["peak"] - last["predicted"] == pytest.approx(size, abs=0.2)
    assert "on 2014-01-31 at 23:00" in result.findings[0].text
    with pytest.raises(InputError, match="--accept-alerts"):
        refit(fitted(), logged(hours_off=1, size=size))


def test_a_logger_that_swings_wildly_does_not_excuse_itself():
    table = logged()
    table["P1"] += 12 * np.sin(2 * np.pi * table.index.hour / 24)
    assert status_of(check(fitted(), table))["P1"] == "alert"


def test_a_point_that_has_missed_three_readings_and_two_weeks_is_overdue():
    table = frame("2014-01-01", "2014-01-31")
    table.loc["2014-01-14":, "P1"] = np.nan
    result = check(fitted(), table)
    assert result.undecided and status_of(result)["P1"] == "no readings"


def test_accepted_creep_must_be_accepted_again_once_it_is_faster():
    table = frame()
    for first in "2011-01-01", "2013-10-01":
        table["P1"] += 3 * np.maximum((table.index - pd.Timestamp(first)).days, 0) / 365
    accepted = refit(fitted(), table[:"2013-09-30"], accept_alerts=True)
    assert not CheckBands(accepted).new_creep("P1")
    unchecked = replace(accepted, load_bands=None)  # So that no alert stops the refit.
    assert CheckBands(refit(unchecked, table)).new_creep("P1")


def test_a_run_that_began_in_stored_readings_is_seen():
    table = shifted(frame(), "2013-11-01")
    stored = replace(fitted().record, readings=table.loc[:"2013-12-31", POINTS].to_numpy())
    result = check(replace(fitted(), record=stored), table.loc["2014-01-01":"2014-01-20"])
    assert set(result.readings.query("point == 'P1'")["status"]) == {"alert"}
    assert "In alert since 2013-11" in result.findings[0].text

    unread = check(replace(fitted(), record=stored), frame("2014-01-01").drop(columns="P1"))
    assert status_of(unread)["P1"] == "no readings"
    assert unread.undecided


def test_looking_back_into_the_fitted_period_changes_no_later_status():
    table = shifted(frame(), "2013-06-01")
    usual, longer = check(fitted(), table), check(fitted(), table, start="2012-01-01")
    later = longer.readings[longer.readings["date"] >= usual.first_day]
    assert later["status"].tolist() == usual.readings["status"].tolist()


def test_a_start_that_could_mean_two_days_is_refused():
    with pytest.raises(InputError, match="YYYY-MM-DD"):
        check(fitted(), frame(), start="01/02/2014")


def test_a_drift_is_an_alert_and_shows_in_the_trend():
    table, last_fitted = frame(), fitted().last_fitted_day
    before = check(fitted(), table)
    rate = before.half_widths[0]
    table["P1"] += rate * np.maximum((table.index - last_fitted).days, 0) / 365.25
    after = check(fitted(), table)
    assert status_of(after)["P1"] == "alert"
    gained = trends(after.days, last_fitted)["trend"] - trends(before.days, last_fitted)["trend"]
    np.testing.assert_allclose(gained, [rate, 0], atol=1e-6)


def test_a_point_without_readings_is_never_normal():
    table = frame()
    table.loc["2014-07-01":, "P2"] = np.nan
    assert status_of(check(fitted(), table))["P2"] == "no readings"
    nothing = check(fitted(), frame("2014-01-01").drop(columns=POINTS))
    assert set(status_of(nothing).values()) == {"no readings"}
    assert nothing.undecided and nothing.readings.empty


def test_loads_that_go_on_after_every_reading_has_stopped_are_no_all_clear():
    table = frame()
    table.loc["2014-07-01":, POINTS] = np.nan
    recent, stale = check(fitted(), table[:"2014-07-10"]), check(fitted(), table)
    assert not (recent.alert or recent.undecided)
    assert stale.undecided and not stale.alert
    assert set(status_of(stale).values()) == {"no readings"}
    assert stale.readings["status"].equals(recent.readings["status"])


def test_points_read_quarterly_on_different_days_have_not_stopped():
    record = fitted().record
    readings = np.full(record.readings.shape, np.nan)
    for point in range(len(POINTS)):
        rows = np.arange(len(record) - 80 - point, 0, -91)
        readings[rows, point] = 0
    period = range(len(record) - 100, len(record))
    assert not Check(fitted(), replace(record, readings=readings), period).readings_have_stopped


def test_a_run_under_unprecedented_loads_is_neither_an_alert_nor_all_clear():
    table = frame("2014-01-01", "2014-03-31")
    table.loc["2014-02-01":, "upstream"] = 1210
    result = check(fitted(), table)
    assert set(result.readings.query("date >= '2014-02-01'")["status"]) == {"unprecedented"}
    assert set(status_of(result).values()) == {"unprecedented"}
    assert result.undecided and not result.alert


def test_loads_are_unprecedented_for_a_point_that_was_never_read_under_them():
    readings = RECORD.readings.copy()
    readings[RECORD.loads[:, 0] > 1190, 1] = np.nan
    record = replace(RECORD, readings=readings)
    exceeded = LoadEnvelope.of(record).exceeded(record, range(len(record)))
    assert exceeded[RECORD.loads[:, 0] > 1192].mean(axis=0).tolist() == [0, 1]


def test_components_recover_those_of_an_additive_dam():
    table = frame()
    years = np.arange(len(table)) / 365.25
    truth = {
        "water": 0.4 * table["upstream"],
        "temperature": 3 * np.sin(2 * np.pi * years) - 0.2 * table["T01"],
        "time": 0.5 * years,
    }
    record = replace(RECORD, readings=np.column_stack([sum(truth.values())] * 2))
    model = type(fitted().model)({"ageing": "linear", "ridge": 1e-12}, fitted().model.setup)
    model.fit(record)
    days = check(replace(fitted(), model=model, record=record), table).days.query("point == 'P1'")
    for name, values in truth.items():
        assert np.ptp(days[name].to_numpy() - np.asarray(values)[-len(days) :]) < 0.02


def test_a_refit_keeps_the_parameters_and_leaves_the_old_model_alone():
    old = fitted()
    before = check(old, frame()).readings
    new = refit(old, frame("2014-01-01"), until="2014-06-30")
    assert new.model.params == old.model.params
    assert new.last_fitted_day == frame(None, "2014-06-30")[POINTS].last_valid_index()
    assert check(new, frame()).first_day > pd.Timestamp("2014-06-30")
    assert not np.allclose(new.load_bands.scale, old.load_bands.scale)
    pd.testing.assert_frame_equal(check(old, frame()).readings, before)
    with pytest.raises(InputError, match="no later reading"):
        refit(new, until="2014-06-30")


def test_a_refit_does_not_learn_an_alert_unasked():
    table = shifted(frame("2014-01-01"), "2014-10-01")
    with pytest.raises(InputError, match=r"P1 .*--accept-alerts"):
        refit(fitted(), table)
    with pytest.warns(UserWarning, match=r"P1 is fitted without a step .* \(accepted\)"):
        refit(fitted(), table, accept_alerts=True)


def bumped(first, last, size):
    """A model fitted on a dam that was off between two days, and that dam's table."""
    table = frame()
    table.loc[first:last, "P1"] += size
    stored = replace(STORED, readings=table[POINTS].to_numpy()[: len(STORED)])
    task = Task(stored, TaskSettings(**SPLIT))
    return Forecaster.fit("hstt", fitted().model.params, task, seed=0), table


def test_a_step_that_the_fit_cut_off_from_its_return_is_taken_back():
    model, table = bumped("2013-06-01", "2013-07-20", 8)
    assert [fault.kind for fault in model.faults] == ["step"]
    result = check(model, table["2014-01-01":])
    assert not result.alert and not result.undecided
    assert any("judged without it" in finding.text for finding in result.findings)
    assert result.days.eval("abs(water + temperature + time - predicted)").max() < 1e-9
    whole, early = check(model, table).readings, check(model, table[:"2013-08-01"]).readings
    assert "alert" in set(early["status"])
    assert whole["status"][: len(early)].equals(early["status"])

    for last, size in ("2013-10-20", 0), ("2013-07-20", -5):  # Too late, and too far.
        model, table = bumped("2013-06-01", last, 8)
        table.loc["2013-07-21":, "P1"] += size
        assert check(model, table["2014-01-01":]).alert


@pytest.mark.parametrize(("before", "lasts"), [(0, True), (-4, False)])
def test_a_jump_that_is_itself_a_return_leaves_no_shift(before, lasts):
    """The point sinks slowly by `before`, and jumps by 4. The loads' band is too wide to tell."""
    deviations = np.r_[np.zeros(100), np.linspace(0, before, 20), np.full(60, before + 4.0)]
    own = pd.DataFrame({"date": pd.date_range("2020", periods=180), "measured": deviations})
    is_seen = own.index.isin(range(120, 130))
    own = own.assign(
        predicted=0, lower=-9, upper=9, jump_band=1, rule=np.where(is_seen, "jump", "")
    )
    own["status"] = np.where(is_seen, "alert", "normal")
    own["expected"] = deviations - 4 * own.index.isin(range(120, 131))
    assert bool(lasting_jumps(own)) == lasts
