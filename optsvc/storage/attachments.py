"""Named bytes of a trial, such as its log. They never travel with the changes of a study."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, LargeBinary, and_, bindparam, delete, func, select

from optsvc.storage.batch import Batch
from optsvc.storage.dialects import InsertIf, given, one_of
from optsvc.storage.schema import attachments, trials
from optsvc.storage.variables import TRIAL, UID

ARTIFACT, CHECKPOINT = "artifact/", "checkpoint/"
"""How their names begin."""


def starts_with(name: Any, start: str) -> ColumnElement[bool]:
    return func.substr(name, 1, len(start)) == start


IS_OF_TRIAL = and_(attachments.c.uid == UID, attachments.c.trial_id == TRIAL)
DROP_CHECKPOINT = delete(attachments).where(
    IS_OF_TRIAL, starts_with(attachments.c.name, CHECKPOINT)
)
_ITS_STUDY = select(trials.c.study_id).where(trials.c.trial_id == TRIAL).correlate(None)
_LISTED = select(trials.c.trial_id).where(
    trials.c.study_id == _ITS_STUDY.scalar_subquery(), one_of(trials.c.number, "dropped")
)
DROP_LISTED_CHECKPOINTS = delete(attachments).where(
    attachments.c.uid == UID,
    attachments.c.trial_id.in_(_LISTED),
    starts_with(attachments.c.name, CHECKPOINT),
)
"""Of the trials of `TRIAL`'s study whose numbers are `dropped`."""
_OF_STUDY = (
    select()
    .join_from(attachments, trials, trials.c.trial_id == attachments.c.trial_id)
    .where(attachments.c.uid == bindparam("study_uid"))
)
_BY_NUMBER = (
    _OF_STUDY.add_columns(trials.c.number, attachments.c.content)
    .where(attachments.c.name == bindparam("wanted"))
    .order_by(trials.c.number)
)
_NUMBERS = _BY_NUMBER.with_only_columns(trials.c.number)
_ONE = _BY_NUMBER.with_only_columns(attachments.c.content).where(
    trials.c.number == bindparam("place")
)
_ARTIFACTS = (
    _OF_STUDY.add_columns(trials.c.number, attachments.c.name)
    .where(starts_with(attachments.c.name, ARTIFACT))
    .order_by(trials.c.number, attachments.c.name)
)
_KEEP = InsertIf(
    attachments,
    TRIAL.is_not(None),
    replace=["content"],
    uid=UID,
    trial_id=TRIAL,
    name=given("called"),
    content=given("bytes", LargeBinary),
)


def write_attachments(batch: Batch, contents: Mapping[str, bytes]) -> None:
    """Of the trial `TRIAL`."""
    for name, content in contents.items():
        batch.add(_KEEP, called=name, bytes=content)


def read_by_name(connection: Connection, uid: str, name: str) -> dict[int, bytes]:
    return dict(connection.execute(_BY_NUMBER, {"study_uid": uid, "wanted": name}).all())


def read_numbers(connection: Connection, uid: str, name: str) -> set[int]:
    return set(connection.scalars(_NUMBERS, {"study_uid": uid, "wanted": name}))


def read_one(connection: Connection, uid: str, number: int, name: str) -> bytes | None:
    return connection.scalar(_ONE, {"study_uid": uid, "place": number, "wanted": name})


def read_artifact_names(connection: Connection, uid: str) -> dict[int, list[str]]:
    names: dict[int, list[str]] = {}
    for number, name in connection.execute(_ARTIFACTS, {"study_uid": uid}):
        names.setdefault(number, []).append(name.removeprefix(ARTIFACT))
    return names
