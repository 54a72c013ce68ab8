from collections import Counter
from dataclasses import replace

import numpy as np
import optuna
import pytest

from objectives.errors import InputError
from objectives.models.blend import choose_weights
from objectives.settings import TaskSettings
from objectives.task import Task
from objectives.tuning.auto import AutoObjective
from samplers import SAOSampler
from samplers.portfolio import PortfolioSampler


@pytest.fixture
def task(small_dam):
    return Task(small_dam, TaskSettings())


def test_each_family_starts_untuned_and_the_best_gets_most_trials(task):
    families = ["persistence", "hst", "hstt"]
    objective = AutoObjective(task, ranges={"family": families, "hst": {"degree": 1}})
    sampler = PortfolioSampler(objective.families, SAOSampler, n_trials=20, seed=0)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(objective, 20)

    tried = [trial.params["family"] for trial in study.trials]
    assert tried[:3] == families
    assert study.trials[2].params == {"family": "hstt"} | objective.families["hstt"].first_params
    counts = Counter(tried)
    assert counts["hstt"] > counts["hst"] > counts["persistence"] == 1
    assert len({str(trial.params) for trial in study.trials}) == 20
    assert "group" in study.trials[-1].user_attrs

    outcome = objective.finish(study.trials)
    assert outcome.validation_r2 > study.best_value - 1e-4
    assert "hstt did best alone" in outcome.explanation
    tried_table, weights = outcome.pictures()
    assert tried_table.data["trials"].to_dict() == counts
    np.testing.assert_allclose(weights.data.sum(axis=1), 1)


def test_each_point_gets_its_own_weights_and_opposite_errors_cancel():
    errors = np.array([[[0.0, 2]], [[5, -3]], [[np.pi, 9]]]).repeat(4, axis=1)
    errors[:, 0] = np.nan
    np.testing.assert_allclose(choose_weights(errors), [[1, 0.6], [0, 0.4], [0, 0]])


def test_a_winner_that_needs_readings_leaves_the_check_to_one_that_does_not(small_dam):
    walk = np.random.default_rng(0).normal(size=small_dam.readings.shape).cumsum(axis=0)
    task = Task(replace(small_dam, readings=walk), TaskSettings(horizon=1))
    ranges = {"family": ["persistence", "hst"], "hst": {"residual_memory": 0.1}}
    objective = AutoObjective(task, ranges=ranges)
    sampler = PortfolioSampler(objective.families, SAOSampler, n_trials=2, seed=0)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(objective, 2)
    outcome = objective.finish(study.trials)
    assert "persistence did best alone" in outcome.explanation

    blend, hidden = outcome.forecaster.model, task.record.hide_readings_from(0)
    persistence, hst = blend.members
    assert blend.works_from_loads
    for record, member in (task.record, persistence), (hidden, hst):
        expected = member.forecast(record, task.test)
        np.testing.assert_allclose(blend.forecast(record, task.test), expected)


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ({"family": ["hts"]}, "unknown family 'hts'"),
        ({"family": ["hst"], "degree": 3}, "cannot place the range 'degree'"),
        ({"family": ["hst"], "hst": {"degre": 3}}, "Did you mean 'degree'"),
    ],
)
def test_a_misplaced_range_names_the_cause(task, ranges, message):
    with pytest.raises(InputError, match=message):
        AutoObjective(task, ranges=ranges)
