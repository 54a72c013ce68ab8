"""Removing a study with all that belongs to it."""

from sqlalchemy import delete, exists, select

from optsvc.storage import schema
from optsvc.storage.batch import Batch
from optsvc.storage.database import Database
from optsvc.storage.dialects import TAKE_TURNS, place_in
from optsvc.storage.schema import leases, records, studies, trials
from optsvc.storage.variables import LOCK_STUDY, STUDY, UID

_LOCK_LEASES = select(leases.c.trial_id).where(leases.c.uid == UID).with_for_update()
_ITS_TRIALS = select(trials.c.trial_id).where(trials.c.study_id == STUDY)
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
    *(delete(table).where(table.c.study_id == STUDY) for table in _OF_STUDY),
]
_DEAD = select(studies.c.uid).where(~schema.IS_LIVING).correlate(None)
CLEAR_AFTER_DELETED_STUDIES = [
    delete(table).where(table.c.uid.in_(_DEAD))
    for table in (leases, schema.changes, schema.attachments, schema.refusals, studies)
]
"""Stock Optuna and its dashboard delete only their own rows."""
_DELETE_UNUSED_DATA = delete(records).where(
    ~exists().where(place_in(studies.c.spec, records.c.digest) > 0)
)


def delete_study(db: Database, uid: str) -> None:
    batch = Batch(study_uid=uid)
    batch.add(TAKE_TURNS, _LOCK_LEASES, LOCK_STUDY, *_DELETE_OPTUNAS_ROWS)
    batch.add(*CLEAR_AFTER_DELETED_STUDIES, _DELETE_UNUSED_DATA)
    db.send(batch)
