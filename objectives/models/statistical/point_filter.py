"""One point's fitted filter, in the small form that a model keeps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag, lapack

from objectives.models.statistical.kalman_filter import Belief, run_filter
from objectives.models.statistical.state_space import Drifts, Readings

MOST_SAMPLES = 400
NEW_LOADS_SHARE = 0.01
"""In ranking the ways that the weights can move, loads unlike the fitted ones count this much."""


@dataclass(frozen=True)
class PointFilter:
    """As of its last fitted reading."""

    state: np.ndarray
    """The terms' weights, and then the drifts' states."""
    root: np.ndarray
    """[state, way]: the covariance is this times its transpose."""
    variances: np.ndarray
    """Of the drifts and the noise."""
    surprise: np.ndarray
    last_day: np.ndarray

    @classmethod
    def fit(
        cls,
        readings: Readings,
        drifts: Drifts,
        priors: np.ndarray,
        variances: np.ndarray,
        tolerance: float,
        most_ways: int | None,
    ) -> PointFilter:
        prior = block_diag(np.diag(priors), drifts.covariance(variances[:-1]))
        observed = np.hstack([readings.terms, readings.gains[:, drifts.owners]])
        start, gaps = (
            Belief(np.zeros(len(prior)), prior),
            np.diff(readings.days, prepend=readings.days[0]),
        )
        _, end = run_filter(start, drifts, variances, observed, gaps, readings.values, tolerance)
        root = root_of(end.covariance)
        if most_ways:
            root = _main_ways(root, readings.terms, most_ways)
        return cls(end.mean, root, variances, np.array(end.surprise), np.array(readings.days[-1]))

    def follow(
        self, readings: Readings, drifts: Drifts, tolerance: float, known: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The weights and the drifts' states, after each `known` number of the readings."""
        weights, last = np.split(self.state, [-len(drifts.memories)])
        ways, of_drifts = np.split(self.root.astype(float), [len(weights)])
        count = ways.shape[1]
        joint = np.vstack([np.eye(count), of_drifts])
        start = Belief(np.append(np.zeros(count), last), joint @ joint.T, self.surprise.item())
        observed = np.hstack([readings.terms @ ways, readings.gains[:, drifts.owners]])
        gaps, left = (
            np.diff(readings.days, prepend=self.last_day),
            readings.values - readings.terms @ weights,
        )
        states = run_filter(start, drifts, self.variances, observed, gaps, left, tolerance)[0][
            known
        ]
        return weights + states[:, :count] @ ways.T, states[:, count:]


def root_of(covariance: np.ndarray) -> np.ndarray:
    """By Cholesky's method with pivots, which also takes a singular matrix."""
    factor, pivots, rank, _ = lapack.dpstrf(covariance, lower=True)
    return np.tril(factor)[np.argsort(pivots), :rank]


def _main_ways(root: np.ndarray, terms: np.ndarray, count: int) -> np.ndarray:
    """The part of a covariance that matters most to a prediction, by subspace iteration."""
    weights, drifts = np.split(root, [terms.shape[1]])
    effects = terms[:: -(-len(terms) // MOST_SAMPLES)] @ weights
    matter = effects.T @ effects / len(effects) + NEW_LOADS_SHARE * weights.T @ weights
    matter += drifts.T @ drifts
    ways = np.random.default_rng(0).normal(size=(len(matter), count))
    for _ in range(2):
        ways = np.linalg.qr(matter @ ways)[0]
    return (root @ ways).astype(np.float32)
