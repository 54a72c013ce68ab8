"""The figures of a check."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from objectives.monitoring import Check
from objectives.monitoring.alerts import (
    ALARM,
    ALERT,
    NEW_ZERO,
    NO_LOADS,
    NO_MODEL,
    NORMAL,
    OUTSIDE,
    UNPRECEDENTED,
    WARNING,
    WARNING_WIDTHS,
)
from objectives.record import YEAR
from objectives.screening.naming import amount
from optsvc.reports.figures import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    SKY,
    VERMILION,
    Plot,
    date_axis,
    legend,
)
from optsvc.reports.wording import with_unit

EARLIER = "earlier reading"
MARKS = {
    EARLIER: ("o", "#a8a8a8", 1.0),
    NORMAL: ("o", BLACK, 1.0),
    UNPRECEDENTED: ("s", PURPLE, 1.3),
    OUTSIDE: ("D", ORANGE, 1.4),
    NO_LOADS: ("X", GREY, 1.7),
    NEW_ZERO: ("v", GREEN, 1.4),
    NO_MODEL: ("P", SKY, 1.4),
    WARNING: ("^", VERMILION, 1.8),
    ALARM: ("*", "#b00020", 3.0),
}
"""Marker, colour and relative size."""
LIMIT_COLOURS = {tier: MARKS[tier][1] for tier in (WARNING, ALARM)}


def marked_status(readings: pd.DataFrame) -> pd.Series:
    """The keys of `MARKS`."""
    return readings["status"].mask(readings["status"] == ALERT, readings["tier"])


def point_plot(check: Check, point: str, trend: pd.Series) -> Plot:
    unit = check.record.unit_of(point)
    judged = check.readings[check.readings["point"] == point]
    status = judged[["date"]].assign(status=marked_status(judged))
    days = _days_of(check, point).merge(status, how="left")
    readings = days.dropna(subset="measured").fillna({"status": EARLIER})
    half_width = days["upper"] - days["predicted"]

    def draw(figure: Figure) -> None:
        measured, corrected, recent = figure.subplots(3)
        measured.sharex(corrected)
        measured.tick_params(labelbottom=False)
        size = 2.6 if len(readings) < 400 else 1.6
        for axes, centre, value in (
            (measured, "predicted", "measured"),
            (corrected, "time", "corrected"),
        ):
            low, high = days[centre] - half_width, days[centre] + half_width
            low = days["lower"] if axes is measured else low
            axes.fill_between(days["date"], low, high, fc=BLUE, alpha=0.18, label="band")
            axes.plot(days["date"], days[centre], color=BLUE, lw=0.8, label="model")
            _mark_readings(axes, readings, value, size)
            _mark_periods(axes, check, days)
        levels = [each for each in check.limits.get(point, ()) if each.key != "rate"]
        for each in levels:
            look = {"color": LIMIT_COLOURS[each.tier], "lw": 0.9, "ls": (0, (5, 3))}
            measured.axhline(each.limit, label=f"{each.tier} limit", **look)
        title = "Load-corrected: the reading less the water and temperature components"
        if pd.notna(trend["trend"]):
            rise = trend["trend"] * (trend["end"] - trend["start"]).days / YEAR
            ends = [trend["final"] - rise, trend["final"]]
            corrected.plot([trend["start"], trend["end"]], ends, color=GREEN, lw=1.6, label="trend")
            title += f". Trend {amount(trend['trend'], unit)} a year"
        measured.set(title=point, ylabel=with_unit("Reading", unit))
        corrected.set(title=title, ylabel=with_unit("Corrected", unit))
        date_axis(corrected)
        _draw_jumps(recent, judged.assign(status=status["status"]), unit, size)
        _legend_of(figure, corrected, measured)

    finding = next(finding for finding in check.findings if finding.point == point)
    caption = f"{point}: {finding.status}. In the last panel, an alert begins at the dotted lines."
    name = f"point-{check.record.roles.points.index(point) + 1}"
    return Plot(name, caption, draw, 5.4)


def _draw_jumps(axes: Axes, judged: pd.DataFrame, unit: str, size: float) -> None:
    axes.set(title="Jumps in the checked period: the reading less what the recent ones suggest")
    if judged.empty:
        axes.set_axis_off()
        return
    judged = judged.assign(jump=judged["peak"].fillna(judged["measured"]) - judged["expected"])
    limit = WARNING_WIDTHS * judged["jump_band"]
    axes.fill_between(
        judged["date"], -judged["jump_band"], judged["jump_band"], fc=BLUE, alpha=0.18
    )
    for sign in (1, -1):
        axes.plot(judged["date"], sign * limit, "_:", color=VERMILION, lw=0.7, ms=size)
    _mark_readings(axes, judged, "jump", size)
    axes.set_ylabel(with_unit("Jump", unit))
    date_axis(axes)


def _mark_readings(axes: Axes, readings: pd.DataFrame, value: str, size: float) -> None:
    for name, (marker, colour, scale) in MARKS.items():
        if len(own := readings[readings["status"] == name]):
            axes.plot(own["date"], own[value], marker, c=colour, ms=size * scale, mew=0, label=name)


def component_plot(check: Check, points: Sequence[str]) -> Plot:
    colours = {"water": BLUE, "temperature": ORANGE, "time": BLACK}

    def draw(figure: Figure) -> None:
        grid = figure.subplots(len(points), sharex=True, squeeze=False).ravel()
        for point, axes in zip(points, grid, strict=True):
            days = _days_of(check, point)
            days = days.assign(time=days["time"] - days["time"].iloc[0])
            for name, colour in colours.items():
                axes.plot(days["date"], days[name], color=colour, lw=1, label=name)
            _mark_periods(axes, check, days)
            axes.set(title=point, ylabel=with_unit("Effect", check.record.unit_of(point)))
        date_axis(axes)
        _legend_of(figure, axes)

    caption = (
        "The prediction taken apart by holding loads at their means. Time is its yearly mean with "
        "all loads held, drawn from zero; temperature is what the thermometers and the season add; "
        "water is what the levels and the rain add to both. They describe the model: where level "
        "and temperature follow the same season, it can credit one with the other's effect."
    )
    return Plot("components", caption, draw, 0.7 + 1.15 * len(points))


def _days_of(check: Check, point: str) -> pd.DataFrame:
    """From its first reading: the model of a young point says nothing of the years before."""
    days = check.days[check.days["point"] == point]
    read = ~np.isnan(check.record.readings[:, check.record.roles.points.index(point)])
    return days[days["date"] >= min(check.record.dates[read.argmax()], check.first_day)]


def _legend_of(figure: Figure, *panels: Axes) -> None:
    keys = {
        label: handle
        for axes in panels
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    handles, labels = list(keys.values()), list(keys)
    legend(figure, handles, labels, ncols=6 if len(labels) <= 6 else math.ceil(len(labels) / 2))


def _mark_periods(axes: Axes, check: Check, days: pd.DataFrame) -> None:
    fitted = check.model.record.dates[check.model.fitted_rows_of(days["point"].iloc[0]) - 1]
    axes.axvline(fitted, color=GREY, lw=0.8, ls="--", label="end of the fit")
    if days["unprecedented"].any():
        axes.fill_between(
            days["date"],
            0,
            days["unprecedented"],
            step="mid",
            transform=axes.get_xaxis_transform(),
            fc=PURPLE,
            alpha=0.15,
            label="unprecedented loads",
        )
