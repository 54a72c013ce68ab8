"""One worker at one study: run a claimed trial, and store how it ended."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import optuna
from optuna.trial import FrozenTrial, TrialState

from optsvc.config.plugins import LocalCode
from optsvc.config.small_spaces import is_discrete
from optsvc.problems import problem_for
from optsvc.problems.problem import Values
from optsvc.storage.store import DatabaseError, Lease, Progress, Store
from optsvc.workers.checkpoints import TrialKeeper
from optsvc.workers.failures import Cause, Failure
from optsvc.workers.forks import forks_end_here, share_with_children
from optsvc.workers.judge import Judge
from optsvc.workers.messages import Parent
from optsvc.workers.pausing import Pausing
from optsvc.workers.provenance import LATE_IMPORTS, SOFTWARE, Provenance
from optsvc.workers.publisher import Publisher
from optsvc.workers.study_copy import StudyCopy
from samplers.core import schedule
from samplers.pausing import PausingPruner


class TrialRunner:
    def __init__(
        self, store: Store, study: Progress, code: LocalCode, parent: Parent, judge: Judge
    ) -> None:
        """An `InputError` says why this process cannot serve the study."""
        self.store, self.code, self.parent, self.judge = store, code, parent, judge
        self.uid, self._study_id = study.uid, study.study_id
        self.problem = problem_for(study.spec, store.data, code)
        attributes = store.attributes(study.study_id)
        self.local = StudyCopy(study.uid, study.name, self.problem.directions, attributes)
        self.provenance = Provenance(self.problem, judge.conduct)
        share_with_children(self.local)
        self._prepare_search()

    def run(self, lease: Lease, study: Progress) -> FrozenTrial | None:
        """The finished trial, or None if it was handed back or its result was not the one kept.

        An `InputError` says why this process can no longer serve the study. It still has the lease.
        """
        if study.spec != self.problem.spec:  # the study has been extended
            self.problem = problem_for(study.spec, self.store.data, self.code)
            self._prepare_search()
        if not self.local.begin(lease.number) or self.judge.passes_on(lease):
            return None
        if self._pausing:
            self._tell_length(lease, study)
            lease = self._pausing.take_over(lease)
            if not self.local.begin(lease.number):
                return None
        self._tell_length(lease, study)
        self.local.forget_attempts(lease.number)
        publisher = Publisher(self.store, lease, self.local, self.parent)
        try:
            if (attachments := self._attempt(lease, publisher)) is None:
                return None
            result, requests = self.local.trials[lease.number], self.local.take_requests()
            is_kept = self.store.finish(lease, result, attachments, publisher.saved, requests)
        finally:
            self.parent.done_training()
        return result if is_kept else None

    def _tell_length(self, lease: Lease, study: Progress) -> None:
        """The sampler's schedule and the pauses follow it."""
        if self._pausing or study.spec.search.has_budget:
            self.local.set_trial_system_attr(lease.trial_id, schedule.LENGTH, study.expected)

    def _attempt(self, lease: Lease, publisher: Publisher) -> dict[str, bytes] | None:
        """End the trial in the local copy and return its attachments, or else hand it back."""
        self.provenance.late_imports(self.local.trials)
        keeper = TrialKeeper(
            self.store,
            lease,
            self.problem.spec,
            self.local,
            self.parent,
            publisher,
            self.provenance,
        )
        if self._pausing:
            self._pausing.keeper = keeper
        state, value, failure = self._outcome(lease, publisher, keeper)
        attachments = self.problem.take_attachments() | self.local.artifacts_as_attachments()
        self.local.set_trial_user_attr(lease.trial_id, SOFTWARE, self.provenance.software())
        late_imports = self.provenance.late_imports(self.local.trials)
        if not failure:
            if late_imports:
                self.local.set_trial_system_attr(lease.trial_id, LATE_IMPORTS, late_imports)
            self.judge.succeeded(lease)
        else:
            self.judge.try_afresh(lease, failure)
            if self.judge.is_for_others(lease, failure, self.local.trials):
                self.local.take_requests()
                remark = f"[Worker {lease.worker} left the trial to others.]"
                log = keeper.log(failure.traceback, remark)
                self.store.refuse(
                    lease, failure.reason, log, starts_again=failure.cause == Cause.CODE
                )
                return None
            self.local.set_trial_user_attr(lease.trial_id, "failure", failure.reason)
        late_failure = self._tell(lease.number, state, value)
        tracebacks = (each.traceback for each in (failure, late_failure) if each)
        return attachments | keeper.log(*tracebacks)

    def _outcome(
        self, lease: Lease, publisher: Publisher, keeper: TrialKeeper
    ) -> tuple[TrialState, Values | None, Failure | None]:
        self.local.set_trial_user_attr(lease.trial_id, "worker", lease.worker)
        try:
            with publisher.during_trial(), self._supervised(lease, keeper.earlier_seconds):
                trial = optuna.Trial(self.local.study, lease.trial_id)
                value = self._evaluate(trial, publisher, keeper)
        except optuna.TrialPruned:
            return TrialState.PRUNED, None, None
        except DatabaseError:
            raise
        except (Exception, SystemExit) as error:
            return TrialState.FAIL, None, Failure.of(error)
        return TrialState.COMPLETE, value, None

    def _prepare_search(self) -> None:
        self.local.study.sampler = self.problem.sampler()
        pruner = self.problem.pruner()
        self._pausing = (
            Pausing(pruner, self.store, self.local) if isinstance(pruner, PausingPruner) else None
        )
        self.local.study.pruner = self._pausing or pruner

    @contextmanager
    def _supervised(self, lease: Lease, spent: float) -> Iterator[None]:
        try:
            limit = self.problem.spec.search.trial_time_limit
            left = math.inf if limit is None else limit - spent
            with self.parent.supervising(lease, left), forks_end_here():
                yield
        finally:
            self.local.listeners.clear()

    def _evaluate(self, trial: optuna.Trial, publisher: Publisher, keeper: TrialKeeper) -> Values:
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
            publisher.send_soon()
        listeners["param"] = publisher.send_soon
        listeners["study_attrs"] = self._read_attributes
        prunes = self.problem.spec.search.pruner != "none"
        listeners["report"] = publisher.throttled(publisher.exchange if prunes else publisher.send)
        with _timed(trial, "seconds", keeper.earlier_seconds), keeper.serving(trial):
            return self.problem.evaluate(trial)

    def _read_attributes(self) -> None:
        self.local.take_in_attributes(self.store.try_attributes(self._study_id))

    def _tell(self, number: int, state: TrialState, value: Values | None) -> Failure | None:
        """An error in the sampler's `after_trial` fails the trial, and spares the worker."""
        try:
            self.local.study.tell(number, value, state)
        except Exception as error:
            ended, failure = self.local.trials[number], Failure.of(error)
            ended.state, ended.values = TrialState.FAIL, None
            ended.user_attrs.setdefault("failure", failure.reason)
            self.local.put(ended)
            return failure
        return None


@contextmanager
def _timed(trial: optuna.Trial, attribute: str, spent: float = 0) -> Iterator[None]:
    started = time.perf_counter() - spent
    try:
        yield
    finally:
        trial.set_user_attr(attribute, round(time.perf_counter() - started, 4))
