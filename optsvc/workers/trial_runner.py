"""One worker at one study: run a claimed trial, and store how it ended."""

import math
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import Connection

from objectives.errors import InputError
from optsvc.config.search import is_discrete, pruner_for, sampler_for
from optsvc.config.specification import StudySpec
from optsvc.storage.database import Database, DatabaseError
from optsvc.storage.leases import Lease, drop, finish, lock_study
from optsvc.storage.progress import Progress
from optsvc.storage.studies import (
    describe_space,
    read_attributes,
    stop_study,
    stored_objective,
    write_attributes,
)
from optsvc.storage.trial_rows import add_trial, read_trials
from optsvc.workers.publisher import Publisher
from optsvc.workers.study_copy import Mirror, blank_trial, id_of


class Session:
    def __init__(
        self, db: Database, study: Progress, function: Callable[..., Any] | None, deadline: Any
    ) -> None:
        """`deadline.value` tells the parent when to end the running trial; -1 after a trial."""
        self.db, self.uid, self.study_id, self.deadline = db, study.uid, study.study_id, deadline
        self.dam = None
        if function is None:
            function = self.dam = stored_objective(db, study.plan)
            if describe_space(self.dam.space) != study.plan.space:
                raise InputError("it was submitted by an optsvc with another search space.")
        self.objective = function
        attributes = db.read(read_attributes, study.study_id)
        self.mirror = Mirror(study.name, study.plan.maximize, attributes)
        self._adopt(study.plan)

    def run(self, lease: Lease, plan: StudySpec) -> FrozenTrial | None:
        """The finished trial, or None if its result was not the one kept."""
        if plan != self.plan:
            self._adopt(plan)  # the study has been extended
        mirror = self.mirror
        changed = self.db.read(read_trials, self.study_id, mirror.trials)
        mirror.update(changed)
        claimed = next((trial for trial in changed if id_of(trial) == lease.trial_id), None)
        if claimed is None or claimed.state != TrialState.RUNNING:  # overtaken since the claim
            self.db.write(drop, lease)
            return None
        publisher = Publisher(self.db, lease, self.study_id, mirror, claimed)
        trial = optuna.Trial(mirror.study, lease.trial_id)
        trial.set_user_attr("worker", lease.worker)
        try:
            with self._supervised():
                value = self._evaluate(trial, publisher)
            mirror.study.tell(trial, value)
        except optuna.TrialPruned:
            mirror.study.tell(trial, state=TrialState.PRUNED)
        except DatabaseError:
            raise
        except (Exception, SystemExit) as error:
            trial.set_user_attr("failure", _reason(error))
            mirror.study.tell(trial, state=TrialState.FAIL)
        self._store_requests()
        result = mirror.trials[claimed.number]
        if self.db.write(finish, lease, result):
            return result
        mirror.forget(blank_trial(lease.trial_id, claimed.number, TrialState.RUNNING))
        return None

    def _adopt(self, plan: StudySpec) -> None:
        self.plan = plan
        self.mirror.study.sampler = sampler_for(plan.search, self.dam)
        self.mirror.study.pruner = pruner_for(plan.search)

    @contextmanager
    def _supervised(self) -> Iterator[None]:
        self.deadline.value = time.monotonic() + (self.plan.search.trial_time_limit or math.inf)
        try:
            yield
        finally:
            self.deadline.value = -1
            self.mirror.listeners.clear()

    def _evaluate(self, trial: optuna.Trial, publisher: Publisher) -> float:
        listeners = self.mirror.listeners
        space = self.dam.space if self.dam else self.mirror.distributions
        if all(map(is_discrete, space.values())):
            # Two workers could choose the same point, so a sampler writes its choice, then looks.
            listeners["system_attr"] = publisher.exchange
        if self.dam:
            with _timed(trial, "sampler_seconds"):
                self.dam.suggest(trial)
            publisher.send()
        listeners["param"] = publisher.send
        prunes = self.plan.search.pruner != "none"
        listeners["report"] = publisher.now_and_then(
            publisher.exchange if prunes else publisher.send
        )
        with _timed(trial, "seconds"):
            value = self.objective(trial)
        if isinstance(value, list | tuple) and len(value) == 1:
            [value] = value
        if not hasattr(value, "__float__") or math.isnan(number := float(value)):
            raise InputError(f"the objective returned {value!r}, not a number")
        return number

    def _store_requests(self) -> None:
        """What the objective asked of its study. It comes first, while the study is still open."""
        mirror = self.mirror
        stop, enqueued, attributes = mirror.take_requests()

        def store(connection: Connection) -> None:
            if study := lock_study(connection, self.uid):
                write_attributes(connection, study.study_id, attributes)
                for number, trial in enumerate(enqueued, study.created):
                    add_trial(
                        connection, study.study_id, number, trial.system_attrs["fixed_params"]
                    )
                if stop:
                    stop_study(connection, self.uid)

        if stop or enqueued or attributes:
            self.db.write(store)


@contextmanager
def _timed(trial: optuna.Trial, attribute: str) -> Iterator[None]:
    started = time.perf_counter()
    try:
        yield
    finally:
        trial.set_user_attr(attribute, round(time.perf_counter() - started, 4))


def _reason(error: BaseException) -> str:
    message = " ".join(str(error).split())[:500]
    if isinstance(error, InputError):
        return message
    frame = traceback.extract_tb(error.__traceback__)[-1]
    reason = f"{type(error).__name__}{': ' if message else ''}{message}"
    if isinstance(error, MemoryError) or "can't allocate memory" in message:
        reason = f"out of memory: {reason}"
    return f"{reason} ({Path(frame.filename).name}, line {frame.lineno})"
