"""A small Gaussian process, fitted afresh for every trial so that it needs no stored state.

Its covariance is a sum, and the trials decide how much each term weighs.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from samplers.core.points import Layout, Points

FIT_STEPS = 14
FIT_TOLERANCE = 1e-3
JITTER = 1e-7
"""Added to the covariance's diagonal, as a share of it, so that it always factorizes."""
LEAST_SPREAD, LEAST_VARIANCE = 1e-9, 1e-12


class Terms(NamedTuple):
    """A number for each term of the covariance."""

    detail: float
    """Matérn 5/2, which can follow any shape."""
    trend: float
    """A random quadratic, which carries on beyond the points seen."""
    effects: float
    """A curve for each parameter. Most of tuning is that, and a few trials reveal it."""
    pairs: float
    """Products of two such curves. Its variance is a multiple of theirs."""
    edge: float
    """Whether the bounds are good or bad places, learnt from all parameters at once."""
    noise: float


class Prior(NamedTuple):
    length: float
    """The usual length scale, over the root of the number of parameters."""
    variances: Terms


WIDE = Prior(1.2, Terms(detail=0.67, trend=0.5, effects=0.67, pairs=0.35, edge=0.15, noise=0.01))
LOCAL = Prior(0.8, Terms(detail=1, trend=0.37, effects=0, pairs=0, edge=0, noise=0.01))
"""For a few neighbours, among which curves over whole ranges say nothing."""

# Of the normal priors on the logarithms of the hyperparameters.
DEVIATIONS = Terms(detail=1, trend=2, effects=1.3, pairs=1.5, edge=2.5, noise=3)
LENGTH_DEVIATION, SHARED_LENGTH_DEVIATION = 0.7, 0.4
PRIOR_REACH = 4
"""The fit stays within so many deviations of each prior's mean."""


class Surrogate:
    """Predicts standardized losses.

    Args:
        layout: That of the points.
        points: One for each trial.
        losses: Theirs, standardized.
        doubts: The variance of each loss, beyond the noise that they all share.
        prior: What is expected before the trials are seen.
    """

    def __init__(
        self, layout: Layout, points: Points, losses: np.ndarray, doubts: np.ndarray, prior: Prior
    ) -> None:
        self._layout, self._prior = layout, prior
        self._centre, self._usual_edge = points.place.mean(axis=0), points.edge.mean()
        self._unit = max(math.sqrt(points.place.var(axis=0).sum() / layout.width), LEAST_SPREAD)
        self._points, self._losses, self._doubts = self._standardized(points), losses, doubts
        self._fixed = self._fixed_terms(self._points)
        start = np.zeros(layout.parameters + 1 + len(DEVIATIONS))
        fitted = minimize(
            self._misfit,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=[(-PRIOR_REACH, PRIOR_REACH)] * len(start),
            options={"maxfun": FIT_STEPS, "ftol": FIT_TOLERANCE},
        )
        self._set(fitted.x)
        self._condition(self._terms(self._points, self._fixed)[0])
        self.fitted = losses - (self.variances.noise + doubts) * self._weights
        """The trials' losses without their noise."""

    def predict(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation of the loss, without its noise."""
        points, scale = self._standardized(points), self.variances
        cross = sum(self._terms(points, self._fixed_terms(points))[0], np.zeros(()))
        explained = blas.dtrsm(1, self._factor, cross.T, lower=True)
        effects = points.effects**2 @ self._effect_weights
        prior = (
            scale.detail
            + scale.trend * (1 + (points.place**2).sum(axis=1) / self._layout.width) ** 2
            + scale.effects * effects * (1 + scale.pairs * effects)
            + scale.edge * points.edge**2
        )
        variance = np.maximum(prior - (explained**2).sum(axis=0), LEAST_VARIANCE)
        return cross @ self._weights, np.sqrt(variance)

    def assume(self, points: Points, losses: np.ndarray, doubts: np.ndarray) -> None:
        """Add observations without refitting the scales."""
        self._points = self._points.joined(self._standardized(points))
        self._losses = np.r_[self._losses, losses]
        self._doubts = np.r_[self._doubts, doubts]
        self._condition(self._terms(self._points, self._fixed_terms(self._points))[0])

    def _standardized(self, points: Points) -> Points:
        edge = (points.edge - self._usual_edge) / math.sqrt(self._layout.parameters)
        return points._replace(place=(points.place - self._centre) / self._unit, edge=edge)

    def _set(self, offsets: np.ndarray) -> None:
        """Take the hyperparameters, as offsets in deviations of their priors. A parameter's
        relevance sets both its length scale and the size of its curve."""
        layout, count = self._layout, self._layout.parameters
        self.relevances = np.exp(-LENGTH_DEVIATION * offsets[:count])
        length = self._prior.length * math.exp(SHARED_LENGTH_DEVIATION * offsets[count])
        self._place_weights = self.relevances[layout.place_owners] / (length * math.sqrt(count))
        self._effect_weights = self.relevances[layout.effect_owners] ** 2 / count
        self.variances = Terms(*np.exp(offsets[count + 1 :] * DEVIATIONS) * self._prior.variances)

    def _fixed_terms(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """The trend's and the edge's, whose shapes no hyperparameter changes."""
        own = self._points
        trend = (1 + points.place @ own.place.T / self._layout.width) ** 2
        return trend, points.edge[:, None] * own.edge

    def _terms(
        self, points: Points, fixed: tuple[np.ndarray, np.ndarray]
    ) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
        """The covariances with the trials, in the order of `Terms`. Then what the gradient needs:
        the first one's derivative by the squared distance, and the unscaled sum of effects."""
        own, scale, weights = self._points, self.variances, math.sqrt(5) * self._place_weights
        r = cdist(points.place * weights, own.place * weights)
        decay = scale.detail * np.exp(-r)
        linear = (1 + r) * decay
        effects = points.effects * self._effect_weights @ own.effects.T
        terms = [
            linear + r * r * decay / 3,
            scale.trend * fixed[0],
            scale.effects * effects,
            scale.effects * scale.pairs * effects**2,
            scale.edge * fixed[1],
        ]
        return terms, -5 / 6 * linear, effects

    def _condition(self, terms: list[np.ndarray]) -> None:
        covariance = sum(terms, np.zeros(()))
        diagonal = covariance.reshape(-1)[:: len(covariance) + 1]
        diagonal += JITTER * diagonal + self.variances.noise + self._doubts
        self._factor, _ = lapack.dpotrf(covariance, lower=True)
        self._weights, _ = lapack.dpotrs(self._factor, self._losses, lower=True)

    def _misfit(self, offsets: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log posterior of the hyperparameters, and its gradient."""
        self._set(offsets)
        layout, own, scale = self._layout, self._points, self.variances
        terms, slope, effects = self._terms(own, self._fixed)
        self._condition(terms)
        misfit = self._losses @ self._weights / 2 + np.log(self._factor.diagonal()).sum()
        half, _ = lapack.dtrtri(self._factor, lower=True)
        # The misfit's derivative with respect to each entry of the covariance.
        sensitivity = (half.T @ half - self._weights[:, None] * self._weights) / 2

        detail, trend, single, pairs, edge = (np.vdot(sensitivity, term) for term in terms)
        by_term = [detail, trend, single + pairs, pairs, edge, scale.noise * sensitivity.trace()]
        slope *= sensitivity
        scaled = own.place * self._place_weights
        by_place = 4 * (((slope @ scaled) * scaled).sum(axis=0) - slope.sum(axis=0) @ scaled**2)
        sensitivity *= scale.effects * (1 + 2 * scale.pairs * effects)
        by_effect = ((sensitivity @ own.effects) * own.effects).sum(axis=0) * self._effect_weights
        by_length = np.bincount(layout.place_owners, by_place)
        by_length -= 2 * np.bincount(layout.effect_owners, by_effect)
        gradient = np.concatenate(
            [
                LENGTH_DEVIATION * by_length,
                [SHARED_LENGTH_DEVIATION * by_place.sum()],
                np.multiply(by_term, DEVIATIONS),
            ]
        )
        return misfit + offsets @ offsets / 2, gradient + offsets
