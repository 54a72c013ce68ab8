"""The tables as they are today. The migrations create ours, and Optuna creates its own."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    DateTime,
    Double,
    Enum,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    func,
    select,
    true,
)

OURS = MetaData()

# No foreign key points at Optuna's tables, so that stock Optuna can still delete a study.
studies = Table(
    "optsvc_studies",
    OURS,
    Column("uid", Text, primary_key=True),
    Column("study_id", Integer, nullable=False),
    Column("spec", Text, nullable=False),
    Column("budget", Integer, nullable=False),
    Column("stopped", Boolean, nullable=False),
    Column("started", Double),
    Column("time_limit", Double),
    Column("active", Boolean, nullable=False, server_default=true()),
    *(
        Column(count, Integer, nullable=False, server_default="0")
        for count in (
            "complete",
            "pruned",
            "failed",
            "abandoned",
            "running",
            "waiting",
            "created",
            "revision",
        )
    ),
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
    Index("optsvc_active_studies", "active"),
)
changes = Table(
    "optsvc_changes",
    OURS,
    Column("uid", Text, primary_key=True),
    Column("revision", Integer, primary_key=True),
    Column("time", Double, nullable=False),
    Column("trial_id", Integer, nullable=False),
    Column("number", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("gains", Text),
)
records = Table(
    "optsvc_records",
    OURS,
    Column("digest", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)
leases = Table(
    "optsvc_leases",
    OURS,
    Column("uid", Text, primary_key=True),
    Column("trial_id", Integer, primary_key=True),
    Column("worker", Text),
    Column("deaths", Integer, nullable=False),
    Column("mark", Integer),
    Column("claimed", Double, nullable=False, server_default="0"),
    Index("optsvc_leases_by_worker", "worker"),
)
workers = Table(
    "optsvc_workers",
    OURS,
    Column("worker", Text, primary_key=True),
    Column("host", Text, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("device", Text),
    Column("uid", Text),
    Column("expires", Double, nullable=False),
)
attachments = Table(
    "optsvc_attachments",
    OURS,
    Column("uid", Text, primary_key=True),
    Column("trial_id", Integer, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)
refusals = Table(
    "optsvc_refusals",
    OURS,
    Column("uid", Text, primary_key=True),
    Column("trial_id", Integer, primary_key=True),
    Column("worker", Text, primary_key=True),
    Column("host", Text, nullable=False),
    Column("reason", Text, nullable=False),
)
incidents = Table(
    "optsvc_incidents",
    OURS,
    Column("worker", Text, primary_key=True),
    Column("host", Text, nullable=False),
    Column("device", Text),
    Column("state", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("time", Double, nullable=False),
)
formats = Table("optsvc_format", OURS, Column("version", Integer, nullable=False))

# Of Optuna's tables, the columns that we use. Where Optuna has a running id beside a unique key,
# the key is declared as the primary one here, because it is what an upsert conflicts on.
_OPTUNAS = MetaData()


def _attributes(name: str, owner: str) -> Table:
    return Table(
        name,
        _OPTUNAS,
        Column(owner, Integer, primary_key=True),
        Column("key", Text, primary_key=True),
        Column("value_json", Text),
    )


def _numbers(name: str, position: str, value: str, enum: str) -> Table:
    """A trial's values or its learning curve. `number` is null unless `kind` is FINITE."""
    kinds = Enum("FINITE", "INF_POS", "INF_NEG", "NAN", name=enum)
    return Table(
        name,
        _OPTUNAS,
        Column("trial_id", Integer, primary_key=True),
        Column(position, Integer, key="position", primary_key=True),
        Column(value, Double, key="number"),
        Column(f"{value}_type", kinds, key="kind"),
    )


optuna_studies = Table(
    "studies", _OPTUNAS, Column("study_id", Integer, primary_key=True), Column("study_name", Text)
)
study_directions = Table(
    "study_directions",
    _OPTUNAS,
    Column("study_id", Integer, primary_key=True),
    Column("objective", Integer, primary_key=True),
    Column("direction", Enum("MINIMIZE", "MAXIMIZE", name="studydirection")),
)
trials = Table(
    "trials",
    _OPTUNAS,
    Column("trial_id", Integer, primary_key=True),
    Column("number", Integer),
    Column("study_id", Integer),
    Column("state", Enum("RUNNING", "COMPLETE", "PRUNED", "FAIL", "WAITING", name="trialstate")),
    Column("datetime_start", DateTime),
    Column("datetime_complete", DateTime),
)
trial_params = Table(
    "trial_params",
    _OPTUNAS,
    Column("param_id", Integer),
    Column("trial_id", Integer, primary_key=True),
    Column("param_name", Text, primary_key=True),
    Column("param_value", Double),
    Column("distribution_json", Text),
)
trial_heartbeats = Table("trial_heartbeats", _OPTUNAS, Column("trial_id", Integer))
trial_values = _numbers("trial_values", "objective", "value", "trialvaluetype")
trial_curves = _numbers(
    "trial_intermediate_values", "step", "intermediate_value", "trialintermediatevaluetype"
)
study_user_attributes = _attributes("study_user_attributes", "study_id")
study_system_attributes = _attributes("study_system_attributes", "study_id")
trial_user_attributes = _attributes("trial_user_attributes", "trial_id")
trial_system_attributes = _attributes("trial_system_attributes", "trial_id")

UID_KEY = "optsvc_uid"
"""The system attribute in which an Optuna study carries our uid."""


def is_tagged(study_id: Any, uid: Any) -> ColumnElement[bool]:
    """SQLite reuses the ids of deleted studies, so one is ours only while it carries our uid."""
    attributes = study_system_attributes.c
    tag = select(attributes.value_json).where(
        attributes.study_id == study_id, attributes.key == UID_KEY
    )
    return (
        func.coalesce(tag.correlate_except(study_system_attributes).scalar_subquery(), "")
        == '"' + uid + '"'
    )


IS_LIVING = is_tagged(studies.c.study_id, studies.c.uid)
"""Of a row of `studies`: stock Optuna has not deleted it."""
