"""Local workers, started from the places where people run Python."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from jupyter_client.manager import run_kernel

from optsvc.events import Reporter
from optsvc.storage.store import Store
from optsvc.workers.following import follow
from tests.optsvc.cli import PATIENCE, wait_for
from tests.optsvc.studies import open_study, states, user_study

FOLLOW = """
from pathlib import Path
from optsvc.config.study_file import read_study
from optsvc.events import Reporter
from optsvc.storage.store import Store
from optsvc.workers.following import follow

store = Store("studies.db")
follow(store, store.progress(), read_study(Path("study.toml")).code, 1, Reporter(), print)
"""


def follow_here(store, file):
    return follow(store, [open_study(store, file)], file.code, 1, Reporter(), lambda studies: None)


def test_a_script_without_a_main_guard_runs_once(sqlite, tmp_path):
    body = "print('from the trial', repr(sys.stdin.read()))\nreturn 1"
    open_study(sqlite, user_study(tmp_path, body, trials=1))
    (tmp_path / "script.py").write_text("print('begun')" + FOLLOW, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, timeout=PATIENCE
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.count(b"begun") == done.stdout.count(b"from the trial ''") == 1
    assert sqlite.progress()[0].complete == 1


def test_another_thread_beside_files_that_have_our_packages_names(sqlite, tmp_path, monkeypatch):
    for name in "objectives", "samplers", "optsvc":
        (tmp_path / f"{name}.py").write_text("raise SystemExit(7)", encoding="utf-8")
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/helper.py").write_text("VALUE = 3", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", str(tmp_path / "elsewhere"), *sys.path])
    (tmp_path / "study").mkdir()
    file = user_study(tmp_path / "study", "import helper\nreturn helper.VALUE", trials=1)
    with ThreadPoolExecutor() as threads:
        [study] = threads.submit(follow_here, sqlite, file).result(PATIENCE)
    assert study.best == 3


def test_a_workers_arguments_and_variables_hold_no_password_or_code(postgres, tmp_path):
    body = """
        import psutil
        trial.set_user_attr("seen", [*psutil.Process().cmdline(), *sys.argv, *os.environ.values()])
        trial.set_user_attr("arguments", sys.argv[1:])
        return 1
    """
    store = Store(postgres.new_database(), create=True)
    follow_here(store, user_study(tmp_path, body, trials=1))
    [trial] = store.load(None).trials
    assert postgres.password not in json.dumps(trial.user_attrs["seen"])
    assert trial.user_attrs["arguments"] == []


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
def test_an_interrupted_notebook_keeps_its_kernel_and_loses_its_workers(sqlite, tmp_path):
    body = """
        pathlib.Path("starting").write_text(str(os.getpid()))
        os.rename("starting", "pid")
        time.sleep(600)
    """
    open_study(sqlite, user_study(tmp_path, body, trials=1))
    with run_kernel(cwd=str(tmp_path)) as kernel:
        kernel.execute(FOLLOW, stop_on_error=False)
        wait_for((tmp_path / "pid").exists)
        kernel.parent.interrupt_kernel()
        # A kernel that was slow to start still answers the greetings that were repeated meanwhile.
        while (reply := kernel.get_shell_msg(timeout=PATIENCE))["msg_type"] != "execute_reply":
            assert reply["msg_type"] == "kernel_info_reply"
        assert reply["content"]["ename"] == "KeyboardInterrupt"
        assert not psutil.pid_exists(int((tmp_path / "pid").read_bytes()))
        reply = kernel.execute("assert not store.live_workers()", reply=True, timeout=PATIENCE)
        assert reply["content"]["status"] == "ok"
    assert states(sqlite.load(None).trials) == ["WAITING"]
