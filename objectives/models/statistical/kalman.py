"""A physical regression that chooses its own terms and learns from each new reading."""

from typing import ClassVar

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution
from scipy.spatial.distance import cdist

from objectives.features.factors import AGEING_COLUMNS, season, spread
from objectives.lags import lagged, smooth
from objectives.model import State
from objectives.models.load_response import LoadResponse
from objectives.models.statistical.state_space import DRIFT_DAYS, estimate_variances, run_filter
from objectives.record import Record

LANDMARKS = 100


class Kalman(LoadResponse):
    load_inputs = "levels, temperatures, rain and season, with their lags and products; time"
    defaults: ClassVar = {
        "level_floor": 0.15,
        "lag_scale": 1.0,
        "smoothness": 1.0,
        "products": 2,
        "ageing": "log",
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
        self.learnt = {"landmarks": landmarks, "basis": directions / np.sqrt(strengths + 1e-4)}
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
        heat, contrasts = thermal[:, :1], 5 * thermal[:, 1:]
        lags = self.params["lag_scale"] * np.array([1.5, 3, 6, 12, 25, 50, 100, 200])
        creep = 3 * np.hstack(
            [smooth(depth**2, days, 0.5) - depth**2 for days in (5, 15, 45, 120, 365)]
        )
        # The reservoir shields the upstream face, so the thermal response depends on the level.
        submerged = (depth - 0.6) * np.hstack([lagged(heat, lags[::2]), season(record, 1)])
        products = [submerged, 3 * (depth - 0.6) * submerged, 2 * (depth - 0.6) * creep]
        closeness = self._closeness(self._conditions(record), self.learnt["landmarks"])
        return [
            factors.hydrostatic(record, floor=floor),
            3 * np.maximum(depth - np.arange(1, 8) / 8, 0) ** 2,
            creep,
            factors.tailwater(record),
            factors.wetness(record),
            season(record),
            np.hstack([heat, lagged(heat, lags[:3])]),
            lagged(heat, lags[3:]),
            np.hstack([contrasts, lagged(contrasts, (5, 30))]),
            *products[: (0, 1, 3)[self.params["products"]]],
            (factors.ageing(record) / [30, 3])[:, AGEING_COLUMNS[self.params["ageing"]]],
            closeness @ self.learnt["basis"],  # Nyström: whatever smooth shape the rest miss
        ]

    def _conditions(self, record: Record) -> np.ndarray:
        depth = self.factors.depth(record, self.params["level_floor"])
        heat = self.factors.thermal(record)[:, :1]
        warmth = [smooth(heat, 4) / 2, smooth(heat, 40)] if heat.size else [season(record, 1)]
        return np.hstack([3 * depth, 2 * smooth(depth, 60, 0.6), *warmth])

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
