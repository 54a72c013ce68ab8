"""A later release's defaults, played here by changing a model's class."""

import pytest
from optuna.distributions import FloatDistribution

import optsvc
from objectives.errors import InputError
from objectives.models import model_class
from objectives.settings import TaskSettings
from optsvc.api.running import submit
from optsvc.comparison.designs import sampler_runs
from optsvc.events import Reporter
from tests.optsvc.studies import complete, dam_study, open_study, problem_of, work

HST = model_class("hst")


@pytest.fixture
def change_defaults(monkeypatch):
    def change():
        monkeypatch.setattr(HST, "spaces", {"default": {"ridge": FloatDistribution(5, 6)}})
        monkeypatch.setattr(HST, "defaults", HST.defaults | {"degree": 1})

    return change


def test_a_study_goes_on_under_its_stored_space_and_defaults(
    sqlite, small_dam, monkeypatch, change_defaults
):
    monkeypatch.setattr(HST, "spaces", {"default": {"ridge": FloatDistribution(1, 2)}})
    degree = HST.defaults["degree"]
    complete(sqlite, dam_study(small_dam, trials=2))
    change_defaults()
    stored = complete(sqlite, dam_study(small_dam, trials=4))
    assert stored.progress.complete == 4
    assert all(1 <= trial.params["ridge"] <= 2 for trial in stored.trials)
    assert (
        problem_of(stored).finish(stored.trials, stored.attached).forecaster.model.params["degree"]
        == degree
    )


def test_new_runs_of_a_comparison_search_as_its_stored_ones(sqlite, small_dam, change_defaults):
    unscreened = dam_study(small_dam, TaskSettings(screen=False), trials=1)
    submit(sqlite, sampler_runs(unscreened, ["sao"], 1), Reporter())
    work(sqlite)
    change_defaults()
    first, *others = submit(
        sqlite, sampler_runs(dam_study(small_dam, trials=1), ["ga"], 2), Reporter()
    )
    assert not any(study.spec.task.screen for study in (first, *others))
    assert len(first.spec.space) > 1
    assert all(study.spec.space == first.spec.space for study in others)


def test_a_stated_screen_is_not_overruled(sqlite, small_dam):
    complete(sqlite, dam_study(small_dam, TaskSettings(screen=False), trials=1))
    with pytest.raises(InputError, match=r"task\.screen was false and is now true"):
        open_study(sqlite, dam_study(small_dam, TaskSettings(screen=True)))


def test_a_revised_model_is_refused_but_reported(sqlite, small_dam, monkeypatch, tmp_path):
    complete(sqlite, dam_study(small_dam, trials=1))
    open_study(sqlite, dam_study(small_dam, trials=1, seed=1))
    monkeypatch.setattr(HST, "revision", HST.revision + 1)
    with pytest.raises(InputError, match=r"cannot go on: .* revision .* still be reported"):
        open_study(sqlite, dam_study(small_dam, trials=2))
    [declined] = work(sqlite)
    assert "would not compare" in declined
    assert complete(sqlite, dam_study(small_dam, trials=1, seed=1)).progress.complete == 1

    result = optsvc.tune(
        dam_study(small_dam, trials=1), storage=sqlite.shown_url, out=tmp_path / "o"
    )
    assert "The code of hst has changed" in result.report.read_text(encoding="utf-8")
