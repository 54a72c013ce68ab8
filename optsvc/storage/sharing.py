"""How the workers spread over the open studies."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Connection, Text, func, or_, select, update

from optsvc.storage.batch import Batch, Let, variable
from optsvc.storage.database import Database
from optsvc.storage.dialects import NOW, TAKE_TURNS, given, one_of, place_in
from optsvc.storage.progress import Progress
from optsvc.storage.schema import studies, workers
from optsvc.storage.variables import UID, WORKER

_OTHERS = (
    select(workers.c.uid, func.count().label("workers"))
    .where(workers.c.worker != WORKER)
    .group_by(workers.c.uid)
    .subquery()
)
_CHOSEN = variable("chosen", Text)
_JOIN = (
    TAKE_TURNS,  # or workers that start together would all see the same study as deserted
    Let(
        chosen=select(studies.c.uid)
        .outerjoin(_OTHERS, _OTHERS.c.uid == studies.c.uid)
        .where(one_of(studies.c.uid, "uids"))
        .where(or_(_OTHERS.c.workers.is_(None), place_in(given("alone"), studies.c.uid) == 0))
        .order_by(func.coalesce(_OTHERS.c.workers, 0), place_in(given("ranked"), studies.c.uid))
        .limit(1)
    ),
    update(workers).where(workers.c.worker == WORKER).values(uid=_CHOSEN),
)
_ASK_CHOSEN = select(_CHOSEN)
_AT_STUDY = select(workers.c.worker).where(workers.c.uid == UID, workers.c.expires >= NOW)


def choose_study(db: Database, worker: str, among: Sequence[Progress]) -> Progress | None:
    ranked = {study.uid: study for study in _nearest_their_end_first(among)}
    alone = (study.uid for study in among if study.spec.sequential)
    batch = Batch(is_durable=False, holder=worker)
    batch.add(*_JOIN, uids=list(ranked), ranked=" ".join(ranked), alone=" ".join(alone))
    chosen = batch.ask(_ASK_CHOSEN)
    db.send(batch)
    return ranked.get(chosen[0][0])


def workers_at(connection: Connection, uid: str) -> list[str]:
    return list(connection.scalars(_AT_STUDY, {"study_uid": uid}))


def _nearest_their_end_first(among: Sequence[Progress]) -> list[Progress]:
    """One without a result comes first, to be timed. Studies of one file are timed together.

    So a worker keeps to one of a comparison's many studies until it has ended.
    """
    seconds: Counter[str] = Counter()
    results: Counter[str] = Counter()
    for study in among:
        seconds.update({study.spec.group: study.seconds})
        results.update({study.spec.group: study.evaluated})

    def work_left(study: Progress) -> tuple[float, int]:
        left, group = study.expected - study.evaluated, study.spec.group
        return left * seconds[group] / max(results[group], 1), left

    return sorted(among, key=work_left)
