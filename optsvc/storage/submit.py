"""Putting studies into the database: a new one, or more of one that is there."""

from __future__ import annotations

import uuid
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, insert, select

from objectives.errors import InputError
from optsvc.config.specification import StudySpec
from optsvc.storage import schema
from optsvc.storage.deleting import clear_after_deleted_studies
from optsvc.storage.dialects import insert_for_id, take_turns
from optsvc.storage.progress import Progress, read_progress
from optsvc.storage.records import keep_record
from optsvc.storage.schema import optuna_studies, studies
from optsvc.storage.study_rows import UPDATE_STUDY, lock_study, write_attributes
from optsvc.storage.trial_rows import Revision, add_trial, attribute_rows, read_trials

if TYPE_CHECKING:
    from optsvc.problems.problem import Submission

_METRIC_NAMES_KEY = "study:metric_names"
"""Where Optuna keeps what `study.set_metric_names` is given."""


def store_studies(connection: Connection, submissions: Sequence[Submission]) -> list[str]:
    take_turns(connection)
    clear_after_deleted_studies(connection)
    for digest, data in {each.spec.data: each.data for each in submissions}.items():
        if digest and data is not None:
            keep_record(connection, digest, data)
    known = {study.name: study.uid for study in read_progress(connection)}
    uids = []
    for submission in submissions:
        uids.append(known.get(submission.spec.name) or _create(connection, submission))
        if study := lock_study(connection, uids[-1]):
            _open(connection, study, submission)
    return uids


def _create(connection: Connection, submission: Submission) -> str:
    spec = submission.spec
    if connection.scalar(select(optuna_studies).filter_by(study_name=spec.name)):
        raise InputError(f"'{spec.name}' is a study that optsvc did not make. Use another --name.")
    study_id = insert_for_id(connection, insert(optuna_studies), {"study_name": spec.name})
    uid = uuid.uuid4().hex
    direction = {"objective": 0, "direction": spec.direction.upper()}
    connection.execute(insert(schema.study_directions), {"study_id": study_id} | direction)
    system: dict[str, Any] = {schema.UID_KEY: uid}
    if submission.metric_names:
        system[_METRIC_NAMES_KEY] = submission.metric_names
    rows = attribute_rows(system, study_id=study_id)
    connection.execute(insert(schema.study_system_attributes), rows)
    settings = _settings(spec, spec.search.trials)
    connection.execute(insert(studies), {"uid": uid, "study_id": study_id} | settings)
    write_attributes(connection, study_id, submission.attributes)
    return uid


def _open(connection: Connection, study: Progress, submission: Submission) -> None:
    spec, budget = submission.spec, submission.spec.search.trials
    if differences := spec.differences(study.spec):
        raise InputError(
            f"study '{spec.name}' exists with other settings: {'; '.join(differences)}. "
            "To keep both, give this one another name with --name (`name` in Python)."
        )
    queue = [] if study.created else list(submission.first)
    if submission.grid is not None:
        trials = read_trials(connection, study.study_id, Revision())
        tried = {_point(t.system_attrs.get("fixed_params", t.params)) for t in trials}
        tried |= {_point(params) for params in queue}
        queue += [params for params in submission.grid if _point(params) not in tried]
        budget = min(budget, study.created - study.abandoned + len(queue))
    for number, params in enumerate(queue, study.created):
        add_trial(connection, study.study_id, number, params)
    settings = _settings(spec, budget)
    if study.state != "open" or spec.search.time_limit != study.spec.search.time_limit:
        settings["started"] = None  # the time limit counts anew, from the next trial
    connection.execute(UPDATE_STUDY, {"study_uid": study.uid} | settings)


def _settings(spec: StudySpec, budget: int) -> dict[str, Any]:
    return {"spec": spec.model_dump_json(), "budget": budget, "stopped": False}


def _point(params: Mapping[str, Any]) -> frozenset[tuple[str, Any]]:
    """Equal for one point of a grid, however its floats were rounded on the way."""
    return frozenset((k, f"{v:.12g}" if isinstance(v, float) else v) for k, v in params.items())
