"""A bad worker or a bad configuration? Each thread here is a site, and its name says if it is bad.

There is no GPU in the tests: its errors are raised by hand.
"""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import optsvc
from objectives.errors import InputError
from optsvc.cli.status import status
from optsvc.events import Reporter
from optsvc.storage.store import Store
from optsvc.workers import worker
from optsvc.workers.conduct import EXCUSED_FAILURES, MOST_HANDED_BACK
from optsvc.workers.following import follow
from tests.optsvc.cli import PATIENCE, started, wait_for
from tests.optsvc.studies import complete, open_study, states, stock, user_study, work

OF_THE_MACHINE = [
    "import a_missing_package",
    "open('/a/missing/folder/data.csv')",
    "raise MemoryError",
    "raise RuntimeError('CUDA error: no kernel image is available')",
]
OF_AN_OLD_LIBRARY = "os.a_function_of_a_later_version()"
TWO_SITES = """
    import threading
    x, here = trial.suggest_float("x", 0, 1), pathlib.Path(__file__)
    if threading.current_thread().name.startswith("bad") and {when}:
        here.with_name("failed").touch()
        {mistake}
    while threading.current_thread().name.startswith("good") and not {until}:
        time.sleep(0.01)
    return x
"""


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(worker, "USUAL_PAUSE_SECONDS", 0.05)


def site(name, db, file):
    threads = ThreadPoolExecutor(1, name)
    return threads.submit(work, Store(db.secret_url), file.code)


def stood_down(db):
    return [each["reason"] for each in db.incidents() if each["state"] == "stood down"]


@pytest.mark.parametrize("mistake", [*OF_THE_MACHINE, OF_AN_OLD_LIBRARY])
def test_a_quick_bad_worker_stands_down_beside_a_slow_good_one(sqlite, tmp_path, mistake):
    body = TWO_SITES.format(mistake=mistake, when=True, until="here.with_name('go').exists()")
    file = user_study(tmp_path, body, trials=14, sampler="random")
    study = open_study(sqlite, file)
    good = site("good", sqlite, file)
    wait_for(lambda: sqlite.progress()[0].running)
    try:
        site("bad", sqlite, file).result(PATIENCE)
        assert sqlite.progress()[0].waiting == MOST_HANDED_BACK
    finally:
        (tmp_path / "go").touch()
    good.result(PATIENCE)
    assert states(sqlite.load(None).trials) == ["COMPLETE"] * 14
    [reason] = stood_down(sqlite)
    assert study.name in reason and "(code.py, line 10)" in reason


@pytest.mark.parametrize("trials", [2, 14])
def test_a_bad_worker_that_comes_first_spends_nothing(db, tmp_path, trials, capsys):
    body = TWO_SITES.format(mistake=OF_THE_MACHINE[0], when=True, until=True)
    file = user_study(tmp_path, body, trials=trials, sampler="random")
    open_study(db, file)
    for _ in range(2):  # and two bad ones do not bear each other out
        site("bad", db, file).result(PATIENCE)
    assert (db.progress()[0].state, db.progress()[0].evaluated) == ("open", 0)
    status(db.secret_url)
    assert capsys.readouterr().out.count("stood down: cannot work on 'study-f-random") == 2
    assert "import a_missing_package" in optsvc.logs(failed=True, storage=db.secret_url)[0]
    work(db, file.code)
    assert states(db.load(None).trials) == ["COMPLETE"] * trials


def test_a_worker_that_lacks_one_branchs_package_leaves_that_branch_to_others(sqlite, tmp_path):
    until = "here.with_name('failed').exists()"
    body = TWO_SITES.format(mistake=OF_THE_MACHINE[0], when="trial.number % 3 == 2", until=until)
    file = user_study(tmp_path, body, trials=12, sampler="random")
    open_study(sqlite, file)
    good = site("good", sqlite, file)
    wait_for(lambda: sqlite.progress()[0].running)
    site("bad", sqlite, file).result(PATIENCE), good.result(PATIENCE)
    assert states(sqlite.load(None).trials) == ["COMPLETE"] * 12


@pytest.mark.parametrize("sites", [1, 3])
@pytest.mark.parametrize("mistake", [*OF_THE_MACHINE[1:], "1 / 0"])
def test_configurations_that_fail_everywhere_are_failed(sqlite, tmp_path, mistake, sites):
    failing = (0, 4, 5, 11)
    body = f"if trial.number in {failing}:\n    {mistake}\nreturn trial.suggest_float('x', 0, 1)"
    file = user_study(tmp_path, body, trials=12, sampler="random")
    open_study(sqlite, file)
    for each in [site("any", sqlite, file) for _ in range(sites)]:
        each.result(PATIENCE)
    stored = sqlite.load(None)
    assert states(stored.trials) == ["FAIL" if n in failing else "COMPLETE" for n in range(12)]
    assert stored.failures().startswith("4 × ")
    assert sites > 1 or not stood_down(sqlite)


def test_a_long_run_of_failing_configurations_is_charged_once_the_worker_clears_itself(
    sqlite, tmp_path
):
    body = "if 0 < trial.number < 9:\n    open('/a/missing/file')\nreturn 1"
    stored = complete(sqlite, user_study(tmp_path, body, trials=11))
    assert states(stored.trials) == ["COMPLETE", *["FAIL"] * 8, "COMPLETE", "COMPLETE"]


def test_a_lone_worker_that_goes_bad_does_not_finish_the_study(sqlite, tmp_path):
    body = f"if trial.number > 1:\n    {OF_THE_MACHINE[3]}\nreturn 1"
    study = complete(sqlite, user_study(tmp_path, body, trials=9)).progress
    assert (study.state, study.complete, study.failed) == ("open", 2, EXCUSED_FAILURES)
    assert "CUDA error" in stood_down(sqlite)[0]


def test_a_follower_gives_up_when_the_workers_elsewhere_have_stood_down(
    sqlite, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPTSVC_GRACE_SECONDS", "1")
    file = user_study(tmp_path, OF_THE_MACHINE[0], trials=2)
    study, is_following = open_study(sqlite, file), threading.Event()
    arguments = Store(sqlite.secret_url), [study], file.code, 0, Reporter()
    following = ThreadPoolExecutor().submit(follow, *arguments, lambda _: is_following.set())
    is_following.wait(PATIENCE)
    work(sqlite, file.code)
    with pytest.raises(InputError, match=r"every worker has stood down: .*a_missing_package"):
        following.result(PATIENCE)


def test_a_study_that_no_worker_could_run_starts_afresh_once_mended(sqlite, tmp_path):
    complete(sqlite, user_study(tmp_path, OF_THE_MACHINE[0], trials=2))
    assert sqlite.live_workers()
    assert states(complete(sqlite, user_study(tmp_path, trials=2)).trials) == ["COMPLETE"] * 2


def test_a_handed_back_trial_loses_what_the_bad_worker_set(db, tmp_path):
    mistake = "trial.set_constraint('g', -1); trial.set_user_attr('by', 'bad'); import a_package"
    body = TWO_SITES.format(mistake=mistake, when=True, until=True)
    body = body.replace("return x", "trial.set_constraint('g', x + 1); return x")
    file = user_study(tmp_path, body, trials=2)
    name = open_study(db, file).name
    stock(db, name).enqueue_trial({"x": 0.5}, {"by": "user"})
    site("bad", db, file).result(PATIENCE)
    work(db, file.code)
    trials = db.load(name).trials
    assert trials == stock(db, name).trials
    assert [trial.constraints for trial in trials] == [{"g": t.value + 1} for t in trials]
    assert [trial.user_attrs.get("by") for trial in trials] == ["user", None]
    assert all("generation" in trial.user_attrs for trial in trials)


def test_a_machine_that_hangs_spends_nothing(sqlite, tmp_path):
    body = """
        if "HANGS" in os.environ:
            time.sleep(600)
        while not pathlib.Path(__file__).with_name("go").exists():
            time.sleep(0.01)
        return trial.suggest_float("x", 0, 1)
    """
    file = user_study(tmp_path, body, trials=3, trial_time_limit=0.5)
    open_study(sqlite, file)
    good = site("good", sqlite, file)  # a thread has no time limit
    wait_for(lambda: sqlite.progress()[0].running)
    serve = "worker", "--objective", "code.py:f", "--storage", sqlite.shown_url
    with started(*serve, cwd=tmp_path, env={"HANGS": "1"}):
        try:
            wait_for(lambda: sqlite.progress()[0].waiting == 2 or sqlite.progress()[0].failed)
        finally:
            (tmp_path / "go").touch()
        good.result(PATIENCE)
    assert states(sqlite.load(None).trials) == ["COMPLETE"] * 3
    assert "trial_time_limit" in sqlite.incidents()[0]["reason"]
