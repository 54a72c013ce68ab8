from dataclasses import replace

import numpy as np
import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from objectives.errors import InputError
from objectives.model import DivergedError
from objectives.models import MODELS, model_class
from objectives.objective import DamObjective
from objectives.settings import TaskSettings
from objectives.task import Task
from objectives.tuning.spaces import extremes


@pytest.fixture
def task(small_dam):
    return Task(small_dam, TaskSettings())


def searched(objective, trials, **options):
    sampler = optuna.samplers.RandomSampler(0)
    study = optuna.create_study(direction="maximize", sampler=sampler, **options)
    study.optimize(objective, trials)
    return study


def test_the_winner_is_chosen_on_validation_and_scored_on_every_test_reading(task):
    objective = DamObjective(task, "hstt")
    study = searched(objective, 6)
    outcome = objective.finish(study.trials)
    assert outcome.best_params == study.best_params
    assert len(outcome.predictions) == np.isfinite(task.record.readings[task.test]).sum()
    assert outcome.scores.pooled_r2 > outcome.baselines["persistence"].scores.pooled_r2


def test_a_network_reports_each_epoch_and_can_be_pruned(task):
    objective = DamObjective(task, "lstm", ranges={"epochs": 3})
    trial = searched(objective, 1).trials[0]
    assert list(trial.intermediate_values) == [1, 2, 3]
    assert trial.intermediate_values[3] == trial.value
    pruned = searched(objective, 1, pruner=optuna.pruners.ThresholdPruner(lower=1)).trials[0]
    assert (pruned.state.name, list(pruned.intermediate_values)) == ("PRUNED", [1])


def test_divergence_is_raised_with_its_reason(task):
    objective = DamObjective(task, "lstm", ranges={"learning_rate": 1e30, "epochs": 2})
    with pytest.raises(DivergedError):
        searched(objective, 1)


def test_ranges_replace_fix_and_add_parameters(task):
    ranges = {
        "units1": {"low": 4, "high": 8},
        "window": 9,
        "batch_size": [16, 64],
        "dropout1": {"low": 0, "high": 0.5, "step": 0.25},
    }
    objective = DamObjective(task, "sagru", ranges=ranges)
    assert objective.space["units1"] == IntDistribution(4, 8, log=True)
    assert objective.space["batch_size"] == CategoricalDistribution([16, 64])
    assert objective.space["dropout1"] == FloatDistribution(0, 0.5, step=0.25)
    assert objective.fixed == {"window": 9}
    assert objective.default_params["units1"] == 8


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("sagur", {}, "Did you mean 'sagru'"),
        ("hst", {"space": "paper"}, "no space 'paper'"),
        ("hst", {"ranges": {"degre": 3}}, "Did you mean 'degree'"),
        ("hst", {"ranges": {"degree": 2.5}}, "not a whole number"),
        ("hst", {"ranges": {"ageing": "liner"}}, "Did you mean 'linear'"),
        ("hst", {"ranges": {"ridge": {"low": 1}}}, "both low and high"),
        ("hst", {"ranges": {"ridge": {"low": 1, "high": 0.1}}}, "range of 'ridge'"),
        ("hst", {"ranges": {"residual_memory": -5}}, "above 0, and -5 is not"),
        ("hst", {"ranges": {"ridge": float("nan")}}, "at least 0, and nan is not"),
        ("hst", {"ranges": {"level_floor": {"low": 0, "high": 1}}}, "under 1, and 1 is not"),
        ("kalman", {"ranges": {"products": [1, 3]}}, "at most 2, and 3 is not"),
        ("gru", {"ranges": {"epochs": 0}}, "'epochs': it must be above 0"),
        ("svr", {"ranges": {"ageing": "lg"}}, "Did you mean 'log'"),
        ("vmd-sagru", {"ranges": {"threshold": ["hard", "sotf"]}}, "Did you mean 'soft'"),
    ],
)
def test_a_bad_model_or_range_names_the_cause(task, model, options, message):
    with pytest.raises(InputError, match=message):
        DamObjective(task, model, **options)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "auto"])
def test_the_ends_of_a_models_own_ranges_may_be_written_in_a_study_file(task, name):
    for title, space in model_class(name).spaces.items():
        ranges = {parameter: extremes(space[parameter]) for parameter in space}
        objective = DamObjective(task, name, title, ranges)
        assert {*objective.space, *objective.fixed} == set(space) - {"log_flows"}  # it has no flow


def test_without_history_the_residual_is_not_searched(small_dam):
    objective = DamObjective(Task(small_dam, TaskSettings(history=False)), "hst")
    assert set(objective.space) == {"degree", "level_floor", "ageing", "ridge"}


def test_a_model_that_needs_thermometers_says_so(small_dam):
    roles = small_dam.roles.model_copy(update={"temperatures": ()})
    bare = replace(small_dam, roles=roles, loads=small_dam.load_columns(*roles.loads))
    with pytest.raises(InputError, match="temperatures"):
        DamObjective(Task(bare, TaskSettings()), "htt")


@pytest.mark.parametrize("name", [name for name in MODELS if name != "auto"])
def test_a_built_in_model_limits_every_parameter_but_its_switches(name):
    model = model_class(name)
    assert {key for key in model.defaults if type(model.defaults[key]) is not bool} <= {
        *model.limits
    }


def test_the_trials_of_a_task_share_one_regression_and_another_task_has_its_own(task):
    def regression(task, model):
        built = DamObjective(task, model).build({"regression": True})
        built.fit_regression(record)
        return built.regression

    record, other = task.training_record, Task(task.record, task.settings)
    assert regression(task, "stformer") is regression(task, "gru") is not regression(other, "gru")
