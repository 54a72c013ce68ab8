"""A new trial takes over a paused one's checkpoint. It moves, so only one trial can."""

from optuna.trial import FrozenTrial
from sqlalchemy import Integer, and_, exists, select, update

from optsvc.storage.attachments import CHECKPOINT, starts_with
from optsvc.storage.batch import Batch, Let
from optsvc.storage.database import Database
from optsvc.storage.dialects import given
from optsvc.storage.gains import gains_of, id_of
from optsvc.storage.history import History
from optsvc.storage.leases import LOCK_HELD, Lease, show
from optsvc.storage.queueing import FIXED
from optsvc.storage.schema import attachments
from optsvc.storage.variables import TRIAL, TRIAL_ID, UID, lock_study
from samplers.core.pauses import CONTINUES, inherited_attributes

_IS_CHECKPOINT = and_(attachments.c.uid == UID, starts_with(attachments.c.name, CHECKPOINT))
_IS_PAUSED = and_(_IS_CHECKPOINT, attachments.c.trial_id == given("paused", Integer))
_TAKE = (
    LOCK_HELD,
    lock_study(TRIAL.is_not(None)),  # as has whoever else moves or drops it
    Let(trial=select(TRIAL).where(exists().where(_IS_PAUSED))),
    update(attachments).where(_IS_PAUSED, TRIAL.is_not(None)).values(trial_id=TRIAL),
)
# It stays true when the transaction is repeated.
_WAS_TAKEN = select(exists().where(_IS_CHECKPOINT, attachments.c.trial_id == TRIAL_ID))


def take_over(db: Database, lease: Lease, paused: FrozenTrial, history: History) -> bool:
    batch = Batch(**lease.parameters)
    batch.add(*_TAKE, paused=id_of(paused))
    gains = {
        "params": gains_of(paused, None).get("params", {}),
        "user_attrs": {CONTINUES: paused.number},
        "system_attrs": inherited_attributes(paused) | {FIXED: paused.params},
    }
    show(batch, gains)
    was_taken, changes = batch.ask(_WAS_TAKEN), history.ask(batch)
    db.send(batch)
    history.take_in(changes, db.read)
    return bool(was_taken[0][0])
