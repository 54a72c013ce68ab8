"""What belongs to a study as a whole: its lock, its attributes, and whether it is stopped."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select, update

from optsvc.storage.dialects import Upsert
from optsvc.storage.progress import Progress, read_progress
from optsvc.storage.schema import optuna_studies, studies, study_user_attributes, tagged_studies
from optsvc.storage.trial_rows import add_trial, attribute_rows

_IS_STUDY = studies.c.uid == bindparam("study_uid")
UPDATE_STUDY = update(studies).where(_IS_STUDY)

# Optuna locks the same row to number a trial.
_LOCK = (
    select(studies.c.uid)
    .select_from(tagged_studies)
    .join(optuna_studies, optuna_studies.c.study_id == studies.c.study_id)
    .where(_IS_STUDY)
    .with_for_update(of=optuna_studies)
)
_ATTRIBUTES = select(*study_user_attributes.c["key", "value_json"]).where(
    study_user_attributes.c.study_id == bindparam("study")
)
_set_attributes = Upsert(study_user_attributes, ["value_json"])


def lock_study(connection: Connection, uid: str) -> Progress | None:
    """Hold the study until the transaction ends. None if it has been deleted."""
    connection.execute(_LOCK, {"study_uid": uid}).close()
    return next(iter(read_progress(connection, [uid])), None)


def stop_study(connection: Connection, uid: str) -> None:
    connection.execute(UPDATE_STUDY, {"study_uid": uid, "stopped": True})


def read_attributes(connection: Connection, study_id: int) -> dict[str, Any]:
    rows = connection.execute(_ATTRIBUTES, {"study": study_id})
    return {key: json.loads(text) for key, text in rows}


def write_attributes(connection: Connection, study_id: int, values: Mapping[str, Any]) -> None:
    _set_attributes(connection, attribute_rows(values, study_id=study_id))


def amend_study(
    connection: Connection,
    uid: str,
    stop: bool,
    enqueued: Sequence[Mapping[str, Any]],
    attributes: Mapping[str, Any],
) -> None:
    if study := lock_study(connection, uid):
        write_attributes(connection, study.study_id, attributes)
        for number, params in enumerate(enqueued, study.created):
            add_trial(connection, study.study_id, number, params)
        if stop:
            stop_study(connection, uid)
