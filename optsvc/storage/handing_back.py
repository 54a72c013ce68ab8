"""A trial that loses its worker waits again, with its number and parameters, at no cost."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from optuna.trial import TrialState
from sqlalchemy import Integer, delete, exists, null, select, update

from optsvc.storage.attachments import DROP_CHECKPOINT, write_attachments
from optsvc.storage.batch import Batch, Let
from optsvc.storage.database import Database
from optsvc.storage.dialects import given
from optsvc.storage.grace import grace_seconds
from optsvc.storage.heartbeats import HAS_EXPIRED, IS_DESERTED
from optsvc.storage.leases import (
    HELD,
    IS_LEASE,
    LOCK_HELD,
    Lease,
    move,
)
from optsvc.storage.progress import MOST_DEATHS
from optsvc.storage.refusals import record_refusal
from optsvc.storage.schema import (
    IS_LIVING,
    leases,
    workers,
)
from optsvc.storage.variables import IS_STUDY, TRIAL_ID, UID, WORKER

_FREE = (
    update(leases)
    .where(IS_LEASE)
    .values(worker=null(), deaths=leases.c.deaths + given("lost", Integer))
)
_DEATHS = select(*leases.c["uid", "trial_id", "deaths"]).where(leases.c.worker == WORKER)
_DROP_ORPHAN = delete(leases).where(
    leases.c.uid == UID, leases.c.trial_id == TRIAL_ID, ~exists().where(IS_STUDY, IS_LIVING)
)
_LOCK_DESERTED = Let(trial=HELD.where(IS_DESERTED))
_FORGET_WORKER = delete(workers).where(workers.c.worker == WORKER)
_FORGET_IF_SILENT = _FORGET_WORKER.where(HAS_EXPIRED)


def refuse(
    db: Database, lease: Lease, reason: str, attachments: Mapping[str, bytes], starts_again: bool
) -> None:
    batch = Batch(**lease.parameters)
    batch.add(LOCK_HELD, *[DROP_CHECKPOINT] * starts_again)
    _hand_back(batch, attachments)
    record_refusal(batch, reason)
    db.send(batch)


def release(
    send: Callable[[Batch], bool],
    names: Sequence[str],
    death: str | None = None,
    failure: str | None = None,
    attachments: Mapping[str, bytes] | None = None,
    only_if_silent: bool = False,
) -> None:
    """`send` is a method of `Database`. Silence is checked again here, as it may have ended."""
    lock, forget = (
        (_LOCK_DESERTED, _FORGET_IF_SILENT) if only_if_silent else (LOCK_HELD, _FORGET_WORKER)
    )
    look, batch = Batch(), Batch()
    held = {worker: look.ask_afterwards(_DEATHS, holder=worker) for worker in names}
    if not send(look):
        return
    for worker, its_leases in held.items():
        for uid, trial_id, deaths in its_leases:
            batch.begin_anew(study_uid=uid, leased=trial_id, holder=worker)
            batch.add(lock, grace=grace_seconds())
            ending: dict[str, Any] = {"failure": failure} if failure else {}
            if death and deaths + 1 >= MOST_DEATHS:
                why = f"abandoned after it lost {deaths + 1} workers. The last one {death}"
                ending = {"abandoned": True, "failure": why}
            _hand_back(batch, attachments or {}, bool(death), ending)
            batch.add(_DROP_ORPHAN)
        batch.add(forget, holder=worker)
    send(batch)


def _hand_back(
    batch: Batch,
    attachments: Mapping[str, bytes],
    is_death: bool = False,
    ending: Mapping[str, Any] | None = None,
) -> None:
    """The trial waits again, or else fails with `ending` as further attributes."""
    write_attachments(batch, attachments)
    if ending:
        move(batch, TrialState.FAIL, {"user_attrs": ending}, is_abandoned="abandoned" in ending)
    else:
        move(batch, TrialState.WAITING, {"cleared": ["intermediate_values", "values"]})
        batch.add(_FREE, lost=int(is_death))
