"""What a trial at a point is expected to gain. The higher a score, the better the point."""

import math

import numpy as np
from scipy.special import erfcx, ndtr

from samplers.core.hazards import Safety
from samplers.core.points import Points
from samplers.core.ranking import dominates
from samplers.core.surrogate import Surrogate
from samplers.core.volume import draw_rays, front_reach

LARGEST_Z = 1e4
RUNNING_DOUBT = 0.2
"""The variance of the loss that is assumed for a running trial, as a share of the predicted."""
RAYS = 192
REFERENCE_MARGIN, LEAST_MARGIN = 0.3, 0.5
"""Volume counts up to this share of the front's span beyond its worst, or so many deviations."""


def log_expected_improvement(mean: np.ndarray, deviation: np.ndarray, best: float) -> np.ndarray:
    """In logarithms, so that candidates far from any improvement are still told apart."""
    z = ((best - mean) / deviation).clip(-LARGEST_Z, LARGEST_Z)
    low, high = np.minimum(z, 0), np.maximum(z, 0)
    density = 1 / math.sqrt(2 * math.pi)
    below = np.log(density + low * erfcx(-low / math.sqrt(2)) / 2) - low**2 / 2
    above = np.log(density * np.exp(-(high**2) / 2) + high * ndtr(high))
    return np.log(deviation) + np.where(z < 0, below, above)


def anticipate(models: list[Surrogate], running: Points) -> np.ndarray:
    """Take running trials to end as predicted, so that the next goes elsewhere. Gives those
    predictions, with a column for each model."""
    means = []
    for model in models:
        mean, deviation = model.predict(running)
        model.assume(running, mean, RUNNING_DOUBT * deviation**2)
        means.append(mean)
    return np.transpose(means)


class Improvement:
    """Of one objective.

    Args:
        model: Its surrogate.
        best: The loss to beat.
        boldness: The surrogate's uncertainty is multiplied by this.
        safety: Of a trial at each point.
    """

    def __init__(self, model: Surrogate, best: float, boldness: float, safety: Safety) -> None:
        self._model, self._best, self._boldness, self._safety = model, best, boldness, safety

    def __call__(self, points: Points) -> np.ndarray:
        mean, deviation = self._model.predict(points)
        gain = log_expected_improvement(mean, self._boldness * deviation, self._best)
        return gain + self._safety(points)


class VolumeGain:
    """Of the hypervolume of several objectives.

    Each ray along which it is measured has its own draw from the surrogates, so one mean takes
    both integrals.

    Args:
        models: A surrogate for each objective.
        known: The losses to beat, with a column for each.
        safety: Of a trial at each point.
        rng: Draws the rays.
    """

    def __init__(
        self, models: list[Surrogate], known: np.ndarray, safety: Safety, rng: np.random.Generator
    ) -> None:
        self._safety = safety
        front = known[~dominates(known[:, None], known).any(axis=0)]
        margins = np.maximum(REFERENCE_MARGIN * np.ptp(front, axis=0), LEAST_MARGIN)
        self._models, self._reference = models, front.max(axis=0) + margins
        rays = draw_rays(RAYS, self._reference - front.min(axis=0), rng)
        self._rays, self._luck = rays.T, rng.standard_normal(rays.T.shape)
        self._reach = front_reach(front, self._reference, rays)

    def __call__(self, points: Points) -> np.ndarray:
        reach = np.full((len(points.place), RAYS), np.inf)
        for axis, model in enumerate(self._models):
            mean, deviation = model.predict(points)
            drawn = mean[:, None] + deviation[:, None] * self._luck[axis]
            reach = np.minimum(reach, (self._reference[axis] - drawn) / self._rays[axis])
        power = len(self._models)
        gains = (np.maximum(reach, self._reach) ** power - self._reach**power).mean(axis=1)
        safety = self._safety(points)
        # Points that gain nothing, or hardly on one ray, rank by how nearly they do.
        nearly = np.minimum((reach - self._reach).max(axis=1), 0) + safety
        return np.where((gains > 0) & (safety > -math.log(RAYS)), gains * np.exp(safety), nearly)
