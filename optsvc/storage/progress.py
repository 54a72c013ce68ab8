"""How far each study has come. The counts change in the same transactions as the trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy import and_, case, false, func, or_, select, update

from optsvc.config.specification import ANY_NUMBER, StudySpec
from optsvc.storage import budgets, early_ends
from optsvc.storage.batch import Batch
from optsvc.storage.database import Database
from optsvc.storage.dialects import NOW, one_of
from optsvc.storage.schema import IS_LIVING, leases, optuna_studies, studies
from optsvc.storage.variables import IS_STUDY, WORKER
from samplers.core.schedule import TRIALS_FOR_BUDGET, expected_length

MOST_DEATHS = 3
"""A trial is abandoned when it has lost this many workers."""
HOPELESS_FAILURES = 10
"""A study gives up after this many failed attempts without one result."""

_OF = studies.c
_RESULTS = _OF.complete + _OF.pruned
_FREE = case((_OF.abandoned < _OF.budget, _OF.abandoned), else_=_OF.budget)
EVALUATED = _RESULTS + _OF.failed - _FREE
_IS_SPENT = or_(_OF.budget <= EVALUATED, budgets.IS_SPENT)
_IS_HOPELESS = _OF.failed + (MOST_DEATHS - 1) * _OF.abandoned >= HOPELESS_FAILURES
_ELAPSED = NOW - _OF.started
_STATE = case(
    (and_(_RESULTS == 0, or_(_IS_SPENT, _IS_HOPELESS)), "failed"),
    (_IS_SPENT, "finished"),
    *early_ends.STATES,
    (_OF.stopped, "stopped"),
    (_OF.time_limit <= _ELAPSED, "out of time"),
    else_="open",
)
HAS_ROOM = and_(_STATE == "open", EVALUATED + _OF.running < _OF.budget, budgets.is_left(EVALUATED))


def _progress_query(running: Any = _OF.running) -> Any:
    return (
        select(
            *_OF["spec", "lowest", "highest", "uid", "study_id", "budget"],
            _STATE,
            _ELAPSED,
            EVALUATED,
            *_OF["complete", "pruned", "failed", "abandoned"],
            running,
            *_OF["waiting", "created", "seconds", "epochs"],
        )
        .where(IS_LIVING)
        .order_by(_OF.study_id)
    )


PROGRESS = _progress_query()
_OF_SOME = PROGRESS.where(one_of(_OF.uid, "uids"))
_OF_NAMED = PROGRESS.join_from(
    studies, optuna_studies, optuna_studies.c.study_id == _OF.study_id
).where(one_of(optuna_studies.c.study_name, "names"))
# A claim that an outage held up can arrive late, and leave a trial in an idle worker's name.
_OWN_LEASES = select(func.count()).where(leases.c.uid == _OF.uid, leases.c.worker == WORKER)
_ACTIVE = _progress_query(_OF.running - _OWN_LEASES.scalar_subquery()).where(_OF.active)
_SOME_ACTIVE = _ACTIVE.where(one_of(_OF.uid, "uids"))
_RETIRE = update(studies).where(IS_STUDY, _STATE != "open", _OF.running == 0).values(active=false())


@dataclass(frozen=True)
class Progress:
    """A study, and how many of its trials are in each state. Other programs' trials are in none."""

    spec: StudySpec
    best: float | None
    """The value of its best feasible trial. None with several objectives."""
    uid: str
    study_id: int
    budget: int
    state: str
    """One of open, finished, on target, on a plateau, stopped, out of time and failed."""
    elapsed: float | None
    """Seconds since its first trial was claimed, or the first after it was resumed."""
    evaluated: int
    """Abandoned trials are free, up to one budget's worth, so that every study ends."""
    complete: int
    pruned: int
    failed: int
    abandoned: int
    """Those of the failed that lost too many workers."""
    running: int
    waiting: int
    created: int
    """The number of its next trial."""
    seconds: float
    """What its trials took, in all."""
    epochs: int
    """The steps that its ended trials have reported, and at least one for each."""

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def has_results(self) -> bool:
        return self.complete + self.pruned > 0

    @property
    def can_go_on(self) -> bool:
        """Whether it has budget left, to spend now or when it is resumed."""
        return self.state not in ("finished", "failed")

    @property
    def has_room(self) -> bool:
        """As `HAS_ROOM`."""
        ended, begun = self.evaluated, self.evaluated + self.running
        is_left = not ended or all(spent * begun < most * ended for spent, most in self._budgets)
        return self.state == "open" and begun < self.budget and is_left

    @property
    def trial_limit(self) -> int | None:
        """`budget`, unless only epochs or time limit the study."""
        return None if self.budget >= self.spec.search.trials == ANY_NUMBER else self.budget

    @property
    def expected(self) -> int:
        """The trials that it will have in the end, at the cost of those so far."""
        if not self._budgets:
            return self.budget
        share = max(spent / most for spent, most in self._budgets)
        if not (share and self.evaluated):
            return self.trial_limit or TRIALS_FOR_BUDGET
        return min(expected_length(self.evaluated, share), self.budget)

    @property
    def _budgets(self) -> list[tuple[float, float]]:
        """What is spent of each in epochs or time, and its size."""
        search = self.spec.search
        both = (self.epochs, search.epoch_budget), (self.seconds, search.time_budget)
        return [(spent, most) for spent, most in both if most]

    @property
    def is_over(self) -> bool:
        return self.state != "open" and not self.running


def progress_of(row: Sequence[Any]) -> Progress:
    stored, lowest, highest, *rest = row
    spec = _parse_spec(stored)
    best = highest if spec.maximize else lowest
    return Progress(spec, None if spec.has_several_objectives else best, *rest)


def read_progress(db: Database, uids: Sequence[str] | None = None) -> list[Progress]:
    """Of these studies or of all, oldest first."""
    return list(
        map(progress_of, db.ask(PROGRESS if uids is None else _OF_SOME, uids=list(uids or ())))
    )


def read_named(db: Database, names: Sequence[str]) -> dict[str, Progress]:
    found = map(progress_of, db.ask(_OF_NAMED, names=list(names)))
    return {study.name: study for study in found}


def read_ongoing(db: Database, worker: str, uids: Sequence[str] | None) -> list[Progress]:
    """One that is found to be over is marked, so that the next look does not read it."""
    query = _ACTIVE if uids is None else _SOME_ACTIVE
    active = list(map(progress_of, db.ask(query, holder=worker, uids=list(uids or ()))))
    if over := [study.uid for study in active if study.is_over]:
        batch = Batch(is_durable=False)
        for uid in over:
            batch.begin_anew(study_uid=uid)
            batch.add(_RETIRE)
        db.try_send(batch)
    return [study for study in active if not study.is_over]


@lru_cache(maxsize=4096)
def _parse_spec(stored: str) -> StudySpec:
    return StudySpec.model_validate_json(stored)
