"""Trials in Optuna's own tables, where stock tools read them.

Optuna's storage spends a transaction on every parameter and attribute, and cannot share one with
a lease. The tests read these rows back with stock Optuna.
"""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    Connection,
    Double,
    Integer,
    Select,
    Table,
    Text,
    cast,
    delete,
    literal,
    null,
    select,
    union_all,
)

from optsvc.storage import schema
from optsvc.storage.batch import Batch
from optsvc.storage.dialects import InsertIf, each, one_of
from optsvc.storage.gains import ATTRIBUTES, TIMES, Gains
from optsvc.storage.schema import trial_curves, trial_params, trial_values, trials
from optsvc.storage.variables import STUDY, TRIAL

_NUMBERS = {"intermediate_values": trial_curves, "values": trial_values}
_ATTRIBUTES = dict(
    zip(ATTRIBUTES, (schema.trial_user_attributes, schema.trial_system_attributes), strict=True)
)
_TABLES = {"params": trial_params, **_NUMBERS, **_ATTRIBUTES}
_NOT_FINITE = {"INF_POS": math.inf, "INF_NEG": -math.inf, "NAN": math.nan}


def set_attributes(table: Table, owner: Any, *conditions: Any) -> InsertIf:
    """For `add_attributes`. `owner` is the variable that holds the id of their trial or study."""
    columns = {table.c[0].name: owner, "key": each("key"), "value_json": each("text")}
    return InsertIf(table, owner.is_not(None), *conditions, replace=["value_json"], **columns)


def _set_numbers(table: Table) -> InsertIf:
    return InsertIf(
        table,
        TRIAL.is_not(None),
        replace=["number", "kind"],
        trial_id=TRIAL,
        position=each("at", Integer),
        number=each("number", Double),
        kind=each("kind", table.c.kind.type),
    )


_SET_PARAMS = InsertIf(
    trial_params,
    TRIAL.is_not(None),
    replace=["param_value", "distribution_json"],
    trial_id=TRIAL,
    param_name=each("name"),
    param_value=each("number", Double),
    distribution_json=each("text"),
)
_SET_NUMBERS = {part: _set_numbers(table) for part, table in _NUMBERS.items()}
SET_ATTRIBUTES = {part: set_attributes(table, TRIAL) for part, table in _ATTRIBUTES.items()}
_CLEAR = {part: delete(table).where(table.c.trial_id == TRIAL) for part, table in _TABLES.items()}


def _details(part: str, position: Any, key: Any, number: Any, text: Any) -> Select:
    """One table's rows in the shape that all share, so that one statement reads them all."""
    trial_id = _TABLES[part].c.trial_id
    columns = trial_id, literal(part), position.label("position"), key, number, text
    return select(*columns).where(one_of(trial_id, "trials"))


_DETAILS = union_all(
    _details(
        "params", *trial_params.c["param_id", "param_name", "param_value", "distribution_json"]
    ),
    *(
        _details(part, table.c.position, null(), table.c.number, cast(table.c.kind, Text))
        for part, table in _NUMBERS.items()
    ),
    *(
        _details(part, literal(0), table.c.key, null(), table.c.value_json)
        for part, table in _ATTRIBUTES.items()
    ),
).order_by("position")
_TIMES = select(*trials.c["trial_id", *TIMES]).where(one_of(trials.c.trial_id, "trials"))


def last_trial(column: Any, *conditions: Any) -> Any:
    """A column of the last trial of `STUDY` that meets the conditions, or null.

    The order keeps the planner to our index. With Optuna's, it would read all the study's trials.
    """
    of_study = select(column).where(trials.c.study_id == STUDY, *conditions)
    return of_study.order_by(trials.c.number.desc()).limit(1).correlate(None).scalar_subquery()


def write_details(batch: Batch, gains: Gains) -> None:
    """Of the trial `TRIAL`."""
    batch.add(*(_CLEAR[part] for part in gains.get("cleared", ())))
    params = ((name, *stored) for name, stored in gains.get("params", {}).items())
    batch.add_rows(_SET_PARAMS, ("name", "number", "text"), params)
    for part, statement in _SET_NUMBERS.items():
        batch.add_rows(statement, ("at", "number", "kind"), _number_rows(gains.get(part, {})))
    for part, statement in SET_ATTRIBUTES.items():
        add_attributes(batch, statement, gains.get(part, {}))


def add_attributes(batch: Batch, statement: InsertIf, values: Mapping[str, Any]) -> None:
    batch.add_rows(statement, ("key", "text"), ((k, json.dumps(v)) for k, v in values.items()))


def read_details(connection: Connection, trial_ids: Sequence[int]) -> dict[int, Gains]:
    """All that the tables hold of these trials, by their ids."""
    found: dict[int, Gains] = {trial_id: {} for trial_id in trial_ids}
    for trial_id, *times in connection.execute(_TIMES, {"trials": trial_ids}):
        found[trial_id] = {k: str(time) for k, time in zip(TIMES, times, strict=True) if time}
    rows = connection.execute(_DETAILS, {"trials": trial_ids})
    for trial_id, part, position, key, number, text in rows:
        entries = found[trial_id].setdefault(part, {})
        if part == "params":
            entries[key] = number, text
        elif part in _NUMBERS:
            entries[position] = _NOT_FINITE.get(text, number)
        else:
            entries[key] = json.loads(text)
    return found


def _number_rows(values: Mapping[int, float]) -> Iterable[tuple[int, float | None, str]]:
    for at, value in values.items():
        if math.isfinite(value):
            yield at, float(value), "FINITE"
        else:
            yield at, None, "NAN" if math.isnan(value) else "INF_POS" if value > 0 else "INF_NEG"
