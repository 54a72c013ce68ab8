"""A worker's copy of one study, on which the sampler, the pruner and the objective run.

They never wait for the database, nor see it fail. This needs private names of Optuna's study and
in-memory storage, which is why pyproject.toml pins its minor version.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from objectives.errors import InputError
from optsvc.storage.store import ARTIFACT, Enqueued, History, Requests, blank_trial, snapshot
from optsvc.workers.plain_values import plain_value
from samplers.core.pauses import PAUSED

LONGEST_KEY = 512
"""Optuna's columns for the names of parameters and attributes hold no more."""
LAST_STEP = 2**31 - 1
"""The largest that Optuna's column holds on PostgreSQL."""
ARTIFACT_MEGABYTES = 128
"""For all of a trial's together, since they travel with its result."""
ENQUEUED_ATTRIBUTES = "optsvc_enqueued_attrs"
"""The system attribute that keeps the user attributes with which a trial was enqueued."""
_SET_BY_SAMPLERS = ("generation", "group")


class _Study(optuna.Study):
    def enqueue_trial(
        self,
        params: dict[str, Any],
        user_attrs: dict[str, Any] | None = None,
        skip_if_exists: bool = False,
    ) -> None:
        """Optuna's own looks only at this copy, which lacks what others are enqueuing."""
        if not isinstance(params, dict):
            raise TypeError("params must be a dictionary.")
        storage: Any = self._storage
        params = _storable("params", params)
        if not (skip_if_exists and self._should_skip_enqueue(params)):
            storage.enqueue(params, user_attrs or {}, skip_if_exists)


class StudyCopy(optuna.storages.InMemoryStorage):
    def __init__(
        self,
        uid: str,
        name: str,
        directions: Sequence[StudyDirection],
        attributes: Mapping[str, Any],
    ) -> None:
        super().__init__()
        self.create_new_study(directions, name)
        self.study = _Study(name, self)
        self.history = History(uid)
        """The trials as the database holds them."""
        self.study._thread_local.in_optimize_loop = True  # lets an objective call study.stop()
        self._copy = self._studies[self.study._study_id]
        self._copy.user_attrs = dict(attributes)
        self.listeners: dict[str, Callable[[], object]] = {}
        """What to call after the running trial gains a "param", "report" or "system_attr",
        and before it reads the "study_attrs"."""
        self.artifacts: dict[str, bytes] = {}
        """The running trial's, by name."""
        self._requests = Requests()

    @property
    def trials(self) -> list[FrozenTrial]:
        """Not a copy."""
        return self._copy.trials

    @property
    def distributions(self) -> dict[str, BaseDistribution]:
        return self._copy.param_distribution

    def begin(self, number: int) -> bool:
        """Get ready to run a claimed trial. False if it has been taken away since the claim."""
        self.refresh()
        self.artifacts.clear()
        self.history.changed.add(number)  # so the next refresh undoes a result that is not kept
        if number not in self.history.trials or self.trials[number].state != TrialState.RUNNING:
            return False
        self.trials[number] = snapshot(self.trials[number])
        return True

    def forget_attempts(self, number: int) -> None:
        """Drop what the objective has set on other workers. Optuna sets no constraint twice."""
        trial = self.trials[number]
        given = {key: trial.user_attrs[key] for key in _SET_BY_SAMPLERS if key in trial.user_attrs}
        if "fixed_params" in trial.system_attrs:
            given |= trial.system_attrs.setdefault(ENQUEUED_ATTRIBUTES, dict(trial.user_attrs))
        trial.user_attrs = given
        for name in trial.constraints:
            trial.system_attrs.pop(f"constraints:{name}", None)
        trial.system_attrs.pop(PAUSED, None)

    def take_in_attributes(self, stored: Mapping[str, Any] | None) -> None:
        """The study's. Those that the running trial has set are newer."""
        self._copy.user_attrs.update({**(stored or {}), **self._requests.attributes})

    def refresh(self, running: int | None = None) -> None:
        """Take in what has changed in `history`, but for the trial that is `running` here."""
        numbers = sorted(self.history.changed - {running})
        self.history.changed.difference_update(numbers)
        with self._lock:
            for number in numbers:
                self.trials.extend(map(_stranger, range(len(self.trials), number + 1)))
                self.put(self.history.trials.get(number) or _stranger(number))
        self.study._thread_local.cached_all_trials = None

    def put(self, trial: FrozenTrial) -> None:
        """In place of the one with its number."""
        study_id, former = self.study._study_id, self.trials[trial.number]
        self.trials[trial.number] = trial
        self._trial_id_to_study_id_and_number[trial._trial_id] = (study_id, trial.number)
        self._copy.param_distribution.update(trial.distributions)
        self._prev_waiting_trial_number[study_id] = 0
        rivals = [trial]
        is_undone = trial.state != TrialState.COMPLETE or trial.values != former.values
        if is_undone and former._trial_id == self._copy.best_trial_id:
            self._copy.best_trial_id, rivals = None, self.trials
        for rival in rivals:
            if rival.state == TrialState.COMPLETE:
                self._update_cache(rival._trial_id, study_id)

    def take_requests(self) -> Requests:
        """The objective's calls of study.stop, study.enqueue_trial and study.set_user_attr."""
        requests, self._requests = self._requests, Requests()
        requests.stop, self.study._stop_flag = self.study._stop_flag, False
        return requests

    def keep_artifact(self, name: str, content: bytes) -> None:
        size = sum(map(len, (self.artifacts | {name: content}).values())) / 1e6
        if size > ARTIFACT_MEGABYTES:
            raise InputError(
                f"with '{name}' the trial's artifacts are {size:,.0f} MB, and {ARTIFACT_MEGABYTES} "
                "can be kept. Write it to a file, and set its path as a user attribute."
            )
        self.artifacts[name] = content

    def artifacts_as_attachments(self) -> dict[str, bytes]:
        return {ARTIFACT + name: content for name, content in self.artifacts.copy().items()}

    def enqueue(
        self, params: dict[str, Any], user_attrs: dict[str, Any], skip_if_exists: bool
    ) -> None:
        attributes = {key: _storable(key, value) for key, value in user_attrs.items()}
        unless_from = len(self.trials) if skip_if_exists else None
        self._requests.enqueued.append(
            Enqueued(_storable("params", params), attributes, unless_from)
        )

    def create_new_trial(self, study_id: int, template_trial: FrozenTrial | None = None) -> int:
        if template_trial is None or template_trial.state != TrialState.WAITING:
            raise RuntimeError("an objective can add trials only with study.enqueue_trial")
        params = template_trial.system_attrs.get("fixed_params", template_trial.params)
        self.enqueue(params, template_trial.user_attrs, skip_if_exists=False)
        return -1

    def set_study_user_attr(self, study_id: int, key: str, value: Any) -> None:
        self._requests.attributes[key] = _storable(key, value)
        super().set_study_user_attr(study_id, key, value)

    def get_study_user_attrs(self, study_id: int) -> dict[str, Any]:
        self._notify("study_attrs")
        return super().get_study_user_attrs(study_id)

    def set_trial_param(
        self, trial_id: int, name: str, value: float, distribution: BaseDistribution
    ) -> None:
        _storable(name, optuna.distributions.distribution_to_json(distribution))
        super().set_trial_param(trial_id, name, value, distribution)
        self._notify("param")

    def set_trial_intermediate_value(self, trial_id: int, step: int, value: float) -> None:
        if step > LAST_STEP:
            raise ValueError(f"step {step} is too large to store")
        with self._lock:  # Optuna's own copies the whole curve at each step
            trial = self.get_trial(trial_id)
            self.check_trial_is_updatable(trial_id, trial.state)
            trial.intermediate_values[step] = value
        self._notify("report")

    def set_trial_user_attr(self, trial_id: int, key: str, value: Any) -> None:
        super().set_trial_user_attr(trial_id, key, _storable(key, value))

    def set_trial_system_attr(self, trial_id: int, key: str, value: Any) -> None:
        super().set_trial_system_attr(trial_id, key, _storable(key, value))
        self._notify("system_attr")

    def _notify(self, event: str) -> None:
        if listener := self.listeners.get(event):
            listener()


def _stranger(number: int) -> FrozenTrial:
    """Holds the place of another program's trial, and tells a sampler nothing."""
    return blank_trial(-1 - number, number, TrialState.FAIL)


def _storable(key: str, value: Any) -> Any:
    """The value as other workers will read it. What cannot be stored fails the trial, here."""
    if not isinstance(key, str) or len(key) > LONGEST_KEY or not key.isprintable():
        raise ValueError(f"a name must be printable text of at most {LONGEST_KEY} characters")
    return json.loads(json.dumps(plain_value(value)))
