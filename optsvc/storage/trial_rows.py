"""Trials in Optuna's own tables, read and written a batch at a time.

Optuna's storage spends a transaction on every parameter and attribute, and cannot share one with
a lease. The tests read these rows back with stock Optuna.
"""

import json
import math
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from optuna.distributions import distribution_to_json, json_to_distribution
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import Connection

from optsvc.storage.sql import insert, sql, sql_many
from optsvc.workers.study_copy import blank_trial, id_of

_ATTRIBUTES = {"user_attrs": "trial_user_attributes", "system_attrs": "trial_system_attributes"}
_DETAIL_TABLES = ("trial_params", "trial_intermediate_values", *_ATTRIBUTES.values())
_NOT_FINITE = {"INF_POS": math.inf, "INF_NEG": -math.inf, "NAN": math.nan}
_DETAILS = """
    SELECT trial_id, 'param', param_id, param_name, param_value, distribution_json
        FROM trial_params WHERE trial_id IN :ids
    UNION ALL SELECT trial_id, 'step', step, NULL, intermediate_value,
        CAST(intermediate_value_type AS TEXT) FROM trial_intermediate_values WHERE trial_id IN :ids
    UNION ALL SELECT trial_id, 'value', objective, NULL, value, CAST(value_type AS TEXT)
        FROM trial_values WHERE trial_id IN :ids
    UNION ALL SELECT trial_id, 'user_attrs', 0, key, NULL, value_json
        FROM trial_user_attributes WHERE trial_id IN :ids
    UNION ALL SELECT trial_id, 'system_attrs', 0, key, NULL, value_json
        FROM trial_system_attributes WHERE trial_id IN :ids
    ORDER BY 3"""

_distribution = lru_cache(maxsize=1024)(json_to_distribution)


def read_trials(
    connection: Connection, study_id: int, known: Sequence[FrozenTrial] = ()
) -> list[FrozenTrial]:
    """The trials that are new or may have changed since `known` was read, by number."""
    first = next((trial.number for trial in known if not trial.state.is_finished()), len(known))
    query = """SELECT trial_id, number, state, datetime_start, datetime_complete FROM trials
        WHERE study_id = :study AND number >= :first ORDER BY number"""
    trials = {}
    rows = sql(connection, query, study=study_id, first=first).all()
    for trial_id, number, state, start, end in rows:
        if number >= len(known) or state == "RUNNING" or state != known[number].state.name:
            trial = trials[trial_id] = blank_trial(trial_id, number, TrialState[state])
            trial.datetime_start, trial.datetime_complete = _local(start), _local(end)
    details = sql(connection, _DETAILS, ids=list(trials)).all() if trials else []
    for trial_id, kind, step, key, number, text in details:
        trial = trials[trial_id]
        if kind == "param":
            trial.distributions[key] = _distribution(text)
            trial.params[key] = trial.distributions[key].to_external_repr(number)
        elif kind == "step":
            trial.intermediate_values[step] = _NOT_FINITE.get(text, number)
        elif kind == "value":
            trial.value = _NOT_FINITE.get(text, number)
        else:
            getattr(trial, kind)[key] = json.loads(text)
    return list(trials.values())


def add_trial(
    connection: Connection, study_id: int, number: int, fixed: Mapping[str, Any] | None = None
) -> int:
    """A waiting trial. The caller holds the study's lock, as Optuna does to number a trial."""
    query = "INSERT INTO trials (study_id, number, state) VALUES (:study, :number, 'WAITING')"
    trial_id = insert(connection, query, "trial_id", study=study_id, number=number)
    if fixed is not None:
        trial = blank_trial(trial_id, number, TrialState.WAITING)
        trial.system_attrs["fixed_params"] = fixed
        write_details(connection, trial, None)
    return trial_id


def write_details(connection: Connection, trial: FrozenTrial, saved: FrozenTrial | None) -> None:
    """Store what the trial has gained since `saved`."""
    trial_id = id_of(trial)

    def gained(field: str) -> list[tuple[Any, Any]]:
        old = getattr(saved, field, {})
        return [(k, v) for k, v in getattr(trial, field).items() if k not in old or old[k] != v]

    params = [
        {"id": trial_id, "key": key, "number": kind.to_internal_repr(trial.params[key])}
        | {"text": distribution_to_json(kind)}
        for key, kind in gained("distributions")
    ]
    query = """INSERT INTO trial_params (trial_id, param_name, param_value, distribution_json)
        VALUES (:id, :key, :number, :text) ON CONFLICT DO NOTHING"""
    sql_many(connection, query, params)
    steps = [{"id": trial_id, "step": k} | _stored(v) for k, v in gained("intermediate_values")]
    query = """INSERT INTO trial_intermediate_values
        (trial_id, step, intermediate_value, intermediate_value_type)
        VALUES (:id, :step, :number, :kind) ON CONFLICT DO NOTHING"""
    sql_many(connection, query, steps)
    for field, table in _ATTRIBUTES.items():
        rows = [{"id": trial_id, "key": k, "text": json.dumps(v)} for k, v in gained(field)]
        query = f"""INSERT INTO {table} (trial_id, key, value_json) VALUES (:id, :key, :text)
            ON CONFLICT (trial_id, key) DO UPDATE SET value_json = excluded.value_json"""
        sql_many(connection, query, rows)


def clear_details(
    connection: Connection, trial_id: int, tables: Sequence[str] = _DETAIL_TABLES
) -> None:
    for table in tables:
        sql(connection, f"DELETE FROM {table} WHERE trial_id = :id", id=trial_id)


def write_state(
    connection: Connection, trial_id: int, state: TrialState, value: float | None = None
) -> None:
    # A trial that waits again has a start too: its former worker may yet finish it.
    column = "datetime_complete" if state.is_finished() else "datetime_start"
    now = datetime.now(UTC).replace(tzinfo=None).isoformat(" ", "microseconds")
    query = f"UPDATE trials SET state = :state, {column} = :now WHERE trial_id = :id"
    sql(connection, query, state=state.name, now=now, id=trial_id)
    if value is not None:
        query = """INSERT INTO trial_values (trial_id, objective, value, value_type)
            VALUES (:id, 0, :number, :kind)"""
        sql(connection, query, id=trial_id, **_stored(value))


def _stored(value: float) -> dict[str, Any]:
    if math.isfinite(value):
        return {"number": value, "kind": "FINITE"}
    kind = "NAN" if math.isnan(value) else "INF_POS" if value > 0 else "INF_NEG"
    return {"number": None, "kind": kind}


def _local(stored: datetime | str | None) -> datetime | None:
    """Optuna stores UTC and hands out local time, both without a zone."""
    moment = datetime.fromisoformat(stored) if isinstance(stored, str) else stored
    return moment and moment.replace(tzinfo=UTC).astimezone().replace(tzinfo=None)
