import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution
from optuna.trial import TrialState, create_trial

from samplers import SAOSampler
from samplers.portfolio import FAMILY, Family, PortfolioSampler


def test_a_trial_that_waits_to_run_again_is_not_proposed_a_second_time():
    space = {"x": FloatDistribution(0, 1)}
    sampler = PortfolioSampler({"a": Family(space, {"x": 0.5})}, SAOSampler, n_trials=10, seed=0)
    study = optuna.create_study(sampler=sampler)
    whole = {FAMILY: CategoricalDistribution(["a"]), **space}
    study.ask(whole)
    trial = study.ask()
    handed_back = {FAMILY: "a", "x": 0.25}
    study.add_trial(create_trial(state=TrialState.WAITING, params=handed_back, distributions=whole))
    assert trial.suggest_float("x", 0, 1) != 0.25
