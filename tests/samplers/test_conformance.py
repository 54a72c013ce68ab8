"""What our samplers do beyond the shipped contract, whatever an Optuna user asks of them."""

import copy
import math
import multiprocessing
import runpy
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import optuna
import pytest
from optuna.trial import TrialState

from samplers import SAOSampler
from samplers.testing.studies import bowl, configurations, grid, in_flight, mixed, run
from tests.samplers.studies import ALL, DUAL, GRID, TEXTBOOK, work_on_each


@pytest.fixture(params=ALL)
def kind(request):
    return request.param


def states(study):
    return [trial.system_attrs["population"] for trial in study.trials]


@pytest.mark.parametrize("running", [1, 12], ids=["one worker", "more workers than members"])
@pytest.mark.parametrize("kind", ALL + DUAL)
def test_beats_random_search(kind, running):
    def late_values(build):
        studies = [in_flight(build(seed=seed), bowl, 60, running) for seed in range(2)]
        return np.median([trial.value for study in studies for trial in study.trials[-15:]])

    ours = late_values(partial(kind, n_trials=60, population_size=6))
    assert ours < late_values(optuna.samplers.RandomSampler) / 2


@pytest.mark.parametrize(
    "miss",  # below 1 on a quarter of the range
    [
        lambda t: 2 * (t.suggest_categorical("p", list("abcd")) != "c"),
        lambda t: abs(t.suggest_int("p", 0, 19) - 14) / 2.5,
        lambda t: abs(t.suggest_float("p", 0, 1.9, step=0.1) - 0.5) / 0.25,
        lambda t: abs(math.log10(t.suggest_float("p", 1e-8, 1, log=True)) + 6),
    ],
    ids=["categorical", "integer", "stepped", "log"],
)
def test_every_kind_of_parameter_is_searched(kind, miss):
    def objective(trial):
        trial.set_user_attr("near", miss(trial) < 1)
        return 5 * miss(trial) + trial.suggest_float("x", 0, 1) ** 2

    samplers = [kind(seed=seed, n_trials=40, population_size=8) for seed in range(4)]
    late = [trial for sampler in samplers for trial in run(sampler, objective, 40).trials[-12:]]
    assert np.mean([trial.user_attrs["near"] for trial in late]) > 0.5


def test_a_conditional_parameter_is_searched(kind):
    def objective(trial):
        if trial.suggest_categorical("branch", ["a", "b"]) == "a":
            return 1 + trial.suggest_float("x", 0, 1)
        return abs(trial.suggest_float("y", 0, 1) - 0.7)

    study = run(kind(seed=0, n_trials=60), objective, 60)
    assert np.median([trial.value for trial in study.trials[-15:]]) < 0.1


@pytest.mark.parametrize("trouble", ["fail", "prune", "infinite", "infeasible"])
def test_keeps_away_from_trouble(kind, trouble):
    def objective(trial):
        value = bowl(trial)
        if trial.params["x"] > 0:
            return value
        if trouble == "prune":
            trial.report(-100.0, step=0)  # better than any finished trial, and not to be believed
            raise optuna.TrialPruned
        trial.set_constraint("side", 1.0)
        return {"fail": math.nan, "infinite": math.inf, "infeasible": -100.0}[trouble]

    study = run(kind(seed=0, n_trials=40), objective, 40)
    assert np.mean([trial.params["x"] > 0 for trial in study.trials[-15:]]) > 0.7


def test_an_enqueued_trial_joins_the_population(kind):
    study = optuna.create_study(sampler=kind(seed=0, n_trials=30, population_size=5))
    study.enqueue_trial({"x": 3.0, "y": -2.0})
    study.enqueue_trial({"x": -4.0})
    study.optimize(lambda trial: 0.0 if bowl(trial) == 0 else 1 + bowl(trial), 30)
    assert study.trials[1].params["x"] == -4
    assert [trial.user_attrs["generation"] for trial in study.trials[:6]] == [0] * 5 + [1]
    assert np.median([trial.value for trial in study.trials[-8:]]) < 3


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_a_retry_keeps_its_place_and_uses_no_turn(kind):
    study = run(kind(seed=0, population_size=4), bowl, 6)
    dying = study.ask()
    dying.suggest_float("x", -5, 5)
    optuna.storages.RetryHeartbeatStaleTrialCallback()(
        study, study.tell(dying, state=TrialState.FAIL)
    )
    study.optimize(bowl, 3)
    stored = states(study)
    assert stored[7] == stored[6]
    assert study.trials[7].params["y"] == pytest.approx(5 * stored[6]["position"]["y"][0])
    assert [(state["generation"], state["slot"]) for state in stored[7:]] == [
        (1, 2),
        (1, 3),
        (2, 0),
    ]


def test_no_repeats_in_a_conditional_space(kind):
    def objective(trial):
        if trial.suggest_categorical("branch", ["a", "b"]) == "a":
            return trial.suggest_int("x", 0, 4)
        return trial.suggest_int("y", 0, 6)

    assert len(set(configurations(run(kind(seed=0), objective, 12)))) == 12


@pytest.mark.parametrize("state", [TrialState.FAIL, TrialState.PRUNED])
def test_a_trial_stopped_between_suggestions_rules_nothing_out(kind, state):
    study = optuna.create_study(sampler=kind(seed=0))
    stopped = study.ask()
    stopped.suggest_int("n", 1, 4)
    study.tell(stopped, state=state)
    study.optimize(grid, 24)
    assert len(set(configurations(study)[1:])) == 24


def test_threads_do_not_repeat_each_other(kind):
    study = optuna.create_study(sampler=kind(seed=0, search_space=GRID))
    study.optimize(grid, 24, n_jobs=4)
    assert len(set(configurations(study))) == 24


@pytest.mark.parametrize("seed", range(4))
def test_workers_in_lockstep_do_not_repeat_each_other(kind, seed):
    """Each sees the other on its choice, and both make for the one other configuration."""
    in_step = threading.Barrier(2, timeout=60)

    class Lockstep(optuna.storages.InMemoryStorage):
        def set_trial_system_attr(self, *attribute):
            with suppress(threading.BrokenBarrierError):
                in_step.wait()
            super().set_trial_system_attr(*attribute)
            with suppress(threading.BrokenBarrierError):
                in_step.wait()

    storage, space = Lockstep(), {"n": optuna.distributions.IntDistribution(0, 1)}
    optuna.create_study(storage=storage, study_name="s")

    def choose(_):
        sampler = kind(seed=seed, search_space=space)
        trial = optuna.load_study(study_name="s", storage=storage, sampler=sampler).ask(space)
        in_step.abort()
        return trial.params["n"]

    with ThreadPoolExecutor(2) as threads:
        assert set(threads.map(choose, range(2))) == {0, 1}


def test_goes_on_searching_past_its_budget(kind):
    study = run(kind(seed=0, n_trials=10), bowl, 50)
    assert len(set(configurations(study))) == 50
    assert study.best_trial.number >= 10


def test_hyperband_does_not_split_the_population(kind):
    pruner = optuna.pruners.HyperbandPruner(max_resource=9)

    def objective(trial):
        trial.should_prune()
        return mixed(trial)

    plain, bracketed = (run(kind(seed=0), objective, 15, pruner=p) for p in (None, pruner))
    assert configurations(bracketed) == configurations(plain)


def test_a_copied_study_goes_on_as_the_original_does(kind):
    source, target = optuna.storages.InMemoryStorage(), optuna.storages.InMemoryStorage()
    original = run(kind(seed=2, n_trials=20), mixed, 9, storage=source, study_name="s")
    optuna.create_study(storage=target).optimize(bowl, 2)  # so that the trial ids differ
    optuna.copy_study(from_study_name="s", from_storage=source, to_storage=target)
    twin = optuna.load_study(
        study_name="s", storage=target, sampler=copy.deepcopy(original.sampler)
    )
    for study in (original, twin):
        study.optimize(mixed, 8)
    assert configurations(twin) == configurations(original)


def test_one_sampler_can_serve_one_study_after_another(kind):
    sampler = kind(seed=0, population_size=4)
    run(sampler, bowl, 8)
    fresh = run(kind(seed=0, population_size=4), mixed, 10)
    assert configurations(run(sampler, mixed, 10)) == configurations(fresh)


def test_a_longer_budget_keeps_the_population_size(kind):
    study = run(kind(seed=0, n_trials=25), bowl, 7)
    size = study.sampler.default_size(25)
    study.sampler = kind(seed=0, n_trials=400)
    study.optimize(bowl, 4)
    assert [state["slot"] for state in states(study)] == [n % size for n in range(11)]


@pytest.mark.parametrize(
    ("kind", "explorers"),
    [(SAOSampler, [4, 4, 5, 6, 7]), *((kind, [4, 3, 2, 2, 1]) for kind in DUAL)],
)
def test_group_sizes_follow_the_schedule(kind, explorers):
    labels = [t.user_attrs for t in run(kind(n_trials=40, population_size=8), bowl, 40).trials]
    counts = Counter(label["generation"] for label in labels if label["group"] == "explore")
    assert [counts[generation] for generation in range(5)] == explorers


@pytest.mark.parametrize("kind", TEXTBOOK)
def test_the_textbook_algorithm_is_the_default(kind):
    textbook, dual = (run(kind(seed=0, dual_population=flag), bowl, 15) for flag in (False, True))
    assert all("group" not in trial.user_attrs for trial in textbook.trials)
    assert configurations(textbook) != configurations(dual)


def test_sao_has_two_groups_unless_it_is_told_otherwise():
    usual, dual, single = (
        run(SAOSampler(seed=0, dual_population=flag), bowl, 25) for flag in (None, True, False)
    )
    assert configurations(usual) == configurations(dual) != configurations(single)
    assert all("group" not in trial.user_attrs for trial in single.trials)
    with pytest.raises(ValueError, match="true or false, not 'false'"):
        SAOSampler(dual_population="false")


@pytest.mark.parametrize("option", [{"population_size": 2}, {"n_trials": 0}, {"seed": 1.5}])
def test_bad_options_are_named(kind, option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must be a whole number"):
        kind(**option)


def test_state_of_another_version_is_refused():
    study = optuna.create_study(sampler=SAOSampler())
    study.add_trial(optuna.create_trial(value=0, system_attrs={"population": {"version": 2}}))
    with pytest.raises(ValueError, match="version 2"):
        study.optimize(bowl, 1)


def test_processes_resume_exactly_and_share_a_grid(tmp_path):
    """One test, since starting the processes is most of its cost."""
    url = f"sqlite:///{tmp_path}/studies.db?timeout=120"
    for kind in ALL:
        for objective in (mixed, grid):
            optuna.create_study(storage=url, study_name=f"{kind.__name__} {objective.__name__}")
    work_on_each(url, ALL, mixed, 8)
    with ProcessPoolExecutor(3, multiprocessing.get_context("spawn")) as pool:
        jobs = [pool.submit(work_on_each, url, ALL, grid, 6, GRID) for _ in range(3)]
        jobs.append(pool.submit(work_on_each, url, ALL, mixed, 10))
        for job in jobs:
            job.result()
    for kind in ALL:
        resumed = optuna.load_study(storage=url, study_name=f"{kind.__name__} mixed")
        unbroken = run(kind(seed=0, n_trials=18), mixed, 18)
        assert (configurations(resumed), states(resumed)) == (
            configurations(unbroken),
            states(unbroken),
        )
        shared = optuna.load_study(storage=url, study_name=f"{kind.__name__} grid")
        assert len(set(configurations(shared))) == 18


def test_the_package_stands_alone():
    code = "import sys, samplers; print({'torch', 'pandas', 'objectives'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_example_finds_its_optimum():
    example = Path(__file__).parents[2] / "examples" / "plain_study.py"
    assert runpy.run_path(str(example), run_name="__main__")["study"].best_value < 0.05
