"""How a worker's trials have gone. It is handed from each of its processes to the next.

The workers that one command runs on one device are a *site*. They share their packages, files and
hardware, so only another site can give a second opinion on a failure.
"""

import math
import socket
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field

from optsvc.config.local_modules import Helpers
from optsvc.storage.store import Lease, Refusal, Store

EXCUSED_FAILURES = 3
"""This many failures in a row cast no doubt on a site that has had results."""
ENOUGH_OPINIONS = 2
"""A failure is believed when this many other sites have had it before."""
MOST_HANDED_BACK = 10
"""A worker stands down when it has handed back this many trials in a row."""
MOST_CRASHES = 13
"""Or has crashed this often in a row, which is more than a hopeless study lasts."""
STREAK_ALLOWANCE = 3
"""These limits grow by this many times the longest streak of failures that ended in a result,
so that a space in which most configurations fail does not count against its workers."""


@dataclass
class Standing:
    """One worker at one study."""

    has_succeeded: bool = False
    """Whether it has completed or pruned a trial."""
    streak: int = 0
    """Failures and crashes since then."""
    longest_streak: int = 0
    crashes: int = 0
    handed_in_a_row: int = 0
    """The trials of the streak that it was the first site to hand back."""
    is_in_doubt: bool = False
    last_reason: str = ""
    handed: set[int] = field(default_factory=set)
    """The numbers of the trials that it has left to others."""
    recalled: set[int] = field(default_factory=set)
    """Those that it is to run after all, since nobody else will."""
    verdict: str | None = None
    """Why it has stood down."""

    def limit(self, least: float) -> float:
        return least + STREAK_ALLOWANCE * self.longest_streak

    @property
    def is_trusted(self) -> bool:
        """Whether a crash or a hang may be put down to the configuration."""
        return self.has_succeeded and self.streak < self.limit(EXCUSED_FAILURES)

    @property
    def is_hopeless(self) -> bool:
        has_handed_too_many = self.handed_in_a_row >= self.limit(MOST_HANDED_BACK)
        return has_handed_too_many or self.crashes >= self.limit(MOST_CRASHES)

    def excused(self, points_at_machine: bool, is_proven: bool, has_results: bool) -> float:
        """How many failures in a row may be put down to their configurations."""
        if points_at_machine:
            return self.limit(EXCUSED_FAILURES) if is_proven else 0
        return EXCUSED_FAILURES if has_results and not is_proven else math.inf

    def succeed(self) -> None:
        self.has_succeeded, self.is_in_doubt = True, False
        self.longest_streak = max(self.longest_streak, self.streak)
        self.streak = self.crashes = self.handed_in_a_row = 0

    def hand_on(self, number: int, is_first: bool = True) -> None:
        self.recalled.discard(number)
        self.handed.add(number)
        self.handed_in_a_row += is_first

    def fail(self, reason: str) -> None:
        self.streak, self.last_reason = self.streak + 1, reason


@dataclass
class Conduct:
    worker: str
    """Its name in incidents. Its processes add their number to it."""
    device: str | None = None
    processes: int = 0
    standings: dict[str, Standing] = field(default_factory=dict)
    """By the study's uid."""
    uid: str | None = None
    """The study of its latest trial."""
    probation: Lease | None = None
    """Its latest trial, while it is not trusted in that study."""
    unfinished: Lease | None = None
    """A trial that its last process still holds, for the next one to try again."""
    late_helpers: Helpers = field(default_factory=dict)
    """The user's modules that it found only while running, for its next process to run too."""

    def next_name(self) -> str:
        self.processes += 1
        return f"{self.worker}.{self.processes}"

    @property
    def site(self) -> str:
        return site_of(self.worker)

    @property
    def verdicts(self) -> list[str]:
        return [standing.verdict for standing in self.standings.values() if standing.verdict]

    def other_takers(self, store: Store, uid: str, refusals: Iterable[Refusal]) -> bool:
        """Whether the study has a live site that has not tried the trial of these refusals."""
        tried = {self.site, *(site_of(refusal.worker) for refusal in refusals)}
        return any(site_of(worker) not in tried for worker in store.workers_at(uid))


def new_site() -> str:
    return f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"


def site_of(worker: str) -> str:
    """A worker's name is SITE-WORKER, and that of its process SITE-WORKER.PROCESS."""
    return worker.rpartition("-")[0] or worker
