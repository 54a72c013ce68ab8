"""A little of very many trials, for a page that is drawn again and again."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import Connection, Integer, bindparam, func, select, union_all

from optsvc.storage.attachments import starts_with
from optsvc.storage.dialects import one_of
from optsvc.storage.gains import blank_trial
from optsvc.storage.schema import (
    changes,
    trial_system_attributes,
    trial_user_attributes,
    trial_values,
    trials,
)

# Through the changes, which leave out the trials of other programs.
_IS_RESULT = one_of(changes.c.uid, "uids") & changes.c.state.in_(["COMPLETE", "PRUNED", "FAIL"])
_FIRST_VALUE = (trial_values.c.trial_id == changes.c.trial_id) & (trial_values.c.position == 0)
_RESULTS = (
    select(*changes.c["uid", "trial_id", "number", "state"], trial_values.c.number)
    .outerjoin_from(changes, trial_values, _FIRST_VALUE)
    .where(_IS_RESULT)
    .order_by(changes.c.number)
)
_SYSTEM, _USER = trial_system_attributes.c, trial_user_attributes.c
_ATTRIBUTES = union_all(
    *(
        select(of.trial_id, of.key, of.value_json).where(
            of.trial_id == changes.c.trial_id, _IS_RESULT, is_wanted
        )
        for of, is_wanted in (
            (_SYSTEM, starts_with(_SYSTEM.key, "constraints")),
            (_USER, _USER.key == "abandoned"),
        )
    )
)
_LAST = func.max(trials.c.trial_id).label("last")
_REASONS = (
    select(_USER.value_json, func.count().label("times"), _LAST)
    .where(one_of(trials.c.study_id, "studies"), trials.c.state == "FAIL")
    .where(_USER.trial_id == trials.c.trial_id, _USER.key == "failure")
    .group_by(_USER.value_json)
    .order_by(_LAST.desc())
    .limit(bindparam("most", type_=Integer))
    .subquery()
)
_FAILURES = (
    select(*_REASONS.c["value_json", "times"], *trials.c["study_id", "number"])
    .where(trials.c.trial_id == _REASONS.c.last)
    .order_by(_REASONS.c.last.desc())
)


@dataclass(frozen=True)
class FailureCount:
    """The trials that failed for one reason, and where the last of them is."""

    reason: str
    count: int
    study_id: int
    number: int


def read_outlines(connection: Connection, uids: Sequence[str]) -> dict[str, list[FrozenTrial]]:
    outlines: dict[str, list[FrozenTrial]] = {uid: [] for uid in uids}
    by_id = {}
    rows: Iterable[Any] = connection.execute(_RESULTS, {"uids": uids})
    for uid, trial_id, number, state, value in rows:
        trial = by_id[trial_id] = blank_trial(trial_id, number, TrialState[state])
        trial.values = [float("nan") if value is None else value]
        outlines[uid].append(trial)
    for trial_id, key, text in connection.execute(_ATTRIBUTES, {"uids": uids}):
        if trial_id in by_id:  # or it has finished between the two queries
            trial = by_id[trial_id]
            (trial.user_attrs if key == "abandoned" else trial.system_attrs)[key] = json.loads(text)
    return outlines


def read_failures(connection: Connection, ids: Sequence[int], most: int) -> list[FailureCount]:
    rows = connection.execute(_FAILURES, {"studies": ids, "most": most})
    return [FailureCount(str(json.loads(row[0])), *row[1:]) for row in rows]
