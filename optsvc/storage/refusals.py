"""Which workers could not run which trials. It tells a bad worker from a bad configuration."""

import json
import socket
from dataclasses import dataclass

from optuna.trial import TrialState
from sqlalchemy import Connection, bindparam, select

from optsvc.storage.batch import Batch
from optsvc.storage.dialects import InsertIf, given
from optsvc.storage.schema import refusals, trials
from optsvc.storage.variables import TRIAL, UID, WORKER

_OF_STUDY = (
    select(*refusals.c["worker", "host", "reason"], *trials.c["number", "state"])
    .join_from(refusals, trials, trials.c.trial_id == refusals.c.trial_id)
    .where(refusals.c.uid == bindparam("study_uid"))
    .order_by(trials.c.number, refusals.c.worker)
)
_OF_TRIAL = _OF_STUDY.where(refusals.c.trial_id == bindparam("trial"))
_RECORD = InsertIf(
    refusals,
    TRIAL.is_not(None),
    replace=["reason"],
    uid=UID,
    trial_id=TRIAL,
    worker=WORKER,
    host=given("machine"),
    reason=given("why"),
)


@dataclass(frozen=True)
class Refusal:
    """A worker's reason for handing back trial `number`, which is now in `state`."""

    worker: str
    host: str
    reason: str
    number: int
    state: TrialState


def record_refusal(batch: Batch, reason: str) -> None:
    """Of the trial `TRIAL`. As JSON, any text fits into a database of any encoding."""
    batch.add(_RECORD, machine=socket.gethostname(), why=json.dumps(reason))


def read_refusals(connection: Connection, uid: str, trial_id: int | None = None) -> list[Refusal]:
    query = _OF_STUDY if trial_id is None else _OF_TRIAL
    rows = connection.execute(query, {"study_uid": uid, "trial": trial_id})
    return [
        Refusal(who, host, json.loads(why), at, TrialState[state])
        for who, host, why, at, state in rows
    ]
