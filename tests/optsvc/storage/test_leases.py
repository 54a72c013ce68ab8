import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta

import optuna

from optsvc.storage.progress import MOST_DEATHS
from optsvc.storage.store import Store
from tests.optsvc.cli import wait_for
from tests.optsvc.studies import execute, open_study, result, states, stock, take, user_study, work


def race(storage, study, workers=6):
    def drain(worker):
        db, taken = Store(storage), []
        while lease := take(db, study, worker):
            assert db.finish(lease, result(lease, 1.0))
            taken.append(lease.trial_id)
        db.close()
        return taken

    with ThreadPoolExecutor(workers) as pool:
        return [each for taken in pool.map(drain, "abcdef") for each in taken]


def test_no_waiting_trial_is_claimed_twice(db, storage, tmp_path):
    study = open_study(db, user_study(tmp_path, trials=60))
    queue = stock(db, study.name)
    for index in range(60):
        queue.enqueue_trial({"x": index / 100})
    taken = race(storage, study)
    assert len(taken) == len(set(taken)) == 60 == len(queue.trials)


def test_the_budget_is_exact_under_a_race_and_after_each_resume(db, storage, tmp_path):
    file = user_study(tmp_path)
    for trials, expected in (20, 20), (20, 20), (27, 27), (10, 27):
        study = open_study(db, file, trials=trials)
        race(storage, study)
        assert [trial.number for trial in stock(db, study.name).trials] == list(range(expected))


def test_a_claim_or_a_result_sent_twice_counts_once(db, tmp_path):
    study = open_study(db, user_study(tmp_path))
    lease = take(db, study, "a")
    assert take(db, study, "a") == lease
    assert db.finish(lease, result(lease, 1.0))
    assert not db.finish(lease, result(lease, 2.0))
    db.release("a", "died")
    assert [(t.state.name, t.value) for t in stock(db, study.name).trials] == [("COMPLETE", 1.0)]


def test_a_worker_given_up_for_dead_keeps_its_result_if_it_is_first(db, tmp_path):
    study = open_study(db, user_study(tmp_path, trials=2))
    slow = take(db, study, "slow")
    db.release("slow", "stopped answering")
    other = take(db, study, "other")
    assert other.trial_id == slow.trial_id
    assert db.publish(other, result(other, None, x=2.0), None)
    assert not db.publish(slow, result(slow, None, x=3.0), None)
    assert db.finish(slow, result(slow, 9.0, x=3.0))
    assert not db.finish(other, result(other, 4.0, x=2.0))
    assert [(t.params, t.value) for t in stock(db, study.name).trials] == [({"x": 3.0}, 9.0)]
    assert take(db, study, "slow").trial_id != slow.trial_id


def test_a_late_result_for_a_waiting_trial_is_valid_to_optuna(db, tmp_path):
    study = open_study(db, user_study(tmp_path))
    slow = take(db, study, "slow")
    db.release("slow", "stopped answering")
    assert db.finish(slow, result(slow, 9.0))
    copy = optuna.create_study()
    copy.add_trials(stock(db, study.name).trials)  # as the report's importance does
    assert copy.best_value == 9


def test_a_lost_trial_runs_again_with_its_number_and_parameters(db, tmp_path):
    file = user_study(tmp_path, trials=3)
    study = open_study(db, file)
    lease = take(db, study, "a")
    begun = result(lease, None, x=1.5)
    begun.intermediate_values[0] = 7.0
    db.publish(lease, begun, None)
    db.release("a", "died")
    work(db, file.code)
    trials = stock(db, study.name).trials
    assert states(trials) == ["COMPLETE"] * 3
    assert (trials[0].value, trials[0].intermediate_values) == (2.25, {})


def test_a_trial_that_keeps_losing_workers_is_abandoned_at_no_cost(db, tmp_path):
    file = user_study(tmp_path, trials=2)
    study = open_study(db, file)
    for death in [None] * 5 + ["was killed"] * MOST_DEATHS:  # handing back is not a death
        assert db.progress()[0].failed == 0
        take(db, study, "a")
        db.release("a", death)
    work(db, file.code)
    stored = db.load(study.name)
    assert states(stored.trials) == ["FAIL", "COMPLETE", "COMPLETE"]
    assert "was killed" in stored.failures()
    assert len(stored.evaluated) == stored.progress.evaluated == 2


def test_silence_is_noticed_even_without_a_first_heartbeat(db, tmp_path, monkeypatch):
    study = open_study(db, user_study(tmp_path))
    monkeypatch.setenv("OPTSVC_GRACE_SECONDS", "3600")
    db.beat([("alive", 1, "cpu")])
    monkeypatch.setenv("OPTSVC_GRACE_SECONDS", "1")
    db.beat([("fell silent", 2, None)])
    for worker in "alive", "fell silent", "never beat":
        take(db, study, worker)
    time.sleep(1.1)
    assert set(wait_for(lambda: db.silent_workers())) == {"fell silent", "never beat"}
    [live] = db.live_workers()
    assert (live["worker"], live["study"], live["trial"]) == ("alive", study.name, 0)
    db.release_silent(["alive", "fell silent", "never beat"])
    assert (db.progress()[0].running, db.progress()[0].waiting, db.silent_workers()) == (1, 2, [])
    # Each comes back and claims before its next heartbeat, and another acts on its old list.
    monkeypatch.setenv("OPTSVC_GRACE_SECONDS", "3600")
    take(db, study, "fell silent"), take(db, study, "never beat")
    db.release_silent(["fell silent", "never beat"])
    assert db.progress()[0].running == 3


def test_an_old_worker_cannot_write_into_a_study_that_took_its_ids(db, tmp_path):
    file = user_study(tmp_path)
    old = open_study(db, file)
    stale = take(db, old, "a")
    optuna.delete_study(study_name=old.name, storage=db.optuna_storage())
    new = open_study(db, file)
    fresh = take(db, new, "b")
    if db._db.is_sqlite:
        assert (new.study_id, fresh.trial_id) == (old.study_id, stale.trial_id)
    assert not db.publish(stale, result(stale, None), None)
    assert not db.finish(stale, result(stale, 1.0))
    assert take(db, old, "a") is None
    assert [(t.state.name, t.params) for t in stock(db, new.name).trials] == [("RUNNING", {})]


def test_workers_spread_over_studies_and_keep_out_of_a_sequential_one(db, tmp_path):
    file = user_study(tmp_path)
    studies = [open_study(db, file, seed=0, sequential=True), open_study(db, file, seed=1)]
    db.beat([(worker, 0, None) for worker in "abcd"])
    chosen = [db.choose_study(worker, studies) for worker in "abcd"]
    assert [study.spec.search.seed for study in chosen] == [0, 1, 1, 1]
    assert db.choose_study("b", studies[:1]) is None


def test_a_refused_trial_goes_to_another_worker_at_no_cost(db, tmp_path):
    study = open_study(db, user_study(tmp_path, trials=2))
    for _ in range(2):
        db.refuse(take(db, study, "bad"), "no torch")
    assert take(db, study, "bad") is None
    lease = take(db, study, "good")
    assert [(each.worker, each.reason) for each in lease.refusals] == [("bad", "no torch")]
    db.finish(lease, result(lease, 1.0))
    assert states(db.refusals(study.uid)) == ["COMPLETE", "WAITING"]
    assert db.progress()[0].evaluated == 1
    db.record_incident("bad", "stood down", "no torch")
    db.release("bad")
    assert [(each["worker"], each["state"]) for each in db.incidents()] == [("bad", "stood down")]


def test_attachments_stay_with_their_trial_and_go_with_its_study(db, tmp_path):
    kept, study = (open_study(db, user_study(tmp_path), seed=seed) for seed in (0, 1))
    other, first, second = take(db, kept, "c"), take(db, study, "a"), take(db, study, "b")
    assert db.attach(other, {"log": b"other"})
    assert db.attach(first, {"log": b"begun", "weights": b"\0\xff"})
    db.finish(first, result(first, 1.0), {"log": b"ended"})
    db.release("b", "died", attachments={"log": b"crashed"})
    assert not db.attach(second, {"log": b"too late"})
    assert db.attached(study.uid, "log") == {0: b"ended", 1: b"crashed"}
    assert [db.attachment(study.uid, 0, name) for name in ("log", "weights")] == [
        b"ended",
        b"\0\xff",
    ]
    db.delete(study)
    assert optuna.get_all_study_names(db.optuna_storage()) == [kept.name]
    for table in "optsvc_attachments", "optsvc_leases", "optsvc_studies", "trials":
        assert execute(db, f"SELECT COUNT(*) FROM {table}") == 1


def test_a_lone_worker_turns_to_the_study_with_least_time_left(db, tmp_path):
    def timed(name, trials, seconds):
        study = open_study(db, replace(user_study(tmp_path), name=name), trials=trials)
        trial = result(lease := take(db, study, "a"), 1.0)
        trial.datetime_start = datetime(2000, 1, 1)
        trial.datetime_complete = trial.datetime_start + timedelta(seconds=seconds)
        db.finish(lease, trial)

    def choice():
        return db.choose_study("a", db.ongoing("a")).spec.group

    timed("large", 50, 3600)
    timed("small", 500, 1)
    assert choice() == "small"
    open_study(db, replace(user_study(tmp_path), name="untimed"), trials=1000)
    assert choice() == "untimed"
