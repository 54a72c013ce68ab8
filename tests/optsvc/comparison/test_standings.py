from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
from scipy import stats

from optsvc.comparison import significance
from optsvc.comparison.friedman import Ranking, rank
from optsvc.comparison.problem_runs import ProblemRuns, RunValues
from optsvc.comparison.significance import LEVEL, holm, stratified_p
from optsvc.comparison.standings import Standings
from optsvc.reports.standings import _speed


def problem(tried, sign=-1, **options):
    """`tried` has each sampler's values, [run, evaluation]."""
    runs = [
        RunValues(name, seed, np.array(values, float), np.ones(len(values)))
        for name, own in tried.items()
        for seed, values in enumerate(own)
    ]
    return ProblemRuns("p", "Loss", sign, len(runs[0].values), runs, **options)


@pytest.mark.parametrize(("problems", "samplers"), [(6, 3), (24, 8)])
def test_ranks_and_tests_agree_with_scikit_posthocs(problems, samplers):
    noise = np.random.default_rng(0).normal(size=(problems, samplers))
    merits = pd.DataFrame((noise + np.linspace(0, 3, samplers)).round(1))  # with ties
    ranking, ranks = rank(merits), stats.rankdata(-merits, axis=1)
    assert list(ranking.mean_ranks.sort_index()) == pytest.approx(ranks.mean(axis=0))
    spread = ((ranks.sum(axis=0) - ranks.mean() * problems) ** 2).sum()
    statistic = (samplers - 1) * spread / ((ranks - ranks.mean()) ** 2).sum()  # Conover (1999)
    assert ranking.p == pytest.approx(stats.chi2.sf(statistic, samplers - 1))
    differs = scikit_posthocs.posthoc_nemenyi_friedman(merits) <= LEVEL
    assert 0 < differs.sum().sum() < samplers * (samplers - 1)
    for a, b in combinations(merits, 2):
        low, high = sorted(ranking.mean_ranks[[a, b]])
        assert differs.loc[a, b] != any(x <= low and high <= y for x, y in ranking.groups())


def test_the_critical_difference_is_that_of_demsars_example():
    merits = pd.DataFrame(np.random.default_rng(0).random((14, 4)))
    assert rank(merits).critical_difference == pytest.approx(1.25, abs=0.005)
    assert Ranking(pd.Series([1, 1.5, 2.2, 4]), 0, 1).groups() == [(1, 1.5), (1.5, 2.2)]


def test_corrected_tests_agree_with_scikit_posthocs():
    runs = np.random.default_rng(0).normal(size=(4, 50)) + np.linspace(0, 0.8, 4)[:, None]
    theirs = scikit_posthocs.posthoc_mannwhitney(runs.round(1), p_adjust="holm").to_numpy()
    pairs = list(combinations(range(4), 2))
    ours = holm([stratified_p([(runs[a].round(1), runs[b].round(1))]) for a, b in pairs])
    assert ours == pytest.approx([theirs[pair] for pair in pairs])


def test_the_test_over_problems_counts_every_way_to_deal_the_runs(monkeypatch):
    rng = np.random.default_rng(0)
    samples = [(rng.integers(2, 9, n), rng.integers(0, 7, m)) for n, m in [(3, 3), (2, 4), (3, 3)]]
    ranks = [stats.rankdata(np.concatenate(sample)) for sample in samples]
    ranks = [(each - each.mean(), len(a)) for each, (a, _) in zip(ranks, samples, strict=True)]
    sums = np.sum(list(product(*(list(map(sum, combinations(*each))) for each in ranks))), axis=1)
    assert stratified_p(samples) == pytest.approx(np.mean(np.abs(sums) >= abs(sums[0])))
    exact = stratified_p(samples * 2)
    monkeypatch.setattr(significance, "MOST_FOR_EXACT", 0)
    assert stratified_p(samples * 2) == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize(("problems", "samplers", "seeds"), [(4, 2, 4), (8, 3, 1)])
def test_equal_samplers_are_rarely_called_different(problems, samplers, seeds):
    rng, names, alarms = np.random.default_rng(0), list("abc"[:samplers]), []
    for draw in rng.lognormal(size=(150, problems, samplers, seeds, 5)):
        found = Standings([problem(dict(zip(names, own, strict=True))) for own in draw], names)
        alarms.append(found.ranks_differ or any(p.differs for p in found.pairs + found.speed_pairs))
    assert np.mean(alarms) <= LEVEL + 2 * np.sqrt(LEVEL / len(alarms))


def test_the_fastest_need_not_end_best_and_each_problem_has_its_direction():
    luck = np.arange(5)[:, None] / 100
    tried = {
        "hare": luck + np.array([3, 2, 2]),
        "tortoise": luck + np.array([9, 8, 1]),
        "idle": luck + np.full(3, 9),
    }
    turned = {name: -own for name, own in tried.items()}
    problems = [problem(tried), problem(turned, sign=1), problem({"hare": tried["hare"]})]
    standings = Standings(problems, list(tried))
    assert standings.ranking.mean_ranks.to_dict() == {"tortoise": 1, "hare": 2, "idle": 3}
    assert standings.wins_ties_losses("hare", "tortoise") == (0, 0, 2)
    assert all(pair.differs for pair in standings.pairs)
    assert Standings([problem(tried, given_target=2.5)], list(tried)).fastest == "hare"


def test_evaluations_to_a_target_count_the_runs_that_fall_short():
    runs = problem(
        {"a": [[5, 1, 1], [np.nan, 4, 2], [4, 4, 4]], "b": [[np.nan] * 3]}, given_target=2
    )
    assert list(runs.reaching().loc["a"]) == [2, 3, (2 + 3 + 3) / 2]
    assert list(runs.final_values().loc["a"]) == pytest.approx(
        [3, 7 / 3, np.std([1, 2, 4], ddof=1), 2]
    )
    assert runs.reaching().loc["b", ["median", "expected"]].isna().all()
    assert runs.final_values().loc["b", ["mean", "median"]].isna().all()


def test_a_leader_that_another_outruns_is_not_called_fastest():
    def reaching(order):
        runs = {n: [[1] * (order.index(n) + 1) + [0] * (5 - order.index(n))] * 10 for n in "ABCDE"}
        return problem(runs, given_target=0.5)

    standings = Standings([reaching("BACDE")] * 7 + [reaching("ACDEB")] * 3, list("ABCDE"))
    assert standings.fastest == "A" and "slower than B" in _speed(standings)
