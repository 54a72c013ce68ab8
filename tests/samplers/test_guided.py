import numpy as np
import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from scipy.optimize import approx_fprime
from scipy.stats import norm

from samplers import GuidedSAOSampler, Population
from samplers.core.acquisition import log_expected_improvement
from samplers.core.branches import Branches
from samplers.core.encoding import Encoding
from samplers.core.evidence import Evidence, informative
from samplers.core.points import Layout
from samplers.core.surrogate import WIDE, Surrogate
from samplers.core.tactics import Situation, Tactic
from samplers.core.trial_index import TrialIndex
from samplers.guide import limit_step
from samplers.testing.studies import bowl, mixed, run

CUBE = Encoding({name: FloatDistribution(-1, 1) for name in "xyz"})
LAYOUT = Layout(CUBE, conditional=np.array([False, False, True]))


def scattered(count, seed):
    rng = np.random.default_rng(seed)
    return LAYOUT.points(rng.uniform(-1, 1, (count, 3)), rng.random((count, 3)) < [1, 1, 0.5])


def fitted(noise):
    points = scattered(60, seed=0)
    losses = np.sin(3 * points.place[:, 0]) + np.random.default_rng(0).normal(0, noise, 60)
    return Surrogate(LAYOUT, points, losses, np.zeros(60), WIDE)


def evidence_of(study):
    trials = TrialIndex(study.directions)
    trials.update(study.trials)
    trials.choose_trade_off(np.random.default_rng(0))
    encoding, results = Encoding(trials.space()), informative(trials)
    positions = Population(trials, encoding, 3).positions(results)
    return Evidence(encoding, results, positions, study.directions)


def situation_after(objective, trials):
    evidence = evidence_of(run(optuna.samplers.RandomSampler(seed=0), objective, trials))
    return Situation(evidence, evidence.points.take(np.arange(0)))


@pytest.mark.parametrize(("noise", "error"), [(0, 0.02), (0.3, 0.2)])
def test_the_surrogate_tells_signal_from_noise(noise, error):
    model, points = fitted(noise), scattered(50, seed=1)
    assert np.abs(model.predict(points)[0] - np.sin(3 * points.place[:, 0])).mean() < error
    assert model.variances.noise**0.5 == pytest.approx(noise, abs=0.1)
    assert model.relevances.argmax() == 0


def test_the_gradient_matches_finite_differences():
    model, offsets = fitted(0.1), np.random.default_rng(0).uniform(-0.5, 0.5, 10)
    numeric = approx_fprime(offsets, lambda at: model._misfit(at)[0], 1e-6)
    assert model._misfit(offsets)[1] == pytest.approx(numeric, rel=1e-2, abs=1e-2)


def test_expected_improvement():
    z = np.array([-5.0, -1.0, 0.0, 2.0])
    expected = 2 * (z * norm.cdf(z) + norm.pdf(z))
    assert np.exp(log_expected_improvement(-2 * z, np.full(4, 2.0), 0)) == pytest.approx(expected)
    hopeless = log_expected_improvement(np.array([100.0, 200.0]), np.ones(2), 0)
    assert -np.inf < hopeless[1] < hopeless[0]


def test_limit_step():
    drawn = limit_step(np.array([[4.0, 5.0], [1.1, 1.0]]), np.ones(2), 0.5, weights=np.ones(2))
    assert drawn == pytest.approx(np.array([[1.3, 1.4], [1.1, 1.0]]))


def test_trials_asked_together_spread_out():
    study = run(GuidedSAOSampler(seed=0), bowl, 10)
    trials = [study.ask() for _ in range(4)]
    for trial in trials:
        bowl(trial)
    points = np.array([list(trial.params.values()) for trial in trials])
    assert np.linalg.norm(points[:, None] - points, axis=2)[np.triu_indices(4, 1)].min() > 0.1


def test_finds_the_optimum_through_noise():
    rng = np.random.default_rng(0)
    study = run(GuidedSAOSampler(seed=0, n_trials=40), lambda t: bowl(t) + rng.normal(0, 1), 40)
    assert bowl(study.best_trial) < 1


def test_a_long_study_feeds_the_surrogate_a_bounded_share():
    study = run(optuna.samplers.RandomSampler(seed=0), bowl, 300)
    trials = TrialIndex(study.directions)
    trials.update(study.trials)
    numbers = [result.trial.number for result in informative(trials)]
    assert len(numbers) <= 100
    assert numbers[0] == study.best_trial.number
    assert 299 in numbers


def test_an_unused_parameter_is_no_evidence_for_any_of_its_values():
    snapped = np.array([[0.5, 0.5, z] for z in (-0.9, 0.4, -1, 0, 1)])
    points = LAYOUT.points(snapped, np.array([[True, True, row > 1] for row in range(5)]))
    assert all(np.array_equal(field[0], field[1]) for field in points)
    assert not points.effects[0, LAYOUT.effect_owners == 2].any()
    low, middle, high = np.linalg.norm(points.place[2:] - points.place[0], axis=1)
    assert low == high < 1.5 * middle


def test_a_member_that_changes_branch_starts_from_tested_values():
    evidence = evidence_of(run(GuidedSAOSampler(seed=0, population_size=12), mixed, 12))
    column = list(evidence.encoding.space).index("depth")
    uses, depths = evidence.points.used[:, column], evidence.encoding.columns["depth"]
    assert set(evidence.positions[~uses, depths].flat) == {evidence.positions[uses, depths][0, 0]}


def test_nested_conditions_are_learnt_among_other_choices():
    space = {
        "colour": CategoricalDistribution("rgb"),
        "kind": CategoricalDistribution("abc"),
        "layers": IntDistribution(1, 4),
        "width": FloatDistribution(0, 1),
    }
    encoding = Encoding(space)
    snapped = encoding.snap(np.random.default_rng(0).uniform(-1, 1, (200, encoding.width)))
    used = np.array(
        [
            [True, True, p["kind"] != "b", p["kind"] != "b" and p["layers"] > 2]
            for p in map(encoding.decode, snapped)
        ]
    )
    assert (Branches(encoding, snapped[:40], used[:40]).used_by(snapped) == used).all()


def test_a_branch_that_looks_worse_at_first_is_not_given_up():
    def objective(trial):
        if trial.suggest_categorical("model", ["easy", "fussy"]) == "easy":
            return 1 + 0.1 * sum(trial.suggest_float(name, 0, 1) for name in "ab")
        return 10 * np.hypot(*(trial.suggest_float(name, 0, 1) - 0.7 for name in "cd")) ** 0.8

    studies = [run(GuidedSAOSampler(seed=seed, n_trials=50), objective, 50) for seed in range(4)]
    assert [study.best_params["model"] for study in studies] == ["fussy"] * 4


def test_a_plateau_is_told_from_a_slope_with_a_cliff():
    def plateau(trial):
        return 0.69 + 1e-5 * bowl(trial) + (trial.params["x"] < -3)

    assert situation_after(plateau, 20).is_flat()
    assert not situation_after(lambda t: 1000 + bowl(t), 20).is_flat()
    assert not situation_after(lambda t: bowl(t) + 1e6 * (t.params["x"] < -3), 20).is_flat()


@pytest.mark.parametrize(("slope", "scouts"), [(-1, False), (1, True)], ids=["gaining", "stalled"])
def test_only_a_stalled_search_scouts(slope, scouts):
    situation = situation_after(lambda trial: 0 * bowl(trial) + slope * trial.number, 20)
    rng = np.random.default_rng(0)
    assert (Tactic.SCOUT in {situation.choose(False, rng) for _ in range(50)}) == scouts


def test_few_trials_are_spent_on_a_terrace_that_has_been_found():
    def objective(trial):
        steps = (round(trial.suggest_float(name, -2, 2)) for name in "wxyz")
        return sum(step**2 for step in steps)

    studies = [run(GuidedSAOSampler(seed=seed, n_trials=40), objective, 40) for seed in range(2)]
    assert [study.best_value for study in studies] == [0, 0]
    assert np.mean([t.value == 0 for study in studies for t in study.trials[-15:]]) < 0.3
