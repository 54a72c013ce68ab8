"""A server that is far away, silent, read-only, or set up oddly."""

import signal
import sqlite3
import sys
import threading
from contextlib import closing
from dataclasses import replace

import pytest

from objectives.errors import InputError
from optsvc.display.reporters import LogReporter
from optsvc.storage import database
from optsvc.storage.store import History, Store, snapshot
from tests.optsvc.cli import PATIENCE, started, wait_for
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

ENQUEUES = """
    if trial.number == 0:
        trial.study.enqueue_trial({"x": 0.5})
    return trial.suggest_float("x", 0, 1)
"""


@pytest.fixture
def far(postgres, proxy):
    """A store whose connection goes through the proxy."""
    address = proxy.url(postgres.new_database())
    with closing(Store(address, create=True, reporter=LogReporter())) as store:
        yield store


def test_no_lock_is_held_across_a_round_trip(far, proxy, tmp_path):
    before = proxy.open_transactions
    assert before  # the set-up of the tables shows that the proxy can tell
    file = user_study(tmp_path, ENQUEUES, trials=3)
    study = open_study(far, file)
    far.refuse(take(far, study, "bad"), "no torch", {"log": b"..."})
    far.record_incident("bad", "stood down", "no torch")
    take(far, study, "dies")
    far.release("dies", "was killed")
    assert complete(far, file).progress.complete == 3
    far.stop(study.uid)
    far.delete(study)
    assert proxy.open_transactions == before


def test_a_trial_takes_two_round_trips(far, proxy, tmp_path):
    study = open_study(far, user_study(tmp_path))
    history, before = History(study.uid), proxy.messages
    for _ in range(5):
        lease, _ = far.claim(study.uid, "a", history)
        far.finish(lease, result(lease, 1.0), {"log": b"..."})
    assert proxy.messages - before == 10
    assert states(history.trials.values()) == ["COMPLETE"] * 4 + ["RUNNING"]


def test_a_claim_and_a_result_whose_answers_never_come_count_once(
    far, proxy, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPTSVC_GRACE_SECONDS", "1")
    monkeypatch.setattr(database, "BRIEF_SILENCE_SECONDS", 0.5)
    file, cues = user_study(tmp_path, ENQUEUES, trials=3), [b"INTO trial_values", b"INTO trials"]
    study = open_study(far, file)

    def lose_the_answer(message):
        if cues and cues[-1] in message:
            cues.pop()
            proxy.lose_next_answer = True

    proxy.on_message = lose_the_answer
    work(far, file.code)
    trials = stock(far, study.name).trials
    assert not cues and states(trials) == ["COMPLETE"] * 3
    assert [trial.value == 0.5 for trial in trials] == [False, True, False]


def test_a_claim_that_arrives_late_is_not_left_with_an_idle_worker(sqlite, tmp_path):
    file = user_study(tmp_path, trials=1)
    study = open_study(sqlite, file)
    take(sqlite, study, "idle")
    assert [each.has_room for each in sqlite.ongoing("idle") + sqlite.ongoing("other")] == [
        True,
        False,
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
def test_ctrl_c_ends_a_worker_whose_connection_is_silent(far, proxy, tmp_path):
    env = {"OPTSVC_STORAGE": far.secret_url}
    with started("worker", cwd=tmp_path, env=env) as worker:
        wait_for(lambda: "Serving" in worker.output())
        proxy.is_silent = True
        wait_for(lambda: proxy.lost_connections >= 2)  # the command's, and its process's
        worker.send_signal(signal.SIGINT)
        assert worker.wait(PATIENCE) == 128 + signal.SIGINT
        assert "Traceback" not in worker.output()


def test_a_result_outlasts_a_read_only_spell_and_nobody_is_taken_for_dead(
    far, postgres, tmp_path, capsys
):
    study = open_study(far, user_study(tmp_path))
    lease, kept = take(far, study, "a"), []
    take(far, study, "could not beat")
    execute(far, "UPDATE optsvc_leases SET claimed = 0")
    postgres.set_read_only(True)
    try:
        wait_for(lambda: execute(far, "SHOW transaction_read_only") == "on")
        worker = threading.Thread(target=lambda: kept.append(far.finish(lease, result(lease, 1.0))))
        worker.start()
        wait_for(lambda: "in a read-only transaction" in capsys.readouterr().err)
    finally:
        postgres.set_read_only(False)
    worker.join()
    assert kept == [True] and not far.silent_workers()


def test_a_follower_that_writes_nothing_notices_a_read_only_spell(far, postgres, tmp_path, capsys):
    take(far, open_study(far, user_study(tmp_path)), "could not beat")
    execute(far, "UPDATE optsvc_leases SET claimed = 0")
    postgres.set_read_only(True)
    try:
        wait_for(lambda: execute(far, "SHOW transaction_read_only") == "on")
        (follower := threading.Thread(target=far.silent_workers)).start()
        wait_for(lambda: "in a read-only transaction" in capsys.readouterr().err)
    finally:
        postgres.set_read_only(False)
    follower.join()
    assert not far.silent_workers()


def test_any_error_text_fits_into_a_narrow_database_of_an_earlier_release(
    postgres, tmp_path, monkeypatch
):
    monkeypatch.setattr(database, "_WHOLE_ENCODINGS", ["LATIN1"])
    url = postgres.new_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    with closing(Store(url, create=True)) as db:
        uid = complete(db, user_study(tmp_path, 'open("数据.csv")', trials=1)).progress.uid
        assert (
            "数据.csv" in db.refusals(uid)[0].reason and "数据.csv" in db.incidents()[0]["reason"]
        )


def test_writes_that_a_crash_has_undone_are_sent_and_read_again(sqlite, tmp_path):
    study = open_study(sqlite, user_study(tmp_path))
    lease, reader = take(sqlite, study, "a"), History(study.uid)
    with (
        closing(sqlite3.connect(sqlite.shown_url)) as live,
        closing(sqlite3.connect(":memory:")) as standby,
    ):
        live.backup(standby)
        trial = result(lease, None)
        saved = sqlite.publish(lease, snapshot(trial))
        take(sqlite, study, "undone")
        sqlite.try_catch_up(reader)
        standby.backup(live)
    trial.value = 1.0
    assert sqlite.finish(lease, trial, saved=saved)
    sqlite.try_catch_up(reader)
    [stored] = stock(sqlite, study.name).trials
    assert (stored.params, reader.trials) == ({"x": 1.0}, {0: stored})


def test_a_database_that_is_not_utf8_works_or_is_refused_in_one_line(postgres, tmp_path):
    options = "ENCODING '{}' LOCALE 'C' TEMPLATE template0"
    file = replace(user_study(tmp_path, 'return trial.suggest_float("坝", 0, 1)'), name="é坝")
    with closing(Store(postgres.new_database(options.format("SQL_ASCII")), create=True)) as db:
        stored = complete(db, file)
        assert (
            stored.best.params
            == stock(db, stored.spec.name).best_params
            == {"坝": stored.best.value}
        )
    with pytest.raises(InputError, match=r"encoding LATIN1.*createdb --encoding UTF8"):
        Store(postgres.new_database(options.format("LATIN1")), create=True)
