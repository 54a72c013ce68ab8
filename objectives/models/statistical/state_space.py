"""A Bayesian regression whose errors have a memory, for one point's irregular readings.

reading = terms · weights + drifts + noise. Each drift is an Ornstein-Uhlenbeck process. The
weights and drifts together are the state of a Kalman filter.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import blas, lapack

DRIFT_DAYS = np.array([10.0, 60.0, 1000.0])
MOST_READINGS = 500
"""The variances are estimated from at most this many readings, since the cost is cubic."""
ITERATIONS = 12
# Variances are shares of the readings' own.
FIRST_GROUP_VARIANCE, FIRST_ERROR_VARIANCE = 0.05, 0.004
VARIANCE_RANGE = (1e-7, 100)
LEAST_DIVISOR = 1e-12


def estimate_variances(
    groups: Sequence[np.ndarray], days: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """The prior variance of each group's weights, then of each drift, then of the noise.

    They maximise the marginal likelihood, by MacKay's fixed-point update. A group that explains
    nothing shrinks away, so each point finds its own terms.
    """
    kept = np.unique(np.linspace(0, len(days) - 1, MOST_READINGS).round().astype(int))
    days, values, count = days[kept], values[kept], len(kept)
    apart = np.abs(days[:, None] - days)
    kernels = [group[kept] @ group[kept].T for group in groups]
    kernels += [*(np.exp(-apart / memory) for memory in DRIFT_DAYS), np.eye(count)]
    flat = np.reshape(kernels, (len(kernels), -1))
    variances = np.array(
        [FIRST_GROUP_VARIANCE] * len(groups) + [FIRST_ERROR_VARIANCE] * (len(DRIFT_DAYS) + 1)
    )
    for _ in range(ITERATIONS):
        # The added 1 is the prior variance of the intercept.
        factor, _ = lapack.dpotrf((variances @ flat).reshape(count, count) + 1)
        triangle, _ = lapack.dpotri(factor)
        precision = triangle + np.triu(triangle, 1).T
        weighted = precision @ values
        seen, expected = flat @ np.outer(weighted, weighted).ravel(), flat @ precision.ravel()
        variances = np.clip(variances * seen / np.maximum(expected, LEAST_DIVISOR), *VARIANCE_RANGE)
    return variances


def run_filter(
    mean: np.ndarray,
    covariance: np.ndarray,
    variances: np.ndarray,
    terms: np.ndarray,
    gaps: np.ndarray,
    values: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The state before the first reading and after each one, and the last covariance.

    `variances` are those of the drifts and the noise. `gaps` are the days since the reading
    before. The drifts are the last entries of the state.
    """
    drifts = slice(-len(DRIFT_DAYS), None)
    diagonal = np.arange(len(mean))[drifts]
    covariance = np.array(covariance, order="F")
    means = np.tile(mean, (len(values) + 1, 1))
    observed = np.hstack([terms, np.ones((len(values), len(DRIFT_DAYS)))])
    for index, keep in enumerate(np.exp(-gaps[:, None] / DRIFT_DAYS)):
        mean = means[index].copy()
        mean[drifts] *= keep
        covariance[drifts] *= keep[:, None]
        covariance[:, drifts] *= keep
        covariance[diagonal, diagonal] += variances[:-1] * (1 - keep**2)
        shared = covariance @ observed[index]
        variance = observed[index] @ shared + variances[-1]
        means[index + 1] = mean + shared * (values[index] - observed[index] @ mean) / variance
        covariance = blas.dger(-1 / variance, shared, shared, a=covariance, overwrite_a=True)
    return means, covariance
