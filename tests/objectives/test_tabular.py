import numpy as np
import pytest
from sklearn import svm
from sklearn.ensemble import RandomForestRegressor
from sklearn.neural_network import MLPRegressor

from objectives.model import Setup
from objectives.models import model_class
from objectives.settings import TaskSettings
from objectives.task import Task

LIBRARY = {
    "svr": svm.SVR(C=3, gamma=0.03, epsilon=0.05),
    "rf": RandomForestRegressor(max_depth=12, min_samples_leaf=2, max_features=0.5, random_state=0),
    "mlp": MLPRegressor(
        hidden_layer_sizes=[24, 24], activation="tanh", solver="lbfgs", alpha=1, random_state=0
    ),
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", LIBRARY)
def test_the_stored_arrays_predict_what_the_library_does(name):
    known, new = np.random.default_rng(0).normal(size=(2, 150, 4))
    target = np.sin(known[:, 0]) + known[:, 1] * known[:, 2]
    model = model_class(name)({}, Setup(10, history=False))
    predicted = model.respond_point(model.learn_point(known, target), new)
    np.testing.assert_allclose(predicted, LIBRARY[name].fit(known, target).predict(new), atol=1e-9)


@pytest.mark.parametrize("name", ["svr", "rf", "mlp", "catboost"])
def test_it_predicts_the_dam_from_its_loads_and_writes_no_file(
    name, small_dam, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    task = Task(small_dam, TaskSettings(horizon=20, history=False))
    model = model_class(name)({}, Setup(20, history=False))
    model.fit(task.training_record)
    predicted = model.forecast(task.tuning_record, task.validation)
    assert task.score(task.validation, predicted).pooled_r2 > 0.9
    assert not list(tmp_path.iterdir())
