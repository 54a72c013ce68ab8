"""Guided SAO where trials fail, give wild values or break constraints. Each optimum is 0."""

import math

import numpy as np
import optuna
import pytest
from optuna.samplers import RandomSampler

from samplers import GuidedSAOSampler
from samplers.core.ranking import best_trial, is_feasible, pareto_front
from samplers.testing.studies import bowl, run
from tests.samplers.test_guided import evidence_of

TRIALS = 36


def place(trial):
    return np.array([trial.suggest_float(name, 0, 1) for name in "wxyz"])


def distance(position):
    return float(((position - 0.3) ** 2).sum())


def searched(objective, seed=0, objectives=1):
    sampler = GuidedSAOSampler(seed=seed, n_trials=TRIALS)
    study = optuna.create_study(directions=["minimize"] * objectives, sampler=sampler)
    study.optimize(objective, TRIALS)
    return study


def usual_best(objective):
    return np.median(
        [best_trial(searched(objective, s).trials, "minimize").value for s in range(3)]
    )


@pytest.mark.parametrize("wild", [math.nan, math.inf, 1e8])
def test_breakdowns_that_strike_anywhere_keep_no_trial_away(wild):
    def objective(trial):
        loss = distance(place(trial))
        return wild if trial.number % 5 == 4 else loss

    assert usual_best(objective) < 1e-3


def test_a_penalty_neither_hides_the_other_losses_nor_draws_trials():
    def objective(trial):
        position = place(trial)
        return 1e10 if position[0] > 0.5 else distance(position)

    study = searched(objective)
    assert study.best_value < 1e-4
    assert sum(trial.value == 1e10 for trial in study.trials) < TRIALS / 4


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_a_wide_range_or_a_close_cluster_has_no_outliers(scale):
    study = run(GuidedSAOSampler(seed=0, n_trials=30), lambda trial: scale * bowl(trial) ** 2, 30)
    assert not evidence_of(study).broke.any()


@pytest.mark.parametrize("floor", [0, 1e-9])
def test_an_objective_that_is_often_near_zero_makes_no_outliers_of_the_front(floor):
    def objective(trial):
        share, other, *_ = place(trial)
        return (share if share > 0.5 else floor * share), 1 - share + other

    study = optuna.create_study(directions=["minimize"] * 2, sampler=RandomSampler(seed=0))
    study.optimize(objective, TRIALS)
    assert not evidence_of(study).broke.any()


def test_an_optimum_on_the_limit_of_a_constraint_is_found():
    def objective(trial):
        position = place(trial)
        for spare in "abc":
            trial.set_constraint(spare, position["abc".index(spare)] - 0.8)
        trial.set_constraint("sum", 2 - position.sum())
        return distance(position) - 0.16

    assert usual_best(objective) < 3e-3


@pytest.mark.parametrize("says_when_kept", [True, False])
def test_a_constraint_may_be_a_flag_that_ends_the_trial(says_when_kept):
    def objective(trial):
        position = place(trial)
        if (is_broken := position[0] > 0.5) or says_when_kept:
            trial.set_constraint("fits", is_broken * position[0])
        return -1 if is_broken else distance(position)

    assert usual_best(objective) < 1e-3


def test_a_front_follows_the_limit_of_a_constraint():
    def objective(trial):
        position = place(trial)
        trial.set_constraint("sum", 1 - position[:2].sum())
        return position[:2].tolist()

    trials = searched(objective, objectives=2).trials
    front = pareto_front(trials, ["minimize"] * 2)
    assert sum(sum(trial.values) < 1.05 for trial in front) >= TRIALS / 3
    assert sum(map(is_feasible, trials)) > TRIALS / 2
