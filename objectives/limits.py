"""What a model's parameter can be."""

import operator
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Real
from typing import Any

from objectives.errors import InputError, unknown

_HOLDS = {
    "above": operator.gt,
    "at_least": operator.ge,
    "under": operator.lt,
    "at_most": operator.le,
}


@dataclass(frozen=True, kw_only=True)
class Limit:
    """The values that a model can take, which may be far more than it searches.

    Args:
        above: A lower bound that is itself excluded.
        at_least: A lower bound that is included.
        under: An upper bound that is excluded.
        at_most: An upper bound that is included.
        choices: The texts that are allowed, in place of numbers or beside them.
    """

    above: float | None = None
    at_least: float | None = None
    under: float | None = None
    at_most: float | None = None
    choices: Collection[str] = ()

    def check(self, value: Any) -> None:
        bounds = {key: getattr(self, key) for key in _HOLDS if getattr(self, key) is not None}
        if self.choices and (isinstance(value, str) or not bounds):
            if value not in self.choices:
                raise unknown("choice", str(value), self.choices)
        elif value is not None and not (
            isinstance(value, Real) and all(_HOLDS[key](value, bounds[key]) for key in bounds)
        ):
            words = " and ".join(f"{key.replace('_', ' ')} {bounds[key]:g}" for key in bounds)
            shown = f"{value:g}" if isinstance(value, float) else repr(value)
            raise InputError(f"it must be {words}, and {shown} is not.")


POSITIVE = Limit(above=0)
NOT_NEGATIVE = Limit(at_least=0)
UNDER_ONE = Limit(at_least=0, under=1)
