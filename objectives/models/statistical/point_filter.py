"""One point's fitted filter, in the small form that a model keeps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from objectives.models.statistical.state_space import Belief, Drifts, Readings, run_filter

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
        start, gaps = Belief(np.zeros(len(prior)), prior), np.diff(readings.days, prepend=readings.days[0])
        _, end = run_filter(start, drifts, variances, observed, gaps, readings.values, tolerance)
        root = root_of(end.covariance)
        if most_ways:
            root = _main_ways(root, observed, len(priors), most_ways)
        return cls(end.mean, root, variances, np.array(end.surprise), np.array(readings.days[-1]))

    def follow(
        self, readings: Readings, drifts: Drifts, tolerance: float, known: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The weights and the drifts' states, once each number in `known` of the readings is seen."""
        weights, last = np.split(self.state, [-len(drifts.memories)])
        ways, of_drifts = np.split(self.root.astype(float), [len(weights)])
        count = ways.shape[1]
        joint = np.vstack([np.eye(count), of_drifts])
        start = Belief(np.append(np.zeros(count), last), joint @ joint.T, self.surprise.item())
        observed = np.hstack([readings.terms @ ways, readings.gains[:, drifts.owners]])
        gaps, left = np.diff(readings.days, prepend=self.last_day), readings.values - readings.terms @ weights
        states = run_filter(start, drifts, self.variances, observed, gaps, left, tolerance)[0][known]
        return weights + states[:, :count] @ ways.T, states[:, count:]


def root_of(covariance: np.ndarray) -> np.ndarray:
    strengths, directions = np.linalg.eigh(covariance)
    return directions * np.sqrt(np.maximum(strengths, 0))


def _main_ways(root: np.ndarray, observed: np.ndarray, terms: int, count: int) -> np.ndarray:
    """The part of a covariance that matters most to a prediction."""
    effects = observed[:, :terms] @ root[:terms]
    matter = effects.T @ effects / len(effects) + NEW_LOADS_SHARE * root[:terms].T @ root[:terms]
    matter += root[terms:].T @ root[terms:]
    return (root @ np.linalg.eigh(matter)[1][:, -count:]).astype(np.float32)
