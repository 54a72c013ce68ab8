"""The last reading: what any model must beat."""

import numpy as np

from objectives.features.latest_readings import latest
from objectives.model import Model, OnEpoch, State
from objectives.record import Record


class Persistence(Model):
    """With `history = false`, the last reading it may know is the last one fitted."""

    is_naive = True

    def fit(self, record: Record, on_epoch: OnEpoch | None = None) -> None:
        self.last_fitted = latest(record.readings)[0][-1]

    def predict(self, record: Record, origins: np.ndarray) -> np.ndarray:
        last = np.tile(self.last_fitted, (len(origins), 1))
        if self.setup.history:
            known = latest(record.readings)[0][origins]
            last = np.where(np.isnan(known), last, known)
        return np.repeat(last[:, None], self.setup.horizon, axis=1)

    def state(self) -> State:
        return {"last_fitted": self.last_fitted}

    def restore(self, state: State) -> None:
        self.last_fitted = state["last_fitted"]

    @property
    def inputs(self) -> str:
        return "the last reading" if self.setup.history else "the last fitted reading"

    @property
    def works_from_loads(self) -> bool:
        return False
