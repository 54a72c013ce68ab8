"""Format 2. A study's `plan` becomes its `spec`, which can hold keys that 0.1.0 does not know."""

import json

from alembic import op
from sqlalchemy import column, select, table, update

revision = "2"
down_revision = "1"


def upgrade() -> None:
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
