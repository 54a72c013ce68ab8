"""The one way in to the database. Each method is a transaction that is safe to repeat."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from objectives.errors import InputError, unknown
from optsvc.config.specification import StudySpec
from optsvc.events import Reporter
from optsvc.storage import heartbeats, incidents, leases, study_rows, submit
from optsvc.storage.address import hide_passwords, parse_address
from optsvc.storage.attachments import read_by_name, read_by_trial, read_numbers
from optsvc.storage.best_value import read_best_value
from optsvc.storage.database import Database, DatabaseError, cause_of
from optsvc.storage.deleting import delete_study
from optsvc.storage.heartbeats import grace_seconds
from optsvc.storage.leases import Lease
from optsvc.storage.progress import Progress, read_progress
from optsvc.storage.records import read_record
from optsvc.storage.refusals import Refusal, read_refusals
from optsvc.storage.trial_rows import Revision, blank_trial, id_of, read_trials
from samplers.core.ranking import best_trial

if TYPE_CHECKING:
    from optsvc.problems.problem import Submission

__all__ = [
    "DatabaseError",
    "Lease",
    "Progress",
    "Refusal",
    "Revision",
    "Store",
    "StoredStudy",
    "blank_trial",
    "cause_of",
    "grace_seconds",
    "id_of",
]


class Store:
    def __init__(
        self,
        storage: str | None,
        create: bool = False,
        *,
        reporter: Reporter | None = None,
        joining: bool = False,
    ) -> None:
        """Open a database.

        Args:
            storage: A PostgreSQL address or a SQLite file's path. None is `runs/optsvc.db`.
            create: Whether to set up a database that holds no studies yet, or else refuse it.
            reporter: Is told of outages, upgrades and studies that start afresh.
            joining: For a worker process, whose parent has opened the database already.
        """
        self._reporter = reporter or Reporter()
        self._db = Database(storage, create, self._reporter, joining=joining)
        self.shown_url = self._db.shown_url
        """The address without its password."""
        self.secret_url = self._db.secret_url
        self.is_default = self._db.url == parse_address(None)
        self.has_password = bool(self._db.url.password)

    def close(self) -> None:
        """Close the connection. The next call opens another."""
        self._db.engine.dispose()

    def optuna_storage(self) -> optuna.storages.RDBStorage:
        """The same database for stock Optuna and its dashboard."""
        return self._db.optuna_storage()

    # Studies

    def submit(self, submissions: Sequence[Submission]) -> list[Progress]:
        """Create, resume or extend each study. If one is refused, none is submitted."""
        by_name = {submission.spec.name: submission for submission in submissions}
        for study in self.named(list(by_name)):
            differs = by_name[study.name].spec.differences(study.spec)
            is_given_up = study.state == "failed" or (
                differs and (not self.live_workers() or self.refusals(study.uid))
            )
            if is_given_up and not study.has_results and not study.running:
                why = "; ".join(differs) or "all its trials failed"
                self._reporter.note(f"Study {study.name} has no result and starts afresh: {why}.")
                self.delete(study)  # or its failures would use up the new budget
        uids = self._db.write(submit.store_studies, list(by_name.values()))
        stored = {study.name: study for study in self.progress(uids)}
        return [stored[submission.spec.name] for submission in submissions]

    def progress(self, uids: Sequence[str] | None = None) -> list[Progress]:
        """How far these studies, or all, have come. Oldest first."""
        return self._db.read(read_progress, uids)

    def named(self, names: Sequence[str]) -> list[Progress]:
        """Those of these studies that exist, in the order of `names`."""
        by_name = {study.name: study for study in self.progress()}
        return [by_name[name] for name in names if name in by_name]

    def find(self, name: str | None) -> list[Progress]:
        """The study of that name, or else those of that study file, or all. Never none."""
        if not (every := self.progress()):
            raise InputError(f"{self.shown_url} holds no studies.")
        if name is None:
            return every
        exact = [study for study in every if study.name == name]
        if found := exact or [study for study in every if study.spec.is_called(name)]:
            return found
        names = [called for study in every for called in (study.spec.group, study.name)]
        raise unknown("study", hide_passwords(name), names)

    def load(self, name: str | None) -> StoredStudy:
        """The one study that `find` gives, with its trials."""
        study, *others = self.find(name)
        if others:
            names = ", ".join(each.name for each in (study, *others))
            raise InputError(f"name one of these studies with --study: {names}.")
        return StoredStudy(self, study, self.changes(study.study_id, Revision()))

    def stop(self, uid: str) -> None:
        """Start no more trials of a study until it is submitted again."""
        self._db.write(study_rows.stop_study, uid)

    def best_value(self, study: Progress) -> float | None:
        """The value of `StoredStudy.best`, without reading every trial."""
        return self._db.read(read_best_value, study)

    def attributes(self, study_id: int) -> dict[str, Any]:
        """A study's user attributes."""
        return self._db.read(study_rows.read_attributes, study_id)

    def data(self, digest: str) -> bytes:
        """The data that were submitted with a study."""
        if (content := self._db.read(read_record, digest)) is None:
            lack = f"the study's data are missing from {self.shown_url}"
            raise InputError(f"{lack}. Submit it again.")
        return content

    def delete(self, study: Progress) -> None:
        """Remove a study with its trials and attachments, and data that no other study uses."""
        self._db.write(delete_study, study.uid)

    # Trials

    def claim(self, uid: str, worker: str) -> tuple[Lease, Progress] | None:
        """Take a trial and its share of the budget together. None if the study has no room."""
        return self._db.write(leases.claim, uid, worker)

    def changes(self, study_id: int, since: Revision) -> list[FrozenTrial]:
        """The trials that are new or may have changed since that revision, by number."""
        return self._db.read(read_trials, study_id, since)

    def try_changes(self, study_id: int, since: Revision) -> list[FrozenTrial]:
        """Like `changes`, but none during an outage."""
        return self._db.try_write(read_trials, study_id, since) or []

    def publish(self, lease: Lease, trial: FrozenTrial, saved: FrozenTrial | None) -> bool:
        """Show what a running trial has gained since `saved`. False if that failed."""
        return bool(self._db.try_write(leases.publish, lease, trial, saved))

    def finish(
        self, lease: Lease, trial: FrozenTrial, attachments: Mapping[str, bytes] | None = None
    ) -> bool:
        """Whether the result was kept: it is if it is the trial's first, from whichever worker."""
        return self._db.write(leases.finish, lease, trial, attachments or {})

    def refuse(
        self, lease: Lease, reason: str, attachments: Mapping[str, bytes] | None = None
    ) -> None:
        """Hand back, at no cost, a trial that this worker cannot run. It never gets it again."""
        self._db.write(leases.refuse, lease, reason, attachments or {})

    def refusals(self, uid: str) -> list[Refusal]:
        """All of a study's, with what has become of each trial since."""
        return self._db.read(read_refusals, uid)

    def drop(self, lease: Lease) -> None:
        """Give up the lease of a trial that has ended elsewhere."""
        self._db.write(leases.drop, lease)

    def amend(
        self,
        uid: str,
        stop: bool,
        enqueued: Sequence[Mapping[str, Any]],
        attributes: Mapping[str, Any],
    ) -> None:
        """What an objective asked of its study: to stop, to try parameters, to keep attributes."""
        self._db.write(study_rows.amend_study, uid, stop, enqueued, attributes)

    # Attachments

    def attach(self, lease: Lease, attachments: Mapping[str, bytes]) -> bool:
        """Keep named bytes of a running trial, in place of any of that name. False if it failed."""
        return bool(self._db.try_write(leases.attach, lease, attachments))

    def attached(self, uid: str, name: str) -> dict[int, bytes]:
        """A study's attachments of this name, by the number of their trial."""
        return self._db.read(read_by_name, uid, name)

    def having_attachment(self, uid: str, name: str) -> set[int]:
        """The numbers of the trials that have one of this name."""
        return self._db.read(read_numbers, uid, name)

    def attachments(self, uid: str, number: int) -> dict[str, bytes]:
        """One trial's attachments, by name."""
        return self._db.read(read_by_trial, uid, number)

    # Workers

    def beat(self, workers: Sequence[tuple[str, int, str | None]]) -> None:
        """Send a heartbeat for each (worker, process id, device)."""
        self._db.write(heartbeats.beat, workers)

    def choose_study(self, worker: str, among: Sequence[Progress]) -> Progress | None:
        """Join the study with the fewest other workers. A tie goes to the first."""
        return self._db.write(heartbeats.choose_study, worker, among)

    def workers_at(self, uid: str) -> list[str]:
        """The live workers that have joined this study, whether or not they hold a trial."""
        return self._db.read(heartbeats.workers_at, uid)

    def live_workers(self) -> list[dict[str, Any]]:
        """Each with `worker`, `host`, `pid`, `device`, and `study` and `trial` or None."""
        return self._db.read(heartbeats.live_workers)

    def silent_workers(self) -> list[str]:
        """Those that are taken for dead, and are to be released."""
        return self._db.read(heartbeats.silent_workers)

    def release(
        self,
        worker: str,
        death: str | None = None,
        failure: str | None = None,
        attachments: Mapping[str, bytes] | None = None,
    ) -> None:
        """Forget a worker and hand its trial back.

        `death` says how the worker was lost, and counts against the trial. `failure` ends it.
        `attachments` go to the trial that it held.
        """
        self._db.write(leases.release, worker, death, failure, attachments or {})

    def record_incident(
        self, worker: str, state: str, reason: str, device: str | None = None
    ) -> None:
        """Note for `status` that a worker of this machine was "restarted" or "stood down"."""
        self._db.write(incidents.record_incident, worker, state, reason, device)

    def incidents(self) -> list[dict[str, Any]]:
        """The last day's, newest first: `worker`, `host`, `device`, `state`, `reason`, `time`."""
        return self._db.read(incidents.recent_incidents)

    def try_release(self, workers: Sequence[str]) -> None:
        """On the way out. In an outage their heartbeats run out, and others free their trials."""
        self._db.try_write(leases.release_all, workers)


def _is_abandoned(trial: FrozenTrial) -> bool:
    return trial.state == TrialState.FAIL and "abandoned" in trial.user_attrs


@dataclass(frozen=True)
class StoredStudy:
    """A study and its trials, as they were when it was loaded."""

    store: Store
    progress: Progress
    trials: list[FrozenTrial]

    @property
    def spec(self) -> StudySpec:
        return self.progress.spec

    @property
    def evaluated(self) -> list[FrozenTrial]:
        return [t for t in self.trials if t.state.is_finished() and not _is_abandoned(t)]

    @property
    def best(self) -> FrozenTrial | None:
        return best_trial(self.trials, self.spec.direction)

    def attached(self, name: str) -> dict[int, bytes]:
        """Its attachments of this name, by the number of their trial."""
        return self.store.attached(self.progress.uid, name)

    def failures(self) -> str:
        """The commonest reasons why trials failed."""
        failed = (trial for trial in self.trials if trial.state == TrialState.FAIL)
        reasons = Counter(trial.user_attrs.get("failure", "no reason given") for trial in failed)
        return "; ".join(f"{count} × {reason}" for reason, count in reasons.most_common(3))
