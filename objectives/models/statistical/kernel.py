"""Terms that span any smooth response to a few conditions: Nyström's form of a Gaussian kernel."""

import numpy as np
from scipy.spatial.distance import cdist

from objectives.model import State

EIGENVALUE_FLOOR = 1e-4
"""Similar landmarks give eigenvalues near zero, which must not divide."""


def fit_kernel(conditions: np.ndarray, read_rows: np.ndarray, count: int, length: float) -> State:
    """`count` evenly spread days of [day, condition] stand for all others."""
    landmarks = conditions[np.linspace(read_rows[0], read_rows[-1], count, dtype=int)]
    strengths, directions = np.linalg.eigh(_closeness(landmarks, landmarks, length))
    return {"landmarks": landmarks, "basis": directions / np.sqrt(strengths + EIGENVALUE_FLOOR)}


def kernel_terms(kernel: State, conditions: np.ndarray, length: float) -> np.ndarray:
    return _closeness(conditions, kernel["landmarks"], length) @ kernel["basis"]


def _closeness(conditions: np.ndarray, landmarks: np.ndarray, length: float) -> np.ndarray:
    return np.exp(-cdist(conditions, landmarks, "sqeuclidean") / (2 * length**2))
