"""Where a tuned model falls short."""

import numpy as np
import pandas as pd
from scipy.special import bdtr

from objectives.forecasting.bands import DEFAULT_LEVEL
from objectives.monitoring.check_bands import CheckBands
from objectives.tuning.outcome import Outcome
from optsvc.reports.band_tables import band_warnings, named_points

LEAST_COVERAGE = 0.85
BY_CHANCE = 0.05
"""Few readings may fall short by chance. It must be less likely than this."""


def inside(outcome: Outcome) -> pd.Series:
    rows = outcome.predictions
    return rows["measured"].between(rows["lower"], rows["upper"])


def outcome_warnings(outcome: Outcome, bands: CheckBands | None) -> list[str]:
    """Each names its points."""
    of_check = band_warnings(bands) if bands else []
    return [f"Warning: {text}" for text in (*_lapses(outcome), *of_check)]


def _lapses(outcome: Outcome) -> list[str]:
    held = inside(outcome).groupby(outcome.predictions["point"], sort=False).agg(["sum", "size"])
    uncovered = [
        f"{point} ({count} of {total})"
        for point, count, total in held.itertuples()
        if count < LEAST_COVERAGE * total and bdtr(count, total, DEFAULT_LEVEL) < BY_CHANCE
    ]
    rmse = outcome.scores.per_point["rmse"].dropna()
    rivals = pd.DataFrame({n: o.scores.per_point["rmse"] for n, o in outcome.baselines.items()})
    behind = [
        f"{point} (RMSE {rmse[point]:.3g}; {errors.idxmin()} {errors.min():.3g})"
        for point, errors in rivals.loc[rmse.index].iterrows()
        if errors.min() < rmse[point]
    ]
    task = outcome.task
    unscored = np.isnan(task.measured(task.test)) & ~np.isnan(task.record.readings[task.test])
    counts = zip(task.record.roles.points, unscored.sum(axis=0), strict=True)
    warnings = {
        f"The {DEFAULT_LEVEL:.0%} bands hold far too few test readings at": uncovered,
        "An untuned baseline does better on the test period at": behind,
        "Test readings after a new zero without a `size` are not scored until it is known, at": [
            f"{point} ({count})" for point, count in counts if count
        ],
    }
    return [f"{text} {named_points(named)}." for text, named in warnings.items() if named]
