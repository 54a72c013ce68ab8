"""The yearly trend of the load-corrected readings."""

import numpy as np
import pandas as pd

from objectives.record import YEAR

SHORTEST_DAYS, LONGEST_DAYS = 365, 1096
LEAST_READINGS = 6


def trends(days: pd.DataFrame, last_fitted_day: pd.Timestamp) -> pd.DataFrame:
    """From `Check.days`, by point: `start`, `end`, the `trend` per year, the `modelled` trend of
    the time component, and the `final` value of the trend line. NaN where readings are too few.

    A trend covers the readings since the fit, but at least a year, so that a seasonal misfit is
    not taken for one, and at most three, so that a quiet past does not dilute it.
    """
    usable = days[~days["unprecedented"]].dropna(subset="corrected")
    found = {}
    for point, readings in usable.groupby("point"):
        end = readings["date"].iloc[-1]
        window = np.clip((end - last_fitted_day).days, SHORTEST_DAYS, LONGEST_DAYS)
        recent = readings[(end - readings["date"]).dt.days < window]
        years = (recent["date"] - end).dt.days / YEAR
        if len(recent) >= LEAST_READINGS and years.iloc[0] <= -0.75:
            slope, final = _theil_sen(years.to_numpy(), recent["corrected"].to_numpy())
            modelled = np.polyfit(years, recent["time"], 1)[0]
            found[point] = (recent["date"].iloc[0], end, slope, modelled, final)
    columns = ["start", "end", "trend", "modelled", "final"]
    table = pd.DataFrame(list(found.values()), index=list(found), columns=columns)
    return table.reindex(days["point"].unique())


def _theil_sen(years: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """The slope and the value at 0. scipy.stats has it too, but is slow to import."""
    one, other = np.triu_indices(len(years), 1)
    slope = np.median((values[other] - values[one]) / (years[other] - years[one]))
    return slope, np.median(values - slope * years)
