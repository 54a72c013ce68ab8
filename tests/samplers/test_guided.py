import numpy as np
import optuna
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import norm

from samplers import GuidedSAOSampler
from samplers.core.evidence import informative
from samplers.core.surrogate import Surrogate, log_expected_improvement
from samplers.core.trial_index import TrialIndex
from samplers.guided import limit_step
from samplers.testing.studies import bowl, run


def fitted(noise):
    rng = np.random.default_rng(0)
    points = rng.uniform(-1, 1, (60, 3))
    losses = np.sin(3 * points[:, 0]) + noise * rng.standard_normal(60)
    return Surrogate(points, losses, owners=np.array([0, 1, 1]))


@pytest.mark.parametrize(("noise", "error"), [(0, 0.02), (0.3, 0.2)])
def test_the_surrogate_tells_signal_from_noise(noise, error):
    model, points = fitted(noise), np.random.default_rng(1).uniform(-1, 1, (50, 3))
    assert np.abs(model.predict(points)[0] - np.sin(3 * points[:, 0])).mean() < error
    assert model.noise**0.5 == pytest.approx(noise, abs=0.1)


def test_the_gradient_matches_finite_differences():
    model, offsets = fitted(0.1), np.array([0.3, -0.5, 0.2, 0.4, -0.1])
    numeric = approx_fprime(offsets, lambda at: model._misfit(at)[0], 1e-6)
    assert model._misfit(offsets)[1] == pytest.approx(numeric, rel=1e-2, abs=1e-2)


def test_expected_improvement():
    z = np.array([-5.0, -1.0, 0.0, 2.0])
    expected = 2 * (z * norm.cdf(z) + norm.pdf(z))
    assert np.exp(log_expected_improvement(-2 * z, np.full(4, 2.0), 0)) == pytest.approx(expected)
    hopeless = log_expected_improvement(np.array([100.0, 200.0]), np.ones(2), 0)
    assert -np.inf < hopeless[1] < hopeless[0]


def test_limit_step():
    drawn = limit_step(np.array([[4.0, 5.0], [1.1, 1.0]]), np.ones(2), radius=0.5)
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


def test_damping_keeps_noise_from_driving_it_to_the_bounds(monkeypatch):
    def share_on_bounds(seed):
        rng = np.random.default_rng(seed)

        def objective(trial):
            x = [trial.suggest_float(f"x{axis}", -1, 1) for axis in range(6)]
            return x[0] ** 2 + rng.normal(0, 0.2)

        study = run(GuidedSAOSampler(seed=seed, n_trials=30), objective, 30)
        return np.mean([abs(x) == 1 for t in study.trials[10:] for x in t.params.values()])

    damped = sum(map(share_on_bounds, range(6)))
    monkeypatch.setattr("samplers.guided.NOISE_DAMPING", 0)
    assert damped < 0.85 * sum(map(share_on_bounds, range(6)))


def test_a_long_study_feeds_the_surrogate_a_bounded_share():
    study = run(optuna.samplers.RandomSampler(seed=0), bowl, 300)
    trials = TrialIndex(study.direction)
    trials.update(study.trials)
    numbers = [result.trial.number for result in informative(trials)]
    assert len(numbers) <= 100
    assert numbers[0] == study.best_trial.number
    assert 299 in numbers
