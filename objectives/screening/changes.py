"""A regression of one point's changes from reading to reading.

reading = terms · weights + a random walk + noise. In the changes, a step or a spike touches only
one or two values, and the errors' covariance is tridiagonal, so a fit takes milliseconds. It finds
the faults of a history, and it says what a new reading should be, given the recent ones.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtri

from objectives.features.factors import Factors, season
from objectives.lags import lagged, smooth
from objectives.record import YEAR, Record

WALK_SHARES = (1e-4, 3e-3, 0.03, 0.2, 1.0, 5.0, 50.0)
"""The random walk's variance over a usual interval, as a multiple of the noise's."""
MISFITS = ((0, 1), (0.05, 1), (0.05, 4), (0.15, 1), (0.15, 4), (0.4, 4))
"""The share of the loads' effect that a change may miss, and what then divides the walk's share."""
EVIDENCE_ROUNDS = 5
NO_PENALTY = 1e-8
MOST_DECIMALS, COMMON_CHANGES, MOST_PLACES_A_STEP = 9, 6, 50
SETTLING_DAYS = (10, 25, 60, 180)
TIME_TERMS = 2
FREE = 0
"""The group of terms whose weights are not shrunk."""


@dataclass(frozen=True)
class Terms:
    """The loads as the regression sees them. Terms of one group share a prior variance."""

    values: np.ndarray
    """[day, term]. The first `TIME_TERMS` are time in years and its logarithm."""
    groups: np.ndarray

    @classmethod
    def of(cls, record: Record, factors: Factors) -> Terms:
        depth, thermal = factors.depth(record), factors.thermal(record)
        heat, rain = thermal[:, :1], factors.standardised(record, *record.roles.rainfall)
        rows = np.arange(len(record))[:, None]
        groups = [
            rows / YEAR,
            # Early ageing, and the settling of lags whose past is unknown.
            np.hstack([factors.ageing(record)[:, 1:], np.exp(-rows / SETTLING_DAYS)]),
            factors.hydrostatic(record),
            3 * np.maximum(depth - np.arange(1, 6) / 6, 0) ** 2,
            np.hstack([smooth(depth**n, days, 0.5) for n in (1, 3) for days in (4, 15, 50, 150)]),
            factors.tailwater(record),
            lagged(rain, (1, 4, 15, 60)),
            season(record),
            np.hstack([heat, lagged(heat, (1.5, 4, 10, 30, 90))]),
            5 * np.hstack([thermal[:, 1:], lagged(thermal[:, 1:], (10,))]),
            (depth - 0.6) * np.hstack([lagged(heat, (4, 30)), season(record, 1)]),
        ]
        sizes = [group.shape[1] for group in groups if group.size]
        return cls(np.hstack(groups), np.repeat(np.arange(len(sizes)), sizes))

    @property
    def loads(self) -> slice:
        return slice(TIME_TERMS, len(self.groups))


@dataclass(frozen=True)
class Walk:
    """How fast a point leaves the regression: with time, and more while the loads move it."""

    share: float
    """Its variance over the usual interval."""
    interval: float
    with_loads: float = 0.0
    inertia: float = 1.0
    """How many changes in a row tend to go the same way. They add up over a long pause."""

    def variances(self, gaps: np.ndarray, load_changes: np.ndarray | float) -> np.ndarray:
        intervals = gaps / self.interval
        with_time = self.share * intervals * np.minimum(np.maximum(intervals, 1), self.inertia)
        return with_time + self.with_loads * load_changes**2


@dataclass(frozen=True)
class ChangeFit:
    """Variances are multiples of the noise's."""

    changes: np.ndarray
    """[change, column]: of the terms, then of the faults' shapes, and last of the readings."""
    walk: Walk
    wander: np.ndarray
    """The random walk's variance over each change."""
    weighted: np.ndarray
    """`changes` times the inverse of the errors' covariance."""
    weights: np.ndarray
    covariance: np.ndarray
    """Of the weights."""
    penalties: np.ndarray
    """The inverse of each weight's prior variance."""
    log_evidence: float

    @classmethod
    def of(
        cls, terms: Terms, rows: np.ndarray, values: np.ndarray, *shapes: np.ndarray
    ) -> ChangeFit:
        """The fit with the greatest marginal likelihood. `shapes` are further, unshrunk terms."""
        columns = np.column_stack([terms.values[rows], *shapes, values])
        changes = np.asfortranarray(np.diff(columns, axis=0))  # as LAPACK wants it
        groups = np.append(terms.groups, [FREE] * len(shapes)).astype(int)
        gaps = np.diff(rows)

        def best(walks: list[Walk], load_changes: np.ndarray | float) -> ChangeFit:
            fits = (cls._given(changes, groups, w, w.variances(gaps, load_changes)) for w in walks)
            return max(fits, key=lambda fit: fit.log_evidence)

        interval = float(np.median(gaps))
        steady = best([Walk(share, interval) for share in WALK_SHARES], 0.0)
        noise = max(robust_scale(steady.surprises) ** 2, 1e-30)
        signs = np.sign(steady.surprises)
        alike = np.clip(np.sin(np.pi / 2 * np.mean(signs[1:] * signs[:-1])), 0, 0.95)
        inertia = ((1 + alike) / (1 - alike)) ** 2
        share = steady.walk.share
        walks = [Walk(share / part, interval, m**2 / noise, inertia) for m, part in MISFITS]
        return best(walks, changes[:, terms.loads] @ steady.weights[terms.loads])

    @classmethod
    def _given(
        cls, changes: np.ndarray, groups: np.ndarray, walk: Walk, wander: np.ndarray
    ) -> ChangeFit:
        pivots, below = _factorise(wander)
        weighted = lapack.dpttrs(pivots, below, changes)[0]
        gram = changes.T @ weighted
        freedom = max(len(changes) - (groups == FREE).sum(), 1)
        penalties = np.full(groups.max() + 1, 0.01)
        for _ in range(EVIDENCE_ROUNDS):  # MacKay's fixed-point update
            penalty = np.where(groups == FREE, NO_PENALTY, penalties[groups])
            precision = gram[:-1, :-1] + np.diag(penalty)
            covariance = np.linalg.inv(precision)
            weights = covariance @ gram[:-1, -1]
            noise = max(gram[-1, -1] - weights @ gram[:-1, -1], 1e-12 * gram[-1, -1], 1e-30)
            noise /= freedom
            used = np.bincount(groups, 1 - penalty * np.diag(covariance))
            penalties = np.clip(noise * used / (np.bincount(groups, weights**2) + 1e-60), 1e-6, 1e6)
        volume = np.log(pivots).sum() + np.linalg.slogdet(precision)[1] - np.log(penalty).sum()
        evidence = -(freedom * np.log(noise) + volume) / 2
        return cls(changes, walk, wander, weighted, weights, covariance, penalty, evidence)

    @cached_property
    def step_scores(self) -> tuple[np.ndarray, np.ndarray]:
        """For each change, the size of a step there and its standard error."""
        pull, own, _ = self._leverage
        return pull / own, own**-0.5

    @cached_property
    def spike_scores(self) -> tuple[np.ndarray, np.ndarray]:
        """For each reading, how far it lies from what the others say, and the standard error."""
        pull, own, shared = self._leverage
        own = np.append(own, 0) + np.append(0, own) - 2 * np.pad(shared, 1)
        own = np.maximum(own, NO_PENALTY)
        return -np.diff(np.pad(pull, 1)) / own, own**-0.5

    @cached_property
    def surprises(self) -> np.ndarray:
        """Each reading's error given the earlier ones, in noises, as if it were not fitted."""
        pivots, below = _factorise(self.wander)
        band = np.vstack([np.ones(len(pivots)), np.append(below, 0)])
        white = lapack.dtbtrs(band, self.changes, uplo="L")[0] / np.sqrt(pivots)[:, None]
        terms = white[:, :-1]
        unfitted = 1 - ((terms @ self.covariance) * terms).sum(axis=1)
        told = unfitted > 0.05  # A step's own reading is fitted exactly, and says nothing.
        return (white[:, -1] - terms @ self.weights)[told] / np.sqrt(unfitted[told])

    @cached_property
    def surprise_variance(self) -> float:
        """Of a reading given the earlier ones, after the usual interval."""
        return float(np.median(_factorise(self.wander)[0]))

    @cached_property
    def _leverage(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """P times the changes, and P's diagonal and first off-diagonal, where P is the changes'
        precision with the weights integrated out (de Jong and Penzer's smoothed shocks)."""
        forward, below = _factorise(self.wander)
        backward = _factorise(self.wander[::-1])[0][::-1]
        diagonal = 1 / (forward + backward - self.wander - 2)
        terms = self.weighted[:, :-1]
        through = terms @ self.covariance
        return (
            self.weighted[:, -1] - terms @ self.weights,
            np.maximum(diagonal - (through * terms).sum(axis=1), NO_PENALTY),
            -below * diagonal[1:] - (through[:-1] * terms[1:]).sum(axis=1),
        )


def robust_scale(errors: np.ndarray, share: float = 0.9) -> float:
    """The standard deviation of a normal law that holds this share of the errors as they do."""
    return float(np.quantile(np.abs(errors), share) / ndtri((1 + share) / 2))


def resolution(values: np.ndarray) -> float:
    """The step in which readings are taken. Rounding alone can move a reading that far.

    It is the least change that is common, or else the last decimal place: on a gauge that hardly
    moves, the least change may be a typo.
    """
    values = values[~np.isnan(values)].round(MOST_DECIMALS)
    places = (n for n in range(1, MOST_DECIMALS + 1) if np.array_equal(values.round(n), values))
    last_place = 10.0 ** -next(places, MOST_DECIMALS)
    changes = np.abs(np.diff(values))
    changes = np.sort(changes[changes > last_place / 2])
    is_common = len(changes) >= COMMON_CHANGES and changes[COMMON_CHANGES - 1] < 1.5 * changes[0]
    return min(changes[0], MOST_PLACES_A_STEP * last_place) if is_common else last_place


def _factorise(walk_variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """LDLᵀ of the changes' covariance. Neighbouring changes share one reading's noise."""
    return lapack.dpttrf(walk_variances + 2, np.full(len(walk_variances) - 1, -1.0))[:2]
