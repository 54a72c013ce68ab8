"""How much each trial counts at each point, from its validation errors."""

import numpy as np

TEMPERATURE = 0.1
"""A trial whose MAE is 10% larger gets 1 / e of the weight. Smaller gaps are mostly luck."""
LEAST_WEIGHT = 0.03
"""A smaller share is not worth a fit."""


def choose_weights(
    log_errors: np.ndarray, priors: np.ndarray, most_a_point: int, most_in_all: int
) -> np.ndarray:
    """[trial, point], like both arguments.

    A point without any evidence has NaN errors, and takes the mean of the other points'.
    """
    gaps = log_errors - np.fmin.reduce(log_errors)
    unknown = np.isnan(gaps).any(axis=0)
    gaps[:, unknown] = gaps[:, ~unknown].sum(axis=1, keepdims=True) / max((~unknown).sum(), 1)
    logs = np.log(priors) - gaps / TEMPERATURE
    full = _shares(logs)
    chosen = np.zeros(len(full), bool)
    for _ in range(min(most_in_all, len(full))):
        # A point that is still ill served gains most, so that each gets trials that suit it.
        gains = np.log(full[chosen].sum(axis=0) + full + 1e-9).sum(axis=1)
        chosen[np.where(chosen, -np.inf, gains).argmax()] = True
    logs[~chosen] = -np.inf
    places = (-logs).argsort(axis=0, kind="stable").argsort(axis=0)
    weights = _shares(np.where(places < most_a_point, logs, -np.inf))
    weights[weights < LEAST_WEIGHT] = 0
    return weights / weights.sum(axis=0)


def _shares(logs: np.ndarray) -> np.ndarray:
    weights = np.exp(logs - logs.max(axis=0))
    return weights / weights.sum(axis=0)
