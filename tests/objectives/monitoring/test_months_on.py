"""A small simulated dam through months of checks, declarations and refits."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from objectives.errors import InputError
from objectives.forecasting import model_folder
from objectives.forecasting.forecaster import Forecaster
from objectives.instruments import stuck_rows, why_unreliable
from objectives.monitoring import check, predict, refit
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task
from objectives.tuning.outcome import Outcome
from optsvc.reports.lapses import outcome_warnings
from optsvc.reports.set_aside import set_aside_lines
from tests.objectives.monitoring.dam import declared

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RECORD = simulate_dam(seed=5, years=7, points=4, thermometers=2, reading_interval=7)
POINTS = list(RECORD.roles.points)


def table():
    """P4 is installed late."""
    values = np.hstack([RECORD.loads, RECORD.readings])
    frame = pd.DataFrame(values, RECORD.dates, [*RECORD.roles.loads, *POINTS]).rename_axis("Date")
    frame.loc[:"2012-06", "P4"] = np.nan
    return frame


def stored(frame):
    return replace(RECORD, readings=frame[POINTS].to_numpy()).until(RECORD.row("2014-01-01"))


def tuned(record, **settings):
    task = Task(record, TaskSettings(**settings))
    return Outcome.of(task, "hstt", {"delayed_water": True}, 0, 0.0, "")


@cache
def model():
    return tuned(stored(table())).forecaster


@cache
def refitted_before_p2_was_read():
    frame = table()["2014-01":"2014-03"].copy()
    frame.loc["2014-03":, "P2"] = np.nan
    return refit(model(), frame)


def finding(result, point):
    return next(each for each in result.findings if each.point == point)


@pytest.mark.parametrize("days", [1, 60])
def test_a_late_point_that_runs_away_before_the_tune_is_not_learnt(days, tmp_path):
    frame = table()
    frame["P4"] += 8 * np.clip((frame.index - pd.Timestamp("2013-11-01")).days / days, 0, 1)
    tuned(stored(frame)).forecaster.save(tmp_path)
    opened = Forecaster.load(tmp_path)
    assert finding(check(opened, frame["2014-01":"2014-01"]), "P4").status == "alert"
    assert "a check judges them: P4 (fitted to 2013-1" in " ".join(set_aside_lines(opened))
    assert not model().own_periods["P4"].departs


@pytest.mark.parametrize("last", ["2014-03-20", "2014-04-30"])
def test_readings_that_arrive_after_the_refit_of_their_days_are_judged(last):
    frame = table()["2014-03":last].copy()
    frame.loc[:"2014-03-18", "P2"] += 20
    result = check(refitted_before_p2_was_read(), frame)
    alerts = result.readings.query("status == 'alert'")
    assert set(alerts["point"]) == {"P2"}
    assert alerts["date"].tolist() == frame.loc[:"2014-03-18", "P2"].dropna().index.tolist()


def test_such_readings_are_not_learnt_once_they_are_kept(tmp_path):
    frame = table()
    frame.loc["2014-03":, "P2"] += 20
    refitted_before_p2_was_read().save(tmp_path)
    result = check(Forecaster.load(tmp_path), frame["2014-03":"2014-04"])
    model_folder.keep(tmp_path, result.whole)
    with pytest.raises(
        InputError, match=f"P2 since {frame.loc['2014-03':, 'P2'].first_valid_index():%Y-%m-%d}"
    ):
        refit(Forecaster.load(tmp_path))


def test_a_held_point_that_is_replaced_is_measured_from_before_it_failed_and_stays_watched():
    frame = table()
    frame.loc["2014-02":, "P2"] += 30
    frame.loc["2014-06":, "P2"] -= 50
    held = refit(model(), frame["2014-01":"2014-04"], hold_alerts=True)
    held = declared(held, P2={"events": [{"date": "2014-06-01", "kind": "replacement"}]})
    (step,) = check(held, frame["2014-05":"2014-06"]).model.faults
    assert step.size == pytest.approx(-20, abs=1.5)

    frame.loc["2014-07":, "P2"] += 10
    again = refit(held, frame["2014-05":"2014-07"], hold_alerts=True)
    result = check(again, frame["2014-08":"2014-08"])
    assert finding(result, "P2").status == "alert"
    assert result.half_widths[1] == check(held, frame["2014-05":"2014-05"]).half_widths[1]


def test_replacing_an_instrument_that_long_read_wrong_is_no_jump():
    frame = table()
    frame.loc["2013-11":, "P4"] += 6
    frame.loc["2014-04":, "P4"] -= 3
    fitted = tuned(stored(frame)).forecaster
    fitted = declared(fitted, P4={"events": [{"date": "2014-04-01", "kind": "replacement"}]})
    frame.loc["2014-06":, "P4"] += 3
    rules = check(fitted, frame["2014-01":"2014-06"]).readings.query("point == 'P4'")
    rules = rules.set_index("date")["rule"]
    assert "jump" not in set(rules["2014-04":"2014-05"]) and rules["2014-06":].iloc[0] != ""


def test_a_history_that_is_not_screened_is_screened_for_a_check_whatever_is_declared(tmp_path):
    frame = table()
    frame.loc["2012-01-03", "P1"] += 300
    frame.loc["2013-02-05", "P4"] += 20
    record = declared(model(), P2={"events": [{"date": "2010-01-01", "size": 0}]}).data
    tuned(record.applied_to(stored(frame)), screen=False).forecaster.save(tmp_path, record)
    result = check(Forecaster.load(tmp_path), frame["2014-01":"2014-01"])
    assert {f.point for f in result.model.faults if f.kind == "spike"} == {"P1", "P4"}
    clean = check(model(), frame["2014-01":"2014-01"])
    assert result.half_widths == pytest.approx(clean.half_widths, rel=0.2)


@pytest.mark.parametrize("retired", [True, "2008-01-01"])
def test_a_retired_point_stops_neither_refit_nor_predict(retired):
    frame = table()["2014-01":"2014-06"].astype({"P1": object})
    frame.loc["2014-02":, "P1"] += 50
    frame.loc["2014-04":, "P1"] = "broken"
    old = declared(model(), P1={"retired": retired})
    assert predict(old, frame)["predicted"].notna().all()
    new = refit(old, frame)
    assert new.last_fitted_day > pd.Timestamp("2014-06-20")
    july = table()["2014-07":"2014-07"].drop(columns="P1")
    assert finding(check(new, july), "P1").status == "retired"
    with pytest.raises(InputError, match="broken"):
        refit(model(), frame)


def test_a_point_with_only_limits_stays_overdue_as_months_are_kept(tmp_path):
    frame = table()
    frame.loc[:"2013-10", "P4"] = frame.loc["2014-02":, "P4"] = np.nan
    declared(tuned(stored(frame)).forecaster, P4={"limits": {"alarm": {"above": 0}}}).save(tmp_path)
    found = []
    for month in "2014-01", "2014-02", "2014-03":
        result = check(Forecaster.load(tmp_path), frame[month:month])
        model_folder.keep(tmp_path, result.whole)
        found.append((finding(result, "P4").status, finding(result, "P4").needs_attention))
    assert found == [("alert", True), ("no readings", True), ("no readings", True)]
    assert not any("lacks" in note for note in result.notes)


def test_a_frozen_value_within_the_band_is_not_normal_and_is_not_learnt():
    frame = table()["2014-01-01":"2014-01-12"].copy()
    frame.loc["2014-01-07":, "P2"] = frame.loc["2014-01-07", "P2"]
    result = check(model(), frame)
    assert (finding(result, "P2").status, result.alert, result.undecided) == ("stuck", False, True)
    assert "P2" in refit(model(), frame, hold_alerts=True).held_points


def test_coarse_gauges_and_dry_weirs_are_not_stuck():
    def one(values, point="P1"):
        roles = RECORD.roles.model_copy(update={"points": (point,)})
        return replace(RECORD, roles=roles, readings=values[:, None]), point

    season = np.sin(np.arange(len(RECORD)) / 58)
    coarse, point = one(np.round(2 * season))
    assert not any(len(stuck_rows(coarse.until(stop), point)) for stop in range(400, 2500, 7))
    flat = np.where(np.arange(len(RECORD)) < 1200, 1 + season, 0)
    assert len(stuck_rows(*one(flat))) and "stuck at 0" in why_unreliable(*one(flat))
    weir = one(flat, "Weir (L/s)")
    assert not (len(stuck_rows(*weir)) or why_unreliable(*weir) or why_unreliable(coarse, point))


def test_a_point_that_is_constant_in_training_is_left_out_with_its_dates():
    frame = table()
    frame.loc[:"2011-09", "P1"] = frame["P1"] * 0 + 3
    reason = tuned(stored(frame)).forecaster.left_out["P1"]
    assert reason == "was stuck at 3 from 2008-01-01 to 2011-09-27"


@pytest.mark.parametrize("last_of_the_old", ["2010", "2014"])
def test_one_old_instrument_does_not_stretch_the_split(last_of_the_old):
    frame = table().assign(P4=RECORD.readings[:, 3])
    frame.loc[:"2011-08", POINTS[1:]] = np.nan
    frame.loc[frame.index.year > int(last_of_the_old), "P1"] = np.nan
    task = Task(stored(frame), TaskSettings())
    assert set(POINTS[1:]) <= set(task.record.roles.points)
    assert Task(stored(frame), task.settings).set_aside == task.set_aside


def test_predict_takes_back_a_step_once_the_point_has_returned():
    frame = table()
    frame.loc["2012-09-10":"2012-11-05", "P2"] += 15
    fitted = tuned(stored(frame), test_from="2012-10-20", history=False).forecaster
    assert [fault.kind for fault in fitted.faults if fault.point == "P2"] == ["step"]
    days = predict(fitted, frame["2012-10-20":"2013-06"]).query("point == 'P2'").set_index("date")
    errors = (days["measured"] - days["predicted"]).dropna()
    assert errors["2013-02":].abs().max() < 3
    assert errors["2012-11-06":"2012-11-14"].max() < -12  # No later reading has leaked.


def test_a_large_new_zero_is_no_far_value_and_tune_names_what_it_leaves_unscored():
    frame = table()
    frame.loc["2013-12-10":, "P2"] += 5000
    fitted = declared(model(), P2={"events": [{"date": "2013-12-10"}]})
    outcome = tuned(fitted.data.applied_to(stored(frame)))
    assert any("not scored" in line and "P2 (" in line for line in outcome_warnings(outcome, None))
    january = frame["2014-01":"2014-01"].copy()
    fitted = replace(outcome.forecaster, data=fitted.data)
    assert not any("far from" in note for note in check(fitted, january).notes)
    january.loc["2014-01-20":, "P1"] += 5000
    assert any("far from" in note for note in check(fitted, january).notes)
