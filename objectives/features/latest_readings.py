"""What is known of irregular readings on each day."""

import numpy as np


def latest(readings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's latest reading before each row, and its age in days on that row.

    Both are [day + 1, point], so that the day after the record can be an origin. Before a
    point's first reading the value is NaN and the age infinite.
    """
    padded = np.vstack([np.full(readings.shape[1], np.nan), readings])
    rows = np.arange(len(padded))[:, None]
    source = np.maximum.accumulate(np.where(np.isnan(padded), 0, rows), axis=0)
    return np.take_along_axis(padded, source, 0), np.where(source > 0, rows - source + 1, np.inf)
