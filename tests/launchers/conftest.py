"""A real one-node Slurm and a real Ray. `make test-launchers` runs these tests.

Both look for other hosts, so they start only in a network namespace that has nothing but loopback.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest

from tests.optsvc.cli import send, wait_for
from tests.optsvc.postgres import free_port, postgres_folder, postgres_server

CPUS = 2
SLURM_CONF = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs={cpus} Gres=gpu:1 State=UNKNOWN
PartitionName=main Nodes=ALL Default=YES DefaultTime=2:00:00
"""


@pytest.fixture(scope="session")
def isolated():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("needs a network namespace with only loopback: run make test-launchers")


@pytest.fixture(scope="session")
def postgres(isolated):
    if not postgres_folder():
        pytest.skip("needs PostgreSQL's initdb and pg_ctl")
    with postgres_server(fsync="off") as server:
        yield server


@contextmanager
def daemon(*command, folder, env=None):
    with (folder / f"{Path(command[0]).name}.log").open("wb") as log:
        process = psutil.Popen(command, stdout=log, stderr=log, env=os.environ | (env or {}))
    try:
        yield process
    finally:
        if process.poll() is None:
            family = [process, *process.children(recursive=True)]
            process.terminate()
            send(signal.SIGKILL, psutil.wait_procs(family, timeout=10)[1])


def ask(*command, env):
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True).stdout


@pytest.fixture(scope="session")
def slurm(isolated):
    """The cluster's folder, and the variables that lead to it."""
    pytest.importorskip("submitit")
    if os.geteuid() or not all(map(shutil.which, ("munged", "slurmctld", "slurmd", "sbatch"))):
        pytest.skip("needs root, and Debian's slurmctld, slurmd, slurm-client and munge")
    with tempfile.TemporaryDirectory(prefix="slurm-") as name, ExitStack() as daemons:
        folder, host = Path(name), socket.gethostname().partition(".")[0]
        ports = free_port(), free_port()
        settings = SLURM_CONF.format(host=host, ports=ports, folder=folder, cpus=CPUS)
        (folder / "slurm.conf").write_text(settings, encoding="utf-8")
        # Any device file will do to have a GPU reserved.
        (folder / "gres.conf").write_text("Name=gpu File=/dev/null\n", encoding="utf-8")
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(secrets.token_bytes(128))
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        munged = ("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        daemons.enter_context(daemon(*munged, folder=folder))
        wait_for((folder / "munge.socket").exists)
        env = {"SLURM_CONF": str(folder / "slurm.conf")}
        for program in "slurmctld", "slurmd":
            daemons.enter_context(daemon(program, "-D", folder=folder, env=env))
        wait_for(lambda: ask("sinfo", "--noheader", "--format=%T", env=env).strip() == "idle")
        yield folder, env
        ask("scancel", "--user=root", env=env)
        wait_for(lambda: not ask("squeue", "--noheader", env=env))


@pytest.fixture(scope="session")
def ray(isolated):
    """The cluster's folder, and the variables that lead to it."""
    if not (program := shutil.which("ray", path=Path(sys.executable).parent)):
        pytest.skip("needs the package ray")
    with tempfile.TemporaryDirectory(prefix="ray-") as name:
        folder, port = Path(name), free_port()
        env = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        env |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        command = [program, "start", "--head", "--block", "--disable-usage-stats", f"--port={port}"]
        command += ["--node-ip-address=127.0.0.1", "--include-dashboard=false"]
        command += [f"--temp-dir={folder}", "--object-store-memory=100000000"]
        command += [f"--num-cpus={CPUS}", "--num-gpus=1"]
        with daemon(*command, folder=folder, env=env | {"PYTHONUNBUFFERED": "1"}) as head:
            log = folder / "ray.log"
            wait_for(lambda: head.poll() is not None or b"runtime started" in log.read_bytes())
            assert head.poll() is None, log.read_text(encoding="utf-8")
            yield folder, env | {"RAY_ADDRESS": f"127.0.0.1:{port}"}
