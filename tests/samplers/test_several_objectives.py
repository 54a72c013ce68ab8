import math

import numpy as np
import optuna
import pytest

from samplers import GuidedSAOSampler
from samplers.core.ranking import ParetoRanking, pareto_front
from samplers.testing.checks import DEGENERATE_VALUES
from samplers.testing.studies import configurations, mixed, run
from tests.samplers.studies import ALL

DOWN = ["minimize", "minimize"]


@pytest.fixture(params=ALL)
def kind(request):
    return request.param


def trade_off(trial):
    """The front is where y is 3, whatever x is."""
    x, miss = trial.suggest_float("x", 0, 1), abs(trial.suggest_float("y", -5, 5) - 3)
    return x + miss, 1 - x + miss


def test_late_trials_lie_near_the_front_and_along_it(kind):
    studies = [run(kind(seed=s, n_trials=50), trade_off, 50, directions=DOWN) for s in range(3)]
    late = [trial.params for study in studies for trial in study.trials[-15:]]
    assert np.median([abs(params["y"] - 3) for params in late]) < 1  # at random it is 3
    assert np.ptp([params["x"] for params in late]) > 0.4


def test_guided_sao_leaves_no_gap_in_the_front():
    study = run(GuidedSAOSampler(seed=0, n_trials=40), trade_off, 40, directions=DOWN)
    near = [trial.params["x"] for trial in study.trials if abs(trial.params["y"] - 3) < 0.1]
    assert np.diff(sorted([0, *near, 1])).max() < 0.25


def test_a_resumed_study_with_a_maximized_objective_searches_alike(kind):
    def objective(trial, sign):
        value = mixed(trial)
        trial.set_constraint("rate", trial.params["rate"] - 0.3)
        return value, -sign * math.log(trial.params["rate"]), trial.params.get("depth", 5)

    down = ["minimize"] * 3
    unbroken = run(kind(seed=0, n_trials=16), lambda t: objective(t, 1), 16, directions=down)
    resumed = optuna.create_study(directions=["minimize", "maximize", "minimize"])
    for _ in range(16):
        resumed.sampler = kind(seed=0, n_trials=16)
        resumed.optimize(lambda t: objective(t, -1), 1)
    assert configurations(resumed) == configurations(unbroken)


def test_keeps_within_a_constraint_that_cuts_the_front(kind):
    def objective(trial):
        values = trade_off(trial)
        trial.set_constraint("x", trial.params["x"] - 0.4)
        return values if trial.params["x"] <= 0.4 else (-9, -9)

    study = run(kind(seed=0, n_trials=50), objective, 50, directions=DOWN)
    assert np.mean([trial.params["x"] <= 0.4 for trial in study.trials[-20:]]) > 0.6


@pytest.mark.filterwarnings("error", "ignore:The value nan")
@pytest.mark.parametrize("values", DEGENERATE_VALUES)
def test_degenerate_values_with_trials_in_flight(kind, values):
    study = optuna.create_study(directions=DOWN, sampler=kind(seed=0, n_trials=14))
    mixed(previous := study.ask())
    for number in range(13):
        mixed(trial := study.ask())
        if number == 6:
            study.tell(previous, state=optuna.trial.TrialState.PRUNED)
        else:
            study.tell(previous, [values[number % len(values)], values[number // 2 % len(values)]])
        previous = trial
    assert len(set(configurations(study))) == 14


def test_the_ranking_puts_the_front_first_in_whatever_order_trials_end():
    rng = np.random.default_rng(0)

    def objective(trial):
        trial.set_constraint("limit", rng.normal(-1))
        return rng.integers(0, 6, 3).tolist()

    directions = ["minimize", "maximize", "minimize"]
    trials = run(optuna.samplers.RandomSampler(), objective, 60, directions=directions).trials
    orders = []
    for arrivals in (trials, trials[::-1]):
        ranking = ParetoRanking(directions)
        for trial in arrivals:
            ranking.add(trial)
        orders.append([rank.number for rank in sorted(ranking.ranks(np.array([0.2, 0.3, 0.5])))])
    front = {trial.number for trial in pareto_front(trials, directions)}
    assert orders[0] == orders[1]
    assert set(orders[0][: len(front)]) == front


def test_the_trade_off_orders_the_front():
    values = iter([(0, 100), (0.5, 50), (1, 0), (1, 100)])
    ranking = ParetoRanking(DOWN)
    for trial in run(None, lambda _: next(values), 4, directions=DOWN).trials:
        ranking.add(trial)
    shares = ([0.1, 0.9], [0.5, 0.5], [0.9, 0.1])
    assert [min(ranking.ranks(np.array(each))).number for each in shares] == [0, 1, 2]
