"""A trial that loses its worker waits again, with its number and parameters, at no cost."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from optuna.trial import TrialState
from sqlalchemy import Integer, delete, null, select, update

from optsvc.storage.attachments import write_attachments
from optsvc.storage.batch import Batch
from optsvc.storage.database import Database
from optsvc.storage.dialects import given
from optsvc.storage.leases import (
    IS_LEASE,
    LOCK_HELD,
    Lease,
    move,
)
from optsvc.storage.progress import MOST_DEATHS
from optsvc.storage.refusals import record_refusal
from optsvc.storage.schema import (
    leases,
    workers,
)
from optsvc.storage.variables import TRIAL_ID, UID, WORKER

_FREE = (
    update(leases)
    .where(IS_LEASE)
    .values(worker=null(), deaths=leases.c.deaths + given("lost", Integer))
)
_DEATHS = select(*leases.c["uid", "trial_id", "deaths"]).where(leases.c.worker == WORKER)
# One that is still the worker's after the handing back belongs to a study that Optuna has deleted.
_DROP_ORPHAN = delete(leases).where(
    leases.c.uid == UID, leases.c.trial_id == TRIAL_ID, leases.c.worker == WORKER
)
_FORGET_WORKER = delete(workers).where(workers.c.worker == WORKER)


def refuse(db: Database, lease: Lease, reason: str, attachments: Mapping[str, bytes]) -> None:
    batch = Batch(**lease.parameters)
    _hand_back(batch, attachments)
    record_refusal(batch, reason)
    db.send(batch)


def release(
    send: Callable[[Batch], bool],
    names: Sequence[str],
    death: str | None = None,
    failure: str | None = None,
    attachments: Mapping[str, bytes] | None = None,
) -> None:
    """`send` is a method of `Database`."""
    look, batch = Batch(), Batch()
    held = {worker: look.ask_afterwards(_DEATHS, holder=worker) for worker in names}
    if not send(look):
        return
    for worker, its_leases in held.items():
        for uid, trial_id, deaths in its_leases:
            batch.begin_anew(study_uid=uid, leased=trial_id, holder=worker)
            ending: dict[str, Any] = {"failure": failure} if failure else {}
            if death and deaths + 1 >= MOST_DEATHS:
                why = f"abandoned after it lost {deaths + 1} workers. The last one {death}"
                ending = {"abandoned": True, "failure": why}
            _hand_back(batch, attachments or {}, bool(death), ending)
            batch.add(_DROP_ORPHAN)
        batch.add(_FORGET_WORKER, holder=worker)
    send(batch)


def _hand_back(
    batch: Batch,
    attachments: Mapping[str, bytes],
    is_death: bool = False,
    ending: Mapping[str, Any] | None = None,
) -> None:
    """The trial waits again, or else fails with `ending` as further attributes."""
    batch.add(LOCK_HELD)
    write_attachments(batch, attachments)
    if ending:
        move(batch, TrialState.FAIL, {"user_attrs": ending}, is_abandoned="abandoned" in ending)
    else:
        move(batch, TrialState.WAITING, {"cleared": ["intermediate_values", "values"]})
        batch.add(_FREE, lost=int(is_death))
