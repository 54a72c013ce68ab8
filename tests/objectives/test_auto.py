from collections import Counter

import numpy as np
import optuna
import pytest

from objectives.auto import AutoObjective
from objectives.errors import InputError
from objectives.models.base import Setup
from objectives.models.blend import Blend, choose_weights
from objectives.settings import TaskSettings
from objectives.task import Task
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


def test_from_loads_alone_a_blend_leaves_out_the_members_that_need_readings(task):
    def fitted(*members):
        listed = [{"model": name, "params": {}, "weights": weights} for name, weights in members]
        blend = Blend({"members": listed}, Setup(30, history=True))
        blend.fit(task.tuning_record)
        return blend

    hidden = task.record.hide_readings_from(0)
    mixed = fitted(("hst", [0.2, 0.6]), ("persistence", [0.8, 0.4]))
    alone = fitted(("hst", 1))
    np.testing.assert_allclose(mixed.forecast(hidden, task.test), alone.forecast(hidden, task.test))
    assert not fitted(("hst", [0, 0.6]), ("persistence", [1, 0.4])).works_from_loads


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
