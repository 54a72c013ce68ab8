"""A weighted mean of other models, with weights of its own for each point."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from objectives.model import Model, OnEpoch, Setup, State, nest, unnest
from objectives.models.registry import ModelRegistry, Supplied
from objectives.pictures import Picture
from objectives.record import Record

SHARES = 5
"""Weights come in fifths: a short validation period cannot support finer ones."""


class Blend(Model):
    """What the search called `auto` ends with.

    A member's `weights` are one number, or one a point. Its `load_weights` take their place when
    every reading is hidden, as in a check, where other members may do best.
    """

    defaults: ClassVar = {
        "members": [
            {"model": "kalman", "params": {}, "weights": 0.8, "load_weights": 1},
            {"model": "hst", "params": {}, "weights": 0.2, "load_weights": 0},
        ]
    }

    def __init__(self, params: Mapping[str, Any], setup: Setup, models: Supplied = None) -> None:
        super().__init__(params, setup)
        members = self.params["members"]
        registry = ModelRegistry.of(models)
        self.members = [registry.build(each["model"], each["params"], setup) for each in members]
        # In full, so that a saved blend stays the same when a later release changes a default.
        self.params["members"] = [
            each | {"params": member.params}
            for each, member in zip(members, self.members, strict=True)
        ]
        self.weights, self.load_weights = (
            np.array([np.atleast_1d(each[key]) for each in members], float)
            for key in ("weights", "load_weights")
        )

    def fit(self, record: Record, on_epoch: OnEpoch | None = None) -> None:
        for member in self.members:
            member.fit(record)

    def predict(self, record: Record, origins: np.ndarray) -> np.ndarray:
        from_loads = self.setup.history and np.isnan(record.readings).all()
        weights = self.load_weights if from_loads and self.works_from_loads else self.weights
        parts = [
            weight * member.predict(record, origins)
            for weight, member in zip(weights, self.members, strict=True)
            if weight.any()
        ]
        return np.sum(parts, axis=0)

    def state(self) -> State:
        parts = (nest(str(index), member.state()) for index, member in enumerate(self.members))
        return {name: array for part in parts for name, array in part.items()}

    def restore(self, state: State) -> None:
        for index, member in enumerate(self.members):
            member.restore(unnest(str(index), state))

    @property
    def inputs(self) -> str:
        return max((member.inputs for member in self.members), key=len)

    @property
    def works_from_loads(self) -> bool:
        return bool(self.load_weights.any())

    @property
    def member_names(self) -> list[str]:
        return [each["model"] for each in self.params["members"]]

    def pictures(self, record: Record, origins: np.ndarray) -> list[Picture]:
        return [picture for member in self.members for picture in member.pictures(record, origins)]


def choose_weights(errors: np.ndarray) -> np.ndarray:
    """[candidate, point] from errors [candidate, day, point], which are NaN without a reading.

    Each share goes to the candidate that most lowers the squared error of the shares so far.
    """
    errors = np.nan_to_num(errors)
    points = np.arange(errors.shape[2])
    shares, total = np.zeros((len(errors), len(points))), np.zeros(errors.shape[1:])
    for _ in range(SHARES):
        chosen = ((total + errors) ** 2).sum(axis=1).argmin(axis=0)
        shares[chosen, points] += 1
        total += errors[chosen, :, points].T
    return shares / SHARES
