"""Taking a trial and its share of the budget together."""

import json

from sqlalchemy import and_, case, exists, func, literal, select, update

from optsvc.storage.batch import Batch, Let, variable
from optsvc.storage.checkpoints import HAS_CHECKPOINT
from optsvc.storage.database import Database
from optsvc.storage.dialects import NOW, InsertIf, given
from optsvc.storage.gains import utc_now
from optsvc.storage.history import History
from optsvc.storage.leases import RECORD_CHANGE, UNWRITTEN, Lease
from optsvc.storage.progress import EVALUATED, HAS_ROOM, PROGRESS, Progress, progress_of
from optsvc.storage.queueing import catch_up_with_optuna
from optsvc.storage.refusals import read_refusals
from optsvc.storage.schema import leases, refusals, studies, trials
from optsvc.storage.trial_rows import last_trial
from optsvc.storage.variables import IS_STUDY, LOCK_STUDY, STUDY, TRIAL, UID, WORKER

_NUMBER, _FIRST, _WAITED = variable("place"), variable("first"), variable("waited")
_START = given("start", trials.c.datetime_start.type)
_RUNNING = literal("RUNNING", trials.c.state.type)
_IS_OF_STUDY = leases.c.uid == UID
_IS_HELD = and_(_IS_OF_STUDY, leases.c.worker == WORKER)
_IS_REFUSED = exists().where(refusals.c.uid == UID, refusals.c.trial_id == leases.c.trial_id)

_FIND_ROOM = Let(
    place=select(studies.c.created).where(
        IS_STUDY,
        STUDY.is_not(None),
        HAS_ROOM,
        # A claim whose answer was lost in an outage has left its trial in this worker's name.
        ~exists().where(_IS_HELD),
        # Otherwise another program has added trials, and they may be waiting.
        func.coalesce(last_trial(trials.c.number), -1) < studies.c.created,
    ),
    first=select(leases.c.trial_id)
    .where(exists().where(IS_STUDY, studies.c.waiting > 0))
    .where(_IS_OF_STUDY, leases.c.worker.is_(None), ~_IS_REFUSED.where(refusals.c.worker == WORKER))
    .order_by(leases.c.trial_id)
    .limit(1),
)
_TAKE_WAITING = (
    Let(
        waited=select(leases.c.trial_id)
        .where(_NUMBER.is_not(None), _IS_OF_STUDY, leases.c.trial_id == _FIRST)
        .where(trials.c.trial_id == leases.c.trial_id, trials.c.state == "WAITING")
        .with_for_update(skip_locked=True)
    ),
    update(trials)
    .where(trials.c.trial_id == _WAITED)
    .values(state=_RUNNING, datetime_start=_START),
)
_ADD_NEW = InsertIf(
    trials,
    IS_STUDY,
    _NUMBER.is_not(None),
    _FIRST.is_(None),
    # The rest of the budget may be for waiting trials that this worker has refused.
    EVALUATED + studies.c.running + studies.c.waiting < studies.c.budget,
    study_id=STUDY,
    number=_NUMBER,
    state=_RUNNING,
    datetime_start=_START,
)
_NEW = last_trial(trials.c.trial_id, trials.c.number >= _NUMBER)
_HAS_WAITED = case((_WAITED.is_(None), 0), else_=1)
_LEASE = (
    Let(trial=select(func.coalesce(_WAITED, _NEW))),
    InsertIf(
        leases,
        TRIAL.is_not(None),
        replace=["worker", "mark", "claimed"],
        uid=UID,
        trial_id=TRIAL,
        worker=WORKER,
        deaths=literal(0),
        mark=literal(UNWRITTEN),
        claimed=NOW,
    ),
    update(studies)
    .where(IS_STUDY, TRIAL.is_not(None))
    .values(
        running=studies.c.running + 1,
        waiting=studies.c.waiting - _HAS_WAITED,
        created=studies.c.created + 1 - _HAS_WAITED,
        started=func.coalesce(studies.c.started, NOW),
        revision=studies.c.revision + 1,
    ),
    RECORD_CHANGE,
)
_HELD = select(
    leases.c.trial_id,
    select(trials.c.number).where(trials.c.trial_id == leases.c.trial_id).scalar_subquery(),
    _IS_REFUSED,
    HAS_CHECKPOINT,
).where(_IS_HELD)
_PROGRESS = PROGRESS.where(IS_STUDY)


def claim(
    db: Database, uid: str, worker: str, history: History | None
) -> tuple[Lease, Progress] | None:
    for is_second_try in False, True:
        batch, start = Batch(study_uid=uid, holder=worker), utc_now()
        batch.add(LOCK_STUDY)
        if is_second_try:
            catch_up_with_optuna(batch)
        gains = json.dumps({"datetime_start": start})
        batch.add(
            _FIND_ROOM, *_TAKE_WAITING, _ADD_NEW, *_LEASE, start=start, now="RUNNING", gained=gains
        )
        held, progress = batch.ask_afterwards(_HELD), batch.ask_afterwards(_PROGRESS)
        changes = history.ask(batch) if history else []
        db.send(batch)
        if not progress:  # it has been deleted
            return None
        if history:
            history.take_in(changes, db.read)
        study = progress_of(progress[0])
        for trial_id, number, is_refused, has_checkpoint in held:
            refused = db.read(read_refusals, uid, trial_id) if is_refused else ()
            return Lease(uid, trial_id, number, worker, tuple(refused), bool(has_checkpoint)), study
        if not study.has_room:
            break
    return None
