from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from objectives.errors import InputError
from objectives.metrics import score
from objectives.model import Setup
from objectives.models.statistical.persistence import Persistence
from objectives.record import Record, Roles
from objectives.settings import TaskSettings
from objectives.task import Task, rolling_folds

START = date(2001, 1, 1)


def record_of(readings):
    readings = np.array(readings, float).reshape(len(readings), -1)
    roles = Roles(points=tuple("abc"[: readings.shape[1]]), level="level")
    return Record(np.datetime64(START), np.ones((len(readings), 1)), readings, roles)


def day(row):
    return START + timedelta(row)


def test_scores_match_values_worked_out_by_hand():
    measured = np.array([[1, 10], [2, np.nan], [3, 14]])
    scores = score(measured, np.array([[1, 11], [3, 99], [3, 11]]), ["a", "b"])
    assert scores.pooled_r2 == pytest.approx(1 - (1 + 10) / (2 + 8))
    assert scores.per_point.loc["b"].to_dict() == pytest.approx(
        {"readings": 2, "r2": -0.25, "mae": 2, "mse": 5, "rmse": 5**0.5}
    )


def test_the_default_split_is_6_2_2_over_the_span_with_readings():
    task = Task(record_of([np.nan] * 50 + list(range(100)) + [np.nan] * 70), TaskSettings())
    assert (task.train, task.validation, task.test) == (
        range(50, 110),
        range(110, 130),
        range(130, 150),
    )
    assert task.settings.test_from == day(130)
    assert len(task.tuning_record) == 130


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 40), st.integers(0, 1000))
def test_each_day_is_predicted_from_the_latest_origin_on_or_before_it(horizon, seed):
    readings = np.arange(200.0)
    readings[1:][np.random.default_rng(seed).random(199) < 0.6] = np.nan
    record, period = record_of(readings), range(120, 200)
    model = Persistence({}, Setup(horizon, True))
    model.fit(record.until(100))
    origins = [row - (row - 120) % horizon for row in period]
    expected = [np.nanmax(readings[:origin]) for origin in origins]
    assert model.forecast(record, period)[:, 0].tolist() == expected


@pytest.mark.parametrize(
    ("readings", "dates", "message"),
    [
        (range(100), {"validation_from": day(80), "test_from": day(60)}, "in that order"),
        (range(100), {"test_from": day(300)}, "run from 2001-01-01 to 2001-04-10"),
        (range(20), {}, "12 readings in the training period"),
        ([5] * 100, {}, "'a' is always 5"),
        ([np.nan] * 100, {}, "no readings"),
    ],
)
def test_a_split_that_cannot_work_names_the_cause(readings, dates, message):
    with pytest.raises(InputError, match=message):
        Task(record_of(readings), TaskSettings(**dates))


def test_folds_expand_and_each_tests_the_year_after_it_validates():
    record = record_of(range(9 * 365))
    folds = [Task(record, fold) for fold in rolling_folds(Task(record, TaskSettings()), 4)]
    assert [len(fold.train) for fold in folds] == [365 * years for years in (4, 5, 6, 7)]
    assert [fold.test for fold in folds[:-1]] == [fold.validation for fold in folds[1:]]
    assert folds[-1].test.stop == len(record)


def test_a_record_survives_storage_and_its_digest_follows_its_content(small_dam):
    stored = Record.from_bytes(small_dam.to_bytes())
    np.testing.assert_array_equal(stored.readings, small_dam.readings)
    assert (stored.digest, stored.roles, stored.simulated) == (
        small_dam.digest,
        small_dam.roles,
        True,
    )
    assert replace(small_dam, loads=small_dam.loads + 0.01).digest != small_dam.digest
