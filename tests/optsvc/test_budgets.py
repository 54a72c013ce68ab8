"""Budgets in epochs and in time."""

import json
from datetime import datetime, timedelta
from itertools import permutations

import pytest

import optsvc
from objectives.errors import InputError
from optsvc.api.tuning import conclude
from optsvc.comparison.designs import sampler_runs
from optsvc.config.study_file import read_study
from optsvc.display.reporters import LogReporter
from tests.optsvc.studies import complete, execute, open_study, result, take, user_study

REPORTING = """
x = trial.suggest_float("x", -5, 5)
for epoch in range({epochs}):
    trial.report(x**2, epoch)
return x**2
"""


def without_trials(folder, epochs=10, **search):
    user_study(folder, REPORTING.format(epochs=epochs), **search)
    path = folder / "study.toml"
    path.write_text(path.read_text(encoding="utf-8").replace("trials = 5", ""), encoding="utf-8")
    return read_study(path)


def spending(db, file, **changes):
    study = complete(db, file, **changes).progress
    return study.state, study.evaluated, study.epochs


def test_epochs_end_a_study_and_count_across_resumes(db, tmp_path):
    file = without_trials(tmp_path, epoch_budget=35)
    assert spending(db, file) == spending(db, file) == ("finished", 4, 40)
    assert spending(db, file, epoch_budget=100, trials=6) == ("finished", 6, 60)
    assert spending(db, file, epoch_budget=450) == ("finished", 45, 450)


def test_a_trial_that_reports_nothing_costs_one_epoch(sqlite, tmp_path):
    assert spending(sqlite, without_trials(tmp_path, 0, epoch_budget=3)) == ("finished", 3, 3)


def test_the_schedule_follows_the_budget(sqlite, tmp_path):
    file = without_trials(tmp_path, epoch_budget=120, sampler="guided-sao")
    groups = [trial.user_attrs["group"] for trial in complete(sqlite, file).trials]
    # In a search of 60 trials, all of the first twelve but one would explore.
    assert [groups[first : first + 3].count("exploit") for first in (0, 3, 6, 9)] == [0, 1, 1, 2]


@pytest.mark.parametrize("budget", [{"epoch_budget": 35}, {"time_budget": "35m"}])
def test_workers_begin_no_more_trials_than_the_rest_will_pay_for(db, tmp_path, budget):
    def finish(lease):
        trial = result(lease, 1.0)
        trial.intermediate_values = dict.fromkeys(range(10), 1.0)
        trial.datetime_start = datetime(2020, 1, 1)
        trial.datetime_complete = trial.datetime_start + timedelta(minutes=10)
        assert db.finish(lease, trial)
        return db.progress([study.uid])[0]

    study = open_study(db, without_trials(tmp_path, **budget))
    assert finish(take(db, study, "first")).expected == 4
    *leases, refused = (take(db, study, worker) for worker in "abcd")
    assert all(leases) and refused is None and not db.progress([study.uid])[0].has_room
    assert [finish(lease).state for lease in leases] == ["open", "open", "finished"]


def test_a_trial_that_runs_out_of_time_spends_the_budget_too(db, tmp_path):
    study = open_study(db, without_trials(tmp_path, time_budget=60))
    take(db, study, "slow")
    execute(db, "UPDATE optsvc_leases SET claimed = claimed - 90")
    db.release("slow", failure="it ran past trial_time_limit")
    [after] = db.progress([study.uid])
    assert after.seconds >= 90 and not after.can_go_on


def test_trials_that_always_lose_their_workers_spend_the_budget(db, tmp_path):
    study = open_study(db, without_trials(tmp_path, time_budget=60))
    lease = take(db, study, "first")
    assert db.finish(lease, result(lease, 1.0))
    for worker in "abc":
        take(db, study, worker)
        execute(db, "UPDATE optsvc_leases SET claimed = claimed - 90")
        db.release(worker, death="was killed")
    [after] = db.progress([study.uid])
    assert (after.abandoned, after.state) == (1, "finished")


@pytest.mark.parametrize(
    ("old", "new"), [*permutations([{"trials": 9}, {"epoch_budget": 35}, {"time_budget": 60}], 2)]
)
def test_a_running_study_is_never_left_without_a_budget(sqlite, tmp_path, old, new):
    file = without_trials(tmp_path)
    study = open_study(sqlite, file, **old)
    sqlite.beat([("a", 0, None)])
    take(sqlite, study, "a")
    after = open_study(sqlite, file, **new)
    assert (after.spec, after.budget) == (study.spec, study.budget)


@pytest.mark.parametrize(
    ("written", "flags", "limit"),
    [({}, {}, None), ({}, {"trials": 7}, 7), ({"epoch_budget": 10}, {}, 5)],
)
def test_a_flag_replaces_a_files_trials_unless_both_were_meant(tmp_path, written, flags, limit):
    user_study(tmp_path, **written)
    storage, lines = tmp_path / "db", []
    where = {"storage": storage, "detach": True, "reporter": LogReporter(lines.append)}
    optsvc.tune(tmp_path / "study.toml", epoch_budget=1000, **where, **flags)
    [row] = optsvc.status(storage=storage).study_rows
    assert (row["budget"], row["epoch_budget"]) == (limit, 1000)
    assert any("replaces the study file's trials = 5" in line for line in lines) == (limit is None)


def test_a_comparison_says_that_it_ignores_a_budget(tmp_path):
    user_study(tmp_path, time_budget="1h")
    lines = []
    where = {"storage": tmp_path / "db", "out": tmp_path / "out", "detach": True}
    optsvc.compare(tmp_path / "study.toml", seeds=1, reporter=LogReporter(lines.append), **where)
    assert any("ignores time_budget: each search gets 5 whole trials" in line for line in lines)


def test_what_was_spent_is_told(sqlite, tmp_path):
    file, lines = without_trials(tmp_path, epoch_budget=25), []
    done = conclude(
        complete(sqlite, file), file.code, tmp_path / "out", LogReporter(lines.append), ""
    )
    assert "The search took 3 trials, 30 of 25 epochs." in lines
    assert "They spent 30 of 25 epochs." in done.report.read_text(encoding="utf-8")
    written = json.loads((done.folder / "result.json").read_text(encoding="utf-8"))
    [row] = optsvc.status(storage=sqlite.secret_url).study_rows
    assert written["spent"].items() <= row.items()
    assert (row["epochs"], row["epoch_budget"], row["budget"]) == (30, 25, None)


def test_a_comparison_counts_trials(tmp_path):
    runs = sampler_runs(without_trials(tmp_path, epoch_budget=25), ["sao"], 2)
    assert {(p.spec.search.trials, p.spec.search.epoch_budget) for p in runs} == {(40, None)}
    assert all("compare40" in problem.spec.name for problem in runs)


@pytest.mark.parametrize("wrong", [{"epoch_budget": 0}, {"time_budget": "soon"}])
def test_a_wrong_budget_is_named(tmp_path, wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        user_study(tmp_path, **wrong)
