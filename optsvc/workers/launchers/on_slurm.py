"""Workers as a job array of Slurm, submitted with submitit."""

import os
import shutil
import subprocess
import time
import uuid
from pathlib import Path

import submitit
from submitit.core.utils import FailedJobError, environment_variables

from objectives.errors import InputError
from optsvc.workers.launchers.launcher import Job, Launcher, Request

FOLDER = Path("runs/slurm")
LONGEST_PAUSE_SECONDS = 30.0
"""A controller serves everybody, so the pause between questions doubles up to this."""
_ENDS = {"COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "PREEMPTED", "OUT_OF_MEMORY"}
_ENDS |= {"BOOT_FAIL", "NODE_FAIL", "DEADLINE", "FORGOTTEN"}


class SlurmLauncher(Launcher):
    can_detach = True

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        if not shutil.which("sbatch"):
            raise InputError("there is no sbatch here. Launch from a login node of the cluster.")
        self._name = f"optsvc-{uuid.uuid4().hex[:8]}"
        self._jobs: dict[submitit.Job, Job] = {}
        self._asked, self._pause = time.monotonic(), 0.5

    def start(self) -> str:
        request, command = self.request, self.request.command()
        executor = submitit.SlurmExecutor(FOLDER / self._name)
        executor.update_parameters(
            cpus_per_task=request.cpus,
            gres=f"gpu:{request.gpus}" if request.gpus else None,
            array_parallelism=request.count,
            stderr_to_stdout=True,
            srun_args=[f"--cpus-per-task={request.cpus}"],  # some releases do not pass it on
            # In place of submitit's five minutes, its accounting key and its own warning signal.
            time=None,
            wckey=None,
            additional_parameters={"signal": "TERM@10", **request.options},
        )
        # These win over any option. The name is how the jobs are found again.
        fixed = {"SBATCH_EXPORT": "ALL", "SBATCH_JOB_NAME": self._name}
        try:
            with environment_variables(**request.variables, **fixed):
                # The worker takes the place of submitit's process, which would ignore SIGTERM.
                jobs = executor.map_array(
                    os.execv, [command[0]] * request.count, [command] * request.count
                )
        except FailedJobError as error:
            raise InputError(f"Slurm refused the jobs: {' '.join(str(error).split())}") from None
        self._jobs = dict.fromkeys(jobs, Job("pending"))
        return f"Their output is in {executor.folder}. To cancel them: scancel --name {self._name}"

    def jobs(self) -> list[Job]:
        if time.monotonic() > self._asked + self._pause:
            self._ask()
            self._asked, self._pause = time.monotonic(), min(2 * self._pause, LONGEST_PAUSE_SECONDS)
        return list(self._jobs.values())

    def cancel(self) -> None:
        subprocess.run(["scancel", "--name", self._name], check=False)

    def _ask(self) -> None:
        """submitit would ask sacct, which a cluster without accounting lacks."""
        options = ["--all", "--array", "--states=all", "--noheader", "--format=%i %T"]
        command = ["squeue", *options, "--name", self._name]
        answer = subprocess.run(command, capture_output=True, text=True, check=False)
        if answer.returncode == 0:  # a controller that does not answer has not lost its jobs
            states = dict(line.split() for line in answer.stdout.splitlines())
            for job in (job for job, known in self._jobs.items() if not known.has_ended):
                self._jobs[job] = _described(job, states.get(job.job_id, "FORGOTTEN"))


def _described(job: submitit.Job, state: str) -> Job:
    fault = None
    if state in _ENDS and state != "COMPLETED":
        lines = (job.stdout() or "").splitlines()
        errors = [line for line in lines if line.startswith("error: ")]  # the worker's own
        fault = errors[-1].removeprefix("error: ") if errors else f"see {job.paths.stdout}"
    return Job(state.lower().replace("_", " "), state in _ENDS, fault)
