"""Normalised permutation entropy (paper 2, eqs. 2-4)."""

from itertools import combinations
from math import factorial, log

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import entr


def permutation_entropy(signals: np.ndarray, order: int = 3, delay: int = 1) -> np.ndarray:
    """Along the last axis: 0 for a monotone series, near 1 for noise. Ties rank by time."""
    rows = signals.reshape(-1, signals.shape[-1])
    embedded = sliding_window_view(rows, (order - 1) * delay + 1, axis=1)[..., ::delay]  # eq. 2
    # A pattern's number is its Lehmer code, which needs comparisons and no sorting.
    patterns = factorial(order) * np.arange(len(rows))[:, None]
    for early, late in combinations(range(order), 2):
        inverted = embedded[..., early] > embedded[..., late]
        patterns = patterns + factorial(order - 1 - early) * inverted
    counts = np.bincount(patterns.ravel(), minlength=len(rows) * factorial(order))
    shares = counts.reshape(*signals.shape[:-1], -1) / embedded.shape[1]
    return entr(shares).sum(axis=-1) / log(factorial(order))  # eqs. 3 and 4
