"""`optsvc launch` as a user runs it, with a real scheduler and a real PostgreSQL."""

import re
import signal
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from optsvc.config.study_file import read_study
from optsvc.storage.store import Store
from tests.launchers.conftest import CPUS, ask
from tests.optsvc.cli import optsvc, started, wait_for
from tests.optsvc.studies import dam_study, open_study, states, user_study

HELD = """
trial.set_user_attr("gpus", os.environ.get("CUDA_VISIBLE_DEVICES"))
pathlib.Path(f"began-{trial.number}").touch()
while not pathlib.Path("go").exists():
    time.sleep(0.1)
return trial.suggest_float("x", 0, 1)
"""
FAILS_ON_A_NODE = """
if "OPTSVC_STORAGE" in os.environ and "launch" not in sys.argv:
    raise ImportError("no such package")
"""
OWN_CODE = ("--objective", "code.py:f")
on_slurm = pytest.mark.parametrize("cluster", ["slurm"], indirect=True)
on_ray = pytest.mark.parametrize("cluster", ["ray"], indirect=True)


@pytest.fixture(params=["slurm", "ray"])
def cluster(request, postgres, tmp_path):
    folder, env = request.getfixturevalue(request.param)
    url = postgres.new_database()
    env = env | {"OPTSVC_STORAGE": url.replace(f":{postgres.password}", "")}
    how = {"cwd": tmp_path, "env": env | {"PGPASSWORD": postgres.password}}
    with closing(Store(url, create=True)) as db:
        launch = ("launch", "--on", request.param)
        yield SimpleNamespace(db=db, url=url, folder=folder, env=env, how=how, launch=launch)


def began(folder, count):
    wait_for(lambda: len(list(folder.glob("began-*"))) == count)


def workers_of(cluster):
    return [psutil.Process(worker["pid"]) for worker in cluster.db.live_workers()]


def have_gone(processes):
    return not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in processes)


def test_a_dam_study_ends_and_no_job_is_left_waiting(cluster, small_dam):
    open_study(cluster.db, dam_study(small_dam))
    shown = optsvc(*cluster.launch, "--workers", CPUS + 2, "--study", "dam", **cluster.how).stdout
    assert "finished, at 4 of 4 trials" in shown
    assert states(cluster.db.load("dam").trials) == ["COMPLETE"] * 4
    if "slurm" in cluster.launch:
        assert not ask("squeue", "--noheader", "--states=pending", env=cluster.env)
    wait_for(lambda: not cluster.db.live_workers())


def test_ctrl_c_hands_the_trials_back_and_the_password_shows_nowhere(cluster, postgres, tmp_path):
    open_study(cluster.db, user_study(tmp_path, HELD, trials=3))
    how = cluster.how | {"env": cluster.env | {"OPTSVC_STORAGE": cluster.url}}
    with started(*cluster.launch, "--workers", CPUS + 1, *OWN_CODE, **how) as launch:
        began(tmp_path, CPUS)
        workers = workers_of(cluster)
        commands = [process.info["cmdline"] for process in psutil.process_iter(["cmdline"])]
        launch.send_signal(signal.SIGINT)
        assert launch.wait() != 0
        shown = launch.output()
    assert "Interrupted" in shown and "Traceback" not in shown
    wait_for(lambda: have_gone(workers))
    assert states(cluster.db.load(None).trials) == ["WAITING"] * CPUS
    logs = [*(tmp_path / "runs").rglob("*"), *cluster.folder.rglob("*.log")]
    logs += cluster.folder.glob("session_latest/logs/**/*")
    written = b"".join(path.read_bytes() for path in logs if path.is_file())
    assert postgres.password.encode() not in written + f"{shown}{commands}".encode()

    (tmp_path / "go").touch()
    optsvc(*cluster.launch, "--workers", 1, "--gpus-per-worker", 1, *OWN_CODE, **how)
    trials = cluster.db.load(None).trials
    assert [(t.state.name, t.user_attrs["gpus"]) for t in trials] == [("COMPLETE", "0")] * 3


def test_workers_that_cannot_start_end_the_command_with_their_reason(cluster, tmp_path):
    user_study(tmp_path)
    with (tmp_path / "code.py").open("a", encoding="utf-8") as code:
        code.write(FAILS_ON_A_NODE)
    open_study(cluster.db, read_study(tmp_path / "study.toml"))
    shown = optsvc(*cluster.launch, "--workers", 1, *OWN_CODE, check=2, **cluster.how).stdout
    assert "no such package" in shown and "every worker has ended" in shown.splitlines()[-1]


@on_slurm
def test_detached_jobs_take_options_and_are_cancelled_as_shown(cluster, tmp_path):
    open_study(cluster.db, user_study(tmp_path, HELD))
    launch = (*cluster.launch, "--workers", 1, *OWN_CODE, "--detach")
    refused = optsvc(*launch, "--sbatch", "partition=absent", check=2, **cluster.how).stdout
    assert "Slurm refused" in refused and "nvalid partition" in refused.splitlines()[-1]
    options = ("--sbatch", "comment=my $dam", "--cpus-per-worker", CPUS)
    shown = optsvc(*launch, *options, **cluster.how).stdout
    began(tmp_path, 1)
    job = ask("squeue", "--noheader", "--format=%k,%C,%l", env=cluster.env)
    assert job == f"my $dam,{CPUS},2:00:00\n"
    workers = workers_of(cluster)
    ask(*re.search("scancel .*", shown)[0].split(), env=cluster.env)
    wait_for(lambda: have_gone(workers) and not cluster.db.live_workers())
    assert states(cluster.db.load(None).trials) == ["WAITING"]


@on_ray
def test_no_worker_outlives_a_killed_command(cluster, tmp_path):
    open_study(cluster.db, user_study(tmp_path, HELD))
    with started(*cluster.launch, "--workers", 1, *OWN_CODE, **cluster.how) as launch:
        began(tmp_path, 1)
        [worker] = workers_of(cluster)
        family = [worker, worker.parent()]
        launch.kill()
        wait_for(lambda: have_gone(family))
    assert not cluster.db.progress()[0].evaluated


@on_ray
def test_a_cluster_that_cannot_be_joined_is_one_line(cluster, small_dam):
    open_study(cluster.db, dam_study(small_dam))
    launch = (*cluster.launch, "--workers", 1)
    assert "Leave --detach out" in optsvc(*launch, "--detach", check=2, **cluster.how).stdout
    if not hasattr(pytest.importorskip("ray.exceptions"), "AuthenticationError"):
        pytest.skip("needs a Ray that has tokens")
    cluster.how["env"]["RAY_AUTH_TOKEN"] = "that of another cluster"
    shown = optsvc(*launch, check=2, **cluster.how).stdout
    assert "cannot join the Ray cluster" in shown.splitlines()[-1] and "Traceback" not in shown
