"""A worker's hold on a trial, and the steps by which a trial under such a hold changes."""

import json
from dataclasses import dataclass, field
from typing import Any

from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import Double, Integer, and_, case, delete, func, select, true, update

from optsvc.storage import budgets, early_ends
from optsvc.storage.attachments import DROP_CHECKPOINT, DROP_LISTED_CHECKPOINTS
from optsvc.storage.batch import Batch, Let
from optsvc.storage.dialects import NOW, InsertIf, given
from optsvc.storage.gains import Gains, utc_now
from optsvc.storage.refusals import Refusal
from optsvc.storage.schema import (
    changes,
    is_tagged,
    leases,
    studies,
    trials,
)
from optsvc.storage.trial_rows import write_details
from optsvc.storage.variables import IS_STUDY, TRIAL, TRIAL_ID, UID, WORKER
from samplers.core.pauses import PAUSED, is_paused
from samplers.core.ranking import is_feasible

UNWRITTEN = 0
"""The mark of a lease under which nothing has been published."""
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
HELD = _LEASED.where(leases.c.worker == WORKER)
LOCK_UNFINISHED, LOCK_HELD = Let(trial=_LEASED), Let(trial=HELD)
"""Each sets `TRIAL`: if the trial has no result yet, or only if the worker still holds it too."""
LOCK_AS_SAVED = Let(
    trial=HELD.where(
        leases.c.mark == given("saved", Integer), _of_trial(trials.c.state, TRIAL_ID) == "RUNNING"
    )
)
WAS_LOCKED = select(TRIAL.is_not(None))

IS_LEASE = and_(leases.c.uid == UID, leases.c.trial_id == TRIAL)
_END = delete(leases).where(IS_LEASE)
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
_WAS_RUNNING = select(func.count(leases.c.worker)).where(IS_LEASE).scalar_subquery()
_SINCE_CLAIM = select(NOW - leases.c.claimed).where(IS_LEASE).scalar_subquery()
_VALUE, _OF = given("feasible", Double), studies.c
_ADDED = {name: _OF[name] + given(f"add_{name}", Integer) for name in _COUNTS}
_RECOUNT = _REVISE.values(
    _ADDED
    | early_ends.counting(_VALUE, given("spent", Integer))
    | {
        "waiting": _ADDED["waiting"] - 1 + _WAS_RUNNING,
        "running": _OF.running - _WAS_RUNNING,
        "seconds": _OF.seconds + func.coalesce(given("took", Double), _SINCE_CLAIM),
        "epochs": _OF.epochs + given("ends", Integer) * budgets.EPOCHS_OF_TRIAL,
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


@dataclass(frozen=True)
class Lease:
    """A worker's right to run one trial of the study `uid`."""

    uid: str
    trial_id: int
    number: int
    worker: str
    refusals: tuple[Refusal, ...] = field(default=(), compare=False)
    """The workers that have had the trial before, and could not run it."""
    has_checkpoint: bool = field(default=False, compare=False)

    @property
    def parameters(self) -> dict[str, Any]:
        """For a batch that is about its trial."""
        return {"study_uid": self.uid, "leased": self.trial_id, "holder": self.worker}


def show(batch: Batch, gains: Gains) -> None:
    """Store what the running `TRIAL` has gained."""
    write_details(batch, gains)
    batch.add(_REVISE, RECORD_CHANGE, now="RUNNING", gained=json.dumps(gains))


def move(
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
    is_spent = state.is_finished() and not is_abandoned
    dropped = result.system_attrs[PAUSED] if result and is_paused(result) else None
    batch.add(
        _SET_STATE,
        _RECOUNT,
        RECORD_CHANGE,
        *[_END] * bool(end),
        *[DROP_CHECKPOINT] * bool(end and dropped is None),
        now=state.name,
        end=end,
        gained=json.dumps(gains),
        feasible=float(result.values[0]) if result and is_feasible(result) else None,
        ends=int(bool(end)),
        spent=int(is_spent and dropped is None),  # a paused trial may yet improve
        # An abandoned trial pays for its last attempt, so that a budget in time always ends.
        took=_seconds(result) if result else None if end else 0.0,
        **added | {"add_abandoned": int(is_abandoned)},
    )
    if dropped:
        batch.add(DROP_LISTED_CHECKPOINTS, dropped=dropped)


def _seconds(result: FrozenTrial) -> float:
    """Its attribute includes the earlier attempts, up to their checkpoint."""
    said, took = result.user_attrs.get("seconds"), result.duration
    return max(said if isinstance(said, float) else 0.0, took.total_seconds() if took else 0.0)
