"""A small Gaussian process, fitted afresh for every trial so that it needs no stored state."""

import math

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import erfcx, ndtr

FIT_STEPS = 10
FIT_TOLERANCE = 1e-3
JITTER = 1e-7
"""Added to the covariance's diagonal, as a share of it, so that it always factorizes."""
LEAST_SPREAD, LEAST_VARIANCE = 1e-9, 1e-12
LARGEST_Z = 1e4

# Normal priors on the logarithms of the hyperparameters.
USUAL_LENGTH = 0.8
"""Times the root of the number of parameters, since distances grow with that."""
LENGTH_DEVIATION = 0.7
VARIANCE_MEANS, VARIANCE_DEVIATIONS = (0.0, -1.0, -3.5), (1.0, 2.0, 3.0)
"""Of the signal, the trend and the noise."""
PRIOR_REACH = 4
"""The fit stays within so many deviations of each prior's mean."""


def _kernel(left: np.ndarray, right: np.ndarray, signal: float) -> tuple[np.ndarray, np.ndarray]:
    """Matérn 5/2 between rows already divided by their length scales, and its derivative with
    respect to the squared distance."""
    r = math.sqrt(5) * cdist(left, right)
    decay = signal * np.exp(-r)
    return (1 + r + r * r / 3) * decay, -5 / 6 * (1 + r) * decay


def _quadratic_kernel(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The covariance of a random quadratic, which carries a trend beyond the points seen."""
    return (1 + left @ right.T / left.shape[1]) ** 2


class Surrogate:
    """Predicts standardized losses.

    Args:
        points: One row for each trial.
        losses: Theirs, standardized.
        owners: For each column, the index of its parameter. Its columns share a length scale.
    """

    def __init__(self, points: np.ndarray, losses: np.ndarray, owners: np.ndarray) -> None:
        self._centre = points.mean(axis=0)
        self._unit = max(math.sqrt(points.var(axis=0).mean()), LEAST_SPREAD)
        self._points, self._owners = (points - self._centre) / self._unit, owners
        self._losses = losses
        self._quadratic = _quadratic_kernel(self._points, self._points)
        count = owners.max() + 1
        usual_length = math.log(USUAL_LENGTH * math.sqrt(count))
        self._prior = np.r_[np.full(count, usual_length), VARIANCE_MEANS]
        self._deviations = np.r_[np.full(count, LENGTH_DEVIATION), VARIANCE_DEVIATIONS]
        start = np.zeros_like(self._prior)
        fitted = minimize(
            self._misfit,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=[(-PRIOR_REACH, PRIOR_REACH)] * len(start),
            options={"maxfun": FIT_STEPS, "ftol": FIT_TOLERANCE},
        )
        self._lengths, self._signal, self._trend, self.noise = self._unpack(fitted.x)
        self._condition()

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation of the loss, without its noise."""
        points = (points - self._centre) / self._unit
        cross = self._covariance(points)
        explained = solve_triangular(self._factor, cross.T, lower=True, check_finite=False)
        prior = self._signal + self._trend * (1 + (points**2).mean(axis=1)) ** 2
        variance = np.maximum(prior - (explained**2).sum(axis=0), LEAST_VARIANCE)
        return cross @ self._weights, np.sqrt(variance)

    def assume(self, points: np.ndarray, losses: np.ndarray) -> None:
        """Add observations without refitting the scales."""
        self._points = np.vstack([self._points, (points - self._centre) / self._unit])
        self._losses = np.r_[self._losses, losses]
        self._condition()

    def _covariance(self, points: np.ndarray) -> np.ndarray:
        local, _ = _kernel(points / self._lengths, self._points / self._lengths, self._signal)
        return local + self._trend * _quadratic_kernel(points, self._points)

    def _condition(self) -> None:
        self._factor = _factorize(self._covariance(self._points), self.noise)
        self._weights = cho_solve((self._factor, True), self._losses, check_finite=False)

    def _unpack(self, offsets: np.ndarray) -> tuple[np.ndarray, float, float, float]:
        """The length scales and three variances, from offsets in deviations of their priors."""
        values = np.exp(self._prior + self._deviations * offsets)
        return values[self._owners], values[-3], values[-2], values[-1]

    def _misfit(self, offsets: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log posterior of the hyperparameters, and its gradient."""
        lengths, signal, trend, noise = self._unpack(offsets)
        scaled = self._points / lengths
        local, slope = _kernel(scaled, scaled, signal)
        factor = _factorize(local + trend * self._quadratic, noise)
        half, _ = lapack.dtrtri(factor, lower=True)
        inverse = half.T @ half
        weights = inverse @ self._losses
        misfit = self._losses @ weights / 2 + np.log(factor.diagonal()).sum()
        # The misfit's derivative with respect to each entry of the covariance.
        sensitivity = (inverse - np.outer(weights, weights)) / 2
        slope *= sensitivity
        by_column = 4 * ((slope @ scaled) * scaled).sum(axis=0) - 4 * slope.sum(axis=0) @ scaled**2
        gradient = np.r_[
            np.bincount(self._owners, by_column),
            np.vdot(sensitivity, local),
            trend * np.vdot(sensitivity, self._quadratic),
            noise * sensitivity.trace(),
        ]
        return misfit + offsets @ offsets / 2, gradient * self._deviations + offsets


def _factorize(covariance: np.ndarray, noise: float) -> np.ndarray:
    diagonal = noise + JITTER * covariance.diagonal()
    return cholesky(covariance + np.diag(diagonal), lower=True, check_finite=False)


def log_expected_improvement(mean: np.ndarray, deviation: np.ndarray, best: float) -> np.ndarray:
    """In logarithms, so that candidates far from any improvement are still told apart."""
    z = ((best - mean) / deviation).clip(-LARGEST_Z, LARGEST_Z)
    low, high = np.minimum(z, 0), np.maximum(z, 0)
    density = 1 / math.sqrt(2 * math.pi)
    below = np.log(density + low * erfcx(-low / math.sqrt(2)) / 2) - low**2 / 2
    above = np.log(density * np.exp(-(high**2) / 2) + high * ndtr(high))
    return np.log(deviation) + np.where(z < 0, below, above)
