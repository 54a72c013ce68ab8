"""The one way in to the database. Each method is a transaction that is safe to repeat."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from objectives.errors import InputError, unknown
from optsvc.config.specification import StudySpec
from optsvc.events import Reporter
from optsvc.storage import (
    checkpoints,
    claims,
    continuing,
    handing_back,
    heartbeats,
    incidents,
    sending,
    sharing,
    study_rows,
    submit,
)
from optsvc.storage.address import hide_passwords, parse_address
from optsvc.storage.attachments import (
    ARTIFACT,
    read_artifact_names,
    read_by_name,
    read_numbers,
    read_one,
)
from optsvc.storage.budgets import INHERITED_STEPS
from optsvc.storage.checkpoints import StoredCheckpoint
from optsvc.storage.database import Database, DatabaseError, cause_of
from optsvc.storage.deleting import delete_study
from optsvc.storage.format_version import read_version
from optsvc.storage.fronts import Front, front_of
from optsvc.storage.gains import blank_trial, id_of, snapshot
from optsvc.storage.grace import grace_seconds
from optsvc.storage.history import History
from optsvc.storage.leases import Lease
from optsvc.storage.outlines import FailureCount, read_failures, read_outlines
from optsvc.storage.progress import Progress, read_named, read_ongoing, read_progress
from optsvc.storage.queueing import Enqueued
from optsvc.storage.records import read_record
from optsvc.storage.refusals import Refusal, read_refusals
from optsvc.storage.renaming import rename_study
from optsvc.storage.sending import Saved, Unsent
from optsvc.storage.stock_trials import read_stock_trials
from optsvc.storage.study_rows import Requests
from samplers.core.ranking import best_trial

if TYPE_CHECKING:
    from optsvc.problems.problem import Submission

__all__ = [
    "ARTIFACT",
    "INHERITED_STEPS",
    "DatabaseError",
    "Enqueued",
    "FailureCount",
    "Front",
    "History",
    "Lease",
    "Progress",
    "Refusal",
    "Requests",
    "Saved",
    "Store",
    "StoredCheckpoint",
    "StoredStudy",
    "Unsent",
    "blank_trial",
    "cause_of",
    "grace_seconds",
    "id_of",
    "snapshot",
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

    def answers(self, seconds: float) -> bool:
        """Whether one attempt reaches the database in that time."""
        return self._db.try_read(read_version, silence=seconds) is not None

    # Studies

    def submit(self, submissions: Sequence[Submission]) -> list[Progress]:
        """Create, resume or extend each study. If one is refused, none is submitted."""
        by_name = {submission.spec.name: submission for submission in submissions}
        for study in self.named(list(by_name)):
            differs = by_name[study.name].spec.differences(study.spec)
            is_given_up = study.state == "failed" or (
                differs and (not self.live_workers() or self.refusals(study.uid))
            )
            if is_given_up and not (study.has_results or study.running or self._foreign(study)):
                why = "; ".join(differs) or "all its trials failed"
                self._reporter.note(f"Study {study.name} has no result and starts afresh: {why}.")
                self.delete(study)  # or its failures would use up the new budget
        submit.store_studies(self._db, list(by_name.values()), self._reporter)
        return self.named([submission.spec.name for submission in submissions])

    def progress(self, uids: Sequence[str] | None = None) -> list[Progress]:
        """How far these studies, or all, have come. Oldest first."""
        return read_progress(self._db, uids)

    def ongoing(self, worker: str, uids: Sequence[str] | None = None) -> list[Progress]:
        """Like `progress` for a worker between trials. Studies that are over are not read."""
        return read_ongoing(self._db, worker, uids)

    def named(self, names: Sequence[str]) -> list[Progress]:
        """Those of these studies that exist, in the order of `names`."""
        by_name = read_named(self._db, names)
        return [by_name[name] for name in names if name in by_name]

    def find(self, name: str | None) -> list[Progress]:
        """The study of that name, or else those of that study file, or all. Never none."""
        if name is not None and (exact := self.named([name])):
            return exact
        if not (every := self.progress()):
            raise InputError(f"{self.shown_url} holds no studies.")
        if name is None:
            return every
        if found := [study for study in every if study.spec.is_called(name)]:
            return found
        names = [called for study in every for called in (study.spec.group, study.name)]
        raise unknown("study", hide_passwords(name), names)

    def load(self, name: str | None) -> StoredStudy:
        """The one study that `find` gives, with its trials."""
        study, *others = self.find(name)
        if others:
            names = ", ".join(each.name for each in (study, *others))
            raise InputError(f"name one of these studies with --study: {names}.")
        if foreign := self._foreign(study):
            self._reporter.note(
                f"Study {study.name}: leaving out the trials of another program ({foreign})."
            )
        trials = History.read(self._db, study.uid).trials
        return StoredStudy(self, study, [trials[number] for number in sorted(trials)])

    def front(self, study: Progress, known: Front | None = None) -> Front:
        """Its Pareto front. One that is `known` is brought up to date, but for an outage."""
        front = known or Front(study.uid, study.spec)
        front.catch_up(self._db.try_read if known else self._db.read)
        return front

    def outlines(self, uids: Sequence[str]) -> dict[str, list[FrozenTrial]]:
        """Each study's finished trials, with only their constraints, whether they were abandoned,
        and their first value, which is NaN unless it is finite."""
        return self._db.read(read_outlines, uids)

    def stock_trials(self, study_id: int, known: Sequence[FrozenTrial] = ()) -> list[FrozenTrial]:
        """All that stock Optuna would give. `known` is an earlier answer for the same study."""
        return self._db.read(read_stock_trials, study_id, known)

    def failure_counts(self, study_ids: Sequence[int], most: int) -> list[FailureCount]:
        """The latest first."""
        return self._db.read(read_failures, study_ids, most)

    def study_of_trial(self, trial_id: int) -> int | None:
        """Optuna's id of it."""
        return self._db.read(study_rows.read_study_of_trial, trial_id)

    def rename(self, study: Progress, name: str) -> None:
        """Its first name goes on standing for it, so the command that began it continues it."""
        rename_study(self._db, study.uid, name)

    def stop(self, uid: str) -> None:
        """Start no more trials of a study until it is submitted again."""
        study_rows.stop_study(self._db, uid)

    def attributes(self, study_id: int) -> dict[str, Any]:
        """A study's user attributes."""
        return self._db.read(study_rows.read_attributes, study_id)

    def try_attributes(self, study_id: int) -> dict[str, Any] | None:
        """None if the database is away."""
        return self._db.try_read(study_rows.read_attributes, study_id)

    def data(self, digest: str) -> bytes:
        """The data that were submitted with a study."""
        if (content := self._db.read(read_record, digest)) is None:
            lack = f"the study's data are missing from {self.shown_url}"
            raise InputError(f"{lack}. Submit it again.")
        return content

    def delete(self, study: Progress) -> None:
        """Remove a study with its trials and attachments, and data that no other study uses."""
        delete_study(self._db, study.uid)

    def _foreign(self, study: Progress) -> int:
        return self._db.read(study_rows.count_foreign_trials, study.uid)

    # Trials

    def claim(
        self, uid: str, worker: str, history: History | None = None
    ) -> tuple[Lease, Progress] | None:
        """Take a trial and its share of the budget together. None if the study has no room.

        The same round trip brings `history` up to date.
        """
        return claims.claim(self._db, uid, worker, history)

    def try_catch_up(self, history: History) -> None:
        """Bring it up to date, unless the database is away."""
        history.catch_up(self._db.try_read)

    def publish(self, lease: Lease, trial: FrozenTrial, saved: Saved | None = None) -> Saved | None:
        """Show what a snapshot of a running trial has gained since `saved`. None if that failed."""
        return sending.publish(self._db, lease, trial, saved or Saved())

    def try_salvage(self, unsent: Sequence[Unsent | None]) -> None:
        """Publish what workers that have ended could not, before their trials are handed back."""
        sending.salvage(self._db, list(filter(None, unsent)))

    def finish(
        self,
        lease: Lease,
        trial: FrozenTrial,
        attachments: Mapping[str, bytes] | None = None,
        saved: Saved | None = None,
        requests: Requests | None = None,
    ) -> bool:
        """Whether the result was kept: it is if it is the trial's first, from whichever worker."""
        rest = attachments or {}, saved or Saved(), requests or Requests()
        return sending.finish(self._db, lease, trial, *rest)

    def refuse(
        self,
        lease: Lease,
        reason: str,
        attachments: Mapping[str, bytes] | None = None,
        *,
        starts_again: bool = False,
    ) -> None:
        """Hand back, at no cost, a trial that this worker cannot run. It never gets it again.

        With `starts_again` the trial loses its checkpoint.
        """
        handing_back.refuse(self._db, lease, reason, attachments or {}, starts_again)

    def refusals(self, uid: str) -> list[Refusal]:
        """All of a study's, with what has become of each trial since."""
        return self._db.read(read_refusals, uid)

    # Attachments

    def attach(self, lease: Lease, attachments: Mapping[str, bytes]) -> bool:
        """Keep named bytes of a running trial, in place of any of that name. False if it failed."""
        return sending.attach(self._db, lease, attachments)

    def attached(self, uid: str, name: str) -> dict[int, bytes]:
        """A study's attachments of this name, by the number of their trial."""
        return self._db.read(read_by_name, uid, name)

    def having_attachment(self, uid: str, name: str) -> set[int]:
        """The numbers of the trials that have one of this name."""
        return self._db.read(read_numbers, uid, name)

    def attachment(self, uid: str, number: int, name: str) -> bytes | None:
        return self._db.read(read_one, uid, number, name)

    def artifact_names(self, uid: str) -> dict[int, list[str]]:
        """Of the files that the objective has kept, by the number of each trial that has any."""
        return self._db.read(read_artifact_names, uid)

    def artifact(self, uid: str, number: int, name: str) -> bytes | None:
        return self.attachment(uid, number, ARTIFACT + name)

    def save_checkpoint(self, lease: Lease, checkpoint: StoredCheckpoint) -> bool:
        """In place of the trial's last, until it ends. False in an outage, or without the lease."""
        return checkpoints.save(self._db, lease, checkpoint)

    def load_checkpoint(self, lease: Lease) -> StoredCheckpoint | None:
        """None if the trial has none that is whole."""
        return checkpoints.load(self._db, lease)

    def take_over(self, lease: Lease, paused: FrozenTrial, history: History) -> bool:
        """Give a new trial the parameters and checkpoint of a paused one. False if that is gone.

        The same round trip brings `history` up to date.
        """
        return continuing.take_over(self._db, lease, paused, history)

    # Workers

    def beat(self, workers: Sequence[tuple[str, int, str | None]]) -> None:
        """Send a heartbeat for each (worker, process id, device)."""
        heartbeats.beat(self._db, workers)

    def choose_study(self, worker: str, among: Sequence[Progress]) -> Progress | None:
        """Join the study with the fewest other workers. A tie goes to the one with least left."""
        return sharing.choose_study(self._db, worker, among)

    def workers_at(self, uid: str) -> list[str]:
        """The live workers that have joined this study, whether or not they hold a trial."""
        return self._db.read(sharing.workers_at, uid)

    def live_workers(self) -> list[dict[str, Any]]:
        """Each with `worker`, `host`, `pid`, `device`, and `study` and `trial` or None."""
        return self._db.read(heartbeats.live_workers)

    def silent_workers(self) -> list[str]:
        """Those that are taken for dead, and are to be released."""
        return heartbeats.silent_workers(self._db)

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
        handing_back.release(self._db.send, [worker], death, failure, attachments)

    def record_incident(
        self, worker: str, state: str, reason: str, device: str | None = None
    ) -> None:
        """Note for `status` that a worker of this machine was "restarted" or "stood down"."""
        incidents.record_incident(self._db, worker, state, reason, device)

    def incidents(self) -> list[dict[str, Any]]:
        """The last day's, newest first: `worker`, `host`, `device`, `state`, `reason`, `time`."""
        return self._db.read(incidents.recent_incidents)

    def release_silent(self, workers: Sequence[str]) -> None:
        """Release those of these workers that are still silent."""
        if workers:
            handing_back.release(self._db.send, workers, "stopped answering", only_if_silent=True)

    def try_release(self, workers: Sequence[str]) -> None:
        """On the way out. In an outage their heartbeats run out, and others free their trials."""
        handing_back.release(self._db.try_send, workers)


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
        """None with several objectives, and while no trial has completed within its constraints."""
        spec = self.spec
        return None if spec.has_several_objectives else best_trial(self.trials, spec.direction)

    @cached_property
    def front(self) -> list[FrozenTrial] | None:
        """The Pareto-optimal trials, from the best on the first objective. None with only one."""
        return front_of(self.trials, self.spec) if self.spec.has_several_objectives else None

    def attached(self, name: str) -> dict[int, bytes]:
        """Its attachments of this name, by the number of their trial."""
        return self.store.attached(self.progress.uid, name)

    def failures(self) -> str:
        """The commonest reasons why trials failed."""
        failed = (trial for trial in self.trials if trial.state == TrialState.FAIL)
        reasons = Counter(trial.user_attrs.get("failure", "no reason given") for trial in failed)
        return "; ".join(f"{count} × {reason}" for reason, count in reasons.most_common(3))
