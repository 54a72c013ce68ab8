"""How far each study has come. It is counted from the trials, so it cannot drift from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import Connection

from optsvc.config.specification import StudySpec
from optsvc.storage.sql import OUR_STUDIES, sql

MOST_DEATHS = 3
"""A trial is abandoned when it has lost this many workers."""
HOPELESS_FAILURES = 10
"""A study gives up after this many failed attempts without one result."""

_COUNTS = f"""
    SELECT s.uid, s.study_id, s.plan, s.budget, s.stopped, NOW - s.started AS elapsed, c.*
    FROM {OUR_STUDIES} JOIN (
        SELECT s.uid AS counted,
            COUNT(*) FILTER (WHERE t.state = 'COMPLETE') AS complete,
            COUNT(*) FILTER (WHERE t.state = 'PRUNED') AS pruned,
            COUNT(*) FILTER (WHERE t.state = 'FAIL') AS failed,
            COUNT(*) FILTER (WHERE t.state = 'FAIL' AND l.deaths >= {MOST_DEATHS}) AS abandoned,
            COUNT(*) FILTER (WHERE t.state = 'RUNNING' AND l.worker IS NOT NULL) AS running,
            COUNT(*) FILTER (WHERE t.state = 'WAITING') AS waiting,
            COUNT(t.trial_id) AS created
        FROM optsvc_studies s LEFT JOIN trials t ON t.study_id = s.study_id
        LEFT JOIN optsvc_leases l ON l.uid = s.uid AND l.trial_id = t.trial_id
        WHERE {{which}} GROUP BY s.uid
    ) c ON c.counted = s.uid ORDER BY s.study_id"""


@dataclass(frozen=True)
class Progress:
    uid: str
    study_id: int
    spec: StudySpec
    budget: int
    stopped: bool
    elapsed: float | None
    complete: int
    pruned: int
    failed: int
    abandoned: int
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
    if uids is None:
        rows = sql(connection, _COUNTS.format(which="TRUE"))
    else:
        rows = sql(connection, _COUNTS.format(which="s.uid IN :uids"), uids=list(uids))
    return [
        Progress(uid, study_id, parse_spec(spec), budget, bool(stopped), elapsed, *counts)
        for uid, study_id, spec, budget, stopped, elapsed, _, *counts in rows
    ]


def read_best(connection: Connection, study: Progress) -> float | None:
    """Of the trials that break no constraint. Optuna stores those as text, a float each."""
    query = f"""SELECT {"MAX" if study.spec.maximize else "MIN"}(v.value)
        FROM trials t JOIN trial_values v ON v.trial_id = t.trial_id
        WHERE t.study_id = :study AND t.state = 'COMPLETE' AND NOT EXISTS (
            SELECT 1 FROM trial_system_attributes a WHERE a.trial_id = t.trial_id AND a.key
            LIKE 'constraints:%' AND a.value_json NOT LIKE '-%' AND a.value_json <> '0.0')"""
    return sql(connection, query, study=study.study_id).scalar()


@lru_cache(maxsize=4096)
def parse_spec(stored: str) -> StudySpec:
    return StudySpec.model_validate_json(stored)
