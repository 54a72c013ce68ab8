"""A study's best value without reading all its trials.

The database only sorts by value. Which trial counts as best is `samplers.core.ranking`'s to say.
"""

import json

from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import Connection, Integer, Select, bindparam, case, select

from optsvc.storage.progress import Progress
from optsvc.storage.schema import trial_system_attributes, trial_values, trials
from optsvc.storage.trial_rows import blank_trial, decode_number
from samplers.core.ranking import best_trial

_GROWTH = 16
"""While the leading trials all break a constraint, this many times as many are read."""


def _leaders(sign: int) -> Select:
    """The first completed trials by `sign` times their value, with a row a system attribute."""
    infinity = case(
        (trial_values.c.kind == "INF_POS", 1), (trial_values.c.kind == "INF_NEG", -1), else_=0
    )
    leaders = (
        select(trial_values)
        .join(trials, trials.c.trial_id == trial_values.c.trial_id)
        .where(trials.c.study_id == bindparam("study"), trials.c.state == "COMPLETE")
        .order_by(sign * infinity, sign * trial_values.c.number)
        .limit(bindparam("most", type_=Integer))
        .subquery()
    )
    attributes = trial_system_attributes
    return select(
        *leaders.c["trial_id", "number", "kind"], *attributes.c["key", "value_json"]
    ).outerjoin_from(leaders, attributes, attributes.c.trial_id == leaders.c.trial_id)


_LEADERS = {"minimize": _leaders(1), "maximize": _leaders(-1)}


def read_best_value(connection: Connection, study: Progress) -> float | None:
    most = 1
    while True:
        leaders: dict[int, FrozenTrial] = {}
        rows = connection.execute(
            _LEADERS[study.spec.direction], {"study": study.study_id, "most": most}
        )
        for trial_id, number, kind, key, text in rows:
            trial = leaders.setdefault(trial_id, blank_trial(trial_id, 0, TrialState.COMPLETE))
            trial.value = decode_number(number, kind)
            if key is not None:  # Optuna keeps constraints among these
                trial.system_attrs[key] = json.loads(text)
        if best := best_trial(leaders.values(), study.spec.direction):
            return best.value
        if len(leaders) < most:
            return None
        most *= _GROWTH
