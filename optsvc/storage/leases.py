"""What a worker can do with a trial that it has claimed. Each transaction is safe to repeat.

A trial that loses its worker goes back to waiting, with its number and parameters, so it costs
no budget. The first result to arrive is kept, so it counts once.
"""

import json
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import Double, Integer, and_, case, delete, func, null, select, true, update

from optsvc.storage import early_ends
from optsvc.storage.attachments import write_attachments
from optsvc.storage.batch import Batch, Let
from optsvc.storage.database import Database
from optsvc.storage.dialects import NOW, InsertIf, given
from optsvc.storage.gains import PARTS, Gains, gains_of, utc_now
from optsvc.storage.progress import MOST_DEATHS
from optsvc.storage.refusals import Refusal, record_refusal
from optsvc.storage.schema import (
    changes,
    is_tagged,
    leases,
    studies,
    trials,
    workers,
)
from optsvc.storage.study_rows import Requests, grant
from optsvc.storage.trial_rows import write_details
from optsvc.storage.variables import IS_STUDY, TRIAL, TRIAL_ID, UID, WORKER
from samplers.core.ranking import is_feasible

UNWRITTEN = 0
"""The mark of a lease under which nothing has been published."""
_MARK_BITS = 30
_COUNTS = ("complete", "pruned", "failed", "abandoned", "waiting")
_COUNT_OF = {
    TrialState.COMPLETE: "complete",
    TrialState.PRUNED: "pruned",
    TrialState.FAIL: "failed",
    TrialState.WAITING: "waiting",
}


def _of_trial(column: Any, trial_id: Any) -> Any:
    return select(column).where(trials.c.trial_id == trial_id).scalar_subquery()


_LEASED = (
    select(leases.c.trial_id)
    .where(leases.c.uid == UID, leases.c.trial_id == TRIAL_ID)
    .where(is_tagged(_of_trial(trials.c.study_id, TRIAL_ID), UID))
    .with_for_update()
)
_HELD = _LEASED.where(leases.c.worker == WORKER)
_LOCK_UNFINISHED, _LOCK_HELD = Let(trial=_LEASED), Let(trial=_HELD)
_LOCK_AS_SAVED = Let(
    trial=_HELD.where(
        leases.c.mark == given("saved", Integer), _of_trial(trials.c.state, TRIAL_ID) == "RUNNING"
    )
)
_WAS_LOCKED = select(TRIAL.is_not(None))

_IS_LEASE = and_(leases.c.uid == UID, leases.c.trial_id == TRIAL)
_MARK = update(leases).where(_IS_LEASE).values(mark=given("new_mark", Integer))
_FREE = (
    update(leases)
    .where(_IS_LEASE)
    .values(worker=null(), deaths=leases.c.deaths + given("lost", Integer))
)
_END = delete(leases).where(_IS_LEASE)
_SET_STATE = (
    update(trials)
    .where(trials.c.trial_id == TRIAL)
    .values(
        state=given("now", trials.c.state.type),
        datetime_complete=given("end", trials.c.datetime_complete.type),
    )
)

# The study's row stays locked until the commit, so its changes become visible in their order.
_REVISE = (
    update(studies).where(IS_STUDY, TRIAL.is_not(None)).values(revision=studies.c.revision + 1)
)
_WAS_RUNNING = select(func.count(leases.c.worker)).where(_IS_LEASE).scalar_subquery()
_VALUE, _OF = given("feasible", Double), studies.c
_ADDED = {name: _OF[name] + given(f"add_{name}", Integer) for name in _COUNTS}
_RECOUNT = _REVISE.values(
    _ADDED
    | early_ends.counting(_VALUE, given("spent", Integer))
    | {
        "waiting": _ADDED["waiting"] - 1 + _WAS_RUNNING,
        "running": _OF.running - _WAS_RUNNING,
        "seconds": _OF.seconds + given("took", Double),
        "lowest": case((_OF.lowest < _VALUE, _OF.lowest), else_=func.coalesce(_VALUE, _OF.lowest)),
        "highest": case(
            (_OF.highest > _VALUE, _OF.highest), else_=func.coalesce(_VALUE, _OF.highest)
        ),
        "active": true(),  # a late result can revive a study that had only failures
    }
)
RECORD_CHANGE = InsertIf(
    changes,
    IS_STUDY,
    TRIAL.is_not(None),
    uid=UID,
    revision=studies.c.revision,
    time=NOW,
    trial_id=TRIAL,
    number=_of_trial(trials.c.number, TRIAL),
    state=given("now"),
    gains=given("gained"),
)
_DEATHS = select(*leases.c["uid", "trial_id", "deaths"]).where(leases.c.worker == WORKER)
# One that is still the worker's after the handing back belongs to a study that Optuna has deleted.
_DROP_ORPHAN = delete(leases).where(
    leases.c.uid == UID, leases.c.trial_id == TRIAL_ID, leases.c.worker == WORKER
)
_FORGET_WORKER = delete(workers).where(workers.c.worker == WORKER)


@dataclass(frozen=True)
class Lease:
    """A worker's right to run one trial of the study `uid`."""

    uid: str
    trial_id: int
    number: int
    worker: str
    refusals: tuple[Refusal, ...] = field(default=(), compare=False)
    """The workers that have had the trial before, and could not run it."""


@dataclass(frozen=True)
class Saved:
    """What its worker has stored of a running trial, so that only the rest is sent."""

    trial: FrozenTrial | None = None
    mark: int = UNWRITTEN
    """The lease bears the same, unless a crash has undone a write or its answer was lost."""


@dataclass(frozen=True)
class Unsent:
    """The parameters and attributes of a running trial that are not yet in the database."""

    lease: Lease
    gains: Gains

    @classmethod
    def of(cls, lease: Lease, trial: FrozenTrial, saved: Saved) -> Self | None:
        gains = gains_of(trial, saved.trial)
        gains.pop("intermediate_values", None)  # a trial that runs again starts a new curve
        return cls(lease, gains) if gains else None


def _names(lease: Lease) -> dict[str, Any]:
    return {"study_uid": lease.uid, "leased": lease.trial_id, "holder": lease.worker}


def _batch(lease: Lease, is_durable: bool = True) -> Batch:
    return Batch(is_durable=is_durable, **_names(lease))


def _store(
    attempt: Callable[[Let, Gains], bool | None], trial: FrozenTrial, saved: Saved, fallback: Let
) -> bool:
    """Send what is new. If the database lacks what came before, send all under `fallback`."""
    is_stored = attempt(_LOCK_AS_SAVED, gains_of(trial, saved.trial))
    if is_stored is False:
        is_stored = attempt(fallback, gains_of(trial, None) | {"cleared": PARTS})
    return bool(is_stored)


def publish(db: Database, lease: Lease, trial: FrozenTrial, saved: Saved) -> Saved | None:
    mark = UNWRITTEN + 1 + secrets.randbits(_MARK_BITS)

    def attempt(lock: Let, gains: Gains) -> bool | None:
        batch = _batch(lease, is_durable=False)
        batch.add(lock, _MARK, saved=saved.mark, new_mark=mark)
        was_locked = batch.ask(_WAS_LOCKED)
        _show(batch, gains)
        return bool(was_locked[0][0]) if db.try_send(batch) else None

    return Saved(trial, mark) if _store(attempt, trial, saved, _LOCK_HELD) else None


def salvage(db: Database, unsent: Sequence[Unsent]) -> None:
    batch = Batch(is_durable=False)
    for each in unsent:
        batch.begin_anew(**_names(each.lease))
        batch.add(_LOCK_HELD)
        _show(batch, each.gains)
    if unsent:
        db.try_send(batch)


def _show(batch: Batch, gains: Gains) -> None:
    write_details(batch, gains)
    batch.add(_REVISE, RECORD_CHANGE, now="RUNNING", gained=json.dumps(gains))


def finish(
    db: Database,
    lease: Lease,
    trial: FrozenTrial,
    attachments: Mapping[str, bytes],
    saved: Saved,
    requests: Requests,
) -> bool:
    def attempt(lock: Let, gains: Gains) -> bool:
        batch = _batch(lease)
        batch.add(lock, saved=saved.mark)
        was_locked = batch.ask(_WAS_LOCKED)
        write_attachments(batch, attachments)
        grant(batch, requests)
        _move(batch, trial.state, gains, trial)
        db.send(batch)
        return bool(was_locked[0][0])

    # A worker that was given up for dead is in time while the trial has no other result.
    return _store(attempt, trial, saved, _LOCK_UNFINISHED)


def attach(db: Database, lease: Lease, attachments: Mapping[str, bytes]) -> bool:
    batch = _batch(lease, is_durable=False)
    batch.add(_LOCK_HELD)
    was_locked = batch.ask(_WAS_LOCKED)
    write_attachments(batch, attachments)
    return db.try_send(batch) and bool(was_locked[0][0])


def refuse(db: Database, lease: Lease, reason: str, attachments: Mapping[str, bytes]) -> None:
    batch = _batch(lease)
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
    batch.add(_LOCK_HELD)
    write_attachments(batch, attachments)
    if ending:
        _move(batch, TrialState.FAIL, {"user_attrs": ending}, is_abandoned="abandoned" in ending)
    else:
        _move(batch, TrialState.WAITING, {"cleared": ["intermediate_values", "values"]})
        batch.add(_FREE, lost=int(is_death))


def _move(
    batch: Batch,
    state: TrialState,
    gains: Gains,
    result: FrozenTrial | None = None,
    is_abandoned: bool = False,
) -> None:
    """Put `TRIAL` into a state other than running, and count it there."""
    write_details(batch, gains)
    if end := utc_now() if state.is_finished() else None:
        gains = gains | {"datetime_complete": end}
    added = {f"add_{name}": int(name == _COUNT_OF[state]) for name in _COUNTS}
    took = result and result.duration
    batch.add(
        _SET_STATE,
        _RECOUNT,
        RECORD_CHANGE,
        *([_END] if end else []),
        now=state.name,
        end=end,
        gained=json.dumps(gains),
        feasible=float(result.values[0]) if result and is_feasible(result) else None,
        spent=int(state.is_finished() and not is_abandoned),
        took=took.total_seconds() if took else 0.0,
        **added | {"add_abandoned": int(is_abandoned)},
    )
