"""One worker at one study: run a claimed trial, and store how it ended."""

import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

import optuna
from optuna.trial import FrozenTrial, TrialState

from objectives.errors import InputError
from optsvc.config.fingerprint import is_users
from optsvc.config.plugins import LocalCode
from optsvc.config.small_spaces import is_discrete
from optsvc.config.specification import StudySpec
from optsvc.problems import problem_for
from optsvc.storage.store import DatabaseError, Lease, Progress, Store, blank_trial, id_of
from optsvc.workers.messages import Parent
from optsvc.workers.publisher import Publisher
from optsvc.workers.study_copy import StudyCopy

LONGEST_REASON = 500
"""In characters."""


class TrialRunner:
    def __init__(self, store: Store, study: Progress, code: LocalCode, parent: Parent) -> None:
        """An `InputError` says why this process cannot serve the study."""
        self.store, self.code, self.parent = store, code, parent
        self.uid, self.study_id = study.uid, study.study_id
        self.problem = problem_for(study.spec, store.data, code)
        self.local = StudyCopy(study.name, self.problem.directions, store.attributes(self.study_id))
        self._prepare_search()

    def run(self, lease: Lease, spec: StudySpec) -> FrozenTrial | None:
        """The finished trial, or None if its result was not the one kept."""
        if spec != self.problem.spec:  # the study has been extended
            self.problem = problem_for(spec, self.store.data, self.code)
            self._prepare_search()
        local = self.local
        changed = self.store.changes(self.study_id, local.revision)
        local.update(changed)
        claimed = next((trial for trial in changed if id_of(trial) == lease.trial_id), None)
        if claimed is None or claimed.state != TrialState.RUNNING:  # overtaken since the claim
            self.store.drop(lease)
            return None
        publisher = Publisher(self.store, lease, self.study_id, local, claimed)
        local.set_trial_user_attr(lease.trial_id, "worker", lease.worker)
        try:
            with self._supervised():
                value = self._evaluate(optuna.Trial(local.study, lease.trial_id), publisher)
        except optuna.TrialPruned:
            self._tell(claimed.number, TrialState.PRUNED)
        except DatabaseError:
            raise
        except (Exception, SystemExit) as error:
            local.set_trial_user_attr(lease.trial_id, "failure", _reason(error))
            self._tell(claimed.number, TrialState.FAIL)
        else:
            self._tell(claimed.number, TrialState.COMPLETE, value)
        self._store_requests()
        result = local.trials[claimed.number]
        if self.store.finish(lease, result, self.problem.take_attachments()):
            return result
        local.forget(blank_trial(lease.trial_id, claimed.number, TrialState.RUNNING))
        return None

    def _prepare_search(self) -> None:
        self.local.study.sampler = self.problem.sampler()
        self.local.study.pruner = self.problem.pruner()

    @contextmanager
    def _supervised(self) -> Iterator[None]:
        try:
            with self.parent.time_limit(self.problem.spec.search.trial_time_limit):
                yield
        finally:
            self.local.listeners.clear()

    def _evaluate(self, trial: optuna.Trial, publisher: Publisher) -> float:
        listeners = self.local.listeners
        known = self.problem.space
        space = self.local.distributions if known is None else known
        if all(map(is_discrete, space.values())):
            # Two workers could choose the same point. A sampler records its choice in a system
            # attribute, and then needs to see the choices that others have made meanwhile.
            listeners["system_attr"] = publisher.exchange
        if known is not None:
            with _timed(trial, "sampler_seconds"):
                self.problem.suggest(trial)
            publisher.send()
        listeners["param"] = publisher.send
        prunes = self.problem.spec.search.pruner != "none"
        listeners["report"] = publisher.throttled(publisher.exchange if prunes else publisher.send)
        with _timed(trial, "seconds"):
            return self.problem.evaluate(trial)

    def _tell(self, number: int, state: TrialState, value: float | None = None) -> None:
        """An error in the sampler's `after_trial` fails the trial, and spares the worker."""
        try:
            self.local.study.tell(number, value, state)
        except Exception as error:
            ended = self.local.trials[number]
            ended.state, ended.values = TrialState.FAIL, None
            ended.user_attrs.setdefault("failure", _reason(error))
            self.local.forget(ended)

    def _store_requests(self) -> None:
        """What the objective asked of its study. Before the result, which may end the study."""
        stop, enqueued, attributes = self.local.take_requests()
        if stop or enqueued or attributes:
            params = [trial.system_attrs["fixed_params"] for trial in enqueued]
            self.store.amend(self.uid, stop, params, attributes)


@contextmanager
def _timed(trial: optuna.Trial, attribute: str) -> Iterator[None]:
    started = time.perf_counter()
    try:
        yield
    finally:
        trial.set_user_attr(attribute, round(time.perf_counter() - started, 4))


def _reason(error: BaseException) -> str:
    message = " ".join(str(error).split())[:LONGEST_REASON]
    if isinstance(error, InputError):
        return message
    reason = f"{type(error).__name__}{': ' if message else ''}{message}"
    if isinstance(error, MemoryError) or "can't allocate memory" in message:
        reason = f"out of memory: {reason}"
    return f"{reason} ({_place(error)})"


def _place(error: BaseException) -> str:
    """The last line of the user's own code that led to the error, or else the line that raised."""
    steps = list(traceback.walk_tb(error.__traceback__))
    own = [(frame, line) for frame, line in steps if _is_users(frame)]
    frame, line = (own or steps)[-1]
    file = Path(frame.f_code.co_filename)
    # Code that came from a notebook or a script has no file here.
    return f"{file.name if file.is_file() else frame.f_code.co_qualname}, line {line}"


def _is_users(frame: FrameType) -> bool:
    """A module that came through the pipe has never been imported here."""
    name = frame.f_globals.get("__name__", "builtins")
    return name == "__main__" or name not in sys.modules or is_users(sys.modules[name])
