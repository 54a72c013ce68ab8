"""Putting plans into the database: a new study, or more of one that is there."""

import json
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from objectives.errors import InputError
from optsvc.problems import Submission
from optsvc.storage.leases import lock_study
from optsvc.storage.progress import Progress, read_progress
from optsvc.storage.sql import OUR_STUDIES, insert, sql, take_turns
from optsvc.storage.studies import write_attributes
from optsvc.storage.trial_rows import add_trial, read_trials


def store_studies(connection: Connection, submissions: Sequence[Submission]) -> list[str]:
    take_turns(connection)
    for table in "optsvc_leases", "optsvc_studies":  # what deleted studies have left
        sql(connection, f"DELETE FROM {table} WHERE uid NOT IN (SELECT s.uid FROM {OUR_STUDIES})")
    for digest, data in {s.spec.data: s.data for s in submissions if s.data is not None}.items():
        query = "SELECT 1 FROM optsvc_records WHERE digest = :digest"
        if not sql(connection, query, digest=digest).scalar():
            query = "INSERT INTO optsvc_records VALUES (:digest, :content)"
            sql(connection, query, digest=digest, content=data)
    known = {study.name: study.uid for study in read_progress(connection)}
    uids = []
    for submission in submissions:
        uids.append(known.get(submission.spec.name) or _create(connection, submission))
        if study := lock_study(connection, uids[-1]):
            _open(connection, study, submission)
    return uids


def _create(connection: Connection, submission: Submission) -> str:
    spec = submission.spec
    if sql(connection, "SELECT 1 FROM studies WHERE study_name = :name", name=spec.name).scalar():
        raise InputError(f"'{spec.name}' is a study that optsvc did not make. Use another --name.")
    query = "INSERT INTO studies (study_name) VALUES (:name)"
    study_id, uid = insert(connection, query, "study_id", name=spec.name), uuid.uuid4().hex
    query = "INSERT INTO study_directions (study_id, objective, direction) VALUES (:id, 0, :to)"
    sql(connection, query, id=study_id, to="MAXIMIZE" if spec.maximize else "MINIMIZE")
    query = """INSERT INTO study_system_attributes (study_id, key, value_json)
        VALUES (:id, :key, :text)"""
    sql(connection, query, id=study_id, key="optsvc_uid", text=json.dumps(uid))
    if submission.metric_names:
        sql(
            connection,
            query,
            id=study_id,
            key="study:metric_names",
            text=json.dumps(submission.metric_names),
        )
    query = "INSERT INTO optsvc_studies VALUES (:uid, :id, :plan, 1, FALSE, NULL)"
    sql(connection, query, uid=uid, id=study_id, plan=spec.model_dump_json())
    write_attributes(connection, study_id, submission.attributes)
    return uid


def _open(connection: Connection, study: Progress, submission: Submission) -> None:
    spec, budget = submission.spec, submission.spec.search.trials
    if differences := spec.differences(study.spec):
        raise InputError(
            f"study '{spec.name}' exists with other settings: {'; '.join(differences)}. "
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
    same_limit = spec.search.time_limit == study.spec.search.time_limit
    clock = "started" if study.state == "open" and same_limit else "NULL"
    query = f"""UPDATE optsvc_studies
        SET plan = :plan, budget = :budget, stopped = FALSE, started = {clock} WHERE uid = :uid"""
    sql(connection, query, plan=spec.model_dump_json(), budget=budget, uid=study.uid)


def _point(params: Mapping[str, Any]) -> frozenset[tuple[str, Any]]:
    """Equal for one point of a grid, however its floats were rounded on the way."""
    return frozenset((k, f"{v:.12g}" if isinstance(v, float) else v) for k, v in params.items())
