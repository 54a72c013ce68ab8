"""Uses of Optuna's private interface."""

from typing import Any

from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial


def read_trials(study: Study) -> list[FrozenTrial]:
    """All trials, uncopied. Under Hyperband the study itself would show only one bracket."""
    return study._storage.get_all_trials(study._study_id, deepcopy=False)


def write_attributes(
    study: Study, trial: FrozenTrial, system: dict[str, Any], user: dict[str, Any]
) -> None:
    for key, value in system.items():
        study._storage.set_trial_system_attr(trial._trial_id, key, value)
    for key, value in user.items():
        study._storage.set_trial_user_attr(trial._trial_id, key, value)


def is_retry(trial: FrozenTrial) -> bool:
    """Whether the trial runs a failed one again, as Optuna's retry callback marks it."""
    return "retry_history" in trial.system_attrs


def is_enqueued(trial: FrozenTrial) -> bool:
    return "fixed_params" in trial.system_attrs


def given_params(trial: FrozenTrial) -> dict[str, Any]:
    """The values a trial has already, or was enqueued with."""
    return {**trial.system_attrs.get("fixed_params", {}), **trial.params}


def is_within(distribution: BaseDistribution, value: Any) -> bool:
    try:
        inner = distribution.to_internal_repr(value)
    except (TypeError, ValueError):
        return False
    # A range of whole numbers would take in 2.5, and "2".
    return distribution._contains(inner) and distribution.to_external_repr(inner) == value


def sample_what_does_not_fit(trial: Any) -> None:
    """Optuna would give the objective an enqueued value even outside the range that it asks for."""
    fixed = trial._fixed_params
    trial._is_fixed_param = lambda name, asked: name in fixed and is_within(asked, fixed[name])
