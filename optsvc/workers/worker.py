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
from optsvc.storage.store import DatabaseError, Progress, Store
from optsvc.workers.processes import kill_descendants
from optsvc.workers.trial_runner import TrialRunner

STAY_SECONDS = 10.0
"""How long a worker keeps to a study before it looks whether another needs it more."""


@dataclass(frozen=True)
class Assignment:
    """What local workers are to do. It reaches them through a pipe, not through their arguments."""

    code: LocalCode
    uids: tuple[str, ...] | None = None
    """Serve only these studies."""
    study: str | None = None
    """Serve only the study, or the study file, of this name."""
    exit_when_idle: bool = False
    log_trials: bool = False


def work(url: str, worker: str, assignment: Assignment, deadline: Any, pipe: Any) -> None:
    """A worker process's whole life. It sends its parent ("note" | "error" | "idle", text)."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows does not pass this on from the parent
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    store = Store(url, joining=True)
    threading.Thread(target=_leave_with_parent, args=(store, worker), daemon=True).start()
    try:
        _check_device()
        Worker(store, worker, assignment, deadline, lambda text: pipe.send(("note", text))).serve()
        pipe.send(("idle", ""))
    except InputError as error:
        pipe.send(("error", str(error)))


class Worker:
    def __init__(
        self,
        store: Store,
        name: str,
        assignment: Assignment,
        deadline: Any,
        note: Callable[[str], None],
    ) -> None:
        self.store, self.name, self.assignment = store, name, assignment
        self.deadline, self.note = deadline, note
        self.runner: TrialRunner | None = None
        self.declined: set[str] = set()

    def serve(self) -> None:
        pause = 0.0
        while True:
            asked = time.monotonic()
            studies = [s for s in self.store.progress(self.assignment.uids) if self._wants(s)]
            query_seconds = time.monotonic() - asked
            if self.assignment.exit_when_idle and not studies:
                return
            if (study := self._choose(studies)) and self._stay_at(study):
                pause = 0.0
            else:
                # However long its history, idle workers leave the database nearly at rest.
                pause = min(max(0.05, 2 * pause), max(1.0, min(50 * query_seconds, 10.0)))
                time.sleep(pause)

    def _wants(self, study: Progress) -> bool:
        named = self.assignment.study
        is_meant = not named or study.spec.is_called(named)
        return is_meant and not study.is_over and study.uid not in self.declined

    def _decline(self, study: Progress, reason: str) -> None:
        if self.assignment.uids or self.assignment.study:
            raise InputError(f"cannot work on '{study.name}': {reason}")
        self.declined.add(study.uid)
        self.note(f"Leaving out '{study.name}': {reason}")

    def _choose(self, studies: list[Progress]) -> Progress | None:
        current = self.runner.uid if self.runner else None
        ready = sorted((s for s in studies if s.has_room), key=lambda study: study.uid != current)
        return self.store.choose_study(self.name, ready) if ready else None

    def _stay_at(self, study: Progress) -> bool:
        """Whether there was a trial to run."""
        if not self.runner or self.runner.uid != study.uid:
            try:
                self.runner = TrialRunner(self.store, study, self.assignment.code, self.deadline)
            except DatabaseError:
                raise
            except InputError as error:
                self._decline(study, str(error))
                self.store.choose_study(self.name, [])
                return False
        worked, until = False, time.monotonic() + STAY_SECONDS
        while time.monotonic() < until and (claimed := self.store.claim(study.uid, self.name)):
            lease, study = claimed
            trial, worked = self.runner.run(lease, study.spec), True
            if trial and self.assignment.log_trials:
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


def _leave_with_parent(store: Store, worker: str) -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        kill_descendants(os.getpid())
        store.try_release([worker])
        os._exit(1)
