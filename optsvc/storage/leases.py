"""Which worker runs which trial. Each function is one transaction, and safe to repeat.

A trial that loses its worker goes back to waiting, with its number and parameters, so it costs
no budget. The first result to arrive is kept, so it counts once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import (
    Connection,
    Integer,
    Text,
    and_,
    bindparam,
    delete,
    exists,
    func,
    null,
    select,
    update,
)

from optsvc.storage.attachments import write_attachments
from optsvc.storage.dialects import NOW, ByDialect, Upsert
from optsvc.storage.format_version import FORMAT_VERSION, STORED_VERSION, refuse_newer
from optsvc.storage.progress import MOST_DEATHS, Progress
from optsvc.storage.refusals import Refusal, read_refusals, record_refusal
from optsvc.storage.schema import leases, refusals, studies, tagged_studies, trials, workers
from optsvc.storage.study_rows import UPDATE_STUDY, lock_study
from optsvc.storage.trial_rows import (
    add_trial,
    blank_trial,
    clear_curve,
    clear_details,
    write_details,
    write_state,
)

_UID, _WORKER = bindparam("study_uid", type_=Text), bindparam("holder", type_=Text)
_TRIAL = bindparam("trial", type_=Integer)
_IS_OF_TRIAL = and_(leases.c.uid == _UID, leases.c.trial_id == _TRIAL)
_IS_OF_WORKER = leases.c.worker == _WORKER

_LEASES_OF_WORKER = select(leases.c.uid, leases.c.trial_id).where(_IS_OF_WORKER)
_HELD_TRIAL = select(leases.c.trial_id).where(leases.c.uid == _UID, _IS_OF_WORKER)
_IS_REFUSED = exists().where(
    refusals.c.uid == _UID, refusals.c.trial_id == trials.c.trial_id, refusals.c.worker == _WORKER
)
_LOCK_FIRST_WAITING = (
    select(trials.c.trial_id)
    .where(trials.c.study_id == bindparam("study"), trials.c.state == "WAITING")
    .where(~_IS_REFUSED)
    .order_by(trials.c.trial_id)
    .limit(1)
    .with_for_update()
)
_take = Upsert(leases, ["worker"], deaths=0)
_START_CLOCK = UPDATE_STUDY.values(started=NOW)

_TRIALS = tagged_studies.join(trials, trials.c.study_id == studies.c.study_id)
_IS_TRIAL = and_(studies.c.uid == _UID, trials.c.trial_id == _TRIAL)
_LOCK_TRIAL = (
    select(trials.c.state, STORED_VERSION)
    .select_from(_TRIALS)
    .where(_IS_TRIAL)
    .with_for_update(of=trials)
)
# A crash may lose what was published, but `finish` writes all of it again.
_SKIP_DISK_WAIT = ByDialect(
    sqlite=null(), postgresql=func.set_config("synchronous_commit", "off", True)
)
_LOCK_TO_PUBLISH = (
    select(_SKIP_DISK_WAIT)
    .select_from(_TRIALS.join(leases, _IS_OF_TRIAL))
    .where(_IS_TRIAL, _IS_OF_WORKER, trials.c.state == "RUNNING", STORED_VERSION == FORMAT_VERSION)
    .with_for_update(of=[trials, leases])
)

_DEATHS = select(leases.c.deaths).where(_IS_OF_TRIAL, _IS_OF_WORKER)
_FREE = update(leases).where(_IS_OF_TRIAL, _IS_OF_WORKER).values(worker=null())
_DROP_ANY = delete(leases).where(_IS_OF_TRIAL)
_DROP_OWN = _DROP_ANY.where(_IS_OF_WORKER)
_FORGET_WORKER = delete(workers).where(workers.c.worker == _WORKER)


@dataclass(frozen=True)
class Lease:
    """A worker's right to run one trial of the study `uid`."""

    uid: str
    trial_id: int
    worker: str
    refusals: tuple[Refusal, ...] = field(default=(), compare=False)
    """The workers that have had the trial before, and could not run it."""


def _parameters(lease: Lease) -> dict[str, object]:
    return {"study_uid": lease.uid, "trial": lease.trial_id, "holder": lease.worker}


def claim(connection: Connection, uid: str, worker: str) -> tuple[Lease, Progress] | None:
    if not (study := lock_study(connection, uid)):
        return None
    # A claim whose answer was lost in an outage has left its trial in this worker's name.
    asker = {"study_uid": uid, "study": study.study_id, "holder": worker}
    if held := connection.scalar(_HELD_TRIAL, asker):
        return Lease(uid, held, worker, tuple(read_refusals(connection, uid, held))), study
    if not study.has_room:
        return None
    refused: list[Refusal] = []
    if study.waiting and (trial_id := connection.scalar(_LOCK_FIRST_WAITING, asker)):
        refused = read_refusals(connection, uid, trial_id)
    elif study.evaluated + study.running + study.waiting < study.budget:
        trial_id = add_trial(connection, study.study_id, study.created)
    else:
        return None  # the rest of the budget is for trials that this worker cannot have
    write_state(connection, trial_id, TrialState.RUNNING)
    _take(connection, [{"uid": uid, "trial_id": trial_id, "worker": worker}])
    if study.elapsed is None:
        connection.execute(_START_CLOCK, {"study_uid": uid})
    return Lease(uid, trial_id, worker, tuple(refused)), study


def publish(
    connection: Connection, lease: Lease, trial: FrozenTrial, saved: FrozenTrial | None
) -> bool:
    if is_held := connection.execute(_LOCK_TO_PUBLISH, _parameters(lease)).first() is not None:
        write_details(connection, trial, saved)
    return is_held


def attach(connection: Connection, lease: Lease, attachments: Mapping[str, bytes]) -> bool:
    if is_held := connection.execute(_LOCK_TO_PUBLISH, _parameters(lease)).first() is not None:
        write_attachments(connection, lease.uid, lease.trial_id, attachments)
    return is_held


def refuse(
    connection: Connection, lease: Lease, reason: str, attachments: Mapping[str, bytes]
) -> None:
    if _hand_back_if_held(connection, lease, None, None, attachments):
        record_refusal(connection, lease.uid, lease.trial_id, lease.worker, reason)


def finish(
    connection: Connection, lease: Lease, trial: FrozenTrial, attachments: Mapping[str, bytes]
) -> bool:
    if not _lock_unfinished(connection, lease):
        drop(connection, lease)
        return False
    if not drop(connection, lease):  # the trial has passed to another worker, who is too late
        clear_details(connection, lease.trial_id)
        connection.execute(_DROP_ANY, _parameters(lease))
    write_details(connection, trial, None)
    write_state(connection, lease.trial_id, trial.state, trial.values or ())
    write_attachments(connection, lease.uid, lease.trial_id, attachments)
    return True


def drop(connection: Connection, lease: Lease) -> bool:
    """Whether the lease was still its worker's."""
    return connection.execute(_DROP_OWN, _parameters(lease)).rowcount > 0


def release(
    connection: Connection,
    worker: str,
    death: str | None,
    failure: str | None,
    attachments: Mapping[str, bytes],
) -> None:
    for uid, trial_id in connection.execute(_LEASES_OF_WORKER, {"holder": worker}).all():
        _hand_back_if_held(connection, Lease(uid, trial_id, worker), death, failure, attachments)
    connection.execute(_FORGET_WORKER, {"holder": worker})


def release_all(connection: Connection, names: Sequence[str]) -> None:
    for worker in names:
        release(connection, worker, None, None, {})


def _hand_back_if_held(
    connection: Connection,
    lease: Lease,
    death: str | None,
    failure: str | None,
    attachments: Mapping[str, bytes],
) -> bool:
    if not _lock_unfinished(connection, lease):
        drop(connection, lease)
        return False
    # Read under the trial's lock, because another process may have released it meanwhile.
    if (deaths := connection.scalar(_DEATHS, _parameters(lease))) is not None:
        _hand_back(connection, lease, deaths + bool(death), death, failure)
        write_attachments(connection, lease.uid, lease.trial_id, attachments)
    return deaths is not None


def _hand_back(
    connection: Connection, lease: Lease, deaths: int, death: str | None, failure: str | None
) -> None:
    connection.execute(_FREE, _parameters(lease) | {"deaths": deaths})
    trial = blank_trial(lease.trial_id, -1, TrialState.FAIL)
    if deaths >= MOST_DEATHS:
        failure = f"abandoned after it lost {deaths} workers. The last one {death}"
        trial.user_attrs["abandoned"] = True
    if failure:
        trial.user_attrs["failure"] = failure
        write_details(connection, trial, None)
    else:
        clear_curve(connection, lease.trial_id)
    write_state(connection, lease.trial_id, TrialState.FAIL if failure else TrialState.WAITING)


def _lock_unfinished(connection: Connection, lease: Lease) -> bool:
    state, version = connection.execute(_LOCK_TRIAL, _parameters(lease)).first() or (None, None)
    refuse_newer(version)
    return state in ("RUNNING", "WAITING")
