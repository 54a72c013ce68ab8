"""The view from the loads alone. A blend's predictions are dear, so each is made once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from objectives.monitoring.check_bands import CheckBands
from objectives.monitoring.components import from_loads, without_water
from objectives.monitoring.undone_steps import UndoneStep, undone_steps
from objectives.record import Record
from objectives.screening.faults import offsets


@dataclass(frozen=True)
class LoadView:
    """Arrays are [day, point] for `rows`."""

    bands: CheckBands
    record: Record
    rows: range
    """They begin no later than the end of any point's fit."""

    @cached_property
    def predicted(self) -> np.ndarray:
        return self._as_fitted + self.taken_back[self.rows]

    @cached_property
    def undone(self) -> dict[str, UndoneStep]:
        model, widths = self.bands.model, self.bands.from_loads()
        found = undone_steps(model, self.record, self.rows, self._as_fitted, widths)
        return {step.point: step for step in found}

    @cached_property
    def taken_back(self) -> np.ndarray:
        """For all rows of the record: what the undone steps add to the model's offsets."""
        return offsets([step.taken_back(self.record) for step in self.undone.values()], self.record)

    def components(self) -> dict[str, np.ndarray]:
        """They add up to the prediction.

        `temperature` is what the thermometers and the season add to `time`. `water` is what the
        levels and the rain add to both, so it takes any interaction.
        """
        dry = without_water(self.bands.model, self.record, self.rows)
        time = self.bands.time_effect(self.rows)
        return {
            "water": self._as_fitted - dry,
            "temperature": dry - time,
            "time": time + self.taken_back[self.rows],
        }

    @cached_property
    def _as_fitted(self) -> np.ndarray:
        return from_loads(self.bands.model, self.record, self.rows)
