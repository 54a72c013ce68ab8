"""Storing a running trial and its result. Each transaction is safe to repeat.

The first result to arrive is kept, so a trial counts once.
"""

import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from optuna.trial import FrozenTrial
from sqlalchemy import Integer, update

from optsvc.storage.attachments import write_attachments
from optsvc.storage.batch import Batch, Let
from optsvc.storage.database import Database
from optsvc.storage.dialects import given
from optsvc.storage.gains import PARTS, Gains, gains_of
from optsvc.storage.leases import (
    IS_LEASE,
    LOCK_AS_SAVED,
    LOCK_HELD,
    LOCK_UNFINISHED,
    UNWRITTEN,
    WAS_LOCKED,
    Lease,
    move,
    show,
)
from optsvc.storage.schema import (
    leases,
)
from optsvc.storage.study_rows import Requests, grant

_MARK_BITS = 30
_MARK = update(leases).where(IS_LEASE).values(mark=given("new_mark", Integer))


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


def _store(
    attempt: Callable[[Let, Gains], bool | None], trial: FrozenTrial, saved: Saved, fallback: Let
) -> bool:
    """Send what is new. If the database lacks what came before, send all under `fallback`."""
    is_stored = attempt(LOCK_AS_SAVED, gains_of(trial, saved.trial))
    if is_stored is False:
        is_stored = attempt(fallback, gains_of(trial, None) | {"cleared": PARTS})
    return bool(is_stored)


def publish(db: Database, lease: Lease, trial: FrozenTrial, saved: Saved) -> Saved | None:
    mark = UNWRITTEN + 1 + secrets.randbits(_MARK_BITS)

    def attempt(lock: Let, gains: Gains) -> bool | None:
        batch = Batch(is_durable=False, **lease.parameters)
        batch.add(lock, _MARK, saved=saved.mark, new_mark=mark)
        was_locked = batch.ask(WAS_LOCKED)
        show(batch, gains)
        return bool(was_locked[0][0]) if db.try_send(batch) else None

    return Saved(trial, mark) if _store(attempt, trial, saved, LOCK_HELD) else None


def salvage(db: Database, unsent: Sequence[Unsent]) -> None:
    batch = Batch(is_durable=False)
    for each in unsent:
        batch.begin_anew(**each.lease.parameters)
        batch.add(LOCK_HELD)
        show(batch, each.gains)
    if unsent:
        db.try_send(batch)


def finish(
    db: Database,
    lease: Lease,
    trial: FrozenTrial,
    attachments: Mapping[str, bytes],
    saved: Saved,
    requests: Requests,
) -> bool:
    def attempt(lock: Let, gains: Gains) -> bool:
        batch = Batch(**lease.parameters)
        batch.add(lock, saved=saved.mark)
        was_locked = batch.ask(WAS_LOCKED)
        write_attachments(batch, attachments)
        grant(batch, requests)
        move(batch, trial.state, gains, trial)
        db.send(batch)
        return bool(was_locked[0][0])

    # A worker that was given up for dead is in time while the trial has no other result.
    return _store(attempt, trial, saved, LOCK_UNFINISHED)


def attach(db: Database, lease: Lease, attachments: Mapping[str, bytes]) -> bool:
    batch = Batch(is_durable=False, **lease.parameters)
    batch.add(LOCK_HELD)
    was_locked = batch.ask(WAS_LOCKED)
    write_attachments(batch, attachments)
    return db.try_send(batch) and bool(was_locked[0][0])
