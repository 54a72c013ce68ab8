"""Regular and random modes, by K-means on their correlations with the HST factors."""

import numpy as np
from sklearn.cluster import KMeans

from objectives.features.factors import Factors, season, spread
from objectives.record import Record

FACTOR_NAMES = ("H", "H²", "H³", "sin ωt", "sin 2ωt", "cos ωt", "cos 2ωt", "θ", "ln θ")
DIGITS_COMPARED = 6
RESTARTS = 10


def hst_factors(factors: Factors, record: Record) -> np.ndarray:
    """[day, factor]: paper 2, eqs. 6-8."""
    return np.hstack([factors.hydrostatic(record, 3), season(record), factors.ageing(record)])


def correlations(parts: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Pearson's r as [part, factor], from [day, part] and [day, factor]. 0 for a constant."""
    left, right = (
        (columns - columns.mean(axis=0)) / spread(columns) for columns in (parts, factors)
    )
    return left.T @ right / len(left)


def regular_parts(correlated: np.ndarray) -> np.ndarray:
    """Whether each part is in the more strongly correlated of two clusters (eq. 5).

    The first part holds the point's level, so it is never taken for noise.
    """
    strengths = np.abs(correlated).round(DIGITS_COMPARED)
    regular = np.zeros(len(strengths), bool)
    if len(np.unique(strengths, axis=0)) > 1:
        clusters = KMeans(2, n_init=RESTARTS, random_state=0).fit(strengths)
        regular = clusters.labels_ == np.linalg.norm(clusters.cluster_centers_, axis=1).argmax()
    regular[0] = True
    return regular
