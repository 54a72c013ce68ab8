import math

import numpy as np
import optuna
import pytest
from optuna.trial import TrialState, create_trial

from samplers.core.ranking import best_first, best_trial, pareto_front, rank


def trial(value=None, excess=0.0, **details):
    made = create_trial(value=value, **details)
    made.set_constraint("limit", excess)
    return made


def numbered(*trials):
    study = optuna.create_study()
    study.add_trials(trials)
    return study.trials


def test_feasible_trials_lead_and_then_the_infeasible_the_pruned_and_the_failed():
    trials = numbered(
        trial(state=TrialState.FAIL),
        trial(9, state=TrialState.PRUNED, intermediate_values={0: 9}),
        trial(1, state=TrialState.PRUNED, intermediate_values={5: 1}),
        trial(9, excess=math.inf),
        trial(8, excess=1e-9),
        trial(-math.inf, excess=-1),
        trial(2),
        trial(2),
    )
    order = sorted(trials, key=lambda each: rank(each, "maximize"))
    assert [each.number for each in order] == [6, 7, 5, 4, 3, 2, 1, 0]
    assert best_first(trials, "maximize") == order[:3]
    assert best_trial(trials, "minimize").number == 5
    assert best_trial(trials[:5], "minimize") is None
    assert pareto_front(trials[:5], ["minimize"]) == []


@pytest.mark.parametrize("objectives", [1, 2, 3])
def test_the_front_is_the_one_that_optuna_finds(objectives):
    rng = np.random.default_rng(objectives)

    def objective(trial):
        trial.set_constraint("limit", rng.normal())
        return rng.choice([-math.inf, 0, 1, 2, 3, 4, math.inf], objectives).tolist()

    study = optuna.create_study(directions=["maximize", "minimize", "maximize"][:objectives])
    study.optimize(objective, 80)
    study.ask()
    assert pareto_front(study.trials, study.directions) == study.best_trials
