from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from objectives.monitoring import check, refit
from tests.objectives.monitoring.dam import declared, fitted, frame, logged

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
JANUARY = "2014-01-01", "2014-01-31"


def of_p1(table, **own):
    result = check(declared(fitted(), P1=own), table)
    (finding,) = (each for each in result.findings if each.point == "P1")
    return finding, result.readings.query("point == 'P1'")


@pytest.mark.parametrize(("key", "sign"), [("above", 1), ("below", -1)])
def test_each_limit_raises_its_tier_where_the_model_sees_nothing(key, sign):
    table = frame(*JANUARY)
    ranked = np.sort(sign * table["P1"].dropna())
    limits = {"warning": {key: sign * ranked[-4]}, "alarm": {key: sign * ranked[-2]}}
    finding, readings = of_p1(table, limits=limits)
    readings = readings.sort_values("measured", ascending=sign > 0)
    assert readings["tier"].tolist()[-4:] == ["", "warning", "warning", "alarm"]
    assert readings["rule"].tolist()[-4:] == ["", "limit", "limit", "limit"]
    assert readings["limit"].iloc[-1] == f"{key} {sign * ranked[-2]:g}"
    assert finding.tier == "alarm" and "Its model raises no alert" in finding.text
    assert f"{key} its alarm limit of {sign * ranked[-2]:g} mm" in finding.text


@pytest.mark.parametrize("level", [1210, np.nan])
def test_no_state_of_the_loads_excuses_a_limit(level):
    table = frame("2014-01-01", "2014-03-31")
    table.loc["2014-02-01":, "upstream"] = level
    assert not check(fitted(), table).alert
    finding, readings = of_p1(table, limits={"warning": {"above": -1e3}})
    assert (finding.status, set(readings["status"])) == ("alert", {"alert"})
    assert finding.since == pd.Timestamp("2008-01-01")


def test_a_warning_limit_does_not_lower_the_models_alarm():
    table = frame(*JANUARY)
    table["P1"] += 50
    finding, readings = of_p1(table, limits={"warning": {"above": -1e3}})
    assert set(zip(readings["rule"], readings["tier"], strict=True)) == {("far", "alarm")}
    assert finding.tier == "alarm" and "above its warning limit" in finding.gist


def test_a_rate_is_per_day_and_a_declared_zero_is_none():
    table = frame("2013-12-20", "2014-01-31")
    read = table["P1"].dropna()
    fastest = (read.diff() / read.index.diff().days).abs().max()
    table, day = table["2014-01-01":].copy(), read.index[-4]

    def rates(rate, **own):
        readings = of_p1(table, limits={"alarm": {"rate": rate}}, **own)[1]
        return readings.loc[readings["limit"] != "", "date"].tolist()

    assert rates(fastest) == [] and rates(fastest / 10)
    table.loc[day:, "P1"] -= 40
    event = {"date": (day - pd.Timedelta(days=1)).date()}
    assert rates(fastest) == rates(fastest, events=[event | {"size": -10}]) == [day]
    assert rates(fastest, events=[event]) == rates(fastest, events=[event | {"size": -40}]) == []


def test_a_loggers_peak_passes_a_limit_but_its_daily_swing_is_no_rate():
    table = logged()
    limits = {"warning": {"above": table["P1"].max() + 0.1}}
    assert of_p1(table, limits=limits)[0].status == "normal"
    table.loc[peak := table["P1"].idxmax(), "P1"] += 0.2
    finding, readings = of_p1(table, limits=limits)
    assert readings.query("status == 'alert'")["peak_time"].tolist() == [peak]
    assert f"{peak:%Y-%m-%d at %H:%M}" in finding.text

    table = logged()
    table["P1"] = fitted().record.readings[-8:, 0][~np.isnan(fitted().record.readings[-8:, 0])][-1]
    table["P1"] += 0.5 * np.sin(2 * np.pi * table.index.hour / 24)

    def too_fast():
        readings = of_p1(table, limits={"alarm": {"rate": 0.3}})[1]
        return readings.loc[readings["limit"] != "", "date"].dt.day.tolist()

    assert too_fast() == []
    table.loc["2014-01-31 06:00", "P1"] += 0.4
    assert too_fast() == [31]


def test_a_point_that_was_last_over_a_limit_is_overdue_at_once():
    table = frame("2014-01-01", "2014-01-01").drop(columns="P1")
    finding = of_p1(table, limits={"alarm": {"above": -1e3}})[0]
    assert finding.doubtful and "when it was in alert" in finding.text


def test_a_refit_learns_from_a_point_that_stays_over_a_limit():
    model, table = declared(fitted(), P1={"limits": {"alarm": {"above": -1e3}}}), frame(*JANUARY)
    new, plain = refit(model, table), refit(replace(model, data=None), table)
    assert new.faults == plain.faults
    np.testing.assert_array_equal(new.load_bands.scale, plain.load_bands.scale)
    assert check(new, frame("2014-02-01", "2014-02-28")).alert
