import numpy as np
import optuna
import pytest
from scipy import stats

from optsvc.comparison.significance import (
    LEVEL,
    compare_pairs,
    fewest_seeds,
    holm,
    rank_sum_p,
    superiority,
)
from optsvc.config.sampling import make_sampler


def final_value(sampler, seed, trials=12):
    study = optuna.create_study(sampler=make_sampler(sampler, seed=seed, n_trials=trials))
    study.optimize(lambda t: (t.suggest_float("x", -5, 5) - 1) ** 2, n_trials=trials)
    return -study.best_value


def is_within_level(alarms):
    return stats.binomtest(sum(alarms), len(alarms), LEVEL, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize("groups", [2, 4])
def test_a_sampler_is_rarely_called_different_from_itself(own_runs, groups):
    rng = np.random.default_rng(0)
    draws = [rng.choice(own_runs, (groups, 7), replace=False) for _ in range(300)]
    alarms = [any(p.differs for p in compare_pairs(dict(enumerate(draw)))) for draw in draws]
    assert np.mean(alarms) <= LEVEL


def test_neighbouring_seeds_are_as_alike_as_any(own_runs):
    pairs = [compare_pairs(dict(enumerate(draw)))[0] for draw in own_runs.reshape(-1, 2, 5)]
    assert is_within_level([pair.differs for pair in pairs])


@pytest.fixture(scope="module")
def own_runs():
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return np.array([final_value("sao", seed) for seed in range(200)])


@pytest.mark.parametrize("sizes", [(4, 4), (10, 10), (3, 9)])
def test_without_ties_it_agrees_with_scipy(sizes):
    rng = np.random.default_rng(1)
    a, b = rng.normal(0.8, 1, sizes[0]), rng.normal(0, 1, sizes[1])
    expected = stats.mannwhitneyu(a, b, method="exact")
    assert rank_sum_p(a, b) == pytest.approx(expected.pvalue)
    assert superiority(a, b) == pytest.approx(expected.statistic / (len(a) * len(b)))


def test_with_ties_it_agrees_with_trying_every_split():
    a, b = np.array([1, 2, 2, 3, 3.0]), np.array([-np.inf, -np.inf, 1, 1, 2])
    expected = stats.mannwhitneyu(a, b, method=stats.PermutationMethod(n_resamples=np.inf))
    assert rank_sum_p(a, b) == pytest.approx(expected.pvalue)
    assert rank_sum_p(np.zeros(3), np.ones(3)) == pytest.approx(0.1)
    assert rank_sum_p(np.full(50, -np.inf), np.full(50, -np.inf)) == 1


def test_many_seeds_still_find_a_shift_and_only_a_shift():
    values = np.linspace(0, 1, 60)
    assert rank_sum_p(values, values + 0.3) < 0.001
    assert rank_sum_p(values, values + 0.001) > 0.5


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.8]) == [1, 1]
    assert holm([]) == []


@pytest.mark.parametrize(("samplers", "seeds"), [(2, 4), (3, 5), (4, 5), (8, 7)])
def test_the_fewest_seeds_are_the_first_that_can_show_a_difference(samplers, seeds):
    def separated(count):
        return compare_pairs({n: n + np.linspace(0, 0.5, count) for n in range(samplers)})

    assert fewest_seeds(samplers) == seeds
    assert all(pair.differs and pair.ahead > pair.behind for pair in separated(seeds))
    assert not any(pair.differs for pair in separated(seeds - 1))
