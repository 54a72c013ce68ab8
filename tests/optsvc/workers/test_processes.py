"""Real worker processes, and what happens to them."""

import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from objectives.errors import InputError
from optsvc.api.running import run
from optsvc.display.reporters import LogReporter
from optsvc.problems import local_problem
from optsvc.storage.store import Store
from optsvc.workers import processes
from optsvc.workers.pool import local_workers
from optsvc.workers.worker import Assignment
from tests.optsvc.cli import PATIENCE, send, started, wait_for
from tests.optsvc.studies import execute, open_study, states, user_study, work

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")

WAIT_FOR_GO = """
    x = trial.suggest_float("x", 0, 1)
    here = pathlib.Path(__file__).parent
    with open(here / "begun", "a") as log:
        log.write(f"{trial.number}\\n")
    while not (here / "go").exists():
        time.sleep(0.05)
    trial.report(x, 0), trial.suggest_float("y", 0, 1)
    (here / "ended").touch()
    return x
"""


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_dead_worker_is_replaced_at_once_and_an_overlong_trial_fails(
    sqlite, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPTSVC_GRACE_SECONDS", "3600")
    body = """
        x, mark = trial.suggest_float("x", 0, 1), pathlib.Path(__file__).with_name("died at")
        if trial.number == 1 and not mark.exists():
            mark.write_text(repr(x))
            os.kill(os.getpid(), signal.SIGKILL)
        if trial.number == 0:
            os.environ["POISONED"] = "1"
            raise RuntimeError("CUDA error: device-side assert triggered")
        assert "POISONED" not in os.environ
        if trial.number == 2:
            sum(range(10**15))  # never yields the interpreter
        trial.set_user_attr("heavy", [name for name in ("torch", "pandas") if name in sys.modules])
        return x
    """
    file = user_study(tmp_path, body, trials=4, workers=1, trial_time_limit=3)
    [study] = run(sqlite, [local_problem(file)], LogReporter())
    trials = sqlite.load(study.name).trials
    assert states(trials) == ["FAIL", "COMPLETE", "FAIL", "COMPLETE"]
    assert trials[1].value == float((tmp_path / "died at").read_bytes())
    assert "trial_time_limit" in trials[2].user_attrs["failure"]
    assert trials[3].user_attrs["heavy"] == []
    assert not sqlite.live_workers()


def test_code_that_cannot_be_loaded_ends_the_run_with_the_cause(sqlite, tmp_path):
    file = user_study(tmp_path, objective="code.py:ff", workers=1)
    with pytest.raises(InputError, match="Did you mean 'f'"):
        run(sqlite, [local_problem(file)], LogReporter())


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_hands_the_trial_back_and_leaves_no_process(sqlite, tmp_path, ending):
    helper = (
        '    __import__("subprocess").Popen([sys.executable, "-c", "import time; time.sleep(600)"])'
    )
    first_time = '\n    if not pathlib.Path(__file__).with_name("go").exists():\n    '
    file = user_study(tmp_path, first_time + helper + WAIT_FOR_GO, trials=2, workers=1)
    with started("tune", "study.toml", "--storage", sqlite.shown_url, cwd=tmp_path) as tune:
        wait_for((tmp_path / "begun").exists)
        family = tune.children(recursive=True)
        reached = [tune, *family] if ending == "SIGINT" else [tune]  # Ctrl-C reaches all
        send(signal.Signals[ending], reached)
        code = tune.wait()
        wait_for(lambda: all(is_gone(process.pid) for process in family))
        if ending != "SIGKILL":
            assert code == 128 + signal.Signals[ending]
            assert "the same command carries on" in tune.output()
        assert "Traceback" not in tune.output()
    [waiting] = sqlite.load(None).trials
    assert waiting.state.name == "WAITING"
    (tmp_path / "go").touch()
    work(sqlite, file.code)
    assert [t.value == waiting.params["x"] for t in sqlite.load(None).trials] == [True, False]


def test_a_hangup_is_left_ignored_under_nohup():
    with processes.ignoring(signal.SIGHUP):
        assert signal.SIGHUP not in processes.endings()


def test_a_long_trial_shows_its_output_and_is_ended_even_in_an_outage(
    sqlite, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPTSVC_GRACE_SECONDS", "2")
    body = """
        import subprocess
        daemon = subprocess.Popen(["sleep", "600"], start_new_session=True)
        print(os.getpid(), daemon.pid)
        time.sleep(600)
    """
    file = user_study(tmp_path, body, trials=1, workers=1, trial_time_limit=3)
    uid = open_study(sqlite, file).uid
    arguments = Store(sqlite.secret_url), [local_problem(file)], LogReporter()
    running = ThreadPoolExecutor().submit(run, *arguments)
    pids = list(map(int, wait_for(lambda: sqlite.attached(uid, "log"))[0].split()[:2]))
    with closing(sqlite3.connect(tmp_path / "studies.db", timeout=PATIENCE)) as outage:
        outage.execute("BEGIN IMMEDIATE")
        wait_for(lambda: all(map(is_gone, pids)))
    running.result(PATIENCE)
    assert "trial_time_limit" in sqlite.load(None).failures()
    assert b'code.py", line 9 in f' in sqlite.attached(uid, "log")[0]


def test_a_machine_that_crashes_in_every_trial_leaves_them_to_another(sqlite, tmp_path):
    file = user_study(tmp_path, "os.kill(os.getpid(), signal.SIGILL)", trials=3)
    study = open_study(sqlite, file)
    sqlite.beat([("busy-1", 0, None)])
    sqlite.choose_study("busy-1", [study])
    execute(sqlite, "UPDATE optsvc_workers SET expires = expires + 3600")
    with (
        local_workers(sqlite, Assignment(file.code, study=study.name), 1, LogReporter()) as pool,
        pytest.raises(InputError, match=r"every worker has stood down: .* 3 tries .* signal 4"),
    ):
        pool.serve()
    assert states(sqlite.load(None).trials) == ["WAITING"] * 3


def test_heartbeats_and_a_result_outlast_a_restart(postgres, tmp_path):
    url = postgres.new_database()
    db = Store(url, create=True)
    open_study(db, user_study(tmp_path, WAIT_FOR_GO, trials=1))
    arguments = ("worker", "--storage", url, "--objective", "code.py:f")
    with started(*arguments, cwd=tmp_path, env={"OPTSVC_GRACE_SECONDS": "4"}) as worker:
        wait_for((tmp_path / "begun").exists)
        postgres.stop()
        try:
            (tmp_path / "go").touch()
            wait_for(lambda: (tmp_path / "ended").exists() and "Waiting for" in worker.output())
        finally:
            postgres.start()
        wait_for(lambda: db.progress()[0].is_over)
        query = "SELECT MAX(expires) FROM optsvc_workers"
        before = execute(db, query) or 0
        wait_for(lambda: (execute(db, query) or 0) > before)
        shown = [worker.output(), *(" ".join(child.cmdline()) for child in worker.children())]
    assert (tmp_path / "begun").read_bytes() == b"0\n"
    [trial] = db.load(None).trials
    assert (list(trial.params), trial.intermediate_values) == (["x", "y"], {0: trial.value})
    assert postgres.password not in "".join(shown)


@pytest.mark.parametrize(
    ("workers", "given", "threads"), [(2, "", "4"), (16, "", "1"), (2, "1", "1"), (4, "8", "2")]
)
def test_the_cores_are_divided(monkeypatch, workers, given, threads):
    monkeypatch.setattr(processes, "cores", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", given)
    assert set(processes.thread_limits(workers).values()) == {threads}
