"""Each modelled point's deviations, as evidence of what happened when another one moved."""

import numpy as np
import pandas as pd

from objectives.monitoring.company import LEAST_CHANGES, Witness
from objectives.monitoring.declarations import sets_a_zero
from objectives.monitoring.load_view import LoadView


def witnesses(view: LoadView, judged: pd.DataFrame, first_row: int) -> dict[str, Witness]:
    """What a point did before `first_row` is taken as usual for it, faults and all."""
    model, record, rows = view.bands.model, view.record, np.array(view.rows)
    readings = np.where(sets_a_zero(model.faults or (), record), np.nan, record.readings)
    readings[record.lacks_loads] = np.nan
    peaks = judged.dropna(subset="peak")
    places = pd.Index(record.roles.points).get_indexer(peaks["point"])
    readings[record.dates.get_indexer(peaks["date"]), places] = peaks["peak"]
    deviations = readings[view.rows] - model.bounded(view.predicted)
    found = {}
    for point, own, width in zip(
        record.roles.points, deviations.T, view.bands.narrower, strict=True
    ):
        read = ~np.isnan(own)
        usual = int(rows[read].searchsorted(first_row))
        usual = usual if usual > LEAST_CHANGES else int(read.sum())
        found[point] = Witness(rows[read], own[read], width, usual)
    return found
