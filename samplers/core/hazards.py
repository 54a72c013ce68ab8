"""Where trials break down or break a constraint. The surrogate of the loss is spared both."""

from typing import NamedTuple

import numpy as np
from optuna.trial import TrialState
from scipy.special import log_ndtr

from samplers.core.evidence import Evidence
from samplers.core.points import Points
from samplers.core.surrogate import Prior, Surrogate

SEPARATE_CONSTRAINTS = 2
"""Those broken most often have a surrogate each. The rest share one, which bounds the cost."""
STRAIGHT_EXCESS, LARGEST_EXCESS = 3, 1e3
"""In units of a constraint's usual size. Beyond the first it is compressed."""


class Hazard(NamedTuple):
    model: Surrogate
    limit: float
    """A trial is safe while the model's value is below this."""


class Safety:
    """The logarithm of the chance that a trial ends with a loss and within its constraints.

    Failures that strike anywhere are noise to their surrogate, so they keep no trial away.

    Args:
        evidence: The finished trials.
        rows: Those to learn from.
        prior: Of each surrogate.
    """

    def __init__(self, evidence: Evidence, rows: np.ndarray, prior: Prior) -> None:
        def modelled(values: np.ndarray) -> tuple[Surrogate, float, float]:
            known = np.isfinite(values)
            centre, scale = values[known].mean(), values[known].std()
            points, standardized = (
                evidence.points.take(rows[known]),
                (values[known] - centre) / scale,
            )
            model = Surrogate(evidence.layout, points, standardized, 0 * standardized, prior)
            return model, centre, scale

        self._hazards: list[Hazard] = []
        if 0 < (broke := evidence.broke[rows]).mean() < 1:
            model, centre, scale = modelled(broke.astype(float))
            # Some trials may fail wherever they go. A place is unsafe if half of the others do.
            least_rate = max(centre + scale * model.fitted.min(), 0)
            self._hazards.append(Hazard(model, ((1 + least_rate) / 2 - centre) / scale))
        for excesses in _constraints(evidence, rows):
            if np.nanmin(excesses) < np.nanmax(excesses):
                model, centre, scale = modelled(excesses)
                self._hazards.append(Hazard(model, -centre / scale))

    def __call__(self, points: Points) -> np.ndarray:
        chance = np.zeros(len(points.place))
        for model, limit in self._hazards:
            mean, deviation = model.predict(points)
            chance += log_ndtr((limit - mean) / deviation)
        return chance


def _constraints(evidence: Evidence, rows: np.ndarray) -> list[np.ndarray]:
    """The scaled excesses of those that were broken. A completed trial has kept any that it did
    not set. Of another that is unknown, and NaN."""
    trials = [result.trial for result in evidence.results]
    stated = [
        (t.constraints, -np.inf if t.state == TrialState.COMPLETE else np.nan) for t in trials
    ]
    broken = {name for row in rows for name, excess in stated[row][0].items() if excess > 0}
    columns = [
        _scaled(np.array([own.get(name, unset) for own, unset in stated]), evidence)[rows]
        for name in sorted(broken)
    ]
    columns.sort(key=lambda column: -np.sum(column > 0))
    separate, rest = columns[:SEPARATE_CONSTRAINTS], columns[SEPARATE_CONSTRAINTS:]
    return [*separate, np.fmax.reduce(rest)] if rest else separate


def _scaled(excesses: np.ndarray, evidence: Evidence) -> np.ndarray:
    """Compressed far from the limit. Trials gather at it, so their median would make it a step."""
    sizes = np.abs(excesses[evidence.looks(np.isfinite(excesses) & (excesses != 0))])
    usual = np.quantile(sizes, 0.5, method="lower") if len(sizes) else 1
    with np.errstate(over="ignore"):
        shares = (excesses / usual).clip(-LARGEST_EXCESS, LARGEST_EXCESS)
    shares[excesses == -np.inf] = -1
    # A constraint that is never negative says 0 for any safe trial, not only for a narrow escape.
    if not np.any(excesses[np.isfinite(excesses)] < 0):
        shares[excesses == 0] = -1
    return np.arcsinh(shares / STRAIGHT_EXCESS)
