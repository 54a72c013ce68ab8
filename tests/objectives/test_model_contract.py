"""Every built-in model passes the shipped checks, and the checks catch faulty models."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from objectives.errors import InputError
from objectives.models import MODELS, Model, model_class
from objectives.task import Task
from objectives.testing import CHECKS, ContractError, Subject, check_model
from objectives.tuning.spaces import nearest_inside

QUICK = {"epochs": 1, "trees": 10}
every_model = pytest.mark.parametrize("name", MODELS)


@cache
def subject(name):
    return Subject(name, {key: QUICK[key] for key in QUICK if key in model_class(name).defaults})


@every_model
def test_a_built_in_model_keeps_the_contract(name, tmp_path):
    tested = subject(name)
    for check in CHECKS:
        check(tested)

    tested.forecaster.save(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}

    readings = tested.record.readings.copy()
    readings[tested.task.test] *= -3
    other = replace(tested.record, readings=readings)
    assert (
        Task(other, tested.task.settings).tuning_record.digest == tested.task.tuning_record.digest
    )
    with_other, usual = tested.forecast(tested.fitted, other), tested.forecast(tested.fitted)
    assert not np.allclose(with_other[-1], usual[-1]), "with history, readings must count"

    if tested.model_class.needs_history:
        with pytest.raises(InputError, match="history = false"):
            tested.build(history=False)


@every_model
def test_the_default_space_holds_the_defaults(name):
    model = model_class(name)
    for parameter, distribution in model.spaces["default"].items():
        assert nearest_inside(distribution, model.defaults[parameter]) == model.defaults[parameter]


class Mean(Model):
    def fit(self, record, on_epoch=None):
        self.mean = np.nanmean(record.readings, axis=0)

    def predict(self, record, origins):
        return np.tile(self.mean, (len(origins), self.setup.horizon, 1))

    def state(self):
        return {"mean": self.mean}

    def restore(self, state):
        self.mean = state["mean"]


class ReadsItsOrigin(Mean):
    def predict(self, record, origins):
        seen = np.nan_to_num(record.readings[origins, None]) * self.setup.history
        return super().predict(record, origins) + 1e-3 * seen


class IgnoresTheHistorySwitch(Mean):
    def predict(self, record, origins):
        return super().predict(record, origins) + np.nan_to_num(record.readings[origins - 1, None])


class SavesInSinglePrecision(Mean):
    def state(self):
        return {"mean": self.mean.astype(np.float32)}


class SavesNothing(Mean):
    def state(self):
        return {}


class SavesAnObject(Mean):
    def state(self):
        return {"mean": self.mean, "model": self}


class Unseeded(Mean):
    def fit(self, record, on_epoch=None):
        super().fit(record)
        self.mean += np.random.default_rng().normal()


class RemembersItsLastFit(Mean):
    mean = 0

    def fit(self, record, on_epoch=None):
        self.mean = (self.mean + np.nanmean(record.readings, axis=0)) / 2


class FillsTheRecord(Mean):
    def fit(self, record, on_epoch=None):
        record.loads[0] = 0
        super().fit(record)


class GivesOnePoint(Mean):
    def predict(self, record, origins):
        return super().predict(record, origins)[..., :1]


@pytest.mark.parametrize(
    ("model", "line"),
    [
        (ReadsItsOrigin, "check_no_leak: a prediction changes with readings on or after"),
        (IgnoresTheHistorySwitch, "check_without_history: it uses the readings"),
        (SavesInSinglePrecision, "check_saving: it predicts otherwise after saving"),
        (SavesNothing, "check_saving: SavesNothing cannot be saved.*KeyError: 'mean'"),
        (SavesAnObject, "check_saving: .*'model' in its state.. is not an array"),
        (Unseeded, "check_seed: two fits with one seed differ"),
        (RemembersItsLastFit, "check_refit: a second fit differs"),
        (FillsTheRecord, "check_predictions: it writes into the record"),
        (GivesOnePoint, r"check_predictions: .*must give an array \[origin, lead, point\]"),
    ],
)
def test_a_faulty_model_fails_on_its_own_fault_alone(model, line):
    with pytest.raises(ContractError, match=line) as raised:
        check_model(model)
    assert len(str(raised.value).splitlines()) == 2 or model is GivesOnePoint
