"""One worker process: choose a study, claim a trial, run it, and again."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from objectives.errors import InputError
from optsvc.config.plugins import LocalCode
from optsvc.storage.database import Database, DatabaseError
from optsvc.storage.heartbeats import choose_study
from optsvc.storage.leases import claim, release
from optsvc.storage.progress import Progress, read_progress
from optsvc.workers.processes import kill_descendants
from optsvc.workers.trial_runner import Session

STAY_SECONDS = 10.0
"""How long a worker keeps to a study before it looks whether another needs it more."""


@dataclass(frozen=True)
class Orders:
    """What local workers are to do. It reaches them through a pipe, not through their arguments."""

    uids: tuple[str, ...] | None = None
    """Serve only these studies."""
    study: str | None = None
    """Serve only the study, or the study file, of this name."""
    code: LocalCode | None = None
    exit_when_idle: bool = False
    log_trials: bool = False


def work(url: str, worker: str, orders: Orders, deadline: Any, pipe: Any) -> None:
    """A worker process's whole life. It sends its parent ("note" | "error" | "idle", text)."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows does not pass this on from the parent
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    db = Database(url, joining=True)
    threading.Thread(target=_leave_with_parent, args=(db, worker), daemon=True).start()
    try:
        _check_device()
        Worker(db, worker, orders, deadline, lambda text: pipe.send(("note", text))).serve()
        pipe.send(("idle", ""))
    except InputError as error:
        pipe.send(("error", str(error)))


class Worker:
    def __init__(
        self, db: Database, name: str, orders: Orders, deadline: Any, note: Callable[[str], None]
    ) -> None:
        self.db, self.name, self.orders, self.deadline, self.note = db, name, orders, deadline, note
        own = orders.code.objective if orders.code else None
        self.code_digest = own.digest() if own else None
        self.function = own.load() if own else None
        self.session: Session | None = None
        self.declined: set[str] = set()

    def serve(self) -> None:
        pause = 0.0
        while True:
            asked = time.monotonic()
            studies = [s for s in self.db.read(read_progress, self.orders.uids) if self._wants(s)]
            query_seconds = time.monotonic() - asked
            if self.orders.exit_when_idle and not studies:
                return
            if (study := self._choose(studies)) and self._stay_at(study):
                pause = 0.0
            else:
                # However long its history, idle workers leave the database nearly at rest.
                pause = min(max(0.05, 2 * pause), max(1.0, min(50 * query_seconds, 10.0)))
                time.sleep(pause)

    def _wants(self, study: Progress) -> bool:
        plan, named = study.plan, self.orders.study
        if study.is_over or study.uid in self.declined or (named and not plan.is_called(named)):
            return False
        if plan.data is None and not (self.code_digest and plan.code == self.code_digest):
            problem = "has other code than" if self.function else "needs --objective with a copy of"
            self._decline(study, f"this worker {problem} {plan.search.objective}.")
            return False
        return True

    def _decline(self, study: Progress, reason: str) -> None:
        if self.orders.uids or self.orders.study:
            raise InputError(f"cannot work on '{study.name}': {reason}")
        self.declined.add(study.uid)
        self.note(f"Leaving out '{study.name}': {reason}")

    def _choose(self, studies: list[Progress]) -> Progress | None:
        current = self.session.uid if self.session else None
        ready = sorted((s for s in studies if s.has_room), key=lambda study: study.uid != current)
        return self.db.write(choose_study, self.name, ready) if ready else None

    def _stay_at(self, study: Progress) -> bool:
        """Whether there was a trial to run."""
        if not self.session or self.session.uid != study.uid:
            try:
                function = None if study.plan.data else self.function
                self.session = Session(self.db, study, function, self.deadline)
            except DatabaseError:
                raise
            except InputError as error:
                self._decline(study, str(error))
                self.db.write(choose_study, self.name, [])
                return False
        worked, until = False, time.monotonic() + STAY_SECONDS
        while time.monotonic() < until and (claimed := self.db.write(claim, study.uid, self.name)):
            lease, study = claimed
            trial, worked = self.session.run(lease, study.plan), True
            if trial and self.orders.log_trials:
                self.note(f"{study.name}: trial {trial.number} {_outcome(trial)}")
            if trial and "CUDA error" in _outcome(trial):
                sys.exit(1)  # it would fail every later trial of this process too
        return worked


def _outcome(trial: FrozenTrial) -> str:
    if trial.state == TrialState.FAIL:
        return f"failed: {trial.user_attrs['failure']}"
    return "was pruned" if trial.state == TrialState.PRUNED else f"scored {trial.value:.6g}"


def _check_device() -> None:
    """A worker with a device that is not there would fail a shared study's trials one by one."""
    if (device := os.environ.get("OPTSVC_DEVICE") or "cpu") != "cpu":
        import torch

        try:
            torch.zeros(1, device=device).item()
        except Exception as error:
            raise InputError(f"cannot use device '{device}': {error}".splitlines()[0]) from None


def _leave_with_parent(db: Database, worker: str) -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        kill_descendants(os.getpid())
        db.try_write(release, worker)
        os._exit(1)
