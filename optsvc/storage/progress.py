"""How far each study has come. It is counted from the trials, so it cannot drift from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import Connection, Select, and_, func, select

from optsvc.config.specification import StudySpec
from optsvc.storage.dialects import NOW, one_of
from optsvc.storage.format_version import STORED_VERSION, refuse_newer
from optsvc.storage.schema import leases, studies, tagged_studies, trials

MOST_DEATHS = 3
"""A trial is abandoned when it has lost this many workers."""
HOPELESS_FAILURES = 10
"""A study gives up after this many failed attempts without one result."""

_STATE, _COUNT = trials.c.state, func.count(trials.c.trial_id)
_COUNTS = (
    select(
        studies.c.uid,
        _COUNT.filter(_STATE == "COMPLETE"),
        _COUNT.filter(_STATE == "PRUNED"),
        _COUNT.filter(_STATE == "FAIL"),
        _COUNT.filter(_STATE == "FAIL", leases.c.deaths >= MOST_DEATHS),
        _COUNT.filter(_STATE == "RUNNING", leases.c.worker.is_not(None)),
        _COUNT.filter(_STATE == "WAITING"),
        _COUNT,
    )
    .outerjoin_from(studies, trials, trials.c.study_id == studies.c.study_id)
    .outerjoin(leases, and_(leases.c.uid == studies.c.uid, leases.c.trial_id == trials.c.trial_id))
    .group_by(studies.c.uid)
)


def _progress_query(counted: Select) -> Select:
    counts = counted.subquery()
    return (
        select(
            STORED_VERSION,
            *studies.c["uid", "study_id", "spec", "budget", "stopped"],
            NOW - studies.c.started,
            *counts.c[1:],
        )
        .select_from(tagged_studies.join(counts, counts.c.uid == studies.c.uid))
        .order_by(studies.c.study_id)
    )


_OF_ALL = _progress_query(_COUNTS)
_OF_SOME = _progress_query(_COUNTS.where(one_of(studies.c.uid, "uids")))


@dataclass(frozen=True)
class Progress:
    """A study, and how many of its trials are in each state."""

    uid: str
    study_id: int
    spec: StudySpec
    budget: int
    stopped: bool
    elapsed: float | None
    """Seconds since its first trial was claimed, or the first after it was resumed."""
    complete: int
    pruned: int
    failed: int
    abandoned: int
    """Those of the failed that lost too many workers."""
    running: int
    waiting: int
    created: int

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def evaluated(self) -> int:
        """Abandoned trials are free, up to one budget's worth, so that every study ends."""
        return self.complete + self.pruned + self.failed - min(self.abandoned, self.budget)

    @property
    def has_results(self) -> bool:
        return self.complete + self.pruned > 0

    @property
    def state(self) -> str:
        """One of "open", "finished", "stopped", "out of time" and "failed"."""
        attempts = self.failed + (MOST_DEATHS - 1) * self.abandoned
        spent, limit = self.evaluated >= self.budget, self.spec.search.time_limit
        if not self.has_results and (spent or attempts >= HOPELESS_FAILURES):
            return "failed"
        if spent:
            return "finished"
        if self.stopped:
            return "stopped"
        return "out of time" if limit and (self.elapsed or 0) >= limit else "open"

    @property
    def can_go_on(self) -> bool:
        """Whether it has budget left, to spend now or when it is resumed."""
        return self.state not in ("finished", "failed")

    @property
    def has_room(self) -> bool:
        return self.state == "open" and self.evaluated + self.running < self.budget

    @property
    def is_over(self) -> bool:
        return self.state != "open" and not self.running


def read_progress(connection: Connection, uids: Sequence[str] | None = None) -> list[Progress]:
    """Of these studies or of all, oldest first."""
    query = _OF_ALL if uids is None else _OF_SOME
    found = []
    for version, uid, study_id, spec, *rest in connection.execute(query, {"uids": uids}).all():
        refuse_newer(version)
        found.append(Progress(uid, study_id, _parse_spec(spec), *rest))
    return found


@lru_cache(maxsize=4096)
def _parse_spec(stored: str) -> StudySpec:
    return StudySpec.model_validate_json(stored)
