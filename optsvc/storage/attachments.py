"""Named bytes of a trial, such as its log. They never travel with the changes of a study."""

from collections.abc import Mapping

from sqlalchemy import Connection, bindparam, select

from optsvc.storage.dialects import Upsert
from optsvc.storage.schema import attachments, trials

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
_BY_NAME = _OF_STUDY.add_columns(*attachments.c["name", "content"]).where(
    trials.c.number == bindparam("wanted")
)
_keep = Upsert(attachments, ["content"])


def write_attachments(
    connection: Connection, uid: str, trial_id: int, contents: Mapping[str, bytes]
) -> None:
    owner = {"uid": uid, "trial_id": trial_id}
    _keep(connection, [owner | {"name": k, "content": v} for k, v in contents.items()])


def read_by_name(connection: Connection, uid: str, name: str) -> dict[int, bytes]:
    return dict(connection.execute(_BY_NUMBER, {"study_uid": uid, "wanted": name}).all())


def read_numbers(connection: Connection, uid: str, name: str) -> set[int]:
    return set(connection.scalars(_NUMBERS, {"study_uid": uid, "wanted": name}))


def read_by_trial(connection: Connection, uid: str, number: int) -> dict[str, bytes]:
    return dict(connection.execute(_BY_NAME, {"study_uid": uid, "wanted": number}).all())
