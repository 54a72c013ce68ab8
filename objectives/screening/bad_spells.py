"""Spells in which a point did something else altogether: it stuck, changed its unit or swelled.

They need not begin or end with a jump, so the changes between readings do not show them.
"""

import numpy as np
from scipy.ndimage import median_filter

from objectives.screening.changes import robust_scale

TRUSTED_SHARE = 0.75
"""Of the readings. The regression is fitted on those that it fits best."""
ROUNDS = 8
SMOOTHING_SHARE = 0.04
"""Of the readings, so that spells are set aside whole and not their worst readings alone."""
GROSS, ORDINARY = 12.0, 3.0
"""In standard errors. A spell reaches the first, and lasts while it is beyond the second."""
LEAST_SIZE = 0.25
"""A share of the point's usual range. A smaller misfit may be the regression's."""
LEAST_LEFT = 5.0
"""In standard errors: what must remain when the spell is fitted too, with every step. So must
half the least size, or it is the response to loads that only the spell has seen."""
RIDGE = 1e-3
QUIET_READINGS = 3
"""So many ordinary readings end a spell."""


def find_bad_spells(
    terms: np.ndarray, shapes: list[np.ndarray], readings: np.ndarray, least_scale: float
) -> np.ndarray:
    """Whether each reading lies in one. A departure that lasts to the end is none.

    `shapes` are the steps and creep found so far, which such a spell may itself have caused.
    """
    plain = np.column_stack([np.full(len(readings), 100), terms])
    full, readings = np.column_stack([plain, *shapes]), readings - np.median(readings)
    bad = np.zeros(len(readings), bool)
    if len(readings) * TRUSTED_SHARE < 1.5 * plain.shape[1]:
        return bad
    unexplained = _misfit(full, readings, ~bad)[0]
    for design in (full, plain)[: 1 + bool(shapes)]:
        errors, scores, trusted = _trimmed_fit(design, readings)
        scale = max(robust_scale(scores[trusted]), least_scale)
        least = LEAST_SIZE * np.ptp(np.quantile(readings[trusted], [0.05, 0.95]))
        off = np.flatnonzero(scores > ORDINARY * scale)
        for spell in np.split(off, np.flatnonzero(np.diff(off) > QUIET_READINGS) + 1):
            gross = (scores[spell] > GROSS * scale) & (errors[spell] > least)
            if gross.sum() >= QUIET_READINGS and spell[-1] < len(readings) - QUIET_READINGS:
                left = unexplained[spell][gross]
                if np.median(left) > LEAST_LEFT * scale and left.max() > least / 2:
                    bad[spell[0] : spell[-1] + 1] = True
    return bad


def _trimmed_fit(design: np.ndarray, readings: np.ndarray) -> tuple[np.ndarray, ...]:
    """`_misfit` of a fit on the stretches that fit best, and which readings those hold."""
    errors = _misfit(design, readings, np.ones(len(readings), bool))[0]
    width = max(int(SMOOTHING_SHARE * len(readings)) | 1, 3)
    for _ in range(ROUNDS):
        lasting = median_filter(errors, width, mode="mirror")
        trusted = lasting <= np.quantile(lasting, TRUSTED_SHARE)
        errors, scores = _misfit(design, readings, trusted)
    return errors, scores, trusted


def _misfit(
    design: np.ndarray, readings: np.ndarray, fitted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each reading's error, as it is and allowing for the regression's own uncertainty."""
    rows = design[fitted]
    inverse = np.linalg.inv(rows.T @ rows + RIDGE * np.eye(design.shape[1]))
    leverage = ((design @ inverse) * design).sum(axis=1)
    errors = np.abs(readings - design @ (inverse @ (rows.T @ readings[fitted])))
    return errors, errors / np.sqrt(np.maximum(1 + np.where(fitted, -leverage, leverage), 0.01))
