from dataclasses import replace
from itertools import pairwise

import numpy as np
import optuna
import pytest

from objectives.objective import DamObjective
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task


def objective(record, score="rolling", model="hst", **task):
    return DamObjective(Task(record, TaskSettings(screen=False, **task)), model, score=score)


def untuned(searched, **changes):
    return searched(optuna.trial.FixedTrial(searched.default_params | changes))


def test_the_periods_follow_each_other_and_end_before_the_test(small_dam):
    searched = objective(small_dam)
    periods = searched.validation.periods
    assert len(periods) == 3 and periods[-1] == searched.task.validation
    assert all(before.stop == after.start for before, after in pairwise(periods))

    readings = small_dam.readings.copy()
    readings[searched.task.test] *= -3
    assert untuned(objective(replace(small_dam, readings=readings))) == untuned(searched)


@pytest.mark.parametrize(("days_read", "count"), [(300, 2), (40, 1)])
def test_a_late_instrument_sits_out_early_periods_and_costs_others_none(
    small_dam, days_read, count
):
    split = Task(small_dam, TaskSettings()).settings
    readings, start = small_dam.readings.copy(), small_dam.row(split.validation_from) - days_read
    readings[start:, 1] = np.nan_to_num(readings[start:, 1], nan=np.nanmean(readings[:, 1]))
    readings[: max(start, small_dam.row(split.validation_from) // 2), 1] = np.nan
    late = objective(replace(small_dam, readings=readings))
    errors = late.measure(late.default_params, from_loads=True)
    for periods in vars(errors).values():
        assert np.isfinite([np.fmax.reduce(each) for each in periods]).sum(0).tolist() == [3, count]
    kept = late.validation.unpack(late.validation.pack(errors))
    np.testing.assert_allclose(np.vstack(kept.usual), np.vstack(errors.usual), rtol=1e-6)
    assert np.isfinite(untuned(late))


def test_a_flow_is_scored_as_it_is_reported(small_dam):
    dry = np.maximum(small_dam.readings - np.nanmedian(small_dam.readings, axis=0), 0)[:, [0, 0]]
    roles = small_dam.roles.model_copy(update={"points": ("P1", "Weir (L/s)")})
    searched = objective(replace(small_dam, readings=dry, roles=roles))
    errors = searched.measure(searched.default_params).usual[-1]
    lowest = np.nanmin(dry[searched.task.validation] - errors, axis=0)
    assert lowest[0] < 0 == lowest[1]


def test_a_part_of_the_points_is_fitted_as_within_the_whole(small_dam):
    readings = small_dam.readings.copy()
    readings[: len(readings) // 3, 1] = np.nan
    whole = objective(replace(small_dam, readings=readings))
    forecasts = []
    for record in whole.task.record, whole.task.record.of_points([1]):
        (model := whole.build(whole.default_params)).fit(record.until(whole.task.test.start))
        forecasts.append(model.forecast(record, whole.task.test)[:, -1])
    np.testing.assert_allclose(*forecasts)


def test_each_point_counts_alike_whatever_its_size(small_dam):
    scaled = replace(small_dam, readings=small_dam.readings * [1, 1000])
    rolling, pooled = (
        [untuned(objective(r, s)) for r in (small_dam, scaled)] for s in ("rolling", "pooled")
    )
    assert rolling[0] == pytest.approx(rolling[1], abs=1e-9)
    assert pooled[0] != pytest.approx(pooled[1], abs=1e-4)
    alone = [1 - untuned(objective(small_dam.of_points([point]))) for point in (0, 1)]
    assert 1 - rolling[0] == pytest.approx(np.sqrt(np.prod(alone)), rel=0.1)


def test_a_stuck_gauge_changes_nothing(small_dam):
    stuck = replace(small_dam, readings=small_dam.readings * [1, 0])
    assert untuned(objective(stuck)) == pytest.approx(
        untuned(objective(small_dam.of_points([0]))), abs=0.005
    )


@pytest.mark.parametrize(("second", "score"), [("P2", "pooled"), ("Weir (L/s)", "rolling")])
def test_a_named_model_is_pooled_where_its_points_share_a_unit(small_dam, second, score):
    record = replace(small_dam, roles=small_dam.roles.model_copy(update={"points": ("P1", second)}))
    searched = objective(record, None)
    assert searched.definition.score == score
    released = searched.definition.model_validate({"space": searched.definition.space})
    assert DamObjective(searched.task, "hst", definition=released).validation.score == "pooled"


def test_ageing_that_runs_away_from_the_loads_alone_loses():
    dam = simulate_dam(2, years=10, points=1, thermometers=1, reading_interval=7)
    settled = dam.readings + 15 * np.minimum(np.arange(len(dam))[:, None] / 1100, 1)
    searched = objective(replace(dam, readings=settled), history=False)
    assert [span.stop for span in searched.validation.spans] == [searched.task.test.start] * 3
    assert 1 - untuned(searched, ageing="linear") > 3 * (1 - untuned(searched, ageing="log"))
