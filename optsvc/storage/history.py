"""A study's trials, kept up to date from its numbered changes. A reader gets each change once.

Only the service writes changes, so a trial that another program has run is never among them.
"""

import json
from collections.abc import Callable
from typing import Any, Self

from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import Double, Integer, func, select

from optsvc.storage.batch import Answer, Batch
from optsvc.storage.database import Database
from optsvc.storage.dialects import given
from optsvc.storage.gains import apply_gains, blank_trial, snapshot
from optsvc.storage.schema import changes
from optsvc.storage.trial_rows import read_details
from optsvc.storage.variables import UID

DISOWNED = "DISOWNED"
"""In place of a state: another program has taken the trial from the queue."""

# A crash or a failover can undo changes that a reader has seen. It then gets all from the first.
_LAST_SEEN = (
    select(changes.c.revision)
    .where(changes.c.uid == UID, changes.c.revision == given("since", Integer))
    .where(changes.c.time == given("stamp", Double))
    .correlate(None)
)
_CHANGES = (
    select(*changes.c["revision", "time", "trial_id", "number", "state", "gains"])
    .where(
        changes.c.uid == UID, changes.c.revision > func.coalesce(_LAST_SEEN.scalar_subquery(), 0)
    )
    .order_by(changes.c.revision)
)


class History:
    def __init__(self, uid: str) -> None:
        """Of the study `uid`, and empty until the store brings it up to date."""
        self.uid = uid
        self.trials: dict[int, FrozenTrial] = {}
        """By number. A trial that changes is replaced, never altered."""
        self.changed: set[int] = set()
        """The numbers of those that have changed or gone. Its user takes them out."""
        self._revision, self._stamp = 0, 0.0

    @classmethod
    def read(cls, db: Database, uid: str) -> Self:
        history = cls(uid)
        history.catch_up(db.read)
        return history

    def catch_up(self, read: Callable[..., Any]) -> None:
        """`read` is a method of `Database`."""
        answer = self.ask(batch := Batch())
        read(batch.run)
        self.take_in(answer, read)

    def ask(self, batch: Batch) -> Answer:
        """The changes that it lacks, for `take_in`."""
        values = {"study_uid": self.uid, "since": self._revision, "stamp": self._stamp}
        return batch.ask_afterwards(_CHANGES, **values)

    def take_in(self, answer: Answer, read: Callable[..., Any]) -> None:
        """`read` is for the trials whose details are only in the tables."""
        unwritten = [trial_id for _, _, trial_id, _, _, gains in answer if gains is None]
        details = read(read_details, unwritten) if unwritten else {}
        if not answer or details is None:
            return
        if answer[0][0] <= self._revision:
            self.changed.update(self.trials)
            self.trials.clear()
        fresh: dict[int, FrozenTrial] = {}
        for _, _, trial_id, number, state, gains in answer:
            self.changed.add(number)
            if state == DISOWNED:
                self.trials.pop(number, None)
                continue
            if (trial := fresh.get(number)) is None:
                known = self.trials.get(number)
                trial = (
                    snapshot(known) if known else blank_trial(trial_id, number, TrialState[state])
                )
                fresh[number] = self.trials[number] = trial
            trial.state = TrialState[state]
            apply_gains(trial, details[trial_id] if gains is None else json.loads(gains))
        self._revision, self._stamp = answer[-1][:2]
