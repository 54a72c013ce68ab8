"""Putting studies into the database: a new one, or more of one that is there.

What to write is decided from a look without a lock. The write is made only if the study is still
as it was seen, and otherwise the look is taken again.
"""

from __future__ import annotations

import math
import uuid
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    Boolean,
    Connection,
    Double,
    Integer,
    case,
    exists,
    false,
    literal,
    null,
    or_,
    select,
    true,
)

from objectives.errors import InputError
from optsvc.config.specification import ANY_NUMBER, BUDGETS, StudySpec
from optsvc.events import Reporter
from optsvc.storage import budgets, early_ends, schema
from optsvc.storage.batch import Answer, Batch, Let, variable
from optsvc.storage.database import Database
from optsvc.storage.deleting import CLEAR_AFTER_DELETED_STUDIES
from optsvc.storage.dialects import TAKE_TURNS, InsertIf, each, given, one_of
from optsvc.storage.heartbeats import live_workers
from optsvc.storage.history import History
from optsvc.storage.progress import Progress, read_named
from optsvc.storage.queueing import Enqueued, enqueue
from optsvc.storage.records import has_record, keep_record
from optsvc.storage.schema import optuna_studies, studies
from optsvc.storage.study_rows import SET_USER_ATTRIBUTES, UPDATE_STUDY
from optsvc.storage.trial_rows import add_attributes, set_attributes
from optsvc.storage.variables import STUDY, UID, lock_study

if TYPE_CHECKING:
    from optsvc.problems.problem import Submission

_METRIC_NAMES_KEY = "study:metric_names"
"""Where Optuna keeps what `study.set_metric_names` is given."""

_NAME, _SPEC, _BUDGET = given("called"), given("specified"), given("allowed", Integer)
_IS_NAMED = optuna_studies.c.study_name == _NAME
_IS_NEW = variable("unused").is_not(None)
_CREATE = (
    Let(unused=select(literal(1)).where(~exists().where(_IS_NAMED))),
    InsertIf(optuna_studies, _IS_NEW, study_name=_NAME),
    Let(study=select(optuna_studies.c.study_id).where(_IS_NAMED, _IS_NEW)),
    # No worker may begin before its first points are in the queue.
    InsertIf(studies, _IS_NEW, uid=UID, study_id=STUDY, spec=_SPEC, budget=_BUDGET, stopped=true()),
)
_ADD_DIRECTIONS = InsertIf(
    schema.study_directions,
    _IS_NEW,
    study_id=STUDY,
    objective=each("at", Integer),
    direction=each("way", schema.study_directions.c.direction.type),
)
_SET_SYSTEM_ATTRIBUTES = set_attributes(schema.study_system_attributes, STUDY)
_CREATED = given("seen_created", Integer)
_LOCK_AS_SEEN = lock_study(
    studies.c.spec == given("seen_spec"), or_(_CREATED.is_(None), studies.c.created == _CREATED)
)
_OPEN = UPDATE_STUDY.values(
    spec=_SPEC,
    budget=_BUDGET,
    time_limit=given("lasting", Double),
    stopped=false(),
    active=true(),
    started=case((given("restarts", Boolean), null()), else_=studies.c.started),
    **early_ends.SETTINGS,
    **budgets.SETTINGS,
)
_WAS_LOCKED = select(STUDY.is_not(None))
_STORED_SPECS = (
    select(optuna_studies.c.study_name, studies.c.spec)
    .outerjoin_from(
        optuna_studies,
        studies,
        (studies.c.study_id == optuna_studies.c.study_id) & schema.IS_LIVING,
    )
    .where(one_of(optuna_studies.c.study_name, "names"))
)


def store_studies(db: Database, submissions: Sequence[Submission], reporter: Reporter) -> None:
    pending = {submission.spec.name: submission for submission in submissions}
    while pending:
        specs, known = db.read(_stored_specs, list(pending)), read_named(db, list(pending))
        for name, submission in pending.items():
            _check(submission.spec, known.get(name), is_foreign=specs.get(name, "") is None)
        if new := [submission for name, submission in pending.items() if name not in known]:
            _create(db, new)
            continue
        batch, opened = Batch(), {}
        is_served = bool(db.read(live_workers))
        for name, submission in pending.items():
            study, spec = known[name], submission.spec
            if is_served and study.state == "open":
                spec = _not_shrunk(spec, study, reporter)
            batch.begin_anew(study_uid=study.uid, seen_spec=specs.get(name))
            opened[name] = _open(db, batch, study, spec, submission)
        db.send(batch)
        _keep_data(db, list(pending.values()))  # a deletion may have taken them meanwhile
        pending = {name: pending[name] for name, answer in opened.items() if not answer[0][0]}


def _stored_specs(connection: Connection, names: Sequence[str]) -> dict[str, str | None]:
    """None for a study that is not ours."""
    return dict(connection.execute(_STORED_SPECS, {"names": names}).all())


def _check(spec: StudySpec, study: Progress | None, is_foreign: bool) -> None:
    if is_foreign:
        raise InputError(f"'{spec.name}' is a study that optsvc did not make. Use another --name.")
    if study and (differences := spec.differences(study.spec)):
        raise InputError(
            f"study '{spec.name}' exists with other settings: {'; '.join(differences)}. "
            "To keep both, give this one another name with --name (`name` in Python)."
        )


def _add_missing_data(db: Database, batch: Batch, submissions: Sequence[Submission]) -> bool:
    """Asks first, so that data which the database holds are not sent again."""
    data = {s.spec.data: s.data for s in submissions if s.spec.data and s.data}
    missing = [digest for digest in data if not db.read(has_record, digest)]
    for digest in missing:
        keep_record(batch, digest, data[digest])
    return bool(missing)


def _keep_data(db: Database, submissions: Sequence[Submission]) -> None:
    batch = Batch()
    batch.add(TAKE_TURNS)
    if _add_missing_data(db, batch, submissions):
        db.send(batch)


def _create(db: Database, submissions: Sequence[Submission]) -> None:
    batch = Batch()
    batch.add(TAKE_TURNS, *CLEAR_AFTER_DELETED_STUDIES)
    _add_missing_data(db, batch, submissions)
    for submission in submissions:
        spec, uid = submission.spec, uuid.uuid4().hex
        settings = {"specified": spec.model_dump_json(), "allowed": spec.search.trials}
        batch.add(*_CREATE, study_uid=uid, called=spec.name, **settings)
        ways = enumerate(way.upper() for way in spec.search.directions)
        batch.add_rows(_ADD_DIRECTIONS, ("at", "way"), ways)
        add_attributes(batch, _SET_SYSTEM_ATTRIBUTES, {schema.UID_KEY: uid})
        add_attributes(batch, SET_USER_ATTRIBUTES, submission.attributes)
    db.send(batch)


def _not_shrunk(spec: StudySpec, study: Progress, reporter: Reporter) -> StudySpec:
    """With the stored value of each key by which it would cut the running study short."""
    old, new = _leeway(study.spec), _leeway(spec)
    keys = {key for key in old if new[key] < old[key]}
    if keys.intersection(BUDGETS):
        # To refuse one kind of budget and lift the other would leave the study without any.
        keys |= {key for key in BUDGETS if old[key] < new[key] == math.inf}
    if kept := {key: getattr(study.spec.search, key) for key in old if key in keys}:
        limits = " and ".join(
            f"no {k}" if v is None or (k, v) == ("trials", ANY_NUMBER) else f"{k} = {v}"
            for k, v in kept.items()
        )
        reporter.note(
            f"Study {study.name} is under way, so it keeps {limits}. "
            "For less, run `optsvc stop` first."
        )
    return spec.with_search(**kept)


def _leeway(spec: StudySpec) -> dict[str, float]:
    """The keys of `[search]` that end a study or a trial, each so that more lets it last longer."""
    signs = dict.fromkeys(("trials", "time_limit", "trial_time_limit", "plateau"), 1)
    signs |= dict.fromkeys(budgets.SETTINGS, 1)
    signs |= {"target": 1 if spec.maximize else -1, "min_improvement": -1}
    values = spec.search.model_dump(include=set(signs))
    if values["trials"] == ANY_NUMBER:
        values["trials"] = None
    return {key: math.inf if value is None else signs[key] * value for key, value in values.items()}


def _open(
    db: Database, batch: Batch, study: Progress, spec: StudySpec, submission: Submission
) -> Answer:
    """The answer tells whether the study was still as seen."""
    begun = study.evaluated + study.running
    inherited = study.spec.inherited if study.created else len(submission.inherited)
    spec = spec.model_copy(update={"inherited": inherited})
    queue, budget = [] if study.created else [*submission.inherited, *submission.first], spec.length
    if submission.grid is not None:
        trials = History.read(db, study.uid).trials.values() if study.created else ()
        tried = {_point(t.system_attrs.get("fixed_params", t.params)) for t in trials}
        tried |= {_point(params) for params in queue}
        queue += [params for params in submission.grid if _point(params) not in tried]
        budget = min(budget, begun + study.waiting + len(queue))
    batch.add(_LOCK_AS_SEEN, seen_created=study.created if queue else None)
    enqueue(batch, [Enqueued(params) for params in queue])
    if submission.metric_names:
        add_attributes(batch, _SET_SYSTEM_ATTRIBUTES, {_METRIC_NAMES_KEY: submission.metric_names})
    limit = spec.search.time_limit
    batch.add(
        _OPEN,
        specified=spec.model_dump_json(),
        allowed=max(budget, min(begun, study.budget)),
        lasting=limit,
        # The time limit then counts anew, from the next trial.
        restarts=study.state != "open" or limit != study.spec.search.time_limit,
        **early_ends.settings_of(spec),
        **budgets.settings_of(spec),
    )
    return batch.ask(_WAS_LOCKED)


def _point(params: Mapping[str, Any]) -> frozenset[tuple[str, Any]]:
    """Equal for one point of a grid, however its floats were rounded on the way."""
    return frozenset((k, f"{v:.12g}" if isinstance(v, float) else v) for k, v in params.items())
