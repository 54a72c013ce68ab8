"""Format 2. A study's `plan` becomes its `spec`, and it gains counts and numbered changes."""

import json
import math
from collections import Counter
from typing import Any

from alembic import op
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    Integer,
    LargeBinary,
    Text,
    column,
    insert,
    select,
    table,
    text,
    true,
    update,
)

revision = "2"
down_revision = "1"

_COUNTS = ("complete", "pruned", "failed", "abandoned", "running", "waiting", "created", "revision")
_COUNT_OF = {
    "COMPLETE": "complete",
    "PRUNED": "pruned",
    "FAIL": "failed",
    "RUNNING": "running",
    "WAITING": "waiting",
}
_MOST_DEATHS = 3
_TRIALS = text("""
    SELECT t.trial_id, number, state, worker, deaths, value, value_type, EXISTS (
        SELECT 1 FROM trial_user_attributes a WHERE a.trial_id = t.trial_id AND key = 'worker'),
        (SELECT count(*) FROM trial_intermediate_values i WHERE i.trial_id = t.trial_id),
        datetime_start, datetime_complete
    FROM trials t
    LEFT JOIN optsvc_leases l ON l.uid = :uid AND l.trial_id = t.trial_id
    LEFT JOIN trial_values v ON v.trial_id = t.trial_id AND objective = 0
    WHERE study_id = :study ORDER BY number""").columns(
    datetime_start=DateTime, datetime_complete=DateTime
)
_CONSTRAINTS = text("""
    SELECT trial_id, value_json FROM trial_system_attributes JOIN trials USING (trial_id)
    WHERE study_id = :study AND (key = 'constraints' OR key LIKE 'constraints:%')""")
_LIVING = text("""
    SELECT uid, s.study_id, spec FROM optsvc_studies s JOIN study_system_attributes a
    ON a.study_id = s.study_id AND key = 'optsvc_uid' AND value_json = '"' || uid || '"'""")


def upgrade() -> None:
    _rename_plans()
    _add_tables()
    _add_columns()
    for uid, study_id, spec in op.get_bind().execute(_LIVING).all():
        _count_trials(uid, study_id, json.loads(spec)["search"].get("time_limit"))


def _add_tables() -> None:
    def of_trial() -> list[Column]:
        return [
            Column("uid", Text, primary_key=True),
            Column("trial_id", Integer, primary_key=True),
        ]

    op.create_table(
        "optsvc_changes",
        Column("uid", Text, primary_key=True),
        Column("revision", Integer, primary_key=True),
        Column("time", Double, nullable=False),
        Column("trial_id", Integer, nullable=False),
        Column("number", Integer, nullable=False),
        Column("state", Text, nullable=False),
        Column("gains", Text),
    )
    op.create_table(
        "optsvc_attachments",
        *of_trial(),
        Column("name", Text, primary_key=True),
        Column("content", LargeBinary, nullable=False),
    )
    op.create_table(
        "optsvc_refusals",
        *of_trial(),
        Column("worker", Text, primary_key=True),
        Column("host", Text, nullable=False),
        Column("reason", Text, nullable=False),
    )
    op.create_table(
        "optsvc_incidents",
        Column("worker", Text, primary_key=True),
        Column("host", Text, nullable=False),
        Column("device", Text),
        Column("state", Text, nullable=False),
        Column("reason", Text, nullable=False),
        Column("time", Double, nullable=False),
    )


def _add_columns() -> None:
    for added in (
        Column("time_limit", Double),
        Column("active", Boolean, nullable=False, server_default=true()),
        *(Column(count, Integer, nullable=False, server_default="0") for count in _COUNTS),
        Column("seconds", Double, nullable=False, server_default="0"),
        Column("lowest", Double),
        Column("highest", Double),
        Column("sign", Integer),
        Column("target", Double),
        Column("plateau", Integer),
        Column("min_improvement", Double),
        Column("improved_to", Double),
        Column("unimproved", Integer, nullable=False, server_default="0"),
        Column("epochs", BigInteger, nullable=False, server_default="0"),
        Column("epoch_budget", BigInteger),
        Column("time_budget", Double),
    ):
        op.add_column("optsvc_studies", added)
    op.add_column("optsvc_leases", Column("mark", Integer))
    op.add_column("optsvc_leases", Column("claimed", Double, nullable=False, server_default="0"))
    op.create_index("optsvc_active_studies", "optsvc_studies", ["active"])
    op.create_index("optsvc_leases_by_worker", "optsvc_leases", ["worker"])
    op.create_index("optsvc_trials_by_number", "trials", ["study_id", "number"])


def _count_trials(uid: str, study_id: int, time_limit: float | None) -> None:
    """Give each of our trials a change, and a lease if and only if it is unfinished."""
    connection, study = op.get_bind(), {"uid": uid, "study": study_id}
    infeasible = {
        trial_id
        for trial_id, stored in connection.execute(_CONSTRAINTS, study)
        if any(not excess <= 0 for excess in _as_list(json.loads(stored)))
    }
    counts: Counter[str] = Counter()
    changes, leases, values, seconds = [], [], [], 0.0
    for row in connection.execute(_TRIALS, study).all():
        trial_id, number, state, worker, deaths, value, kind, has_had_worker, steps, start, end = (
            row
        )
        counts["created"] = number + 1
        is_ours = {"WAITING": True, "RUNNING": worker is not None}
        if not is_ours.get(state, has_had_worker or deaths is not None):
            continue  # another program has run it
        counts.update([_COUNT_OF[state], "revision"])
        counts["abandoned"] += state == "FAIL" and (deaths or 0) >= _MOST_DEATHS
        counts["epochs"] += 0 if state in is_ours else max(steps, 1)
        if start and end:  # by two clocks, if another machine ended it
            seconds += max((end - start).total_seconds(), 0)
        trial = {"uid": uid, "trial_id": trial_id}
        changes.append(
            trial | {"revision": counts["revision"], "time": 0, "number": number, "state": state}
        )
        if state in is_ours:
            leases.append(
                trial | {"worker": worker if state == "RUNNING" else None, "deaths": deaths or 0}
            )
        if state == "COMPLETE" and trial_id not in infeasible:
            values.append({"INF_POS": math.inf, "INF_NEG": -math.inf}.get(kind, value))
    connection.execute(text("DELETE FROM optsvc_leases WHERE uid = :uid"), study)
    for name, rows in ("optsvc_changes", changes), ("optsvc_leases", leases):
        if rows:
            connection.execute(insert(table(name, *map(column, rows[0]))), rows)
    found = {"lowest": min(values, default=None), "highest": max(values, default=None)}
    found |= {"time_limit": time_limit, "seconds": seconds, **counts}
    studies = table("optsvc_studies", column("uid"), *map(column, found))
    connection.execute(update(studies).where(studies.c.uid == uid).values(found))


def _as_list(constraints: Any) -> list[float]:
    return constraints if isinstance(constraints, list) else [constraints or 0]


def _rename_plans() -> None:
    # The new name also stops a 0.1.0 process that is still connected, before it misreads a study.
    op.alter_column("optsvc_studies", "plan", new_column_name="spec")
    studies, connection = table("optsvc_studies", column("uid"), column("spec")), op.get_bind()
    for uid, stored in connection.execute(select(studies)).all():
        spec = json.loads(stored)
        if spec.get("task"):
            # Screening is now the default. These studies' trials were scored without it.
            spec["task"]["screen"] = False
            changed = update(studies).where(studies.c.uid == uid)
            connection.execute(changed.values(spec=json.dumps(spec)))
