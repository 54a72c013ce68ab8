"""Format 2. A study's `plan` becomes its `spec`, which can hold keys that 0.1.0 does not know."""

from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    # The new name also stops a 0.1.0 process that is still connected, before it misreads a study.
    op.alter_column("optsvc_studies", "plan", new_column_name="spec")
