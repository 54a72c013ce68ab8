"""A dam's model in which some points have a simple model of their own."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from objectives.model import Model, OnEpoch, State, nest, unnest
from objectives.pictures import Picture
from objectives.record import Record

OWN_MODEL = "dlm"
"""Untuned. It shrinks away the terms that few readings cannot support."""


class Assembly(Model):
    """Each part is fitted apart, on its own periods. A point in both takes its own model.

    Args:
        searched: The model that the search chose.
        searched_points: The points that it was fitted on.
        own: Each other point's model.
    """

    def __init__(
        self, searched: Model, searched_points: Sequence[str], own: Mapping[str, Model]
    ) -> None:
        super().__init__(searched.params, searched.setup)
        self.searched, self.searched_points, self.own = searched, tuple(searched_points), dict(own)

    def fit(self, record: Record, on_epoch: OnEpoch | None = None) -> None:
        for model, points in self._parts():
            model.fit(record.only(points))

    def predict(self, record: Record, origins: np.ndarray) -> np.ndarray:
        predicted = np.empty((len(origins), self.setup.horizon, len(record.roles.points)))
        for model, points in self._parts():
            places = [record.roles.points.index(point) for point in points]
            predicted[..., places] = model.predict(record.only(points), origins)
        return predicted

    def state(self) -> State:
        parts = (nest(str(place), model.state()) for place, (model, _) in enumerate(self._parts()))
        return {name: array for part in parts for name, array in part.items()}

    def restore(self, state: State) -> None:
        for place, (model, _) in enumerate(self._parts()):
            model.restore(unnest(str(place), state))

    @property
    def inputs(self) -> str:
        return self.searched.inputs

    @property
    def works_from_loads(self) -> bool:
        return self.searched.works_from_loads

    @property
    def is_naive(self) -> bool:  # type: ignore[override]
        return self.searched.is_naive

    @property
    def member_names(self) -> list[str]:
        return self.searched.member_names

    def pictures(self, record: Record, origins: np.ndarray) -> list[Picture]:
        return self.searched.pictures(record.only(self.searched_points), origins)

    def _parts(self) -> Iterator[tuple[Model, tuple[str, ...]]]:
        yield self.searched, self.searched_points
        yield from ((model, (point,)) for point, model in self.own.items())
