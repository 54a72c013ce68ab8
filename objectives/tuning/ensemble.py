"""The ending of `auto`: many good trials averaged, point by point."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from objectives.model import Params
from objectives.tuning.validation import Errors, Validation
from objectives.tuning.weighing import choose_weights

MOST_A_POINT, MOST_IN_ALL = 8, 16
MOST_A_POINT_FROM_LOADS, MOST_FROM_LOADS = 5, 8
DEFAULT_ORIGINS = 100
"""The default counts as 1 + this / n trials, where n origins had a reading to forecast."""


@dataclass(frozen=True)
class Candidate:
    trial: int
    family: str
    params: Params
    packed_errors: bytes
    is_default: bool


class Ensemble:
    """Weights are [candidate, point]."""

    def __init__(self, validation: Validation, candidates: Sequence[Candidate]) -> None:
        self.validation, self.candidates = validation, candidates
        whole, *apart, self._from_loads = np.stack([*map(self._log_maes, self._errors())], axis=1)
        self.weights, *self._weights_apart = (
            choose_weights(each, self._priors, MOST_A_POINT, MOST_IN_ALL)
            for each in (whole, *apart)
        )

    @cached_property
    def load_weights(self) -> np.ndarray:
        """For a check, which hides every reading. All zero if no candidate can do without."""
        if not self.validation.task.settings.history:
            return self.weights
        able = ~np.isinf(self._from_loads).all(axis=1)
        weights = np.zeros(self.weights.shape)
        if able.any():
            limits = MOST_A_POINT_FROM_LOADS, MOST_FROM_LOADS
            weights[able] = choose_weights(self._from_loads[able], self._priors[able], *limits)
        return weights

    @cached_property
    def unflattered_errors(self) -> list[np.ndarray]:
        """Like `Errors.usual`. Each block of days has the weights that the other blocks choose."""
        spans = self.validation.spans
        total = [np.zeros((len(span), self.weights.shape[1])) for span in spans]
        for place, errors in enumerate(self._errors()):
            for block, weights in zip(self._blocks, self._weights_apart, strict=True):
                for span, own, summed in zip(spans, errors.usual, total, strict=True):
                    inside = np.isin(span, block)
                    summed[inside] += weights[place] * own[inside]
        return total

    def _errors(self) -> Iterator[Errors]:
        """One at a time, since all together can fill the memory."""
        return (self.validation.unpack(each.packed_errors) for each in self.candidates)

    def _log_maes(self, errors: Errors) -> np.ndarray:
        """[kind, point]: on all days, without each block, and from the loads."""
        measure, pairs = (
            self.validation.log_maes,
            [*zip(self.validation.spans, errors.usual, strict=True)],
        )
        whole = measure(errors.usual)
        apart = [
            measure([own[~np.isin(span, block)] for span, own in pairs]) for block in self._blocks
        ]
        blind = measure(errors.from_loads) if errors.from_loads else np.full(len(whole), np.inf)
        return np.array([whole, *apart, blind])

    @cached_property
    def _blocks(self) -> list[range]:
        """The periods, or the halves of a single one."""
        periods = self.validation.periods
        half = len(periods[0]) // 2
        return periods if len(periods) > 1 else [periods[0][:half], periods[0][half:]]

    @cached_property
    def _priors(self) -> np.ndarray:
        task, scored = self.validation.task, self.validation.reaches[0]
        read = ~np.isnan(task.tuning_record.readings[scored])
        origins = np.logical_or.reduceat(read, range(0, len(read), task.settings.horizon)).sum(
            axis=0
        )
        is_default = np.array([each.is_default for each in self.candidates])
        return 1 + is_default[:, None] * DEFAULT_ORIGINS / origins
