"""Start workers on a cluster, follow them, and cancel them at the end."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from objectives.errors import InputError
from optsvc.api.opening import STORAGE_VARIABLE, Location, address_of, open_store
from optsvc.api.pace import Pace
from optsvc.config.plugins import LocalCode
from optsvc.display.reporters import choose_reporter
from optsvc.display.spending import standing
from optsvc.events import Reporter
from optsvc.problems import describe_problem, problem_for
from optsvc.storage.address import parse_address
from optsvc.storage.store import DatabaseError, Progress, Store
from optsvc.workers import processes
from optsvc.workers.launchers import Launcher, Request, launcher_class

PAUSE_SECONDS = 1.0
_PASSED_ON = ("PG", "OPTSVC_GRACE_SECONDS")
"""The starts of the names of variables that workers get, such as PGPASSWORD."""


def launch(
    on: str,
    workers: int,
    *,
    study: str | None = None,
    storage: Location = None,
    gpus_per_worker: int = 0,
    cpus_per_worker: int = 1,
    objective: str | None = None,
    plugins: Any = (),
    sbatch: Sequence[str] = (),
    detach: bool = False,
    reporter: Reporter | None = None,
) -> None:
    """Run workers on a cluster until the open studies are over. An interrupt cancels them.

    Args:
        on: `slurm` or `ray`.
        workers: How many. Each is a job of its own, and starts when there is room for it.
        study: Serve only the study of this name, or those of this study file.
        storage: A PostgreSQL address that the nodes can reach. By default `OPTSVC_STORAGE`.
        gpus_per_worker: Reserved for each worker, like `cpus_per_worker`.
        objective: `FILE.py:FUNCTION`, if the studies have one. The nodes must see that file.
        plugins: Samplers and models that are not installed, as `FILE.py` or `FILE.py:NAME`.
        sbatch: Further options for Slurm, such as `["partition=gpu", "time=8:00:00"]`.
        detach: On Slurm, return once the jobs are submitted.
        reporter: As for `tune`.

    Raises:
        InputError: The input is wrong, or every worker ended while a study was open.
    """
    reporter, code = choose_reporter(reporter), LocalCode.named(plugins, objective)
    if min(workers, cpus_per_worker) < 1 or gpus_per_worker < 0:
        raise InputError("launch at least one worker, with at least one CPU and 0 or more GPUs.")
    if (named_code := code.worker_options([own.label for own in code.plugins])) is None:
        raise InputError("a cluster's workers load plug-ins from files. Name them as FILE.py:NAME.")
    options = dict(map(_option, [sbatch] if isinstance(sbatch, str) else sbatch))
    if parse_address(address_of(storage)).get_backend_name() == "sqlite":
        raise InputError(
            "workers on a cluster cannot share a SQLite file. Submit the study to PostgreSQL, "
            f"and name that with --storage or {STORAGE_VARIABLE}."
        )
    with open_store(storage, reporter) as store:
        wanted = _Wanted(store, study, code, reporter)
        studies, kind = wanted.at_first(), launcher_class(on)
        if detach and not kind.can_detach:
            raise InputError(f"workers on {on} end with this command. Leave --detach out.")
        arguments = ["--exit-when-idle", *([f"--study={study}"] if study else []), *named_code]
        variables = {k: v for k, v in os.environ.items() if k.startswith(_PASSED_ON)}
        variables |= {STORAGE_VARIABLE: store.secret_url, "OMP_NUM_THREADS": str(cpus_per_worker)}
        request = Request(workers, cpus_per_worker, gpus_per_worker, arguments, variables, options)
        describe_best = describe_problem(studies[0].spec, store.data, code).describe_best
        launcher = kind(request)
        with _cancelling(launcher, reporter) as cancel_at_the_end:
            reporter.note(f"Launched {workers} on {on}. {launcher.start()}")
            if detach:
                cancel_at_the_end.pop_all()
            else:
                _follow(launcher, wanted, Pace(store, studies, describe_best), reporter)


class _Wanted:
    """The studies that the workers will serve, with those that are submitted later."""

    def __init__(self, store: Store, name: str | None, code: LocalCode, reporter: Reporter) -> None:
        self._store, self._name, self._code, self._reporter = store, name, code, reporter
        self._served: dict[str, bool] = {}

    def at_first(self) -> list[Progress]:
        self._store.find(self._name)
        if not (studies := self.now()):
            raise InputError("no study is open to these workers. 'optsvc tune --detach' opens one.")
        return studies

    def now(self) -> list[Progress]:
        studies = [s for s in self._store.progress() if s.spec.is_called(self._name or s.name)]
        for study in studies:
            if not study.is_over and study.uid not in self._served:
                self._served[study.uid] = self._can_serve(study)
        return [study for study in studies if self._served.get(study.uid)]

    def _can_serve(self, study: Progress) -> bool:
        """Found out here, and not after hours in a queue."""
        try:
            problem_for(study.spec, self._store.data, self._code)
        except DatabaseError:
            raise
        except InputError as error:
            if self._name:
                raise InputError(f"cannot work on '{study.name}': {error}") from None
            self._reporter.note(f"Leaving out '{study.name}': {error}")
            return False
        return True


def _follow(launcher: Launcher, wanted: _Wanted, pace: Pace, reporter: Reporter) -> None:
    told: set[str] = set()
    states = ""
    while True:
        jobs = launcher.jobs()  # first, or the last worker's last result could be missed
        if not (studies := wanted.now()):
            raise InputError("the workers' studies have been deleted.")
        reporter.progress(pace.measure(studies))
        if all(study.is_over for study in studies):
            break
        counts = Counter(job.state for job in jobs)
        if (now := ", ".join(f"{count} {state}" for state, count in counts.items())) != states:
            reporter.note(f"Workers: {(states := now)}.")
        for fault in {job.fault for job in jobs if job.fault} - told:
            told.add(fault)
            reporter.note(f"A worker has ended: {fault}")
        if all(job.has_ended for job in jobs):
            raise InputError("every worker has ended, and trials are left. Launch more to go on.")
        time.sleep(PAUSE_SECONDS)
    for study in studies:
        reporter.note(f"{study.name}: {study.state}, at {standing(study)}.")
    if failed := [study.name for study in studies if study.state == "failed"]:
        raise InputError(f"every trial of '{failed[0]}' failed. 'optsvc logs' shows why.")


@contextmanager
def _cancelling(launcher: Launcher, reporter: Reporter) -> Iterator[ExitStack]:
    """Also after a good end, when some jobs may still wait for their turn."""

    def cancel() -> None:
        with processes.ignoring(*processes.endings()):
            launcher.cancel()

    with processes.handling(processes.endings()), ExitStack() as stack:
        stack.callback(cancel)
        stack.callback(reporter.end_progress)
        try:
            yield stack
        except (KeyboardInterrupt, SystemExit):
            reporter.note("Interrupted. The workers are cancelled, and finished trials are kept.")
            raise


def _option(text: str) -> tuple[str, str | bool]:
    if not (match := re.fullmatch(r"(?:--)?([a-z][a-z_-]+)(?:=(.+))?", text)):
        raise InputError(f"write an option of sbatch like partition=gpu, not {text!r}.")
    return match[1].replace("-", "_"), match[2] or True
