"""Format 1. Release 0.1.0 made these tables without Alembic, so they may be there already."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, LargeBinary, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    tables: dict[str, list[Column]] = {
        "optsvc_records": [
            Column("digest", Text, primary_key=True),
            Column("content", LargeBinary, nullable=False),
        ],
        "optsvc_studies": [
            Column("uid", Text, primary_key=True),
            Column("study_id", Integer, nullable=False),
            Column("plan", Text, nullable=False),
            Column("budget", Integer, nullable=False),
            Column("stopped", Boolean, nullable=False),
            Column("started", Double),
        ],
        "optsvc_leases": [
            Column("uid", Text, primary_key=True),
            Column("trial_id", Integer, primary_key=True),
            Column("worker", Text),
            Column("deaths", Integer, nullable=False),
        ],
        "optsvc_workers": [
            Column("worker", Text, primary_key=True),
            Column("host", Text, nullable=False),
            Column("pid", Integer, nullable=False),
            Column("device", Text),
            Column("uid", Text),
            Column("expires", Double, nullable=False),
        ],
        "optsvc_format": [Column("version", Integer, nullable=False)],
    }
    for name, columns in tables.items():
        op.create_table(name, *columns, if_not_exists=True)
