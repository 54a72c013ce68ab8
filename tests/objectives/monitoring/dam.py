"""A simulated dam whose model knows the first six years. The seventh arrives as frames."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring import check
from objectives.reading import DataSettings
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task

RECORD = simulate_dam(seed=3, years=7, points=2, thermometers=2, reading_interval=4)
STORED = RECORD.until(RECORD.row("2014-01-01"))
SPLIT = {"validation_from": "2011-07-01", "test_from": "2013-07-01"}
POINTS = list(RECORD.roles.points)


@cache
def fitted(name="hstt", history=True):
    params = {"hstt": {"delayed_water": True}, "gru": {"epochs": 1, "batch_size": 256}}
    task = Task(STORED, TaskSettings(history=history, **SPLIT))
    return Forecaster.fit(name, params.get(name, {}), task, seed=0)


def frame(first=None, last=None):
    loads = pd.DataFrame(RECORD.loads, RECORD.dates, RECORD.roles.loads)
    table = loads.join(pd.DataFrame(RECORD.readings, RECORD.dates, POINTS))
    return table.rename_axis("Date").loc[first:last].copy()


def logged(hours_off=0, size=0.0):
    """January by the hour, with a daily swing. P1 is off in the last hours."""
    table = frame("2014-01-01", "2014-01-31").interpolate().bfill()
    expected = check(fitted(), table).readings.pivot(index="date", columns="point")["predicted"]
    table[POINTS] = expected
    table = table.reindex(pd.date_range("2014-01-01", "2014-01-31 23:00", freq="h"), method="ffill")
    table["rain"] /= 24
    table["P1"] += 0.5 * np.sin(2 * np.pi * table.index.hour / 24)
    table.loc[table.index[len(table) - hours_off :], "P1"] += size
    return table.rename_axis("Date")


def declared(model, **tables):
    """With these `[data.point.NAME]` tables."""
    plain = DataSettings.for_record(model.whole_record).model_dump()
    return replace(model, data=DataSettings(**plain | {"point": tables}))
