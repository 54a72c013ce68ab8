"""A physical regression that chooses its own terms and learns from each new reading."""

from typing import ClassVar

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution
from scipy.spatial.distance import cdist

from objectives.features.factors import AGEING_COLUMNS, season, spread
from objectives.lags import lagged, smooth
from objectives.limits import POSITIVE, UNDER_ONE, Limit
from objectives.model import State
from objectives.models.load_response import LoadResponse
from objectives.models.statistical.state_space import DRIFT_DAYS, estimate_variances, run_filter
from objectives.record import Record

THERMAL_LAG_DAYS = np.array([1.5, 3, 6, 12, 25, 50, 100, 200])
FAST_LAGS = 3
"""The first so many of those lags are one group of terms, and the rest another."""
CONTRAST_LAG_DAYS = (5, 30)
WATER_LAG_DAYS = (5, 15, 45, 120, 365)
SPLINE_KNOTS = np.arange(1, 8) / 8
"""In depth, which is 0 at the level's floor and 1 at the highest fitted level."""
USUAL_DEPTH, USUAL_SQUARED_DEPTH = 0.6, 0.5
"""They centre the products, and stand for the unknown past at the start of a lag."""
PRODUCT_GROUPS = {0: 0, 1: 1, 2: 3}
"""How many groups of products each value of `products` takes."""

# These bring each group to about unit size, since all groups' variances start from one value.
DEPTH_GAIN = 3
CONTRAST_GAIN = 5
DELAYED_PRODUCT_GAIN = 2
AGEING_SIZES = (30, 3)
"""θ and ln θ after about eight years."""

# The kernel compares days by their depth and heat, each now and lagged. A gain is the weight of
# one of these in the distance.
LANDMARKS = 100
"""The days that stand for all others, in Nyström's approximation of the kernel."""
EIGENVALUE_FLOOR = 1e-4
"""Similar landmarks give eigenvalues near zero, which must not divide."""
KERNEL_DEPTH_DAYS, KERNEL_LAGGED_DEPTH_GAIN = 60, 2
KERNEL_FAST_HEAT_DAYS, KERNEL_FAST_HEAT_GAIN = 4, 0.5
KERNEL_SLOW_HEAT_DAYS = 40


class Kalman(LoadResponse):
    """Groups of terms with a prior variance each, and drifts, in `state_space`'s filter."""

    load_inputs = "levels, temperatures, rain and season, with their lags and products; time"
    defaults: ClassVar = {
        "level_floor": 0.15,
        "lag_scale": 1.0,
        "smoothness": 1.0,
        "products": 2,
        "ageing": "log",
    }
    limits: ClassVar = {
        "level_floor": UNDER_ONE,
        "lag_scale": POSITIVE,
        "smoothness": POSITIVE,
        "products": Limit(at_least=0, at_most=2),
    }
    spaces: ClassVar = {
        "default": {
            "level_floor": FloatDistribution(0, 0.4),
            "lag_scale": FloatDistribution(0.4, 2.5, log=True),
            "smoothness": FloatDistribution(0.5, 4, log=True),
            "products": CategoricalDistribution([0, 1, 2]),
            "ageing": CategoricalDistribution(list(AGEING_COLUMNS)),
        }
    }

    def learn(self, record: Record) -> State:
        read_rows = record.read_rows
        evenly = np.linspace(read_rows[0], read_rows[-1], LANDMARKS, dtype=int)
        landmarks = self._conditions(record)[evenly]
        strengths, directions = np.linalg.eigh(self._closeness(landmarks, landmarks))
        basis = directions / np.sqrt(strengths + EIGENVALUE_FLOOR)
        self.learnt = {"landmarks": landmarks, "basis": basis}
        groups = self._groups(record)
        self.learnt["centre"] = np.hstack(groups)[read_rows].mean(axis=0)
        sizes = [group.shape[1] for group in groups]
        terms = self._terms(record)
        points = [_fit_point(terms, sizes, record.days, readings) for readings in record.readings.T]
        return self.learnt | {key: np.array([point[key] for point in points]) for key in points[0]}

    def respond(self, record: Record, rows: np.ndarray) -> np.ndarray:
        # The slowest drift stays as last seen: were it to fade, a check would see a trend.
        state = self.learnt["state"]
        scaled = self._terms(record)[rows] @ state[:, : -len(DRIFT_DAYS)].T + state[:, -1]
        return scaled * self.learnt["scale"] + self.learnt["mean"]

    def predict(self, record: Record, origins: np.ndarray) -> np.ndarray:
        if not self.setup.history or np.isnan(record.readings).all():
            return super().predict(record.hide_readings_from(0), origins)
        terms, learnt = self._terms(record), self.learnt
        targets = self.targets(record, origins)
        scaled = (record.readings[: origins.max()] - learnt["mean"]) / learnt["scale"]
        predicted = np.empty((*targets.shape, scaled.shape[1]))
        for point, values in enumerate(scaled.T):
            is_new = record.days[: len(values)] > learnt["last_day"][point]
            rows = np.flatnonzero(is_new & ~np.isnan(values))
            days = np.append(learnt["last_day"][point], record.days[rows])
            start = learnt["state"][point], learnt["covariance"][point], learnt["variances"][point]
            states, _ = run_filter(*start, terms[rows], np.diff(days), values[rows])
            known = np.searchsorted(rows, origins)
            weights, drifts = np.split(states[known], [-len(DRIFT_DAYS)], axis=1)
            ages = np.abs(record.days[targets] - days[known, None])
            carried = drifts[:, None] * np.exp(-ages[..., None] / DRIFT_DAYS)
            # Origin by origin: at a long horizon, the terms of all at once fill the memory.
            responses = [terms[ahead] @ each for ahead, each in zip(targets, weights, strict=True)]
            predicted[..., point] = responses + carried.sum(axis=-1)
        return predicted * learnt["scale"] + learnt["mean"]

    def _terms(self, record: Record) -> np.ndarray:
        centred = np.hstack(self._groups(record)) - self.learnt["centre"]
        return np.hstack([np.ones((len(record), 1)), centred])

    def _groups(self, record: Record) -> list[np.ndarray]:
        """Terms of one kind share a prior variance."""
        factors, floor = self.factors, self.params["level_floor"]
        depth, thermal = factors.depth(record, floor), factors.thermal(record)
        heat, contrasts = thermal[:, :1], CONTRAST_GAIN * thermal[:, 1:]
        lags = self.params["lag_scale"] * THERMAL_LAG_DAYS
        delayed_water = DEPTH_GAIN * np.hstack(
            [smooth(depth**2, days, USUAL_SQUARED_DEPTH) - depth**2 for days in WATER_LAG_DAYS]
        )
        # The reservoir shields the upstream face, so the thermal response depends on the level.
        centred = depth - USUAL_DEPTH
        submerged = centred * np.hstack([lagged(heat, lags[::2]), season(record, 1)])
        products = [
            submerged,
            DEPTH_GAIN * centred * submerged,
            DELAYED_PRODUCT_GAIN * centred * delayed_water,
        ]
        closeness = self._closeness(self._conditions(record), self.learnt["landmarks"])
        return [
            factors.hydrostatic(record, floor=floor),
            DEPTH_GAIN * np.maximum(depth - SPLINE_KNOTS, 0) ** 2,
            delayed_water,
            factors.tailwater(record),
            factors.wetness(record),
            season(record),
            np.hstack([heat, lagged(heat, lags[:FAST_LAGS])]),
            lagged(heat, lags[FAST_LAGS:]),
            np.hstack([contrasts, lagged(contrasts, CONTRAST_LAG_DAYS)]),
            *products[: PRODUCT_GROUPS[self.params["products"]]],
            (factors.ageing(record) / AGEING_SIZES)[:, AGEING_COLUMNS[self.params["ageing"]]],
            closeness @ self.learnt["basis"],  # Any smooth response that the other groups miss.
        ]

    def _conditions(self, record: Record) -> np.ndarray:
        """[day, condition]: what the kernel compares days by."""
        depth = self.factors.depth(record, self.params["level_floor"])
        lagged_depth = smooth(depth, KERNEL_DEPTH_DAYS, USUAL_DEPTH)
        heat = self.factors.thermal(record)[:, :1]
        fast, slow = smooth(heat, KERNEL_FAST_HEAT_DAYS), smooth(heat, KERNEL_SLOW_HEAT_DAYS)
        warmth = [KERNEL_FAST_HEAT_GAIN * fast, slow] if heat.size else [season(record, 1)]
        return np.hstack([DEPTH_GAIN * depth, KERNEL_LAGGED_DEPTH_GAIN * lagged_depth, *warmth])

    def _closeness(self, conditions: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        distance = cdist(conditions, landmarks, "sqeuclidean")
        return np.exp(-distance / (2 * self.params["smoothness"] ** 2))


def _fit_point(
    terms: np.ndarray, sizes: list[int], days: np.ndarray, readings: np.ndarray
) -> State:
    read = ~np.isnan(readings)
    mean, scale = readings[read].mean(), spread(readings[read])
    terms, days, values = terms[read], days[read], (readings[read] - mean) / scale
    groups = np.split(terms[:, 1:], np.cumsum(sizes)[:-1], axis=1)
    priors, variances = np.split(estimate_variances(groups, days, values), [len(sizes)])
    prior = np.diag([1, *np.repeat(priors, sizes), *variances[:-1]])
    gaps = np.diff(days, prepend=days[0])
    states, covariance = run_filter(np.zeros(len(prior)), prior, variances, terms, gaps, values)
    return {
        "mean": mean,
        "scale": scale,
        "variances": variances,
        "state": states[-1],
        "covariance": covariance,
        "last_day": days[-1],
    }
