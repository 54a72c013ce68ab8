"""Users' models and variants, from a name to a reopened folder."""

from typing import ClassVar

import optuna
import pytest
from optuna.distributions import IntDistribution

from objectives.errors import InputError
from objectives.forecasting.forecaster import Forecaster
from objectives.forecasting.whole_dam import refitted
from objectives.models import ModelRegistry, Variant, model_class, registry
from objectives.models.statistical.regression import HST
from objectives.objective import DamObjective, objective_for
from objectives.settings import TaskSettings
from objectives.task import Task
from objectives.tuning.definition import SearchDefinition

IN_FILE = "my.models/own.py:Own"


class Own(HST):
    spaces: ClassVar = {"default": {"degree": IntDistribution(1, 3)}}


@pytest.fixture
def task(small_dam):
    return Task(small_dam, TaskSettings())


def finished(objective, *enqueued):
    study = optuna.create_study(direction="maximize")
    for params in enqueued:
        study.enqueue_trial(params)
    study.optimize(objective, len(enqueued) or 1)
    return objective.finish(study.trials)


def test_a_class_is_tuned_and_its_folder_opens_only_when_it_is_supplied(task, tmp_path):
    saved = finished(DamObjective(task, Own)).forecaster
    saved.save(tmp_path)
    with pytest.raises(InputError, match=r"needs 'Own'.*--plugin FILE.py:Own"):
        Forecaster.load(tmp_path)
    for models in [Own], Own, {IN_FILE: Own}:
        loaded = Forecaster.load(tmp_path, models=models)
        assert loaded.forecast(task.record, task.test).equals(
            saved.forecast(task.record, task.test)
        )
    assert type(refitted(loaded, task.record, task.test.stop, ()).model) is Own


def test_a_variant_wins_over_the_ranges_and_its_folder_opens_by_itself(task, tmp_path):
    models = {"cubic": Variant("hst", {"degree": 3, "ageing": ["none", "log"]})}
    objective = DamObjective(task, "cubic", ranges={"degree": 2, "ridge": 0.1}, models=models)
    assert objective.fixed == {"degree": 3, "ridge": 0.1}
    assert objective.space["ageing"].choices == ("none", "log")
    finished(objective).forecaster.save(tmp_path)
    loaded = Forecaster.load(tmp_path, models={"cubic": Variant("kalman")})
    assert (loaded.name, type(loaded.model), loaded.model.params["degree"]) == ("cubic", HST, 3)


def test_a_variant_of_auto_blends_families_with_dots_and_colons_in_their_names(task, tmp_path):
    models = {
        IN_FILE: Own,
        "my": Variant("hst", {"degree": 1}),
        "my.flat": Variant("my", {"ageing": "none"}),
        "few": Variant("auto", {"family": [IN_FILE, "my", "my.flat"]}),
    }
    objective = objective_for(task, "few", models=models)
    outcome = finished(
        objective, {"family": IN_FILE, f"{IN_FILE}.degree": 3}, {"family": "my.flat"}
    )
    assert outcome.best_params[f"{IN_FILE}.degree"] == 3
    outcome.forecaster.save(tmp_path)
    with pytest.raises(InputError, match=f"--plugin {IN_FILE}"):
        Forecaster.load(tmp_path)
    assert Forecaster.load(tmp_path, [Own]).name == "few"
    again = objective_for(task, "few", models=models, definition=objective.definition)
    assert again.definition == objective.definition


def test_two_families_of_one_name_are_not_taken_for_one(task):
    with pytest.raises(InputError, match="two models are called Own"):
        objective_for(task, "auto", ranges={"family": [Own, type("Own", (HST,), {})]})


def test_an_installed_model_is_found_and_a_broken_one_is_named(tmp_path, monkeypatch):
    (tmp_path / "own-1.dist-info").mkdir()
    (tmp_path / "own-1.dist-info/METADATA").write_text("Name: own\nVersion: 1\n")
    lines = f"[optsvc.models]\nown = {HST.__module__}:HST\nbroken = no_such_module:Model\n"
    (tmp_path / "own-1.dist-info/entry_points.txt").write_text(lines)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_installed", registry._installed.__wrapped__)
    assert model_class("own") is HST
    with pytest.raises(InputError, match=r"installed model 'broken'.*no_such_module"):
        model_class("broken")


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"hst": Own}, "'hst' is a built-in model"),
        ({"a": Variant("b"), "b": Variant("a")}, "uses itself"),
        ({"a": Variant("kalmann")}, "Did you mean 'kalman'"),
        ({"a": Variant("os:system")}, "unknown model 'os:system'"),
    ],
)
def test_a_bad_name_is_refused(models, message):
    with pytest.raises(InputError, match=message):
        ModelRegistry(models)["a"]


@pytest.mark.parametrize("model", ["hst", "auto"])
def test_a_stored_definition_outlasts_new_defaults_but_not_a_new_revision(task, model, monkeypatch):
    ranges = {"family": ["hst"]} if model == "auto" else {}
    first = objective_for(task, model, ranges=ranges, score="pooled")
    stored = SearchDefinition.model_validate_json(first.definition.model_dump_json())
    as_in_0_1_0 = SearchDefinition(space=stored.space)
    assert objective_for(task, model, ranges=ranges, definition=as_in_0_1_0).definition == stored

    monkeypatch.setattr(HST, "defaults", HST.defaults | {"degree": 2, "ridge": 1.0})
    monkeypatch.setattr(HST, "spaces", Own.spaces)
    later = objective_for(task, model, definition=stored)
    later.require_comparable()
    assert (later.space, later.definition) == (first.space, stored)

    monkeypatch.setattr(HST, "revision", 2)
    with pytest.raises(InputError, match="revision 1 of hst, and this is revision 2"):
        objective_for(task, model, definition=stored).require_comparable()
