"""The `curves` pruner in the service, where a trial can be paused and another go on from it."""

from dataclasses import replace

from optuna import Study
from optuna.pruners import BasePruner
from optuna.trial import FrozenTrial

from optsvc.storage.store import Lease, Store
from optsvc.workers.checkpoints import TrialKeeper
from optsvc.workers.study_copy import StudyCopy
from samplers.core.internals import given_params
from samplers.pausing import MOST_KEPT, PausingPruner


class Pausing(BasePruner):
    """One worker's, for one study."""

    def __init__(self, rule: PausingPruner, store: Store, local: StudyCopy) -> None:
        self._rule, self._store, self._local = rule, store, local
        self._lost: set[int] = set()
        self.keeper: TrialKeeper | None = None
        """The running trial's."""

    def take_over(self, lease: Lease) -> Lease:
        """Give a new trial the checkpoint of the paused one that the rule favours, if any."""
        local = self._local
        if lease.has_checkpoint or given_params(trial := local.trials[lease.number]):
            return lease
        while paused := self._rule.to_continue(local.study, trial, self._lost):
            if self._store.take_over(lease, paused, local.history):
                return replace(lease, has_checkpoint=True)
            self._lost.add(paused.number)  # as a rule, another worker was quicker
            local.refresh(running=lease.number)
        return lease

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        """A trial that is to be paused goes on to the end of its step, where its state is whole."""
        if not (self.keeper and self.keeper.can_pause):
            return self._rule.prune(study, trial)
        if self.keeper.pause_among or (order := self._rule.pause(study, trial)) is None:
            return False
        if trial.number not in order[:MOST_KEPT]:
            return True
        self.keeper.pause_among = order
        return False
