"""A Bayesian regression whose errors have a memory, for one point's irregular readings.

reading = terms · weights + drifts + noise. The weights and drifts together are the state of a
Kalman filter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag, lapack

VARIANCE_RANGE = (1e-7, 100)
"""Variances are shares of the readings' own."""
FIRST_ERROR_VARIANCE = 0.004
LEAST_DIVISOR = 1e-12
LASTING_DAYS = 1000


@dataclass(frozen=True)
class Readings:
    """Of one point. The first axis is the reading."""

    days: np.ndarray
    values: np.ndarray
    terms: np.ndarray
    """The first is 1, for the intercept."""
    gains: np.ndarray
    """What each drift is multiplied by."""


@dataclass(frozen=True)
class Drift:
    """An Ornstein-Uhlenbeck process of unit variance, which forgets over `days`.

    With `velocity_days` it is driven by a velocity that fades over those, and so is smooth. That is
    the difference of two such processes with one noise, which keeps the transition diagonal.
    """

    days: float
    velocity_days: float | None = None

    @cached_property
    def memories(self) -> np.ndarray:
        return np.array([self.velocity_days, self.days] if self.velocity_days else [self.days])

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of its states, whose sum is the drift."""
        rates, signs = 1 / self.memories, (-1.0) ** np.arange(len(self.memories))
        unscaled = np.outer(signs, signs) / np.add.outer(rates, rates)
        return unscaled / unscaled.sum()

    def correlation(self, apart: np.ndarray) -> np.ndarray:
        return np.exp(-apart[..., None] / self.memories) @ self.covariance.sum(axis=1)


@dataclass(frozen=True)
class Drifts:
    """Arrays are [state]. The first drift is the one that takes up a step."""

    each: Sequence[Drift]

    @cached_property
    def memories(self) -> np.ndarray:
        return np.concatenate([drift.memories for drift in self.each])

    @cached_property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.each)), [len(drift.memories) for drift in self.each])

    @cached_property
    def lasting(self) -> np.ndarray:
        return np.array([drift.days >= LASTING_DAYS for drift in self.each])[self.owners]

    def covariance(self, variances: np.ndarray) -> np.ndarray:
        return variances[self.owners] * self._unit_covariance

    @cached_property
    def _unit_covariance(self) -> np.ndarray:
        return block_diag(*(drift.covariance for drift in self.each))


@dataclass(frozen=True)
class Estimation:
    """Of the variances that maximise the marginal likelihood, by MacKay's fixed-point update.

    A group that explains nothing shrinks away, so each point finds its own terms.
    """

    most_readings: int
    """The cost is cubic in them."""
    rounds: int
    first_group_variance: float

    def variances(
        self, readings: Readings, groups: np.ndarray, drifts: Drifts
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each term's prior variance, and the variances of the drifts and the noise.

        `groups` numbers the terms after the intercept. Those of one number share a variance.
        """
        evenly = np.linspace(0, len(readings.days) - 1, self.most_readings)
        kept = np.unique(evenly.round().astype(int))
        days, values, count = readings.days[kept], readings.values[kept], len(kept)
        terms, gains = readings.terms[kept, 1:], readings.gains[kept]
        apart, every_gap = _packed(np.abs(days[:, None] - days)), np.arange(np.ptp(days) + 1)
        apart, group_count = apart.astype(int), groups.max() + 1
        kernels = np.empty((group_count + len(drifts.each) + 1, len(apart)))
        of_groups, of_errors = np.split(kernels, [group_count])
        for group in range(group_count):
            of_groups[group] = _squared(terms[:, groups == group])
        for place, drift in enumerate(drifts.each):
            of_errors[place] = drift.correlation(every_gap)[apart] * _squared(gains[:, [place]])
        of_errors[-1] = _packed(np.eye(count))
        repeats = 2 - of_errors[-1]  # An entry off the diagonal stands for two.
        priors = np.full(group_count, self.first_group_variance)
        errors = np.full(len(of_errors), FIRST_ERROR_VARIANCE)
        for _ in range(self.rounds):
            # The added 1 is the prior variance of the intercept.
            factor = lapack.dpftrf(count, np.append(priors, errors) @ kernels + 1)[0]
            weighted = lapack.dpftrs(count, factor, values[:, None])[0]
            expected = kernels @ (repeats * lapack.dpftri(count, factor)[0])
            seen = np.bincount(groups, (weighted.ravel() @ terms) ** 2)
            priors = _updated(priors, seen, expected[:group_count])
            seen = of_errors @ (repeats * _squared(weighted))
            errors = _updated(errors, seen, expected[group_count:])
        return np.append(1, priors[groups]), errors


def _packed(symmetric: np.ndarray) -> np.ndarray:
    """One half, in LAPACK's rectangular full packed form. That halves the work on it."""
    return lapack.dtrttf(symmetric.T)[0]


def _squared(columns: np.ndarray) -> np.ndarray:
    """`columns @ columns.T`, packed."""
    count, width = columns.shape
    empty = np.zeros(count * (count + 1) // 2)
    return lapack.dsfrk(count, width, 1.0, columns, 1.0, empty, overwrite_c=True)


def _updated(variances: np.ndarray, seen: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.clip(variances * seen / np.maximum(expected, LEAST_DIVISOR), *VARIANCE_RANGE)
