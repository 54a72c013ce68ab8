"""A simulated dam whose model knows the first six years. The seventh arrives as frames."""

from functools import cache

import pandas as pd

from objectives.forecasting.forecaster import Forecaster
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
