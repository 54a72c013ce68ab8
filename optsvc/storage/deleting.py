"""Removing a study with all that belongs to it."""

from sqlalchemy import Connection, Integer, bindparam, delete, select

from optsvc.storage import schema
from optsvc.storage.dialects import take_turns
from optsvc.storage.progress import read_progress
from optsvc.storage.schema import records, studies, trials
from optsvc.storage.study_rows import lock_study

_STUDY = bindparam("study", type_=Integer)
_ITS_TRIALS = select(trials.c.trial_id).where(trials.c.study_id == _STUDY)
_OF_TRIALS = (
    schema.trial_params,
    schema.trial_values,
    schema.trial_curves,
    schema.trial_user_attributes,
    schema.trial_system_attributes,
    schema.trial_heartbeats,
)
_OF_STUDY = (
    trials,
    schema.study_directions,
    schema.study_user_attributes,
    schema.study_system_attributes,
    schema.optuna_studies,
)
_DELETE_OPTUNAS_ROWS = [
    *(delete(table).where(table.c.trial_id.in_(_ITS_TRIALS)) for table in _OF_TRIALS),
    *(delete(table).where(table.c.study_id == _STUDY) for table in _OF_STUDY),
]
_LIVING = select(studies.c.uid).select_from(schema.tagged_studies).correlate(None)
_DEAD = select(studies.c.uid).where(studies.c.uid.not_in(_LIVING)).correlate(None)
_DELETE_OUR_ROWS = [
    delete(table).where(table.c.uid.in_(_DEAD))
    for table in (schema.leases, schema.attachments, schema.refusals, studies)
]


def delete_study(connection: Connection, uid: str) -> None:
    take_turns(connection)  # a submission may be about to use the same data
    if study := lock_study(connection, uid):
        connection.execute(_ITS_TRIALS.with_for_update(), {"study": study.study_id}).close()
        for statement in _DELETE_OPTUNAS_ROWS:
            connection.execute(statement, {"study": study.study_id})
    clear_after_deleted_studies(connection)
    used = {each.spec.data for each in read_progress(connection)} - {None}
    connection.execute(delete(records).where(records.c.digest.not_in(used)))


def clear_after_deleted_studies(connection: Connection) -> None:
    """Stock Optuna and its dashboard delete only their own rows."""
    for statement in _DELETE_OUR_ROWS:
        connection.execute(statement)
