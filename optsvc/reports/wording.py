"""Phrases and tables that several reports share."""

from collections.abc import Iterable, Mapping

import pandas as pd

from objectives.metrics import Scores
from objectives.reading.notes import counted
from objectives.record import Record
from objectives.task import Task
from optsvc.reports.tables import ReportTable

MANY_POINTS = 10


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def with_unit(label: str, unit: str | None) -> str:
    return f"{label} ({unit})" if unit else label


def with_unit_column(frame: pd.DataFrame, record: Record) -> pd.DataFrame:
    """Where the points' units differ, each row states its own, as the headings cannot."""
    if record.shared_unit is not None:
        return frame
    units = [record.unit_of(point) or None for point in frame["Point"]]
    return frame.assign(Unit=units)[["Point", "Unit", *frame.columns.drop("Point")]]


def pooling_caveat(record: Record) -> str:
    """To follow a caption."""
    if record.shared_unit is not None:
        return ""
    return (
        " The points' units differ, so errors are pooled in standard deviations of their unit's "
        "test readings, and have no unit."
    )


def typical_point(scores: Scores) -> str:
    """To follow a pooled R², which a few wild readings can decide among many points."""
    r2 = scores.per_point["r2"]
    return f" The median point has {r2.median():.3f}." * (len(r2) >= MANY_POINTS)


def period(task: Task, rows: range) -> str:
    dates = task.record.dates
    return f"{dates[rows[0]]:%Y-%m-%d} to {dates[rows[-1]]:%Y-%m-%d}"


def describe_task(task: Task) -> str:
    known = (
        f"Predictions reach up to {counted(task.settings.horizon, 'day')} ahead, "
        "from known loads and earlier readings."
        if task.settings.history
        else "Predictions use the loads alone."
    )
    return (
        f"Training {period(task, task.train)}, validation {period(task, task.validation)}, "
        f"test {period(task, task.test)}. {known}"
    )


def score_table(scores: Mapping[str, Scores], record: Record) -> ReportTable:
    """Paper 1's Table 5."""
    stacked = pd.concat({name: each.per_point for name, each in scores.items()}, names=["Model"])
    order = pd.MultiIndex.from_product([stacked.index.unique("point"), list(scores)])
    unit = record.shared_unit
    squared = unit and (f"{unit}²" if unit.isalpha() else f"({unit})²")
    headings = {
        "readings": "Readings",
        "rmse": with_unit("RMSE", unit),
        "mae": with_unit("MAE", unit),
        "mse": with_unit("MSE", squared),
        "r2": "R²",
    }
    frame = stacked.swaplevel().reindex(order)[list(headings)].rename(columns=headings)
    formats = {headings[key]: "#.3g" for key in ("rmse", "mae", "mse")} | {"R²": ".3f"}
    caption = "Scores on the test period, point by point."
    frame = with_unit_column(frame.reset_index(names=["Point", "Model"]), record)
    return ReportTable("scores", caption, frame, formats)
