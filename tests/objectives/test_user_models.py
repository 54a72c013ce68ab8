"""scikit-learn regressors and torch modules as dam models, and their authors' mistakes."""

import runpy
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
import torch
from optuna.distributions import CategoricalDistribution, IntDistribution
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesRegressor, StackingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from torch import nn

from objectives.errors import InputError
from objectives.forecasting import model_folder
from objectives.models import Limit, Network, Residual, SklearnModel, TorchModel, model_class
from objectives.monitoring import Forecaster, check, predict, refit
from objectives.objective import DamObjective
from objectives.settings import TaskSettings
from objectives.task import Task
from objectives.testing import check_model

EXAMPLES = Path(__file__).parents[2] / "examples"
Boosting = runpy.run_path(EXAMPLES / "gradient_boosting.py")["GradientBoosting"]
SmallNetwork = runpy.run_path(EXAMPLES / "small_network.py")["SmallNetwork"]


@pytest.fixture
def task(small_dam):
    return Task(small_dam, TaskSettings())


def untuned(task, model, **ranges):
    objective = DamObjective(task, model, ranges=ranges)
    study = optuna.create_study(direction="maximize")
    study.enqueue_trial(objective.default_params)
    study.optimize(objective, 1)
    return objective.finish(study.trials)


def declared(base, **attributes):
    return type("Own", (base,), attributes)


@pytest.mark.parametrize("model", [Boosting, SmallNetwork])
def test_an_example_is_tuned_saved_checked_and_refitted(model, task, tmp_path):
    check_model(model)
    outcome = untuned(task, model)
    assert outcome.validation_r2 > outcome.baselines["persistence"].validation_r2
    outcome.forecaster.save(tmp_path)
    loaded = Forecaster.load(tmp_path, [model])
    record = task.record
    next_days = record.dates[-10:] + pd.Timedelta(days=10)
    loads = pd.DataFrame(record.loads[-10:], next_days, record.roles.loads)
    days = predict(loaded, loads, notify=print)
    assert len(days) == 20 and (days["lower"] < days["upper"]).all()
    readings = pd.DataFrame(record.readings, record.dates, record.roles.points).iloc[task.test]
    assert len(check(loaded, readings, notify=print).readings) == len(outcome.predictions)
    assert refit(loaded, accept_alerts=True, notify=print).fitted_rows > loaded.fitted_rows


class Normalised(nn.Module):
    """With a lazy layer, and random constants that are not in its state."""

    def __init__(self, inputs, outputs, units=8):
        super().__init__()
        self.mixing = torch.randn(inputs, units) / inputs
        self.body = nn.Sequential(nn.BatchNorm1d(units), nn.Dropout(0.1), nn.LazyLinear(outputs))

    def forward(self, loads):
        return self.body(loads @ self.mixing)


class RidgeOnKalman(Residual):
    def make_learner(self):
        return model_class("Ridge", Ridge)({}, self.setup)


@pytest.mark.parametrize(
    ("model", "params"),
    [
        (ExtraTreesRegressor, {"n_estimators": 3}),
        (make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": 3.0}),
        (nn.Linear, {"epochs": 1, "window": 2}),
        (Normalised, {"epochs": 1, "units": 4}),
        (RidgeOnKalman, {}),
    ],
    ids=["regressor class", "pipeline", "nn.Linear", "module class", "residual"],
)
def test_what_is_named_as_it_is_keeps_the_contract(model, params):
    check_model(model, params)


def test_a_batch_of_one_passes_through_batch_normalisation(task):
    assert DamObjective(task, Normalised).estimate_trial_seconds() > 0
    assert np.isfinite(untuned(task, Normalised, epochs=1, batch_size=1).validation_r2)


def test_a_bare_regressors_settings_can_be_searched_whatever_their_defaults(task):
    objective = DamObjective(task, SVR(C=2), ranges={"gamma": {"low": 0.01, "high": 0.1}})
    assert objective.default_params["gamma"] == pytest.approx(0.055)
    built = objective.build({"gamma": 0.02}).estimator()
    assert (built.C, built.gamma) == (2, 0.02)
    trees = DamObjective(task, ExtraTreesRegressor, ranges={"max_depth": {"low": 2, "high": 4}})
    assert trees.space["max_depth"] == IntDistribution(2, 4)


def test_a_folder_refuses_a_changed_class_but_not_a_corrected_record(task, tmp_path):
    Forecaster.fit(Ridge(), {}, task, seed=0).save(tmp_path)
    model_folder.keep(tmp_path, task.record.hide_readings_from(700))
    assert Forecaster.load(tmp_path, Ridge).name == "Ridge"
    other = declared(SklearnModel, estimator=lambda self: Ridge(1000))
    with pytest.raises(InputError, match="does not predict as it did when it was saved"):
        Forecaster.load(tmp_path, {"Ridge": other})


class Noisy(BaseEstimator):
    def fit(self, features, target):
        self.offset = np.random.default_rng().normal()

    def predict(self, features):
        return features[:, 0] + self.offset


class OnePointOnly(nn.Linear):
    def forward(self, loads, past, freshness):
        return super().forward(loads[:, past.shape[1] :])


def searching(**space):
    return declared(Boosting, spaces={"default": space})


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (searching(leaves=IntDistribution(1, 2)), "searches 'leaves', which has no untuned value"),
        (searching(depth=(1, 2)), "must give 'depth' an Optuna distribution"),
        (declared(Boosting, spaces={"depth": IntDistribution(1, 2)}), "ranges in this form"),
        (declared(Boosting, space={"depth": IntDistribution(1, 2)}), "ranges in this form"),
        (declared(Boosting, defaults={"kernel": np.sin}), "'kernel' that JSON cannot hold"),
        (declared(Boosting, defaults={"tree.depth": 1}), "cannot call a parameter 'tree.depth'"),
        (declared(Boosting, limits={"depth": (1, 9)}), r"a limit such as Limit\("),
        (declared(Boosting, limits={"depth": Limit(at_most=4)}), "at most 4, and 5 is not"),
        (declared(SklearnModel), r"must define estimator\(\)"),
        (declared(SklearnModel, estimator=lambda self: Ridge), "must return a regressor"),
        (declared(TorchModel, module=lambda *_: None), "must return an nn.Module"),
        (declared(TorchModel, module=lambda _, *sizes: nn.Linear(*sizes)), r"shape \[3, 1, 2\]"),
        (declared(TorchModel, module=lambda *_: nn.Linear(99, 2)), r"cannot take \[batch, window"),
        (declared(Network, build=lambda _, shape: OnePointOnly(shape.loads, 1)), r"\[32, 30, 2\]"),
        (Noisy, "two fits of Noisy with one seed differ"),
        (LogisticRegression, "is not a regressor"),
        (StandardScaler(), "is not a regressor"),
        (StackingRegressor, "cannot be built without arguments"),
        (nn.Linear(3, 2), "cannot size for a dam.*TorchModel"),
        (nn.Conv1d, "cannot size for a dam.*TorchModel"),
        (len, "is a builtin_function_or_method, and not a model"),
    ],
)
def test_an_authors_mistake_gets_one_line(task, model, message):
    with pytest.raises(InputError, match=message) as raised:
        untuned(task, model)
    assert "\n" not in str(raised.value)


@pytest.mark.filterwarnings("ignore:Choices for a categorical")
def test_choices_that_a_study_cannot_store_are_refused(task):
    with pytest.raises(InputError, match="choices for 'depth'"):
        DamObjective(task, searching(depth=CategoricalDistribution([(1, 2), (3, 4)])))
