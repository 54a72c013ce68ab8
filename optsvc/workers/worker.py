"""A worker's loop: choose a study, claim a trial, run it, and again."""

import time
from dataclasses import dataclass

from optuna.trial import FrozenTrial, TrialState

from objectives.errors import InputError
from optsvc.config.plugins import LocalCode
from optsvc.config.specification import StudySpec
from optsvc.config.user_code import one_line
from optsvc.problems.problem import UnfitError
from optsvc.storage.store import DatabaseError, Progress, Store
from optsvc.workers.conduct import Conduct
from optsvc.workers.judge import Judge, Restart, cannot_work_on
from optsvc.workers.messages import Parent
from optsvc.workers.trial_runner import TrialRunner

STAY_SECONDS = 10.0
"""How long a worker keeps to a study before it looks whether another needs it more."""
FIRST_PAUSE_SECONDS = 0.05
USUAL_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 10.0
PAUSE_PER_QUERY = 50
"""An idle worker's pause doubles up to the usual, or to this many times its query's time."""


@dataclass(frozen=True)
class Assignment:
    """What local workers are to do. It reaches them through a pipe, not through their arguments."""

    code: LocalCode
    uids: tuple[str, ...] | None = None
    """Serve only these studies."""
    study: str | None = None
    """Serve only the study, or the study file, of this name."""
    exit_when_idle: bool = False
    """Leave when no study is open, instead of waiting for one."""
    log_trials: bool = False
    """Report how each trial ended."""

    @property
    def is_bound(self) -> bool:
        """Whether it names its studies, so that a worker which cannot serve them is of no use."""
        return bool(self.uids or self.study)


class Worker:
    def __init__(
        self, store: Store, name: str, assignment: Assignment, parent: Parent, conduct: Conduct
    ) -> None:
        self._store, self._name, self._assignment, self._parent = store, name, assignment, parent
        self._conduct, self._judge = conduct, Judge(store, name, conduct, parent)
        self._runner: TrialRunner | None = None
        self._declined: dict[str, StudySpec] = {}
        """By uid. A study that is submitted in another form is looked at again."""
        if assignment.code.objective:
            assignment.code.objective.load()  # a mistake in it shows now, not at the first study

    def serve(self) -> None:
        """Returns when it is to leave, and raises `Restart` for a fresh process."""
        self._take_over()
        pause = 0.0
        while True:
            asked = time.monotonic()
            ongoing = self._store.ongoing(self._name, self._assignment.uids)
            studies = list(filter(self._wants, ongoing))
            query_seconds = time.monotonic() - asked
            if (study := self._choose(studies)) and self._stay_at(study):
                pause = 0.0
            elif self._is_done(studies):
                return
            else:
                slowed = min(PAUSE_PER_QUERY * query_seconds, LONGEST_PAUSE_SECONDS)
                pause = min(max(FIRST_PAUSE_SECONDS, 2 * pause), max(USUAL_PAUSE_SECONDS, slowed))
                time.sleep(pause)

    def _take_over(self) -> None:
        """Go on where this worker's last process ended."""
        for study in self._store.progress([self._conduct.uid]) if self._conduct.uid else ():
            self._judge.look_back(study)
            if self._conduct.unfinished and self._runner_for(study):
                self._judge.release_unfinished()
                if self._store.choose_study(self._name, [study]):
                    self._stay_at(study)
        self._judge.release_unfinished()

    def _is_done(self, studies: list[Progress]) -> bool:
        if self._assignment.exit_when_idle:
            return not any(map(self._can_serve, studies))
        return self._assignment.is_bound and bool(self._conduct.verdicts) and not studies

    def _wants(self, study: Progress) -> bool:
        named = self._assignment.study
        is_meant = not named or study.spec.is_called(named)
        is_out = self._declined.get(study.uid) == study.spec or self._judge.has_stood_down(
            study.uid
        )
        return is_meant and not study.is_over and not is_out

    def _choose(self, studies: list[Progress]) -> Progress | None:
        current = self._runner.uid if self._runner else None
        ready = sorted((s for s in studies if s.has_room), key=lambda study: study.uid != current)
        return self._store.choose_study(self._name, ready) if ready else None

    def _can_serve(self, study: Progress) -> bool:
        return self._wants(study) and self._runner_for(study) is not None

    def _runner_for(self, study: Progress) -> TrialRunner | None:
        """None, with a note of the reason, if this process lacks what the study needs."""
        if self._runner and self._runner.uid == study.uid:
            return self._runner
        if study.uid in self._declined:
            raise Restart(None)  # this process never again gets a trial that it has refused
        try:
            code = self._assignment.code
            self._runner = TrialRunner(self._store, study, code, self._parent, self._judge)
        except DatabaseError:
            raise
        except InputError as error:
            self._decline(study, error)
        except (ImportError, OSError) as error:  # a package is missing here, or broken
            self._decline(study, UnfitError(one_line(error)))
        return self._runner

    def _decline(self, study: Progress, error: InputError) -> None:
        if self._assignment.is_bound:
            raise InputError(cannot_work_on(study, error)) from None
        self._declined[study.uid], self._runner = study.spec, None
        self._store.choose_study(self._name, [])  # it no longer counts among the study's
        self._parent.note(f"Leaving out '{study.name}': {error}")
        if isinstance(error, UnfitError) or isinstance(error.__cause__, ImportError):
            self._judge.show_in_status(cannot_work_on(study, error))

    def _stay_at(self, study: Progress) -> bool:
        """Whether there was a trial to run."""
        if not (runner := self._runner_for(study)):
            return False
        worked, until = False, time.monotonic() + STAY_SECONDS
        while time.monotonic() < until and not self._judge.has_stood_down(study.uid):
            if not (claimed := self._store.claim(study.uid, self._name, runner.local.history)):
                self._judge.found_no_trial(study)
                break
            lease, study = claimed
            try:
                trial, worked = runner.run(lease, study), True
            except UnfitError as error:
                self._store.refuse(lease, str(error))
                self._decline(study, error)
                break
            if trial and self._assignment.log_trials:
                self._parent.note(f"{study.name}: trial {trial.number} {_outcome(trial)}")
            self._judge.look_back(study)
        return worked


def _outcome(trial: FrozenTrial) -> str:
    if trial.state == TrialState.FAIL:
        return f"failed: {trial.user_attrs['failure']}"
    if trial.state == TrialState.PRUNED:
        return "was pruned"
    return "scored " + ", ".join(f"{value:.6g}" for value in trial.values)
