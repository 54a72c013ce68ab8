"""A worker's copy of one study, on which the sampler, the pruner and the objective run.

They never wait for the database, nor see it fail. This needs private names of Optuna's study and
in-memory storage, which is why pyproject.toml pins its minor version.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from optsvc.storage.store import Revision
from optsvc.workers.plain_values import plain_value

LONGEST_KEY = 512
"""Optuna's columns for the names of parameters and attributes hold no more."""
LAST_STEP = 2**31 - 1
"""The largest that Optuna's column holds on PostgreSQL."""


class StudyCopy(optuna.storages.InMemoryStorage):
    def __init__(
        self, name: str, directions: Sequence[StudyDirection], attributes: Mapping[str, Any]
    ) -> None:
        super().__init__()
        self.study = optuna.create_study(storage=self, study_name=name, directions=directions)
        self.study._thread_local.in_optimize_loop = True  # lets an objective call study.stop()
        self._copy = self._studies[self.study._study_id]
        self._copy.user_attrs = dict(attributes)
        self.listeners: dict[str, Callable[[], object]] = {}
        """What to call after the running trial gains a "param", "report" or "system_attr"."""
        self._enqueued: list[FrozenTrial] = []
        self._new_attributes: dict[str, Any] = {}

    @property
    def trials(self) -> list[FrozenTrial]:
        """Not a copy."""
        return self._copy.trials

    @property
    def revision(self) -> Revision:
        return Revision.of(self.trials)

    @property
    def distributions(self) -> dict[str, BaseDistribution]:
        return self._copy.param_distribution

    def update(self, trials: Iterable[FrozenTrial]) -> None:
        """Take in trials as the database holds them, in order of their numbers."""
        study_id = self.study._study_id
        with self._lock:
            for trial in trials:
                self.trials[trial.number : trial.number + 1] = [trial]
                self._trial_id_to_study_id_and_number[trial._trial_id] = (study_id, trial.number)
                self._copy.param_distribution.update(trial.distributions)
                self._update_cache(trial._trial_id, study_id)
            self._prev_waiting_trial_number[study_id] = 0
        self.study._thread_local.cached_all_trials = None

    def forget(self, stored: FrozenTrial) -> None:
        """Put this in place of a trial whose result here does not stand."""
        self._copy.best_trial_id = None
        self.trials[stored.number] = stored
        self.update(list(self.trials))

    def take_requests(self) -> tuple[bool, list[FrozenTrial], dict[str, Any]]:
        """The objective's calls of study.stop, study.enqueue_trial and study.set_user_attr."""
        requests = self.study._stop_flag, self._enqueued, self._new_attributes
        self.study._stop_flag, self._enqueued, self._new_attributes = False, [], {}
        return requests

    def create_new_trial(self, study_id: int, template_trial: FrozenTrial | None = None) -> int:
        if template_trial is None or template_trial.state != TrialState.WAITING:
            raise RuntimeError("an objective can add trials only with study.enqueue_trial")
        _storable("fixed_params", template_trial.system_attrs)
        self._enqueued.append(template_trial)
        return -1

    def set_study_user_attr(self, study_id: int, key: str, value: Any) -> None:
        self._new_attributes[key] = _storable(key, value)
        super().set_study_user_attr(study_id, key, value)

    def set_trial_param(
        self, trial_id: int, name: str, value: float, distribution: BaseDistribution
    ) -> None:
        _storable(name, optuna.distributions.distribution_to_json(distribution))
        super().set_trial_param(trial_id, name, value, distribution)
        self._notify("param")

    def set_trial_intermediate_value(self, trial_id: int, step: int, value: float) -> None:
        if step > LAST_STEP:
            raise ValueError(f"step {step} is too large to store")
        super().set_trial_intermediate_value(trial_id, step, value)
        self._notify("report")

    def set_trial_user_attr(self, trial_id: int, key: str, value: Any) -> None:
        super().set_trial_user_attr(trial_id, key, _storable(key, value))

    def set_trial_system_attr(self, trial_id: int, key: str, value: Any) -> None:
        super().set_trial_system_attr(trial_id, key, _storable(key, value))
        self._notify("system_attr")

    def _notify(self, event: str) -> None:
        if listener := self.listeners.get(event):
            listener()


def _storable(key: str, value: Any) -> Any:
    """The value as other workers will read it. What cannot be stored fails the trial, here."""
    if not isinstance(key, str) or len(key) > LONGEST_KEY or not key.isprintable():
        raise ValueError(f"a name must be printable text of at most {LONGEST_KEY} characters")
    return json.loads(json.dumps(plain_value(value)))
