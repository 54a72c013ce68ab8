"""Declared re-zeros, in a history and after a saved model's fit. The dam is simulated."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from objectives.errors import InputError
from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring import check, predict, refit
from objectives.reading import DataSettings
from objectives.record import Event, Record
from objectives.screening.screened_task import ScreenedTask
from objectives.settings import TaskSettings
from objectives.task import Task
from objectives.tuning.outcome import Outcome
from tests.objectives.monitoring.dam import POINTS, SPLIT, STORED, fitted, frame

P1, P2 = POINTS
STEP, DAY = -8.0, "2014-02-03"


def ignore(_note):
    pass


def rezeroed(day, size=None, step=STEP, record=STORED):
    readings = record.readings.copy()
    readings[record.row(day) :, 0] += step
    return replace(record, readings=readings, events={P1: (Event(date=day, size=size),)})


def declared(model, **table):
    settings = DataSettings.for_record(model.record).model_dump()
    return replace(model, data=DataSettings(**settings | {"point": {P1: table}}))


def new_frame(last="2014-04-30", **steps):
    new = frame("2014-01-01", last)
    new.loc[DAY:, P1] += STEP
    for day, size in steps.values():
        new.loc[day:, P1] += size
    return new


def statuses(result):
    return list(result.readings.loc[result.readings["point"] == P1, "status"])


@pytest.mark.parametrize("screen", [True, False])
@pytest.mark.parametrize(
    ("day", "error"), [("2008-01-20", 1.5), ("2010-03-01", 0.6), ("2012-05-01", 0.6)]
)
def test_a_step_of_any_size_in_the_history_is_taken_off(day, error, screen):
    """Only five readings precede the first, under loads whose past is unknown."""
    settings = TaskSettings(screen=screen, **SPLIT)
    for step, size in (STEP, None), (0.3, 0.3), (0.0, None):
        stored = Record.from_bytes(rezeroed(day, size, step).to_bytes())
        (fault,) = ScreenedTask(stored, settings).faults
        assert (fault.point, str(fault.first), fault.declared.size) == (P1, day, size)
        assert fault.size == pytest.approx(step, abs=error if size is None else 0)


def test_what_a_declared_size_leaves_is_found_as_a_step():
    given, found = ScreenedTask(rezeroed("2010-03-01", -3), TaskSettings(**SPLIT)).faults
    assert (given.size, found.declared) == (-3, None)
    assert found.size == pytest.approx(-5, abs=0.6)


def test_a_validation_forecast_owes_nothing_to_later_readings():
    record = rezeroed("2012-05-01")
    readings, row = record.readings.copy(), record.row("2012-05-12")
    readings[row:, 0] += 0.4
    settings = TaskSettings(screen=False, **SPLIT)
    one, other = (ScreenedTask(x, settings) for x in (record, replace(record, readings=readings)))
    np.testing.assert_array_equal(*(x.tuning_record.readings[:row] for x in (one, other)))


@pytest.mark.parametrize("size", [None, STEP])
def test_a_step_in_the_test_period_costs_no_score_and_leaks_nothing(size):
    record, settings = rezeroed("2013-09-05", size), TaskSettings(**SPLIT)
    clean, stepped = (Outcome.of(Task(x, settings), "hstt", {}, 0, 0, "") for x in (STORED, record))
    scores = stepped.scores.per_point
    assert scores.loc[P1, "mae"] < clean.scores.per_point.loc[P1, "mae"] + 0.15
    assert scores.loc[P1, "readings"] == (stepped.predictions["point"] == P1).sum()
    assert (scores.loc[P1, "readings"] < scores.loc[P2, "readings"]) == (size is None)
    test, model = stepped.task.test, stepped.searched
    expected = model.forecast(record, test)
    for origin in test[::30]:
        hidden = model.forecast(record.hide_readings_from(origin), test)
        known = expected["date"] < record.dates[0] + np.timedelta64(origin + 30, "D")
        columns = ["predicted", "lower", "upper"]
        np.testing.assert_array_equal(hidden.loc[known, columns], expected.loc[known, columns])


def test_check_absorbs_a_step_and_does_not_call_its_first_readings_normal():
    assert check(fitted(), new_frame(), notify=ignore).alert
    model, notes = declared(fitted(), events={"date": DAY}), []
    result = check(model, new_frame(), notify=notes.append)
    assert not (result.alert or result.undecided)
    assert statuses(result).count("new zero") == 2
    assert any("a re-zero of -" in note for note in notes)
    early = check(model, new_frame("2014-02-08"), notify=ignore)
    assert (early.findings[0].status, early.undecided) == ("new zero", True)


@pytest.mark.parametrize("day", ["2014-02-08", "2014-03-15"])
def test_a_slip_after_a_new_zero_still_alerts(day):
    model = declared(fitted(), events={"date": DAY})
    assert check(model, new_frame(slip=(day, 4)), notify=ignore).alert


def test_a_declared_size_is_judged_from_the_first_reading():
    for size, alert in (STEP, False), (STEP + 4, True):
        model = declared(fitted(), events={"date": DAY, "size": size})
        result = check(model, new_frame(), notify=ignore)
        assert (result.alert, "new zero" in statuses(result)) == (alert, False)
    with pytest.raises(InputError, match="in alert"):
        refit(model, new_frame(), notify=ignore)


def test_a_failed_instrument_is_in_order_once_replaced():
    model = declared(fitted(), events={"date": DAY, "kind": "replacement"})
    result = check(model, new_frame(failure=("2014-01-10", 20)), notify=ignore)
    assert result.findings[0].is_over
    assert statuses(result)[-1] == "normal"


def test_the_day_on_which_a_logger_is_re_zeroed_does_not_set_its_zero():
    new = frame("2014-01-01", "2014-03-31").interpolate(limit_direction="both")
    new.loc[DAY:, P1] += STEP
    new.loc[DAY, P1] -= STEP / 2
    assert not check(declared(fitted(), events={"date": DAY}), new, notify=ignore).alert


def test_predict_and_refit_absorb_a_step(tmp_path):
    model = declared(fitted(), events={"date": DAY})
    days = predict(model, new_frame(), notify=ignore)
    assert (days["measured"] - days["predicted"]).abs().max() < 2
    refit(model, new_frame(), notify=ignore).save(tmp_path)
    new = Forecaster.load(tmp_path)
    (step,) = new.faults
    assert (step.declared.date, step.size) == (
        date.fromisoformat(DAY),
        pytest.approx(STEP, abs=0.5),
    )
    later = new_frame("2014-05-31").loc["2014-05-01":]
    assert not check(new, later, notify=ignore).alert
    later[P1] += 3
    assert check(new, later, notify=ignore).alert


def test_an_event_within_the_fitted_history_waits_for_a_refit():
    model, notes = declared(fitted(), events={"date": "2010-03-01"}), []
    check(model, frame("2014-01-01", "2014-01-31"), notify=notes.append)
    assert any("from the next refit on: the re-zero" in note for note in notes)
    new = refit(model, frame("2014-01-01", "2014-01-31"), notify=ignore)
    assert [str(fault.declared.date) for fault in new.faults] == ["2010-03-01"]


def test_a_refit_follows_a_retirement_among_the_stored_readings():
    failing = replace(fitted(), record=rezeroed("2013-10-01", step=30))
    new = refit(declared(failing, retired="2013-10-01"), frame("2014-01-01"), notify=ignore)
    assert np.isnan(new.record.readings[STORED.row("2013-10-01") :, 0]).all()
    assert not new.faults
