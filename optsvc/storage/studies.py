"""What belongs to a study as a whole: its attributes, its data, and whether it is stopped."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from optsvc.storage.leases import lock_study
from optsvc.storage.sql import sql, sql_many
from optsvc.storage.trial_rows import add_trial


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


def read_data(connection: Connection, digest: str) -> bytes | None:
    query = "SELECT content FROM optsvc_records WHERE digest = :digest"
    return sql(connection, query, digest=digest).scalar()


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
