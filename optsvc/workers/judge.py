"""Telling a bad worker from a bad configuration. docs/cluster.md states the rules."""

from collections import defaultdict
from collections.abc import Sequence

from optuna.trial import FrozenTrial, TrialState

from optsvc.storage.store import Lease, Progress, Refusal, Store
from optsvc.workers.conduct import ENOUGH_OPINIONS, EXCUSED_FAILURES, Conduct, Standing, site_of
from optsvc.workers.failures import Cause, Failure
from optsvc.workers.messages import Message, Parent

STOOD_DOWN, RESTARTED = "stood down", "restarted"
ABOUT_A_STUDY = "cannot work on "
"""How the reason begins where a worker has stood down from one study, and not from all."""
_RESULTS = (TrialState.COMPLETE, TrialState.PRUNED)


def cannot_work_on(study: Progress, reason: object) -> str:
    return f"{ABOUT_A_STUDY}'{study.name}': {reason}"


class Restart(Exception):
    """This process is to make way for a fresh one."""

    def __init__(self, reason: str | None) -> None:
        self.reason = reason


class Judge:
    """One worker process's view of its own failures."""

    def __init__(self, store: Store, name: str, conduct: Conduct, parent: Parent) -> None:
        self._store, self._name, self.conduct, self._parent = store, name, conduct, parent
        self._is_fresh, self._has_ended_a_streak = True, False
        self._gpu_error: str | None = None

    def has_stood_down(self, uid: str) -> bool:
        return uid in self.conduct.standings and bool(self._standing(uid).verdict)

    def passes_on(self, lease: Lease) -> bool:
        """Before a trial: whether it has been handed back unrun, because it failed at this site."""
        conduct, standing, number = self.conduct, self._standing(lease.uid), lease.number
        own = [each for each in lease.refusals if site_of(each.worker) == conduct.site]
        is_for_others = (own and number not in standing.recalled) and (
            number in standing.handed or self._has_takers(lease)
        )
        if is_for_others:
            standing.handed.add(number)
            self._store.refuse(lease, own[0].reason)
            return True
        probation = None if standing.is_trusted else lease
        if (conduct.uid, conduct.probation) != (lease.uid, probation):
            conduct.uid, conduct.probation = lease.uid, probation
            self._report()
        return False

    def succeeded(self, lease: Lease) -> None:
        self._is_fresh, standing = False, self._standing(lease.uid)
        if standing.streak or not standing.has_succeeded:
            standing.succeed()
            self.conduct.probation, self._has_ended_a_streak = None, True
            self._report()

    def try_afresh(self, lease: Lease, failure: Failure) -> None:
        """Earlier trials may have worn this process out, and only a fresh one can tell."""
        if failure.cause in (Cause.EXHAUSTION, Cause.GPU) and not self._is_fresh:
            self.conduct.unfinished = lease
            self._restart(failure.reason)

    def release_unfinished(self) -> None:
        """Just before a claim, so that this fresh process is the one to get the trial."""
        if lease := self.conduct.unfinished:
            self._store.release(lease.worker)
            self.conduct.unfinished = None
            self._report()

    def is_for_others(self, lease: Lease, failure: Failure, trials: Sequence[FrozenTrial]) -> bool:
        """Whether to hand a failed trial back. Otherwise its configuration is to blame."""
        standing, points_at_machine = self._standing(lease.uid), failure.cause != Cause.CODE
        if failure.cause == Cause.GPU:
            self._gpu_error = failure.reason
        is_proven = standing.has_succeeded or any(map(self._is_result_of_site, reversed(trials)))
        if is_proven and not points_at_machine:
            return False
        if lease.number not in standing.recalled:
            standing.fail(failure.reason)
        has_results = is_proven or any(trial.state in _RESULTS for trial in trials)
        excused = standing.excused(points_at_machine, is_proven, has_results)
        standing.is_in_doubt = max(standing.streak, 1) > excused
        earlier = {site_of(each.worker) for each in lease.refusals} - {self.conduct.site}
        wants_opinion = not is_proven or len(earlier) < ENOUGH_OPINIONS
        if verdict := standing.is_in_doubt or (wants_opinion and self._has_takers(lease)):
            standing.hand_on(lease.number, is_first=not earlier)
        self._report()
        return verdict

    def look_back(self, study: Progress) -> None:
        """Between trials: stand down, restart or take trials back, if the last ones call for it."""
        if self._standing(study.uid).is_hopeless:
            self._stand_down(study)
        if self._gpu_error:
            self._restart(self._gpu_error)
        if self._has_ended_a_streak:
            self._has_ended_a_streak = False
            self._recall(study.uid)

    def found_no_trial(self, study: Progress) -> None:
        """It can no longer clear itself by a result, and what it handed back must not be left."""
        standing = self._standing(study.uid)
        has_only_failed = (
            not standing.has_succeeded and standing.handed_in_a_row >= EXCUSED_FAILURES
        )
        if standing.is_in_doubt or has_only_failed:
            self._stand_down(study)
        else:
            self._recall(study.uid)

    def show_in_status(self, verdict: str) -> None:
        self._store.record_incident(self.conduct.worker, STOOD_DOWN, verdict, self.conduct.device)

    def _recall(self, uid: str) -> None:
        """Take back the trials that no other site will try. Only a new process gets them again."""
        standing = self._standing(uid)
        if not standing.handed:
            return
        unfinished: dict[int, list[Refusal]] = defaultdict(list)
        for refusal in self._store.refusals(uid):
            if refusal.number in standing.handed and not refusal.state.is_finished():
                unfinished[refusal.number].append(refusal)
        left = {
            number
            for number, refusals in unfinished.items()
            if refusals[0].state == TrialState.WAITING
            and not self.conduct.other_takers(self._store, uid, refusals)
        }
        standing.handed = unfinished.keys() - left
        if left:
            standing.recalled |= left
            self._restart(None)

    def _stand_down(self, study: Progress) -> None:
        standing = self._standing(study.uid)
        if standing.verdict:
            return
        tries = f"its last {standing.streak} tries" if standing.streak > 1 else "its last try"
        standing.verdict = cannot_work_on(study, f"{tries} failed: {standing.last_reason}")
        self._report()
        self._store.choose_study(self._name, [])  # no site is to wait for its opinion
        self.show_in_status(standing.verdict)
        self._parent.note(f"A worker stood down: {standing.verdict}")

    def _restart(self, reason: str | None) -> None:
        self._report()
        raise Restart(reason)

    def _has_takers(self, lease: Lease) -> bool:
        return self.conduct.other_takers(self._store, lease.uid, lease.refusals)

    def _is_result_of_site(self, trial: FrozenTrial) -> bool:
        worker = str(trial.user_attrs.get("worker"))
        return trial.state in _RESULTS and site_of(worker) == self.conduct.site

    def _standing(self, uid: str) -> Standing:
        return self.conduct.standings.setdefault(uid, Standing())

    def _report(self) -> None:
        self._parent.tell(Message.CONDUCT, self.conduct)
