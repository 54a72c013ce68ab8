"""What a study searches, as plain data to store with it."""

import json
from collections.abc import Mapping
from typing import Any, Self

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
    distribution_to_json,
)
from pydantic import BaseModel

from objectives.model import Params, Space
from objectives.tuning.validation import Score

FIRST_REVISION = 1


class SearchDefinition(BaseModel, frozen=True):
    """An objective built on this goes on as it began, whatever defaults a later release has.

    In `auto`'s, each parameter's name starts with its family's. Release 0.1.0 stored only `space`:
    what is None is worked out again from the model and the study's ranges.
    """

    space: dict[str, dict[str, Any]]
    """The attributes of each searched parameter's Optuna distribution."""
    fixed: Params | None = None
    defaults: Params | None = None
    first_guess: Params | None = None
    revisions: dict[str, int] = {}
    """Each model's `revision`, by its name."""
    score: Score = "pooled"

    def distributions(self) -> Space:
        return {name: _distribution(attributes) for name, attributes in self.space.items()}

    def of_family(self, family: str) -> Self:
        """One family's part of `auto`'s."""
        parts = {
            key: part
            for key, part in self
            if key not in ("revisions", "score") and part is not None
        }
        return self.model_copy(update={key: unprefixed(family, parts[key]) for key in parts})


def describe_space(space: Space) -> dict[str, dict[str, Any]]:
    return {key: json.loads(distribution_to_json(space[key]))["attributes"] for key in space}


def prefixed(family: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{family}.{name}": value for name, value in values.items()}


def unprefixed(family: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """A family's name may hold dots, as `boost.py:Boost` does. A parameter's never does."""
    split = ((key.rpartition("."), value) for key, value in values.items())
    return {name: value for (owner, _, name), value in split if owner == family}


def _distribution(attributes: dict[str, Any]) -> BaseDistribution:
    if "choices" in attributes:
        return CategoricalDistribution(**attributes)
    is_whole = all(type(attributes[key]) is int for key in ("low", "high", "step"))
    return (IntDistribution if is_whole else FloatDistribution)(**attributes)
