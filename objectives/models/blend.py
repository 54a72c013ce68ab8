"""A weighted mean of other models, with weights of its own for each point."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from objectives.model import Model, OnEpoch, Setup, State, nest, unnest
from objectives.models.registry import ModelRegistry, Supplied
from objectives.pictures import Picture
from objectives.record import Record

LEAST_PICTURED_WEIGHT = 0.1


class Blend(Model):
    """What the search called `auto` ends with.

    A member's `weights` are one number, or one a point. Its `load_weights` take their place when
    every reading is hidden, as in a check, where other members may do best. A member with `points`
    is fitted only on the points in those places.
    """

    defaults: ClassVar = {
        "members": [
            {"model": "dlm", "params": {}, "weights": 0.8, "load_weights": 1},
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

    def weights_of(self, record: Record, blind: bool) -> np.ndarray:
        """[member, point]. `blind` says whether every reading is hidden."""
        from_loads = blind and self.setup.history and self.works_from_loads
        shape = len(self.members), len(record.roles.points)
        return np.broadcast_to(self.load_weights if from_loads else self.weights, shape)

    def places_of(self, index: int, record: Record) -> list[int]:
        return self.params["members"][index].get("points", list(range(len(record.roles.points))))

    def part_of(self, index: int, record: Record) -> Record:
        """The record as a member sees it."""
        places = self.params["members"][index].get("points")
        return record if places is None else record.of_points(places)

    def fit(self, record: Record, on_epoch: OnEpoch | None = None) -> None:
        for index, member in enumerate(self.members):
            member.fit(self.part_of(index, record))

    def predict(self, record: Record, origins: np.ndarray) -> np.ndarray:
        total = np.zeros((len(origins), self.setup.horizon, len(record.roles.points)))
        for index, weights in enumerate(self.weights_of(record, np.isnan(record.readings).all())):
            if weights.any():
                places, part = self.places_of(index, record), self.part_of(index, record)
                total[..., places] += weights[places] * self.members[index].predict(part, origins)
        return total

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
        """Those of each model's first member, if it counts, and under its name."""
        pictures = []
        for index in sorted({self.member_names.index(name) for name in self.member_names}):
            name, weight = self.member_names[index], self.weights[index].mean()
            if weight >= LEAST_PICTURED_WEIGHT:
                whose = f"Of the member {name} alone, whose mean weight is {weight:.0%}."
                pictures += [
                    replace(each, title=f"{name}: {each.title}", caption=f"{whose} {each.caption}")
                    for each in self.members[index].pictures(self.part_of(index, record), origins)
                ]
        return pictures
