"""Budgets in epochs and in time. Like the budget in trials, they are kept in the study's row."""

from typing import Any

from sqlalchemy import BigInteger, Double, Integer, and_, case, cast, func, or_, select

from optsvc.config.specification import StudySpec
from optsvc.storage.dialects import given
from optsvc.storage.schema import studies, trial_curves, trial_system_attributes
from optsvc.storage.variables import TRIAL

INHERITED_STEPS = "optsvc_inherited_steps"
"""The system attribute that counts the steps which a trial has from a paused one."""

_OF, _ATTRIBUTE = studies.c, trial_system_attributes.c
_SPENT_AND_BUDGET = (_OF.epochs, _OF.epoch_budget), (_OF.seconds, _OF.time_budget)
IS_SPENT = or_(*(spent >= budget for spent, budget in _SPENT_AND_BUDGET))
SETTINGS = {
    "epoch_budget": given("its_epoch_budget", BigInteger),
    "time_budget": given("its_time_budget", Double),
}

_REPORTED = select(func.count()).where(trial_curves.c.trial_id == TRIAL)
_INHERITED = select(cast(_ATTRIBUTE.value_json, Integer)).where(
    _ATTRIBUTE.trial_id == TRIAL, _ATTRIBUTE.key == INHERITED_STEPS
)
_NEW = _REPORTED.scalar_subquery() - func.coalesce(_INHERITED.scalar_subquery(), 0)
EPOCHS_OF_TRIAL = case((_NEW > 1, _NEW), else_=1)
"""At least one, so that every study ends."""


def settings_of(spec: StudySpec) -> dict[str, Any]:
    """The parameters of `SETTINGS`."""
    return {f"its_{key}": getattr(spec.search, key) for key in SETTINGS}


def is_left(evaluated: Any) -> Any:
    """Whether any would be left if each running trial cost as much as the mean one so far."""
    return and_(
        *(
            or_(
                budget.is_(None),
                evaluated == 0,
                spent * (evaluated + _OF.running) < budget * evaluated,
            )
            for spent, budget in _SPENT_AND_BUDGET
        )
    )
