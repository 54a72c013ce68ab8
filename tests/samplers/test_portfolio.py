import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution
from optuna.trial import TrialState, create_trial

from samplers import CurvePruner, GuidedSAOSampler, SAOSampler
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


def test_a_family_that_scores_by_breaking_a_constraint_is_not_favoured():
    family = Family({"x": FloatDistribution(0, 1)}, {"x": 0.5})
    sampler = PortfolioSampler({"cheat": family, "fair": family}, SAOSampler, n_trials=14, seed=0)

    def objective(trial):
        cheats = trial.suggest_categorical(FAMILY, ["cheat", "fair"]) == "cheat"
        trial.set_constraint("limit", cheats)
        return trial.suggest_float("x", 0, 1) - 10 * cheats

    study = optuna.create_study(sampler=sampler)
    study.optimize(objective, 14)
    assert sum(trial.params[FAMILY] == "fair" for trial in study.trials) >= 9


def test_guided_sao_searches_each_family_through_pruned_trials():
    spaces = {"a": {"a.x": FloatDistribution(0, 1)}, "b": {"b.x": FloatDistribution(0, 1)}}
    families = {name: Family(space, dict.fromkeys(space, 0.1)) for name, space in spaces.items()}

    def objective(trial):
        name = trial.suggest_categorical(FAMILY, list(families))
        final = (trial.suggest_float(f"{name}.x", 0, 1) - 0.7) ** 2 + (name == "a")
        for epoch in range(1, 11):
            trial.report(final + 1 / epoch, epoch)
            if trial.should_prune():
                raise optuna.TrialPruned
        return final

    sampler = PortfolioSampler(families, GuidedSAOSampler, n_trials=30, seed=0)
    study = optuna.create_study(sampler=sampler, pruner=CurvePruner(within=FAMILY))
    study.optimize(objective, 30)
    assert study.best_params == {FAMILY: "b", "b.x": pytest.approx(0.7, abs=0.05)}
    assert study.get_trials(states=[TrialState.PRUNED])
