"""Workers as tasks of a running Ray cluster."""

import os
import subprocess
import time
from pathlib import Path

import ray

from objectives.errors import InputError
from optsvc.workers.launchers.launcher import Job, Launcher, Request

CANCEL_SECONDS = 30.0
"""How long workers may take to hand their trials back."""
_POLL_SECONDS = 0.2


class RayLauncher(Launcher):
    can_detach = False

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        if request.options:
            raise InputError("--sbatch is for Slurm.")
        self._jobs: dict[ray.ObjectRef, Job] = {}
        self._has_connected = False

    def start(self) -> str:
        request = self.request
        if not ray.is_initialized():
            try:
                # Without an address, Ray would start a cluster of its own on this machine.
                ray.init(os.environ.get("RAY_ADDRESS") or "auto", logging_level="error")
            except (ConnectionError, ValueError) as error:
                reason = str(error).strip().partition("\n")[0]
                raise InputError(f"cannot join the Ray cluster of RAY_ADDRESS: {reason}") from None
            self._has_connected = True
        # The variables are in an argument: Ray writes a task's runtime_env to its logs.
        task = ray.remote(num_cpus=request.cpus, num_gpus=request.gpus)(_work)
        for _ in range(request.count):
            self._jobs[task.remote(request, Path.cwd())] = Job("pending or running")
        has = ray.cluster_resources()
        return f"The cluster has {has.get('CPU', 0):g} CPUs and {has.get('GPU', 0):g} GPUs now."

    def jobs(self) -> list[Job]:
        for task in self._wait(0):
            try:
                code = ray.get(task)
                fault = f"it exited with code {code}" if code else None
            except ray.exceptions.RayError as error:
                fault = str(error).strip().splitlines()[-1]
            self._jobs[task] = Job("failed" if fault else "completed", True, fault)
        return list(self._jobs.values())

    def cancel(self) -> None:
        for task in self._jobs:
            ray.cancel(task)
        self._wait(CANCEL_SECONDS)
        if self._has_connected:
            ray.shutdown()

    def _wait(self, seconds: float) -> list[ray.ObjectRef]:
        """The tasks that have newly ended."""
        tasks = [task for task, job in self._jobs.items() if not job.has_ended]
        return ray.wait(tasks, num_returns=len(tasks), timeout=seconds)[0] if tasks else []


def _work(request: Request, folder: Path) -> int:
    """On a node. Ray passes the worker's output on to the launching process."""
    variables = {**os.environ, **request.variables}
    start_in = folder if folder.is_dir() else None
    with subprocess.Popen(request.command(), cwd=start_in, env=variables) as worker:
        try:
            # Ray cancels with a KeyboardInterrupt, which would not break into `wait`.
            while worker.poll() is None:
                time.sleep(_POLL_SECONDS)
        finally:
            worker.terminate()
            worker.wait()
    return worker.returncode
