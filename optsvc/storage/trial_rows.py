"""Trials in Optuna's own tables, read and written a batch at a time.

Optuna's storage spends a transaction on every parameter and attribute, and cannot share one with
a lease. The tests read these rows back with stock Optuna.
"""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Self

from optuna.distributions import distribution_to_json, json_to_distribution
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import (
    Connection,
    Select,
    Table,
    Text,
    bindparam,
    cast,
    delete,
    insert,
    literal,
    null,
    or_,
    select,
    union_all,
    update,
)

from optsvc.storage import schema
from optsvc.storage.dialects import Upsert, insert_for_id, one_of
from optsvc.storage.schema import trial_curves, trial_params, trial_values, trials

_ATTRIBUTES = {
    "user_attrs": schema.trial_user_attributes,
    "system_attrs": schema.trial_system_attributes,
}
_NOT_FINITE = {"INF_POS": math.inf, "INF_NEG": -math.inf, "NAN": math.nan}


def _details(table: Table, part: str, position: Any, key: Any, number: Any, text: Any) -> Select:
    """One table's rows in the shape that all share, so that one statement reads them all."""
    columns = table.c.trial_id, literal(part), position.label("position"), key, number, text
    return select(*columns).where(one_of(table.c.trial_id, "trials"))


_DETAILS = union_all(
    _details(
        trial_params,
        "params",
        *trial_params.c["param_id", "param_name", "param_value", "distribution_json"],
    ),
    *(
        _details(table, part, table.c.position, null(), table.c.number, cast(table.c.kind, Text))
        for part, table in {"curve": trial_curves, "values": trial_values}.items()
    ),
    *(
        _details(table, part, literal(0), table.c.key, null(), table.c.value_json)
        for part, table in _ATTRIBUTES.items()
    ),
).order_by("position")
_NEW_OR_UNFINISHED = (
    select(*trials.c["trial_id", "number", "state", "datetime_start", "datetime_complete"])
    .where(
        trials.c.study_id == bindparam("study"),
        or_(trials.c.number >= bindparam("count"), one_of(trials.c.number, "unfinished")),
    )
    .order_by(trials.c.number)
)
_ADD_TRIAL = insert(trials)
_UPDATE_TRIAL = update(trials).where(trials.c.trial_id == bindparam("trial"))
_CLEAR = {
    table: delete(table).where(table.c.trial_id == bindparam("trial"))
    for table in (trial_params, trial_curves, *_ATTRIBUTES.values())
}
_add_params, _add_steps, _add_values = map(Upsert, (trial_params, trial_curves, trial_values))
_set_attributes = {part: Upsert(table, ["value_json"]) for part, table in _ATTRIBUTES.items()}

_distribution = lru_cache(maxsize=1024)(json_to_distribution)


@dataclass(frozen=True)
class Revision:
    """How much of a study a reader has. A finished trial never changes, so it is read once."""

    count: int = 0
    unfinished: Mapping[int, TrialState] = field(default_factory=dict)
    """The state of each unfinished trial, by its number."""

    @classmethod
    def of(cls, known: Sequence[FrozenTrial]) -> Self:
        """The revision of a reader that holds these trials, from number 0 on."""
        waiting, running = TrialState.WAITING, TrialState.RUNNING
        return cls(len(known), {t.number: t.state for t in known if t.state in (waiting, running)})


def blank_trial(trial_id: int, number: int, state: TrialState) -> FrozenTrial:
    return FrozenTrial(number, state, None, None, None, {}, {}, {}, {}, {}, trial_id)


def id_of(trial: FrozenTrial) -> int:
    """Its row in the database. Optuna has no public name for it."""
    return trial._trial_id


def read_trials(connection: Connection, study_id: int, since: Revision) -> list[FrozenTrial]:
    wanted = {"study": study_id, "count": since.count, "unfinished": list(since.unfinished)}
    changed = {}
    for trial_id, number, state, start, end in connection.execute(_NEW_OR_UNFINISHED, wanted).all():
        is_still_waiting = TrialState[state] == since.unfinished.get(number) == TrialState.WAITING
        if not is_still_waiting:
            trial = changed[trial_id] = blank_trial(trial_id, number, TrialState[state])
            trial.datetime_start, trial.datetime_complete = _local(start), _local(end)
    details = connection.execute(_DETAILS, {"trials": list(changed)}).all() if changed else []
    for trial_id, part, position, key, number, text in details:
        trial = changed[trial_id]
        if part == "params":
            trial.distributions[key] = _distribution(text)
            trial.params[key] = trial.distributions[key].to_external_repr(number)
        elif part == "curve":
            trial.intermediate_values[position] = decode_number(number, text)
        elif part == "values":
            trial.values = [*(trial.values or ()), decode_number(number, text)]
        else:
            getattr(trial, part)[key] = json.loads(text)
    return list(changed.values())


def add_trial(
    connection: Connection, study_id: int, number: int, fixed: Mapping[str, Any] | None = None
) -> int:
    """A waiting trial. The caller holds the study's lock, as Optuna does to number a trial."""
    row = {"study_id": study_id, "number": number, "state": "WAITING"}
    trial_id = insert_for_id(connection, _ADD_TRIAL, row)
    if fixed is not None:
        trial = blank_trial(trial_id, number, TrialState.WAITING)
        trial.system_attrs["fixed_params"] = fixed
        write_details(connection, trial, None)
    return trial_id


def write_details(connection: Connection, trial: FrozenTrial, saved: FrozenTrial | None) -> None:
    """Store what the trial has gained since `saved`."""
    trial_id = id_of(trial)

    def gained(part: str) -> dict[Any, Any]:
        old = getattr(saved, part, {})
        return {k: v for k, v in getattr(trial, part).items() if k not in old or old[k] != v}

    params = [
        {
            "trial_id": trial_id,
            "param_name": name,
            "param_value": distribution.to_internal_repr(trial.params[name]),
            "distribution_json": distribution_to_json(distribution),
        }
        for name, distribution in gained("distributions").items()
    ]
    _add_params(connection, params)
    _add_steps(connection, _number_rows(trial_id, gained("intermediate_values")))
    for part, set_attributes in _set_attributes.items():
        set_attributes(connection, attribute_rows(gained(part), trial_id=trial_id))


def clear_details(connection: Connection, trial_id: int) -> None:
    for statement in _CLEAR.values():
        connection.execute(statement, {"trial": trial_id})


def clear_curve(connection: Connection, trial_id: int) -> None:
    connection.execute(_CLEAR[trial_curves], {"trial": trial_id})


def write_state(
    connection: Connection, trial_id: int, state: TrialState, values: Sequence[float] = ()
) -> None:
    # A trial that waits again has a start too: its former worker may yet finish it.
    moment = "datetime_complete" if state.is_finished() else "datetime_start"
    now = datetime.now(UTC).replace(tzinfo=None)
    connection.execute(_UPDATE_TRIAL, {"trial": trial_id, "state": state.name, moment: now})
    _add_values(connection, _number_rows(trial_id, dict(enumerate(values))))


def attribute_rows(values: Mapping[str, Any], **owner: int) -> list[dict[str, Any]]:
    return [owner | {"key": key, "value_json": json.dumps(value)} for key, value in values.items()]


def decode_number(number: float, kind: str) -> float:
    return _NOT_FINITE.get(kind, number)


def _encode_number(value: float) -> dict[str, Any]:
    if math.isfinite(value):
        return {"number": value, "kind": "FINITE"}
    kind = "NAN" if math.isnan(value) else "INF_POS" if value > 0 else "INF_NEG"
    return {"number": None, "kind": kind}


def _number_rows(trial_id: int, values: Mapping[int, float]) -> list[dict[str, Any]]:
    return [{"trial_id": trial_id, "position": at} | _encode_number(v) for at, v in values.items()]


def _local(stored: datetime | None) -> datetime | None:
    """Optuna stores UTC and hands out local time, both without a zone."""
    return stored and stored.replace(tzinfo=UTC).astimezone().replace(tzinfo=None)
