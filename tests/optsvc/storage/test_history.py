"""What a trial costs as a study grows, and whose trials count in it."""

import optuna
import pytest
from optuna.distributions import FloatDistribution
from optuna.trial import create_trial

from optsvc.storage.store import History
from optsvc.workers import publisher
from optsvc.workers.study_copy import StudyCopy
from tests.optsvc.crowding import add_finished_studies, copy_first_trial
from tests.optsvc.studies import (
    complete,
    execute,
    open_study,
    result,
    states,
    stock,
    take,
    user_study,
    work,
)


def cost_of_a_trial(db, study, history):
    """SQLite's steps, or the rows that PostgreSQL reads. With a look for work and for progress."""

    def one_trial():
        db.choose_study("a", db.ongoing("a"))
        lease, _ = db.claim(study.uid, "a", history)
        db.finish(lease, result(lease, 1.0))
        db.progress([study.uid])

    def rows_read():
        execute(db, "SELECT pg_stat_force_next_flush()")
        indexed = "SELECT SUM(idx_tup_read) FROM pg_stat_user_indexes"
        return int(execute(db, f"SELECT SUM(seq_tup_read) + ({indexed}) FROM pg_stat_user_tables"))

    for _ in range(3):  # the first read the history, and pass over what has been deleted
        one_trial()
    history.changed.clear()
    steps = []
    if db._db.is_sqlite:
        with db._db.engine.connect() as connection:
            connection.connection.set_progress_handler(lambda: steps.append(1), 1)
    before = 0 if db._db.is_sqlite else rows_read()
    one_trial()
    assert len(history.changed) == 2  # the last trial and this one
    cost = len(steps) if db._db.is_sqlite else rows_read() - before
    db.close()
    return cost


def test_a_trial_costs_no_more_among_many_trials_and_studies(db, tmp_path):
    file = user_study(tmp_path, sampler="random")
    copy_first_trial(db, complete(db, file, seed=1, trials=1).progress, 1000)
    if not db._db.is_sqlite:  # as PostgreSQL does by itself. It then takes the next study as empty
        execute(db, "ANALYZE")
    complete(db, file, trials=1)
    study = open_study(db, file, trials=10_000)
    few = cost_of_a_trial(db, study, History(study.uid))
    take(db, study, "stranded")
    copy_first_trial(db, study, 2000)
    add_finished_studies(db, file, 100)
    assert 0 < cost_of_a_trial(db, study, History(study.uid)) < 1.2 * few


def test_each_step_of_a_curve_is_sent_once(sqlite, tmp_path, monkeypatch):
    monkeypatch.setattr(publisher, "CURVE_SECONDS", 0)
    body = "for step in range(20):\n    trial.report(1000.5 + step, step)\nreturn 1"
    stored = complete(sqlite, user_study(tmp_path, body, trials=1))
    assert stored.best.intermediate_values == {step: 1000.5 + step for step in range(20)}
    sent = execute(sqlite, "SELECT GROUP_CONCAT(gains) FROM optsvc_changes")
    assert [sent.count(f": {1000.5 + step}") for step in range(20)] == [1] * 20


def test_a_report_does_not_copy_the_curve(sqlite, tmp_path):
    study = open_study(sqlite, user_study(tmp_path))
    local = StudyCopy(study.uid, study.name, [optuna.study.StudyDirection.MINIMIZE], {})
    lease, _ = sqlite.claim(study.uid, "a", local.history)
    local.begin(lease.number)
    curve = local.trials[0].intermediate_values
    optuna.Trial(local.study, lease.trial_id).report(1.0, 0)
    assert local.trials[0].intermediate_values is curve
    assert (curve, local.history.trials[0].intermediate_values) == ({0: 1.0}, {})


def test_trials_of_another_program_neither_win_nor_spend_nor_steer(db, tmp_path):
    body = """
        seen = [t.value for t in trial.study.trials if t.value is not None]
        assert min(seen, default=0) >= 0 and (not seen or trial.study.best_value == min(seen))
        return trial.suggest_float("x", 0, 1)
    """
    file = user_study(tmp_path, body)
    own = complete(db, file, trials=1).best
    study = open_study(db, file, trials=4)
    theirs = stock(db, study.name)
    db.release(take(db, study, "hands it back").worker)
    theirs.optimize(lambda trial: trial.suggest_float("y", -9, -8), n_trials=1)  # takes that one
    space = {"x": FloatDistribution(0, 1)}
    theirs.add_trial(
        create_trial(value=-5.66, params=own.params, distributions=space, user_attrs=own.user_attrs)
    )
    theirs.ask()
    theirs.enqueue_trial({"x": 0.0}, user_attrs={"from": "stock"})
    work(db, file.code)
    notes = []
    db._reporter.note = notes.append
    stored = db.load(study.name)
    assert [trial.number for trial in stored.trials] == [0, 4, 5, 6]
    assert states(stored.trials) == ["COMPLETE"] * 4
    assert (stored.best.user_attrs["from"], stored.progress.best) == ("stock", 0)
    assert (stored.progress.state, stored.progress.waiting) == ("finished", 0)
    assert notes == [f"Study {study.name}: leaving out the trials of another program (3)."]
    assert states(theirs.trials)[1:4] == ["COMPLETE", "COMPLETE", "RUNNING"]


def test_a_value_told_from_outside_gives_way_to_the_result(db, tmp_path):
    study = open_study(db, user_study(tmp_path))
    lease = take(db, study, "a")
    stock(db, study.name).tell(lease.number, -5.66)
    assert db.finish(lease, result(lease, 1.0))
    assert stock(db, study.name).best_value == db.load(study.name).best.value == 1


def test_an_enqueued_trial_keeps_its_attributes_and_is_skipped_if_it_exists(db, tmp_path):
    body = """
        for n in 1, __import__("numpy").int64(1):
            trial.study.enqueue_trial({"x": 0.5, "n": n}, {"by": trial.number}, skip_if_exists=True)
        if trial.number == 1:
            trial.study.enqueue_trial({"x": 0.25})
            trial.study.enqueue_trial({"x": 0.25})
        return trial.suggest_float("x", 0, 1)
    """
    stored = complete(db, user_study(tmp_path, body, trials=6))
    trials = stock(db, stored.spec.name).trials
    assert trials == stored.trials and trials[1].user_attrs["by"] == 0
    assert [trial.value for trial in trials if trial.value in (0.5, 0.25)] == [0.5, 0.25, 0.25]


@pytest.mark.parametrize("skips", [True, False])
def test_two_workers_enqueue_the_same_point_at_once(db, tmp_path, skips):
    study = open_study(db, user_study(tmp_path))
    begun = []
    for worker, params in {"a": {"x": 1, "y": 2}, "b": {"y": 2, "x": 1}}.items():
        local = StudyCopy(study.uid, study.name, [optuna.study.StudyDirection.MINIMIZE], {})
        lease, _ = db.claim(study.uid, worker, local.history)
        local.begin(lease.number)
        local.study.enqueue_trial(params, skip_if_exists=skips)
        begun.append((lease, local.take_requests()))
    for lease, requests in begun:
        db.finish(lease, result(lease, 1.0), requests=requests)
    assert db.progress()[0].waiting == (1 if skips else 2)


def test_an_objective_sees_the_attributes_that_others_give_the_study(sqlite, tmp_path):
    body = f"""
        storage = "sqlite:///" + {sqlite.shown_url!r}
        elsewhere = optuna.load_study(study_name=None, storage=storage)
        elsewhere.set_user_attr("theirs", 1), elsewhere.set_user_attr("own", 0)
        trial.study.set_user_attr("own", 2)
        return trial.study.user_attrs["theirs"] + trial.study.user_attrs["own"]
    """
    assert complete(sqlite, user_study(tmp_path, body, trials=1)).best.value == 3
