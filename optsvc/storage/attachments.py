"""Named bytes of a trial, such as its log. They never travel with the changes of a study."""

from collections.abc import Mapping

from sqlalchemy import Connection, LargeBinary, bindparam, select

from optsvc.storage.batch import Batch
from optsvc.storage.dialects import InsertIf, given
from optsvc.storage.schema import attachments, trials
from optsvc.storage.variables import TRIAL, UID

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


def read_by_trial(connection: Connection, uid: str, number: int) -> dict[str, bytes]:
    return dict(connection.execute(_BY_NAME, {"study_uid": uid, "wanted": number}).all())
