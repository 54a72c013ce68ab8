"""What belongs to a study as a whole: its attributes, its queue, and whether it is stopped."""

import json
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, bindparam, func, select, true, update

from optsvc.storage.batch import Batch
from optsvc.storage.database import Database
from optsvc.storage.queueing import Enqueued, enqueue
from optsvc.storage.schema import studies, study_user_attributes, trials
from optsvc.storage.trial_rows import add_attributes, set_attributes
from optsvc.storage.variables import IS_STUDY, LOCK_STUDY, STUDY, TRIAL, lock_study

UPDATE_STUDY = update(studies).where(IS_STUDY, STUDY.is_not(None))
SET_USER_ATTRIBUTES = set_attributes(study_user_attributes, STUDY)

_STOP = UPDATE_STUDY.values(stopped=true())
_LOCK_STUDY_OF_TRIAL = lock_study(TRIAL.is_not(None))
_ATTRIBUTES = select(*study_user_attributes.c["key", "value_json"]).where(
    study_user_attributes.c.study_id == bindparam("study")
)
_OF_TRIAL = select(trials.c.study_id).where(trials.c.trial_id == bindparam("trial"))
_BEGUN = select(func.count()).where(
    trials.c.study_id == studies.c.study_id, trials.c.state != "WAITING"
)
_FOREIGN = select(
    _BEGUN.scalar_subquery()
    - studies.c.complete
    - studies.c.pruned
    - studies.c.failed
    - studies.c.running
).where(IS_STUDY)


@dataclass
class Requests:
    """What an objective has asked of its study. It is granted with the trial's result."""

    stop: bool = False
    enqueued: list[Enqueued] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)


def grant(batch: Batch, requests: Requests) -> None:
    """Only if the transaction has locked its `TRIAL`, so that a repeat enqueues nothing twice."""
    if requests != Requests():
        batch.add(_LOCK_STUDY_OF_TRIAL, *([_STOP] if requests.stop else []))
        add_attributes(batch, SET_USER_ATTRIBUTES, requests.attributes)
        enqueue(batch, requests.enqueued)


def stop_study(db: Database, uid: str) -> None:
    batch = Batch(study_uid=uid)
    batch.add(LOCK_STUDY, _STOP)
    db.send(batch)


def read_attributes(connection: Connection, study_id: int) -> dict[str, Any]:
    rows = connection.execute(_ATTRIBUTES, {"study": study_id})
    return {key: json.loads(text) for key, text in rows}


def read_study_of_trial(connection: Connection, trial_id: int) -> int | None:
    return connection.scalar(_OF_TRIAL, {"trial": trial_id})


def count_foreign_trials(connection: Connection, uid: str) -> int:
    """Those that another program has begun or added."""
    return connection.scalar(_FOREIGN, {"study_uid": uid}) or 0
