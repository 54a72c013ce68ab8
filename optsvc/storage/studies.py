"""Stored studies, as any machine sees them."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from optuna.distributions import distribution_to_json
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import Connection

from objectives.errors import InputError, unknown
from objectives.settings import TaskSettings
from optsvc.config.search import Space
from optsvc.config.specification import StudySpec
from optsvc.storage.address import hide_passwords
from optsvc.storage.database import Database
from optsvc.storage.progress import Progress, read_progress
from optsvc.storage.sql import sql, sql_many
from optsvc.storage.trial_rows import read_trials

if TYPE_CHECKING:  # a worker for a user's objective does without pandas
    from objectives.objective import DamObjective
    from objectives.record import Record
    from objectives.task import Task
    from objectives.tuning.auto import AutoObjective


def is_result(trial: FrozenTrial) -> bool:
    """Whether the trial completed within any constraints that its objective set."""
    is_feasible = all(excess <= 0 for excess in trial.constraints.values())
    return trial.state == TrialState.COMPLETE and is_feasible


def _is_abandoned(trial: FrozenTrial) -> bool:
    return trial.state == TrialState.FAIL and "abandoned" in trial.user_attrs


@dataclass(frozen=True)
class StoredStudy:
    db: Database
    progress: Progress
    trials: list[FrozenTrial]

    @property
    def plan(self) -> StudySpec:
        return self.progress.plan

    @property
    def evaluated(self) -> list[FrozenTrial]:
        return [t for t in self.trials if t.state.is_finished() and not _is_abandoned(t)]

    @property
    def best(self) -> FrozenTrial | None:
        choose = max if self.plan.maximize else min
        return choose(
            filter(is_result, self.trials), key=lambda trial: trial.values[0], default=None
        )

    def objective(self) -> DamObjective | AutoObjective:
        return stored_objective(self.db, self.plan)

    def failures(self) -> str:
        failed = (trial for trial in self.trials if trial.state == TrialState.FAIL)
        reasons = Counter(trial.user_attrs.get("failure", "no reason given") for trial in failed)
        return "; ".join(f"{count} × {reason}" for reason, count in reasons.most_common(3))


def progress(db: Database, names: Sequence[str] | None = None) -> list[Progress]:
    studies = {study.name: study for study in db.read(read_progress)}
    return [studies[name] for name in (studies if names is None else names) if name in studies]


def find(db: Database, name: str | None) -> list[Progress]:
    """The study of that name, or else those of that study file, or all."""
    if not (studies := progress(db)):
        raise InputError(f"{db.shown_url} holds no studies.")
    if name is None:
        return studies
    exact = [study for study in studies if study.name == name]
    if found := exact or [study for study in studies if study.plan.is_called(name)]:
        return found
    names = [called for study in studies for called in (study.plan.group, study.name)]
    raise unknown("study", hide_passwords(name), names)


def load(db: Database, name: str | None) -> StoredStudy:
    study, *others = find(db, name)
    if others:
        names = ", ".join(each.name for each in (study, *others))
        raise InputError(f"name one of these studies with --study: {names}.")
    return StoredStudy(db, study, db.read(read_trials, study.study_id))


def stop_study(connection: Connection, uid: str) -> None:
    sql(connection, "UPDATE optsvc_studies SET stopped = TRUE WHERE uid = :uid", uid=uid)


def read_attributes(connection: Connection, study_id: int) -> dict[str, Any]:
    query = "SELECT key, value_json FROM study_user_attributes WHERE study_id = :study"
    return {key: json.loads(text) for key, text in sql(connection, query, study=study_id)}


def write_attributes(connection: Connection, study_id: int, values: Mapping[str, Any]) -> None:
    query = """INSERT INTO study_user_attributes (study_id, key, value_json)
        VALUES (:study, :key, :text)
        ON CONFLICT (study_id, key) DO UPDATE SET value_json = excluded.value_json"""
    rows = [{"study": study_id, "key": k, "text": json.dumps(v)} for k, v in values.items()]
    sql_many(connection, query, rows)


def stored_objective(db: Database, plan: StudySpec) -> DamObjective | AutoObjective:
    if plan.data is None:
        raise InputError(f"study '{plan.name}' tunes {plan.search.objective}, not a dam model.")
    return dam_objective(plan, _record(db, plan.data))


def dam_objective(plan: StudySpec, record: Record) -> DamObjective | AutoObjective:
    from objectives.objective import DamObjective
    from objectives.tuning.auto import AutoObjective

    search, task = plan.search, _task(record, plan.task)
    if search.model == "auto":
        return AutoObjective(task, search.space, search.ranges, search.model_seed)
    return DamObjective(task, search.model, search.space, search.ranges, search.model_seed)


def describe_space(space: Space) -> dict[str, Any]:
    return {key: json.loads(distribution_to_json(space[key]))["attributes"] for key in space}


@lru_cache(maxsize=4)
def _record(db: Database, digest: str) -> Record:
    from objectives.record import Record

    query = "SELECT content FROM optsvc_records WHERE digest = :digest"
    content = db.read(lambda connection: sql(connection, query, digest=digest).scalar())
    if content is None:
        raise InputError(f"the study's data are missing from {db.shown_url}. Submit it again.")
    return Record.from_bytes(bytes(content))


@lru_cache(maxsize=8)
def _task(record: Record, settings: TaskSettings) -> Task:
    from objectives.task import Task

    return Task(record, settings)
