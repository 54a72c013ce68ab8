"""Trials that wait for a worker: those that we add, and those that stock Optuna enqueues."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Integer, and_, delete, exists, func, literal, null, or_, select, update

from optsvc.storage.attachments import CHECKPOINT, starts_with
from optsvc.storage.batch import Batch, Let, variable
from optsvc.storage.dialects import NOW, InsertIf, given
from optsvc.storage.history import DISOWNED
from optsvc.storage.schema import (
    attachments,
    changes,
    leases,
    studies,
    trial_system_attributes,
    trial_user_attributes,
    trials,
)
from optsvc.storage.trial_rows import add_attributes, last_trial, set_attributes
from optsvc.storage.variables import IS_STUDY, STUDY, UID

FIXED = "fixed_params"
"""The system attribute in which Optuna keeps an enqueued trial's parameters."""
_IS_OF_STUDY = trials.c.study_id == STUDY
_IS_LEASED = and_(leases.c.uid == UID, leases.c.trial_id == trials.c.trial_id)
_NEXT_NUMBER = func.coalesce(last_trial(trials.c.number) + 1, 0)

_NUMBER, _QUEUED, _FROM = variable("place"), variable("queued"), given("unless_from", Integer)
_FIXED_OF_TRIAL = select(trial_system_attributes.c.value_json).where(
    trial_system_attributes.c.trial_id == trials.c.trial_id, trial_system_attributes.c.key == FIXED
)
_TWIN = last_trial(
    trials.c.number, trials.c.number >= _FROM, _FIXED_OF_TRIAL.scalar_subquery() == given("fixed")
)
_ADD = (
    Let(
        place=select(_NEXT_NUMBER).where(STUDY.is_not(None), or_(_FROM.is_(None), _TWIN.is_(None)))
    ),
    InsertIf(
        trials,
        _NUMBER.is_not(None),
        study_id=STUDY,
        number=_NUMBER,
        state=literal("WAITING", trials.c.state.type),
    ),
    Let(queued=select(last_trial(trials.c.trial_id, trials.c.number >= _NUMBER))),
)
_SET_USER = set_attributes(trial_user_attributes, _QUEUED)
_SET_SYSTEM = set_attributes(trial_system_attributes, _QUEUED)

_SEEN, _REVISION, _COUNT = variable("seen"), variable("latest"), variable("entered")
_READ_COUNTS = Let(
    seen=select(studies.c.created).where(IS_STUDY),
    latest=select(studies.c.revision).where(IS_STUDY),
)
_ENTERED = select(func.count()).where(changes.c.uid == UID, changes.c.revision > _REVISION)
_IS_UNSEEN = and_(_IS_OF_STUDY, trials.c.number >= _SEEN)


def _enter(state: str, gains: Any, *conditions: Any) -> tuple[Any, ...]:
    """One change for each trial that meets the conditions, and their count."""
    return (
        InsertIf(
            changes,
            *conditions,
            uid=UID,
            revision=_REVISION + func.row_number().over(order_by=trials.c.number),
            time=NOW,
            trial_id=trials.c.trial_id,
            number=trials.c.number,
            state=literal(state),
            gains=gains,
        ),
        Let(entered=_ENTERED),
    )


_IS_ENTERED = and_(changes.c.uid == UID, changes.c.revision > _REVISION)
_COUNT_ENTERED = update(studies).where(IS_STUDY, STUDY.is_not(None))
_ADOPT = (
    _READ_COUNTS,
    *_enter("WAITING", null(), _IS_UNSEEN, trials.c.state == "WAITING"),
    InsertIf(leases, _IS_ENTERED, uid=UID, trial_id=changes.c.trial_id, deaths=literal(0)),
    _COUNT_ENTERED.values(
        revision=_REVISION + _COUNT,
        waiting=studies.c.waiting + _COUNT,
        created=_NEXT_NUMBER,
    ),
)
_TAKEN = (
    select(leases.c.trial_id)
    .where(leases.c.uid == UID, leases.c.worker.is_(None))
    .where(exists().where(_IS_LEASED, trials.c.state != "WAITING").correlate(leases))
    .with_for_update(skip_locked=True)
    .correlate(None)
)
_ENTERED_TRIALS = select(changes.c.trial_id).where(_IS_ENTERED)
_DISOWN = (
    _READ_COUNTS,
    *_enter(DISOWNED, literal("{}"), STUDY.is_not(None), trials.c.trial_id.in_(_TAKEN)),
    delete(leases).where(leases.c.uid == UID, leases.c.trial_id.in_(_ENTERED_TRIALS)),
    delete(attachments).where(
        attachments.c.uid == UID,
        attachments.c.trial_id.in_(_ENTERED_TRIALS),
        starts_with(attachments.c.name, CHECKPOINT),
    ),
    _COUNT_ENTERED.values(revision=_REVISION + _COUNT, waiting=studies.c.waiting - _COUNT),
)


@dataclass(frozen=True)
class Enqueued:
    """A trial to be run with these parameters."""

    params: Mapping[str, Any]
    user_attrs: Mapping[str, Any] = field(default_factory=dict)
    unless_from: int | None = None
    """Leave it out if a trial from this number on has been enqueued with the same parameters."""


def enqueue(batch: Batch, queue: Sequence[Enqueued]) -> None:
    """Add trials to the locked `STUDY`."""
    for trial in queue:
        params = dict(sorted(trial.params.items()))
        batch.add(*_ADD, fixed=json.dumps(params), unless_from=trial.unless_from)
        add_attributes(batch, _SET_SYSTEM, {FIXED: params})
        add_attributes(batch, _SET_USER, trial.user_attrs)
    if queue:
        batch.add(*_ADOPT)


def catch_up_with_optuna(batch: Batch) -> None:
    """Take on what other programs have enqueued in `STUDY`, and let go of what they have run."""
    batch.add(*_ADOPT, *_DISOWN)
