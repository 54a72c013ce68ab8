"""Putting plans into the database: a new study, or more of one that is there."""

from __future__ import annotations

import json
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import optuna
from sqlalchemy import Connection

from objectives.errors import InputError
from optsvc.config.search import first_trials, pruner_for, sampler_for, whole_space
from optsvc.config.specification import StudySpec
from optsvc.console import say
from optsvc.storage.database import Database
from optsvc.storage.heartbeats import live_workers
from optsvc.storage.leases import lock_study
from optsvc.storage.progress import Progress, read_progress
from optsvc.storage.sql import OUR_STUDIES, insert, sql, take_turns
from optsvc.storage.studies import dam_objective, describe_space, progress, write_attributes
from optsvc.storage.trial_rows import add_trial, read_trials

if TYPE_CHECKING:
    from objectives.record import Record


@dataclass(frozen=True)
class _Submission:
    plan: StudySpec
    first: list[dict[str, Any]] = field(default_factory=list)
    grid: list[dict[str, Any]] | None = None
    """The whole space, where the budget covers it."""


def submit(
    db: Database, plans: Sequence[StudySpec], record: Record | None = None
) -> list[Progress]:
    """Create, resume or extend each study. If one is refused, none is submitted."""
    submissions = {plan.name: _prepare(plan, record) for plan in plans}
    for study in progress(db, list(submissions)):
        differs = submissions[study.name].plan.differences(study.plan)
        is_given_up = study.state == "failed" or (differs and not db.read(live_workers))
        if is_given_up and not study.has_results and not study.running:
            why = "; ".join(differs) or "all its trials failed"
            say(f"Study {study.name} has no result and starts afresh: {why}.")
            _delete(db, study)  # it holds no result, and its failures must not use up the budget
    uids = db.write(_store, list(submissions.values()), record)
    studies = {study.name: study for study in db.read(read_progress, uids)}
    return [studies[plan.name] for plan in plans]


def _prepare(plan: StudySpec, record: Record | None) -> _Submission:
    """Build all that a worker will, so that a mistake is reported here and now."""
    pruner_for(plan.search)
    if record is None:
        sampler_for(plan.search, None)
        return _Submission(plan)
    objective = dam_objective(plan, record)
    sampler_for(plan.search, objective)
    return _Submission(
        plan.model_copy(update={"space": describe_space(objective.space)}),
        first_trials(plan.search, objective),
        whole_space(objective.space, plan.search.trials),
    )


def _delete(db: Database, study: Progress) -> None:
    storage = db.optuna_storage()
    with suppress(KeyError):
        optuna.delete_study(study_name=study.name, storage=storage)
    storage.engine.dispose()


def _store(
    connection: Connection, submissions: list[_Submission], record: Record | None
) -> list[str]:
    take_turns(connection)
    for table in "optsvc_leases", "optsvc_studies":  # what deleted studies have left
        sql(connection, f"DELETE FROM {table} WHERE uid NOT IN (SELECT s.uid FROM {OUR_STUDIES})")
    query = "SELECT 1 FROM optsvc_records WHERE digest = :digest"
    if record is not None and not sql(connection, query, digest=record.digest).scalar():
        query = "INSERT INTO optsvc_records VALUES (:digest, :content)"
        sql(connection, query, digest=record.digest, content=record.to_bytes())
    known = {study.name: study.uid for study in read_progress(connection)}
    uids = []
    for submission in submissions:
        uids.append(known.get(submission.plan.name) or _create(connection, submission.plan, record))
        if study := lock_study(connection, uids[-1]):
            _open(connection, study, submission)
    return uids


def _create(connection: Connection, plan: StudySpec, record: Record | None) -> str:
    if sql(connection, "SELECT 1 FROM studies WHERE study_name = :name", name=plan.name).scalar():
        raise InputError(f"'{plan.name}' is a study that optsvc did not make. Use another --name.")
    query = "INSERT INTO studies (study_name) VALUES (:name)"
    study_id, uid = insert(connection, query, "study_id", name=plan.name), uuid.uuid4().hex
    query = "INSERT INTO study_directions (study_id, objective, direction) VALUES (:id, 0, :to)"
    sql(connection, query, id=study_id, to="MAXIMIZE" if plan.maximize else "MINIMIZE")
    query = """INSERT INTO study_system_attributes (study_id, key, value_json)
        VALUES (:id, :key, :text)"""
    sql(connection, query, id=study_id, key="optsvc_uid", text=json.dumps(uid))
    if record is not None:  # labels the dashboard's axes
        sql(connection, query, id=study_id, key="study:metric_names", text='["validation R²"]')
    query = "INSERT INTO optsvc_studies VALUES (:uid, :id, :plan, 1, FALSE, NULL)"
    sql(connection, query, uid=uid, id=study_id, plan=plan.model_dump_json())
    shown = {"sampler": plan.search.sampler, "objective": plan.search.objective}
    if record is not None:
        shown["objective"] = f"validation R² of {plan.search.model}"
        shown["data"] = f"{'simulated dam' if record.simulated else 'record'} {record.digest[:12]}"
    write_attributes(connection, study_id, shown)
    return uid


def _open(connection: Connection, study: Progress, submission: _Submission) -> None:
    plan, budget = submission.plan, submission.plan.search.trials
    if differences := plan.differences(study.plan):
        raise InputError(
            f"study '{plan.name}' exists with other settings: {'; '.join(differences)}. "
            "To keep both, give this one another name with --name."
        )
    queue = [] if study.created else list(submission.first)
    if submission.grid is not None:
        trials = read_trials(connection, study.study_id)
        tried = {_point(t.system_attrs.get("fixed_params", t.params)) for t in trials}
        tried |= {_point(params) for params in queue}
        queue += [params for params in submission.grid if _point(params) not in tried]
        budget = min(budget, study.created - study.abandoned + len(queue))
    for number, params in enumerate(queue, study.created):
        add_trial(connection, study.study_id, number, params)
    same_limit = plan.search.time_limit == study.plan.search.time_limit
    clock = "started" if study.state == "open" and same_limit else "NULL"
    query = f"""UPDATE optsvc_studies
        SET plan = :plan, budget = :budget, stopped = FALSE, started = {clock} WHERE uid = :uid"""
    sql(connection, query, plan=plan.model_dump_json(), budget=budget, uid=study.uid)


def _point(params: dict[str, Any]) -> frozenset[tuple[str, Any]]:
    """Equal for one point of a grid, however its floats were rounded on the way."""
    return frozenset((k, f"{v:.12g}" if isinstance(v, float) else v) for k, v in params.items())
