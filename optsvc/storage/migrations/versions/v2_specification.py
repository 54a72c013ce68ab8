"""Format 2. A study's `plan` becomes its `spec`, which can hold keys that 0.1.0 does not know."""

import json

from alembic import op
from sqlalchemy import Column, Double, Integer, LargeBinary, Text, column, select, table, update

revision = "2"
down_revision = "1"


def upgrade() -> None:
    _rename_plans()
    _add_tables()


def _add_tables() -> None:
    def of_trial() -> list[Column]:
        return [
            Column("uid", Text, primary_key=True),
            Column("trial_id", Integer, primary_key=True),
        ]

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
