"""The extremes within a day, which its mean hides."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from objectives.reading.series import STAMPS_A_DAY

MAD_TO_DEVIATION = 1.4826


def daily_peaks(timed: Mapping[str, pd.Series], first_day: int) -> pd.DataFrame:
    """The lowest and the highest value of each point, on each day that has several."""
    frames = [_peaks(point, values, first_day) for point, values in timed.items()]
    return pd.concat(frames, ignore_index=True)


def _peaks(point: str, timed: pd.Series, first_day: int) -> pd.DataFrame:
    timed = timed.loc[first_day * STAMPS_A_DAY :]
    days, seconds = np.divmod(timed.index.to_numpy(), STAMPS_A_DAY)
    order = np.lexsort((timed.to_numpy(), days))
    days, seconds, values = days[order], seconds[order], timed.to_numpy()[order]
    _, starts, counts = np.unique(days, return_index=True, return_counts=True)
    below, above = starts + (counts - 1) // 2, starts + counts // 2
    medians = (values[below] + values[above]) / 2
    # A value that is its day's median deviates by nothing, whatever the scatter.
    deviations = np.delete(np.abs(values - np.repeat(medians, counts)), below[below == above])
    extremes = np.column_stack([starts, starts + counts - 1])[counts > 1].ravel()
    return pd.DataFrame(
        {
            "row": days[extremes] - first_day,
            "point": point,
            "time": (86_400 * days[extremes] + seconds[extremes]).astype("datetime64[s]"),
            "value": values[extremes],
            "usual": MAD_TO_DEVIATION * np.median(deviations) if len(deviations) else np.nan,
        }
    )
