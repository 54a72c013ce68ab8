"""The ending of `auto`: many good and different trials averaged, point by point."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from objectives.model import Params
from objectives.tuning.validation import Errors, Validation
from objectives.tuning.weighing import (
    FROM_LOADS,
    WITH_HISTORY,
    Rule,
    cautious_gaps,
    choose_weights,
    novelty,
)

DEFAULT_MODEL = "dlm"
MOST_COMPARED = 300
"""The errors of a point by which trials are told apart."""


@dataclass(frozen=True)
class Candidate:
    trial: int
    family: str
    params: Params
    packed_errors: bytes
    is_default: bool


class Ensemble:
    """Weights are [candidate, point].

    Args:
        validation: The periods of the candidates' errors.
        candidates: The best first.
    """

    def __init__(self, validation: Validation, candidates: Sequence[Candidate]) -> None:
        self.validation, self.candidates = validation, candidates

    @cached_property
    def weights(self) -> np.ndarray:
        return self._usual.weights()

    @cached_property
    def load_weights(self) -> np.ndarray:
        """For a check, which hides every reading. All zero if no candidate can do without."""
        if not self.validation.task.settings.history:
            return self.weights
        able = [errors.from_loads is not None for errors in self._errors()]
        weights = np.zeros(self.weights.shape)
        if any(able):
            errors = (each.from_loads for each in self._errors() if each.from_loads)
            candidates = list(compress(self.candidates, able))
            evidence = _Evidence.of(self.validation, candidates, errors, blind=True)
            weights[able] = evidence.weights()
        return weights

    @cached_property
    def unflattered_errors(self) -> list[np.ndarray]:
        """Like `Errors.usual`. Each block of days has the weights that the other blocks choose."""
        spans, blocks = self.validation.spans, self.validation.blocks
        chosen = [self._usual.weights(without=k) for k in range(len(blocks))]
        total = [np.zeros((len(span), self.weights.shape[1])) for span in spans]
        for place, errors in enumerate(self._errors()):
            for block, weights in zip(blocks, chosen, strict=True):
                for span, own, summed in zip(spans, errors.usual, total, strict=True):
                    inside = _inside(span, block)
                    summed[inside] += weights[place] * own[inside]
        return total

    @cached_property
    def _usual(self) -> "_Evidence":
        errors = (each.usual for each in self._errors())
        blind = not self.validation.task.settings.history
        return _Evidence.of(self.validation, self.candidates, errors, blind)

    def _errors(self) -> Iterator[Errors]:
        """One at a time, since all together can fill the memory."""
        return (self.validation.unpack(each.packed_errors) for each in self.candidates)


@dataclass(frozen=True)
class _Evidence:
    log_maes: np.ndarray
    """[candidate, block, point], over every forecast that reaches the block."""
    priors: np.ndarray
    reference: int | None
    rule: Rule

    @classmethod
    def of(
        cls,
        validation: Validation,
        candidates: Sequence[Candidate],
        errors: Iterable[list[np.ndarray]],
        blind: bool,
    ) -> "_Evidence":
        spans, rule = (
            (validation.reaches, FROM_LOADS) if blind else (validation.periods, WITH_HISTORY)
        )
        log_maes, samples = [], []
        for own in errors:
            pairs = list(zip(spans, own, strict=True))
            blocks = ([each[_inside(span, b)] for span, each in pairs] for b in validation.blocks)
            log_maes.append([validation.log_maes([np.vstack(block)]) for block in blocks])
            read = (column[~np.isnan(column)] for column in np.vstack(own).T)
            samples.append([each[:: -(-len(each) // MOST_COMPARED) or 1].copy() for each in read])
        priors = np.column_stack([novelty(np.array(point)) for point in zip(*samples, strict=True)])
        groups = [(each.family, each.is_default) for each in candidates]
        has_default = any(each.is_default for each in candidates)
        for family, is_default in set(groups):
            inside = np.array([group == (family, is_default) for group in groups])
            tuned = rule.tuned_prior if family == DEFAULT_MODEL else rule.family_prior
            priors[inside] *= (1 if is_default else tuned) / priors[inside].sum(axis=0)
        reference = groups.index((DEFAULT_MODEL, True)) if has_default else None
        return cls(np.array(log_maes), priors, reference, rule)

    def weights(self, without: int | None = None) -> np.ndarray:
        log_maes = self.log_maes if without is None else np.delete(self.log_maes, without, axis=1)
        gaps = cautious_gaps(log_maes, self.reference)
        return choose_weights(gaps, self.priors, self.rule)


def _inside(span: range, block: range) -> slice:
    return slice(max(block.start - span.start, 0), max(block.stop - span.start, 0))
