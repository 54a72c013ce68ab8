"""The Kalman filter of `state_space`, run on a block of readings at a time.

The weights do not move and the drifts only fade, so the joint covariance of a block's readings is
one matrix product. Its Cholesky factor gives the same innovations as one update a reading.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from objectives.model import DivergedError
from objectives.models.statistical.state_space import Drifts

BLOCK = 64
MOST_MEMORIES = 300
"""A block spans no more than this many of the shortest memory, so that no factor overflows."""
LARGEST_STEP = 1000
"""Any step is followed in full with this deviation, and a larger one would round the noise away."""


@dataclass(frozen=True)
class Belief:
    """The filter after a reading. The drifts' states are the last entries."""

    mean: np.ndarray
    covariance: np.ndarray
    surprise: float = 0.0
    """The reading's error, if it was beyond the tolerance."""


def run_filter(
    start: Belief,
    drifts: Drifts,
    variances: np.ndarray,
    observed: np.ndarray,
    gaps: np.ndarray,
    values: np.ndarray,
    tolerance: float,
) -> tuple[np.ndarray, Belief]:
    """The mean before the first reading and after each one, and the last belief.

    `variances` are those of the drifts and the noise. `observed` is [reading, state], and `gaps`
    are the days since the reading before. A reading more than `tolerance` standard deviations off
    counts as if it were at that limit (Huber). A second one on the same side is taken as a step.
    """
    first, days = len(start.mean) - len(drifts.memories), np.cumsum(gaps)
    steady, surprise = drifts.covariance(variances[:-1]), start.surprise
    # What differs from the drifts' steady covariance fades with them. Only its lower half is kept.
    unsteady = np.array(start.covariance, order="F")
    unsteady[first:, first:] -= steady
    means = np.empty((len(values) + 1, len(start.mean)))
    means[0], begin = start.mean, 0

    def fade(keep: np.ndarray) -> None:
        unsteady[first:] *= keep[:, None]
        unsteady[first:, first:] *= keep

    while begin < len(values):
        reach = np.searchsorted(days, days[begin] + MOST_MEMORIES * drifts.memories.min(), "right")
        block = slice(begin, min(begin + BLOCK, int(reach)))
        mean, kept = means[begin].copy(), np.exp(-gaps[begin] / drifts.memories)
        mean[first:] *= kept
        fade(kept)
        # Until they are faded again below, the drifts are in units of the block's first day.
        keeps = np.exp((days[begin] - days[block, None]) / drifts.memories)
        seen = observed[block].copy()
        seen[:, first:] *= keeps
        shared = blas.dsymm(1.0, unsteady, seen.T, lower=True).T
        shared[:, first:] += observed[block, first:] @ steady / keeps
        steps = _Steps(seen[:, first], shared[:, first], keeps[:, 0])
        factor, innovations, surprise = _innovations(
            seen @ shared.T, variances[-1], values[block] - seen @ mean, tolerance, surprise, steps
        )
        gains = blas.dtrsm(1.0, factor, shared.T, side=1, lower=True, trans_a=True).T
        after = means[begin + 1 : block.stop + 1]
        np.add(mean, np.cumsum(gains * innovations[:, None], axis=0), out=after)
        after[:, first:] *= keeps
        unsteady[first, first] += steps.variance
        fade(keeps[-1])
        gains[:, first:] *= keeps[-1]
        blas.dsyrk(-1.0, gains.T, beta=1.0, c=unsteady, lower=True, overwrite_c=True)
        begin = block.stop
    covariance = np.tril(unsteady) + np.tril(unsteady, -1).T
    covariance[first:, first:] += steady
    return means, Belief(means[-1].copy(), covariance, surprise)


@dataclass
class _Steps:
    """The first drift within a block, which takes up a step. Arrays are [reading]."""

    seen: np.ndarray
    shared: np.ndarray
    keeps: np.ndarray
    variance: float = 0.0

    def allow(self, index: int, size: float, covariance: np.ndarray) -> None:
        added, seen = (min(abs(size), LARGEST_STEP) / self.keeps[index]) ** 2, self.seen[index:]
        self.variance += added
        self.shared[index:] += added * seen
        covariance[index:, index:] += added * np.outer(seen, seen)


def _innovations(
    covariance: np.ndarray,
    noise: float,
    errors: np.ndarray,
    tolerance: float,
    surprise: float,
    steps: _Steps,
) -> tuple[np.ndarray, np.ndarray, float]:
    """The Cholesky factor of the readings' covariance, whose lower half is given, each reading's
    error in standard deviations, and the last one's surprise.

    A reading beyond the tolerance adds to the covariance, which is then factored again.
    """
    covariance.flat[:: len(errors) + 1] += noise
    done = 0
    while True:
        factor, failure = lapack.dpotrf(covariance, lower=True)
        if failure:
            raise DivergedError("the filter has lost its precision")
        innovations = blas.dtrsv(factor, errors, lower=True)
        beyond = np.flatnonzero(np.abs(innovations[done:]) > tolerance)
        if not len(beyond):
            return factor, innovations, surprise if done == len(errors) else 0.0
        index = done + int(beyond[0])
        deviation = factor[index, index]
        error = innovations[index] * deviation
        if index == done and surprise * error > 0:
            steps.allow(index, error, covariance)
            surprise = 0.0
        else:
            covariance[index, index] += deviation**2 * (abs(innovations[index]) / tolerance - 1)
            surprise = error
        done = index + 1
