"""Ending a study at a target or on a plateau.

Both are decided from the study's row, which each result updates anyway. So they hold for any
number of workers, cost no round trip, and need no process to watch over the study.
"""

from typing import Any

from sqlalchemy import Double, Integer, case, func, or_

from optsvc.config.specification import StudySpec
from optsvc.storage.dialects import given
from optsvc.storage.schema import studies

_OF = studies.c


def _best(sign: Any) -> Any:
    """The best feasible value times `sign`, which is -1 where it is maximized."""
    return case((sign < 0, -_OF.highest), else_=_OF.lowest)


STATES = (
    (_best(_OF.sign) <= _OF.sign * _OF.target, "on target"),
    (_OF.unimproved >= _OF.plateau, "on a plateau"),
)
SETTINGS = {
    "sign": given("its_sign", Integer),
    "target": given("its_target", Double),
    "plateau": given("its_plateau", Integer),
    "min_improvement": given("its_min_improvement", Double),
    # A study of format 1 has results, but no record of its improvements.
    "improved_to": func.coalesce(_OF.improved_to, _best(given("its_sign", Integer))),
}


def settings_of(spec: StudySpec) -> dict[str, Any]:
    """The parameters of `SETTINGS`."""
    keys = spec.search.model_dump(include={"target", "plateau", "min_improvement"})
    return {f"its_{k}": v for k, v in (keys | {"sign": -1 if spec.maximize else 1}).items()}


def counting(value: Any, spent: Any) -> dict[str, Any]:
    """The columns after a trial with this feasible `value` or null, which `spent` 0 or 1 trials.

    A plateau is counted from the first feasible result.
    """
    loss, is_first = _OF.sign * value, _OF.improved_to.is_(None)
    improves = or_(is_first, loss < _OF.improved_to - _OF.min_improvement)
    return {
        "improved_to": case((improves, loss), else_=_OF.improved_to),
        "unimproved": case((improves, 0), else_=_OF.unimproved + spent),
    }
