"""Giving a study another name. It keeps its rows, its identity and its workers."""

from sqlalchemy import exists, select, update

from objectives.errors import InputError
from optsvc.storage.batch import Batch
from optsvc.storage.database import Database
from optsvc.storage.dialects import TAKE_TURNS, given
from optsvc.storage.progress import read_progress
from optsvc.storage.schema import optuna_studies, studies
from optsvc.storage.study_rows import UPDATE_STUDY
from optsvc.storage.variables import IS_STUDY, STUDY, lock_study

LONGEST_NAME = 512  # Optuna's column

_NAME, _OTHER = given("called"), optuna_studies.alias()
_STORED_SPEC = select(studies.c.spec).where(IS_STUDY)
_IS_TAKEN = exists().where(_OTHER.c.study_name == _NAME)
_ASK_IF_TAKEN = select(_IS_TAKEN)
_RENAME = (
    TAKE_TURNS,
    lock_study(studies.c.spec == given("seen_spec"), ~_IS_TAKEN),
    update(optuna_studies).where(optuna_studies.c.study_id == STUDY).values(study_name=_NAME),
    UPDATE_STUDY.values(spec=given("specified")),
)


def rename_study(db: Database, uid: str, name: str) -> None:
    if not (name.isprintable() and name == name.strip() and 0 < len(name) <= LONGEST_NAME):
        raise InputError(
            f"a name is one line of 1 to {LONGEST_NAME} characters, with no space at either end."
        )
    while True:  # until the specification has not changed between the look and the write
        stored = db.ask(_STORED_SPEC, study_uid=uid)
        specs = {study.uid: study.spec for study in read_progress(db)}
        if not stored or (spec := specs.pop(uid, None)) is None:
            raise InputError("the study has been deleted.")
        if spec.name == name:
            return
        if db.ask(_ASK_IF_TAKEN, called=name)[0][0]:
            raise InputError(f"another study is called '{name}'.")
        for other in (other for other in specs.values() if other.is_called(name)):
            raise InputError(f"the name '{name}' already stands for the study '{other.name}'.")
        first = spec.first_name or spec.name
        names = {"name": name, "first_name": None if name == first else first}
        batch = Batch(study_uid=uid, called=name, seen_spec=stored[0][0])
        batch.add(*_RENAME, specified=spec.model_copy(update=names).model_dump_json())
        db.send(batch)
