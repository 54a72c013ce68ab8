"""The parameters and variables that the transactions share, and the locks that set them.

To avoid deadlocks, a lease is locked before its study, or else is passed over while it is locked.
"""

from typing import Any

from sqlalchemy import Integer, select

from optsvc.storage.batch import Let, variable
from optsvc.storage.dialects import given
from optsvc.storage.schema import IS_LIVING, optuna_studies, studies

UID, WORKER, TRIAL_ID = given("study_uid"), given("holder"), given("leased", Integer)
IS_STUDY = studies.c.uid == UID

STUDY = variable("study")
"""Optuna's id of the study that the transaction may change, or null if it may not."""
TRIAL = variable("trial")
"""Likewise of the trial."""


def lock_study(*conditions: Any) -> Let:
    """Sets `STUDY`, unless it has been deleted. Optuna locks its own row to number a trial."""
    return Let(
        study=select(studies.c.study_id)
        .join(optuna_studies, optuna_studies.c.study_id == studies.c.study_id)
        .where(IS_STUDY, IS_LIVING, *conditions)
        .with_for_update(of=[optuna_studies, studies])
    )


LOCK_STUDY = lock_study()
