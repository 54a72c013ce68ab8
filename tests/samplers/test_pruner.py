import math

import numpy as np
import optuna
import pytest
from optuna.trial import TrialState, create_trial

from samplers import CurvePruner, GuidedSAOSampler
from samplers.core.curves import EPOCHS, Outlook
from samplers.testing.studies import bowl, configurations, run


def learning(final, epochs=40):
    return [final + 2 / epoch for epoch in range(1, epochs + 1)]


def follow(trial, curve, first=1):
    for step, value in enumerate(curve, first):
        trial.report(value, step)
        if trial.should_prune():
            raise optuna.TrialPruned
    return curve[-1]


def train(study, curve, first=1, kind="a", excess=0, **attributes):
    """How many epochs it is given."""
    study.enqueue_trial({"kind": kind}, attributes)

    def objective(trial):
        trial.suggest_categorical("kind", ["a", "b"])
        trial.set_constraint("limit", excess)
        return follow(trial, curve, first)

    study.optimize(objective, 1)
    return len(study.trials[-1].intermediate_values)


@pytest.fixture
def study():
    return optuna.create_study(pruner=CurvePruner(within="kind"))


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_only_a_curve_that_heads_for_the_best_is_finished(direction, sign, first):
    study = optuna.create_study(direction=direction, pruner=CurvePruner())
    curves = (sign * np.array(learning(final)) for final in (2, 1, 5, 0.8, 3))
    assert [train(study, curve, first) for curve in curves] == [40, 40, 6, 40, 6]


def test_a_trial_that_ties_on_a_plateau_is_not_finished(study):
    for loss in (0.693, 1.0):
        train(study, [loss] * 40)
    given = [train(study, [0.693 + 1e-5 * math.sin(n)] * 40) for n in range(8)]
    assert max(given[3:]) == 6


def test_a_longer_training_is_judged_at_the_same_share_of_it(study):
    train(study, np.linspace(2, 1, 10), **{EPOCHS: 10})
    assert train(study, np.linspace(2, 0.9, 100), **{EPOCHS: 100}) == 100
    assert train(study, np.linspace(9, 8, 100), **{EPOCHS: 100}) == 14


@pytest.mark.parametrize("unlike", [{"kind": "b"}, {"excess": 1}])
def test_another_kind_or_an_infeasible_trial_is_no_rival(study, unlike):
    train(study, learning(0), **unlike)
    assert train(study, learning(5)) == 40


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("value", "epochs"), [(math.nan, 6), (math.inf, 6), (1e308, 6), (-math.inf, 40)]
)
def test_a_diverged_training_ends_and_spoils_nothing(study, value, epochs):
    train(study, learning(1))
    assert train(study, [3] + [value] * 39) == epochs
    assert train(study, learning(0.5)) == 40
    assert train(study, learning(9)) < 20


@pytest.mark.parametrize("option", [{"caution": -1}, {"warmup": 1}, {"warmup": "0.2"}])
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must be a number"):
        CurvePruner(**option)


def test_the_outlook_learns_that_a_steep_curve_overtakes_a_flat_one():
    def curve(speed, epochs):
        return {e: 1 - speed + 4 * speed / e**0.7 for e in range(1, epochs + 1)}

    speeds = np.linspace(0.1, 0.9, 9)
    trials = [
        create_trial(value=curve(s, 50)[50], intermediate_values=curve(s, 50)) for s in speeds
    ]
    trials += [
        create_trial(state=TrialState.PRUNED, intermediate_values=curve(s, 5)) for s in (0.25, 0.75)
    ]
    assert curve(0.25, 5)[5] < curve(0.75, 5)[5]
    *_, flat, steep = Outlook(trials, "minimize").losses()
    assert curve(0.75, 50)[50] < steep < flat < curve(0.25, 50)[50]


def test_guided_sao_finds_the_optimum_from_pruned_trials_alone():
    def objective(trial):
        for step, value in enumerate(learning(1 + bowl(trial), 20), 1):
            trial.report(value, step)
            if trial.number and step == 5:
                raise optuna.TrialPruned
        return value

    study = optuna.create_study(sampler=GuidedSAOSampler(seed=0, n_trials=25))
    study.enqueue_trial({"x": 3.0, "y": -1.0})
    study.optimize(objective, 25)
    assert np.median([bowl(trial) for trial in study.trials[-10:]]) < 3  # at random it is 25


def test_a_pruned_study_resumes_exactly(tmp_path):
    def objective(trial):
        return follow(trial, learning(bowl(trial), 12))

    unbroken = run(GuidedSAOSampler(seed=0, n_trials=12), objective, 12, pruner=CurvePruner())
    url = f"sqlite:///{tmp_path}/study.db"
    for _ in range(2):
        options = {"storage": url, "study_name": "s", "load_if_exists": True}
        sampler = GuidedSAOSampler(seed=0, n_trials=12)
        resumed = run(sampler, objective, 6, pruner=CurvePruner(), **options)
    assert configurations(resumed) == configurations(unbroken)
    assert TrialState.PRUNED in [trial.state for trial in unbroken.trials[:6]]
