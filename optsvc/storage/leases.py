"""Which worker runs which trial. Each function is one transaction, and safe to repeat.

A trial that loses its worker goes back to waiting, with its number and parameters, so it costs
no budget. The first result to arrive is kept, so it counts once.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import Connection

from optsvc.storage.progress import MOST_DEATHS, Progress, read_progress
from optsvc.storage.sql import OUR_STUDIES, sql
from optsvc.storage.trial_rows import add_trial, clear_details, write_details, write_state
from optsvc.workers.study_copy import blank_trial

_OWN = "FROM optsvc_leases WHERE uid = :uid AND trial_id = :trial_id AND worker = :worker"


@dataclass(frozen=True)
class Lease:
    uid: str
    trial_id: int
    worker: str


def lock_study(connection: Connection, uid: str) -> Progress | None:
    query = f"""SELECT 1 FROM {OUR_STUDIES} JOIN studies o ON o.study_id = s.study_id
        WHERE s.uid = :uid FOR UPDATE OF o"""
    sql(connection, query, uid=uid)
    return next(iter(read_progress(connection, [uid])), None)


def claim(connection: Connection, uid: str, worker: str) -> tuple[Lease, Progress] | None:
    """Take a trial and its share of the budget together."""
    if not (study := lock_study(connection, uid)):
        return None
    # A claim whose answer was lost in an outage has left its trial in this worker's name.
    query = "SELECT trial_id FROM optsvc_leases WHERE uid = :uid AND worker = :worker"
    if held := sql(connection, query, uid=uid, worker=worker).scalar():
        return Lease(uid, held, worker), study
    if not study.has_room:
        return None
    if study.waiting:
        query = """SELECT trial_id FROM trials WHERE study_id = :study AND state = 'WAITING'
            ORDER BY trial_id LIMIT 1 FOR UPDATE"""
        if not (trial_id := sql(connection, query, study=study.study_id).scalar()):
            return None  # its former worker has just finished it
    else:
        trial_id = add_trial(connection, study.study_id, study.created)
    write_state(connection, trial_id, TrialState.RUNNING)
    query = """INSERT INTO optsvc_leases VALUES (:uid, :id, :worker, 0)
        ON CONFLICT (uid, trial_id) DO UPDATE SET worker = excluded.worker"""
    sql(connection, query, uid=uid, id=trial_id, worker=worker)
    if study.elapsed is None:
        sql(connection, "UPDATE optsvc_studies SET started = NOW WHERE uid = :uid", uid=uid)
    return Lease(uid, trial_id, worker), study


def publish(connection: Connection, lease: Lease, trial: FrozenTrial, saved: FrozenTrial) -> bool:
    """Show a running trial's parameters and learning curve to the others."""
    query = f"""SELECT 1 FROM {OUR_STUDIES} JOIN trials t ON t.study_id = s.study_id
        JOIN optsvc_leases l ON l.uid = s.uid AND l.trial_id = t.trial_id
        WHERE s.uid = :uid AND t.trial_id = :trial_id AND t.state = 'RUNNING' AND l.worker = :worker
        FOR UPDATE OF t, l"""
    if held := bool(sql(connection, query, **vars(lease)).scalar()):
        if connection.dialect.name == "postgresql":
            # No wait for the disk: a crash may lose this, but `finish` writes all of it again.
            sql(connection, "SET LOCAL synchronous_commit = off")
        write_details(connection, trial, saved)
    return held


def finish(connection: Connection, lease: Lease, trial: FrozenTrial) -> bool:
    """Whether the result was kept. It is, even from a worker given up for dead, if it is first."""
    if not _lock_unfinished(connection, lease):
        drop(connection, lease)
        return False
    if not drop(connection, lease):
        clear_details(connection, lease.trial_id)
        query = "DELETE FROM optsvc_leases WHERE uid = :uid AND trial_id = :trial_id"
        sql(connection, query, **vars(lease))
    write_details(connection, trial, None)
    write_state(connection, lease.trial_id, trial.state, trial.value)
    return True


def drop(connection: Connection, lease: Lease) -> bool:
    """Whether the lease was still its worker's."""
    return sql(connection, f"DELETE {_OWN}", **vars(lease)).rowcount > 0


def release(
    connection: Connection, worker: str, death: str | None = None, failure: str | None = None
) -> None:
    """Take a worker off the roster and hand its trial back.

    `death` says how the worker was lost, and counts against the trial. `failure` ends the trial.
    """
    query = "SELECT uid, trial_id, worker FROM optsvc_leases WHERE worker = :worker"
    for lease in [Lease(*row) for row in sql(connection, query, worker=worker)]:
        if not _lock_unfinished(connection, lease):
            drop(connection, lease)
        elif (deaths := _deaths(connection, lease)) is not None:
            _hand_back(connection, lease, deaths + bool(death), death, failure)
    sql(connection, "DELETE FROM optsvc_workers WHERE worker = :worker", worker=worker)


def release_all(connection: Connection, workers: Sequence[str]) -> None:
    for worker in workers:
        release(connection, worker)


def _hand_back(
    connection: Connection, lease: Lease, deaths: int, death: str | None, failure: str | None
) -> None:
    query = """UPDATE optsvc_leases SET worker = NULL, deaths = :deaths
        WHERE uid = :uid AND trial_id = :trial_id"""
    sql(connection, query, deaths=deaths, **vars(lease))
    trial = blank_trial(lease.trial_id, -1, TrialState.FAIL)
    if deaths >= MOST_DEATHS:
        failure = f"abandoned after it lost {deaths} workers. The last one {death}"
        trial.user_attrs["abandoned"] = True
    if failure:
        trial.user_attrs["failure"] = failure
        write_details(connection, trial, None)
    else:
        clear_details(connection, lease.trial_id, ["trial_intermediate_values"])
    write_state(connection, lease.trial_id, TrialState.FAIL if failure else TrialState.WAITING)


def _lock_unfinished(connection: Connection, lease: Lease) -> bool:
    query = f"""SELECT t.state FROM {OUR_STUDIES} JOIN trials t ON t.study_id = s.study_id
        WHERE s.uid = :uid AND t.trial_id = :trial_id FOR UPDATE OF t"""
    return sql(connection, query, **vars(lease)).scalar() in ("RUNNING", "WAITING")


def _deaths(connection: Connection, lease: Lease) -> int | None:
    """None if the lease has passed from its worker."""
    return sql(connection, f"SELECT deaths {_OWN}", **vars(lease)).scalar()
