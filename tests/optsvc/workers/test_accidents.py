"""One real `tune`, in which each trial has another accident. Its processes are dear to start."""

import re
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

import optsvc
from optsvc.storage.store import Store
from optsvc.workers.output import HEAD_BYTES, TAIL_BYTES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and calls the C library")

SOURCE = r"""
import ctypes, multiprocessing, os, pathlib, subprocess, sys
import numpy as np

HERE, LEAKED = pathlib.Path(__file__).parent, []
NAME = os.fsdecode(b"caf\xe9.csv")
print("while loading")

def silent(trial):
    trial.set_user_attr("numpy", {np.int64(1): np.float32(0.5), "a": np.eye(2, dtype=bool)})
    trial.set_user_attr("name", NAME)

def loud(trial):
    print("Python", NAME)
    print("error stream", file=sys.stderr)
    ctypes.CDLL(None).printf(b"C \xff\n")
    subprocess.run("echo child > /dev/stderr", shell=True)

def endless(trial):
    print("first", "x" * 300_000, "last", sep="\n")

def failing(trial):
    try:
        {}["key"]
    except KeyError:
        raise ValueError(NAME)

def report_from_afar(trial, step):
    trial.report(step / 2, step)

def forking(trial):
    def in_child():
        trial.set_user_attr("child", trial.suggest_int("n", 3, 3))
        report_from_afar(trial, 1)
    child = multiprocessing.get_context("fork").Process(target=in_child)
    child.start(), child.join()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.starmap(report_from_afar, [(trial, 2), (trial, 3)])
    if not os.fork():
        report_from_afar(trial, 4)
        sys.exit(0)
    os.wait()

def crashing(trial):
    if not (HERE / "orphan").exists():
        (HERE / "orphan").write_text(str(subprocess.Popen(["sleep", "600"]).pid))
        for file in "helper.py", "accidents.py":
            (HERE / file).write_text("an edit that is half done")
        print("last words")
        ctypes.string_at(0)

def leaking(trial):
    trial.report(len(LEAKED), 0)
    if LEAKED:
        raise MemoryError

def loading(trial):
    from torch.utils.data import DataLoader
    batches = DataLoader([1, 2], num_workers=1, collate_fn=lambda batch: 10 * batch[0])
    trial.set_user_attr("batches", list(batches))

def objective(trial):
    [silent, loud, endless, failing, forking, crashing, leaking, loading][trial.number](trial)
    trial.suggest_categorical("file", [NAME, NAME + "2"]), trial.suggest_float("x", 0, 1)
    LEAKED.append(trial.number)
    import helper
    return helper.VALUE
"""
SILENT, LOUD, ENDLESS, FAILING, FORKING, CRASHING, LEAKING, LOADING = range(8)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accidents")
    (folder / "accidents.py").write_text(SOURCE, encoding="utf-8")
    (folder / "helper.py").write_text("VALUE = 7", encoding="utf-8")
    search = {"objective": f"{folder}/accidents.py:objective", "direction": "minimize"}
    search |= {"trials": 8, "workers": 1, "sampler": "random"}
    optsvc.tune({"search": search}, storage=folder / "db", out=folder / "out")
    return folder


@pytest.fixture(scope="module")
def stored(folder):
    return Store(str(folder / "db")).load(None)


@pytest.fixture(scope="module")
def logs(stored):
    return {number: log.decode() for number, log in stored.attached("log").items()}


def test_only_the_configurations_own_error_fails_and_edits_change_nothing(stored):
    assert [trial.value for trial in stored.trials] == [7, 7, 7, None, 7, 7, 7, 7]


def test_a_trial_that_prints_nothing_has_no_log(logs):
    assert SILENT not in logs and LEAKING not in logs


def test_all_output_is_kept_in_order(logs):
    assert logs[LOUD] == "Python caf\\udce9.csv\nerror stream\nC \\xff\nchild\n"


def test_a_long_output_keeps_its_start_and_end(logs):
    assert re.fullmatch(r"first\nx+\n\[\d+ bytes left out\]\nx+\nlast\n", logs[ENDLESS])
    assert len(logs[ENDLESS]) < HEAD_BYTES + TAIL_BYTES + 100


def test_the_whole_traceback_begins_and_ends_in_the_users_code(logs):
    assert "KeyError: 'key'" in logs[FAILING] and "raise ValueError(NAME)" in logs[FAILING]
    files = {Path(name).name for name in re.findall(r'File "(.*)"', logs[FAILING])}
    assert files == {"accidents.py"}


def test_a_crash_leaves_its_output_and_its_line_but_no_child(logs, folder):
    assert re.match(r"last words\n.*line \d+ in crashing\n.*signal 11", logs[CRASHING], re.DOTALL)
    orphan = int((folder / "orphan").read_bytes())
    assert not psutil.pid_exists(orphan) or psutil.Process(orphan).status() == "zombie"


def test_a_leak_gets_a_fresh_process_and_shows_in_status(stored):
    assert stored.trials[LEAKING].intermediate_values == {0: 0}
    [incident] = optsvc.status(storage=stored.store.shown_url).to_dict()["incidents"]
    assert incident["state"] == "restarted" and "out of memory" in incident["reason"]


def test_children_report_to_their_trial(stored):
    trial = stored.trials[FORKING]
    assert trial.intermediate_values == {1: 0.5, 2: 1, 3: 1.5, 4: 2}
    assert trial.params["n"] == trial.user_attrs["child"] == 3


def test_a_data_loader_takes_a_lambda(stored):
    assert stored.trials[LOADING].user_attrs["batches"] == [10, 20]
    assert "torch 2" in stored.trials[LOADING].user_attrs["software"]


def test_numpy_values_and_undecodable_names_reach_the_results(stored, folder):
    expected = {"1": 0.5, "a": [[True, False], [False, True]]}
    assert stored.trials[SILENT].user_attrs["numpy"] == expected
    table = pd.read_csv(folder / "out/trials.csv")
    assert table["name"][SILENT] == table["file"][SILENT].rstrip("2") == "caf\\udce9.csv"
    assert table["failure"][FAILING].startswith("ValueError: caf\\udce9.csv")
