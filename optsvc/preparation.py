"""From a plan to its objective, and to the submission that the store takes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from objectives.errors import InputError
from objectives.settings import TaskSettings
from optsvc.config.plugins import LocalCode
from optsvc.config.specification import StudySpec
from optsvc.problems import describe_problem
from optsvc.storage.store import Progress, Store, StoredStudy

if TYPE_CHECKING:  # a worker for a user's objective does without pandas
    from objectives.objective import DamObjective
    from objectives.record import Record
    from objectives.task import Task
    from objectives.tuning.auto import AutoObjective


def submit(
    store: Store, plans: Sequence[StudySpec], record: Record | None = None
) -> list[Progress]:
    content = record.to_bytes() if record else b""

    def read_data(_digest: str) -> bytes:
        return content

    return store.submit([describe_problem(p, read_data, LocalCode()).submission() for p in plans])


def objective_of(stored: StoredStudy) -> DamObjective | AutoObjective:
    return stored_objective(stored.store, stored.spec)


def stored_objective(store: Store, plan: StudySpec) -> DamObjective | AutoObjective:
    if plan.data is None:
        raise InputError(f"study '{plan.name}' tunes {plan.search.objective}, not a dam model.")
    return dam_objective(plan, _record(store, plan.data))


def dam_objective(plan: StudySpec, record: Record) -> DamObjective | AutoObjective:
    from objectives.objective import DamObjective
    from objectives.tuning.auto import AutoObjective

    search, task = plan.search, _task(record, plan.task)
    if search.model == "auto":
        return AutoObjective(task, search.space, search.ranges, search.model_seed)
    return DamObjective(task, search.model, search.space, search.ranges, search.model_seed)


@lru_cache(maxsize=4)
def _record(store: Store, digest: str) -> Record:
    from objectives.record import Record

    return Record.from_bytes(store.data(digest))


@lru_cache(maxsize=8)
def _task(record: Record, settings: TaskSettings) -> Task:
    from objectives.task import Task

    return Task(record, settings)
