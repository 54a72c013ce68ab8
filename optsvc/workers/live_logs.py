"""Storing the output of trials that are still running, so that a long one can be watched."""

from collections.abc import Sequence

from optsvc.storage.store import Lease, Store
from optsvc.workers.child import WorkerProcess
from optsvc.workers.output import log_of

LOGS_PER_BEAT = 4
"""Few, so that the heartbeats of many workers are not held up."""


class LiveLogs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._sent_bytes: dict[Lease, int] = {}
        """Of each trial that was printing at the last beat. The latest to be sent is last."""

    def send(self, children: Sequence[WorkerProcess]) -> None:
        """Only of trials that have lasted a beat: a short one's log comes with its result."""
        printed = {child.printing: child.output.printed for child in children if child.printing}
        sent = {lease: size for lease, size in self._sent_bytes.items() if lease in printed}
        grown = [lease for lease, size in sent.items() if printed[lease].size > size]
        for lease in grown[:LOGS_PER_BEAT]:
            del sent[lease]
            sent[lease] = printed[lease].size
            self._store.attach(lease, log_of(printed[lease].text()))
        self._sent_bytes = sent | {lease: 0 for lease in printed if lease not in sent}
