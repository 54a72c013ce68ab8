from collections import Counter
from dataclasses import replace

import numpy as np
import optuna
import pandas as pd
import pytest

from objectives.errors import InputError
from objectives.forecasting import held_out
from objectives.forecasting.forecaster import Forecaster
from objectives.models import model_class
from objectives.settings import TaskSettings
from objectives.task import Task
from objectives.testing import check_model
from objectives.tuning.auto import AutoObjective
from objectives.tuning.definition import prefixed
from objectives.tuning.ensemble import Candidate, Ensemble
from objectives.tuning.gains import Gains
from objectives.tuning.outcome import Outcome
from objectives.tuning.tunable import TunableModel
from objectives.tuning.validation import Errors
from objectives.tuning.weighing import Rule, cautious_gaps, choose_weights
from samplers import SAOSampler
from samplers.portfolio import PortfolioSampler


@pytest.fixture
def task(small_dam):
    return Task(small_dam, TaskSettings())


def test_each_family_starts_untuned_and_the_best_gets_most_trials(task, monkeypatch):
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

    monkeypatch.setattr(TunableModel, "measure", None)  # no trial is fitted again to weigh it
    outcome = objective.finish(study.trials)
    assert outcome.pictures()[0].data["trials"].to_dict() == counts
    members = outcome.members
    assert len(members) > 3 and members[0]["model"] == "hstt"
    assert outcome.best_params == prefixed("hstt", members[0]["params"])
    for key in "weights", "load_weights":
        np.testing.assert_allclose(np.sum([member[key] for member in members], axis=0), 1)
    untuned = Outcome.of(task, "dlm", {}, 0, 0, "").scores.per_point["mae"]
    np.testing.assert_allclose(outcome.gains.maes["untuned_test"], untuned)
    check_model("auto", outcome.forecaster.model.params)


def test_the_usual_families_are_searched_narrowly_and_ranges_bring_one_in(task):
    assert len(AutoObjective(task).space) < 25
    ranges = {"rf": {"trees": 5}, "svr": {"epsilon": {"low": 0.1, "high": 0.2}}}
    objective = AutoObjective(task, ranges=ranges)
    assert "svr.epsilon" in objective.space and objective.tunables["rf"].fixed == {"trees": 5}
    assert AutoObjective(task, definition=objective.definition).space == objective.space


def test_near_equals_share_a_point_and_each_point_keeps_its_own():
    gaps = np.array([[0, 3], [0.01, 3], [3, 0], [0.02, 3]])
    weights = choose_weights(gaps, np.ones(gaps.shape), Rule(0.2, 1, 1, 3, 3))
    assert weights[:2, 0].min() > 0.3 and weights[:2, 0].sum() == pytest.approx(1)
    np.testing.assert_allclose(weights[:, 1], [0, 0, 1, 0])


def test_a_gain_in_every_period_counts_more_than_the_same_gain_in_one():
    log_maes = np.array([[0, 0, 0], [-0.2, -0.2, -0.2], [-0.6, 0, 0]])[..., None] * [1, np.nan]
    np.testing.assert_allclose(cautious_gaps(log_maes, 0), [[0, 0], [-0.2, 0], [-0.1, 0]])


def lucky_ensemble(record):
    """Of trials that err by chance alone, in spells of a month."""
    validation, rng = (
        AutoObjective(Task(record, TaskSettings())).validation,
        np.random.default_rng(0),
    )

    def errors():
        readings = (validation.task.tuning_record.readings[span] for span in validation.spans)
        return [0 * each + rng.normal(size=(99, 2)).repeat(30, 0)[: len(each)] for each in readings]

    packed = (validation.pack(Errors(errors(), None)) for _ in range(60))
    return Ensemble(
        validation, [Candidate(n, "", {}, each, False) for n, each in enumerate(packed)]
    )


def test_the_reported_errors_are_not_flattered_by_the_choice(small_dam):
    ensemble = lucky_ensemble(small_dam)
    own = [ensemble.validation.unpack(each.packed_errors).usual for each in ensemble.candidates]
    flattered = (ensemble.weights[:, None] * np.array([np.vstack(each) for each in own])).sum(
        axis=0
    )
    reported = np.vstack(ensemble.unflattered_errors)
    on_new_days = (ensemble.weights**2).sum(axis=0).mean()
    assert np.nanmean(flattered**2) < 0.85 * on_new_days < np.nanmean(reported**2)


def test_the_default_gives_way_to_evidence_and_not_to_repeats(small_dam):
    validation = AutoObjective(Task(small_dam, TaskSettings())).validation
    readings = [validation.task.tuning_record.readings[span] for span in validation.spans]

    def weights(*trials):
        """Each is the phase of its errors and their size at both points."""
        errors = ([size * np.sin(99 * each + phase) for each in readings] for phase, size in trials)
        packed = (validation.pack(Errors(each, None)) for each in errors)
        candidates = [Candidate(n, "dlm", {}, each, n == 0) for n, each in enumerate(packed)]
        return Ensemble(validation, candidates).weights

    default, better, other = (0, 1), (1, np.array([1, 0.3])), (2, 1)
    few, many = weights(default, other, better), weights(default, other, *[better] * 4)
    assert few[0, 0] > 0.3 and few[0, 1] < 0.05
    np.testing.assert_allclose(many[:2], few[:2], atol=0.01)


def test_members_fitted_in_other_processes_give_the_same_model(task, monkeypatch):
    members = [
        {"model": "dlm", "params": {}, "weights": [0, 0.7], "load_weights": [0, 1], "points": [1]},
        {"model": "hst", "params": {}, "weights": [1, 0.3], "load_weights": [1, 0]},
    ]
    here = Forecaster.fit("auto", {"members": members}, task, 0)
    monkeypatch.setattr(held_out, "FITS_A_PROCESS", 1)
    apart = Forecaster.fit("auto", {"members": members}, task, 0)
    assert apart.forecast(task.record, task.test).equals(here.forecast(task.record, task.test))

    monkeypatch.setattr(held_out, "Blend", model_class("persistence"))  # measured as any model
    whole = Forecaster.fit("auto", {"members": members}, task, 0)
    np.testing.assert_allclose(apart.bands.scale, whole.bands.scale)
    np.testing.assert_allclose(apart.load_bands.scale, whole.load_bands.scale)


@pytest.mark.parametrize(
    ("tuned", "words"),
    [
        ([1, 2], "lowered the test MAE of untuned dlm by 29%"),
        ([2, 2], "nothing: its test MAE is the same"),
        ([2, 8], "nothing: its test MAE is 100% higher"),
    ],
)
def test_the_verdict_may_be_that_the_search_bought_nothing(tuned, words):
    maes = pd.DataFrame({"test": [*tuned, np.nan], "untuned_test": [2, 2, np.nan]})
    assert words in Gains("dlm", maes, np.zeros(3)).verdict


def test_a_stuck_gauge_shows_no_gain():
    maes = pd.DataFrame({"test": [1, 1e-5], "untuned_test": [1, 1e-4]})
    assert "nothing" in Gains("dlm", maes, np.full(2, 0.003)).verdict


def test_gains_are_over_the_untuned_model_even_if_a_parameter_is_fixed(task):
    def untuned_maes(fixed):
        objective = AutoObjective(task, ranges={"family": ["dlm"], "dlm": fixed})
        study = optuna.create_study(direction="maximize")
        study.enqueue_trial(objective.families["dlm"].first_params)
        study.optimize(objective, 1)
        return objective.finish(study.trials).gains.maes["untuned_validation"]

    np.testing.assert_allclose(untuned_maes({"lag_scale": 20.0}), untuned_maes({}), rtol=1e-5)


def test_a_winner_that_needs_readings_leaves_the_check_to_one_that_does_not(small_dam):
    walk = np.random.default_rng(0).normal(size=small_dam.readings.shape).cumsum(axis=0)
    task = Task(replace(small_dam, readings=walk), TaskSettings(horizon=1))
    ranges = {"family": ["persistence", "hst"], "hst": {"residual_memory": 0.1}}
    objective = AutoObjective(task, ranges=ranges)
    sampler = PortfolioSampler(objective.families, SAOSampler, n_trials=2, seed=0)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(objective, 2)
    outcome = objective.finish(study.trials)
    assert "No other trial comes near trial 0, persistence" in outcome.explanation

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
