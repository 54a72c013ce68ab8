"""No instrument blocks the others. The dam is simulated, and its last year arrives as frames."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from objectives.errors import InputError
from objectives.forecasting.forecaster import Forecaster
from objectives.instruments import why_garbled
from objectives.monitoring import check, predict, refit
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task
from objectives.tuning.outcome import Outcome

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SOUND = [f"P{number}" for number in range(1, 11)]
TROUBLED = ["late", "gap", "dying", "dead", "new", "empty", "stuck", "garbled"]
SPLIT = {"validation_from": "2011-07-01", "test_from": "2012-07-01"}


@cache
def dam():
    record = simulate_dam(seed=5, years=7, points=18, thermometers=2, reading_interval=7)
    table = pd.DataFrame(record.readings, record.dates, SOUND + TROUBLED)
    table.loc[:"2012-09", "late"] = np.nan
    table.loc["2011-06":"2012-08", "gap"] = np.nan
    table.loc["2012-10":, "dying"] = np.nan
    table.loc["2010-06":, "dead"] = np.nan
    table.loc[:"2013-09", "new"] = np.nan
    table["empty"], table["stuck"] = np.nan, table["stuck"] * 0 + 4
    table["garbled"] += 500 * (np.random.default_rng(0).random(len(table)) < 0.3)
    roles = record.roles.model_copy(update={"points": tuple(table)})
    return replace(record, roles=roles, readings=table.to_numpy())


def frame(first, last):
    record = dam()
    columns = [*record.roles.loads, *record.roles.points]
    table = pd.DataFrame(np.hstack([record.loads, record.readings]), record.dates, columns)
    return table.rename_axis("Date").loc[first:last].copy()


def tuned(record, **settings):
    task = Task(record.until(record.row("2014-01-01")), TaskSettings(**SPLIT, **settings))
    return Outcome.of(task, "hstt", {"delayed_water": True}, 0, 0.0, "")


@cache
def outcome():
    return tuned(dam())


def statuses(result):
    return {finding.point: finding.status for finding in result.findings}


def test_each_instrument_is_searched_fitted_apart_or_left_out_with_its_reason():
    model = outcome().forecaster
    assert outcome().task.record.roles.points == (*SOUND, "dying")
    assert list(model.own_periods) == ["late", "gap"]
    assert list(model.silent_since) == ["dying"]
    reasons = ["since 2010-05", "only 1", "no readings", "always 4", "gross errors"]
    assert list(model.left_out) == TROUBLED[3:]
    assert all(map(str.__contains__, model.left_out.values(), reasons))


def test_the_others_are_predicted_as_if_the_troubled_were_not_there():
    alone = tuned(dam().only([*SOUND, "dying"]))
    pd.testing.assert_frame_equal(outcome().predictions, alone.predictions)


def test_a_saved_model_holds_every_point_and_predicts_the_same(tmp_path):
    model, month = outcome().forecaster, frame("2014-01", "2014-01")
    model.save(tmp_path)
    opened = Forecaster.load(tmp_path)
    pd.testing.assert_frame_equal(predict(opened, month), predict(model, month))
    assert opened.whole_record.digest == outcome().task.whole.digest
    assert (opened.left_out, opened.silent_since) == (model.left_out, model.silent_since)


@pytest.mark.parametrize("screen", [True, False])
def test_a_point_on_its_own_periods_is_watched(screen):
    model = outcome().forecaster if screen else tuned(dam(), screen=False).forecaster
    month = frame("2014-01", "2014-01")
    month.loc["2014-01-15":, ["late", "gap"]] += 20
    found = statuses(check(model, month))
    assert (found["late"], found["gap"], found["dying"]) == ("alert", "alert", "retired")
    assert "normal" not in {found.get(point) for point in model.left_out}


def test_a_refit_takes_in_what_is_now_long_enough():
    notes = []
    new = refit(
        outcome().forecaster, frame("2014", "2014"), accept_alerts=True, notify=notes.append
    )
    assert "new" in new.own_periods and "new" not in new.left_out
    assert any("given a model: new" in note for note in notes)
    assert list(new.silent_since) == ["dying"]
    assert np.isfinite(new.bands.scale).all()


def test_a_refit_holds_the_one_point_in_alert_and_its_alert_stands():
    old, year = outcome().forecaster, frame("2014", "2014")
    year.loc["2014-03":, "P3"] += 30
    new = refit(old, year[:"2014-06"], hold_alerts=True)
    assert "P3" in new.held_points and new.fitted_rows_of("P3") == old.fitted_rows
    assert new.fitted_rows > old.fitted_rows + 700
    place = old.record.roles.points.index("P3")
    assert new.load_bands.scale[0, place] == old.load_bands.scale[0, place]
    assert statuses(check(new, year["2014-07":"2014-07"]))["P3"] == "alert"
    accepted = refit(new, accept_alerts=True)
    assert not accepted.held_points
    assert statuses(check(accepted, year["2014-07":"2014-07"]))["P3"] != "alert"


def test_a_refit_is_refused_when_many_points_are_in_alert():
    year = frame("2014-01", "2014-06")
    year.loc["2014-03":, SOUND[:4]] += 30
    with pytest.raises(InputError, match="--hold-alerts"):
        refit(outcome().forecaster, year)


def test_a_dam_without_a_usable_point_names_the_cause():
    with pytest.raises(InputError, match="no point can be tuned: 'stuck' is always 4"):
        Task(dam().only(["stuck", "empty"]), TaskSettings())


@pytest.mark.parametrize("seed", range(10))
def test_noise_storms_and_coarse_gauges_are_no_gross_errors(seed):
    rng, record = np.random.default_rng(seed), simulate_dam(seed, 2, points=1, thermometers=1)
    days, season = len(record), np.sin(np.arange(len(record)) / 58)

    def reason(values, point="P1", rainfall=("rain",)):
        roles = record.roles.model_copy(update={"points": (point,), "rainfall": rainfall})
        return why_garbled(replace(record, roles=roles, readings=values[:, None]), point)

    storms = 0.5 + record.load_columns("rain")[:, 0] + rng.normal(0, 0.1, days)
    assert not reason(rng.standard_t(3, days))
    assert not reason(np.round(season + rng.normal(0, 0.3, days)))
    assert not reason(storms) and not reason(storms, "Weir (L/s)", rainfall=())
    assert reason(season + rng.normal(0, 0.05, days) + rng.choice([0, 0, 0, 0, 0, -9, 30], days))
