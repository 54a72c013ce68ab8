"""What a convergence curve is, wherever one is drawn.

A merit is a value turned so that higher is better. Having no value yet is the worst, -inf.
"""

from collections.abc import Sequence

import numpy as np
from optuna.trial import FrozenTrial

from samplers.core.ranking import is_feasible

QUARTILES = np.array([0.25, 0.5, 0.75])


def value_of(trial: FrozenTrial) -> float:
    """NaN unless the trial completed within its constraints, with a finite value."""
    usable = is_feasible(trial) and np.isfinite(trial.values[0])
    return trial.values[0] if usable else np.nan


def best_so_far(values: np.ndarray, maximize: bool) -> np.ndarray:
    """After each evaluation; NaN until one succeeds."""
    return (np.fmax if maximize else np.fmin).accumulate(values)


def merits_of(values: np.ndarray, sign: int) -> np.ndarray:
    """`sign` is 1 if the values are maximized, and -1 if they are minimized."""
    return np.where(np.isnan(values), -np.inf, sign * values)


def merits_after(best: np.ndarray, sign: int, evaluations: np.ndarray) -> np.ndarray:
    """Of a run's `best_so_far`, after each of these counts. A run that ended keeps its last."""
    return np.append(-np.inf, merits_of(best, sign))[np.minimum(evaluations, len(best))]


def quartiles(merits: np.ndarray, sign: int) -> np.ndarray:
    """Lower quartile, median and upper quartile of the values, over axis 0. NaN where a run
    without a value would be part of one."""
    # NumPy's interpolation turns an infinite neighbour into NaN even when it has no weight.
    ends = [np.quantile(merits, QUARTILES, axis=0, method=m) for m in ("lower", "higher")]
    share = ((len(merits) - 1) * QUARTILES) % 1
    low, high = np.where(np.isinf(ends), np.nan, ends)
    return sign * (low + ((high - low).T * share).T)[::sign]


def common_budget(reached: np.ndarray) -> int:
    """Where to cut runs that have `reached` different counts, to keep the most evaluations."""
    return int(max(reached, key=lambda cut: (cut * (reached >= cut).sum(), cut)))


def worth_seeing(
    bands: Sequence[np.ndarray], sign: int, whole: bool = False
) -> tuple[float, float] | None:
    """The best and the worst value to show of these samplers' `quartiles`, if they have any.

    It is from where a typical sampler stands a tenth of the way in. Before that, values differ so
    widely that they would flatten the rest.
    """
    seen = [band.ravel() if whole else band[:, -1] for band in bands]
    early = np.array([band[1, band.shape[1] // 10] for band in bands])
    typical = [np.median(early[np.isfinite(early)])] if np.isfinite(early).any() else []
    merits = sign * np.concatenate([*seen, typical])
    merits = merits[np.isfinite(merits)]
    return (sign * merits.max(), sign * merits.min()) if len(merits) else None
