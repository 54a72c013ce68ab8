"""One worker at one study: run a claimed trial, and store how it ended."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import optuna
from optuna.trial import FrozenTrial, TrialState

from objectives.errors import InputError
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
        trial = optuna.Trial(local.study, lease.trial_id)
        trial.set_user_attr("worker", lease.worker)
        try:
            with self._supervised():
                value = self._evaluate(trial, publisher)
            local.study.tell(trial, value)
        except optuna.TrialPruned:
            local.study.tell(trial, state=TrialState.PRUNED)
        except DatabaseError:
            raise
        except (Exception, SystemExit) as error:
            trial.set_user_attr("failure", _reason(error))
            local.study.tell(trial, state=TrialState.FAIL)
        self._store_requests()
        result = local.trials[claimed.number]
        if self.store.finish(lease, result):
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
    frame = traceback.extract_tb(error.__traceback__)[-1]
    reason = f"{type(error).__name__}{': ' if message else ''}{message}"
    if isinstance(error, MemoryError) or "can't allocate memory" in message:
        reason = f"out of memory: {reason}"
    return f"{reason} ({Path(frame.filename).name}, line {frame.lineno})"
