"""The figures of a check."""

import math
from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from objectives.factors import YEAR
from objectives.monitoring import Check
from objectives.monitoring.alerts import ALERT, NORMAL, OUTSIDE, UNPRECEDENTED
from optsvc.reports.figures import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    VERMILION,
    Plot,
    date_axis,
    legend,
)

EARLIER = "earlier reading"
MARKS = {
    EARLIER: ("o", "#a8a8a8", 1.0),
    NORMAL: ("o", BLACK, 1.0),
    UNPRECEDENTED: ("s", PURPLE, 1.3),
    OUTSIDE: ("D", ORANGE, 1.4),
    ALERT: ("^", VERMILION, 1.8),
}
"""Marker, colour and relative size."""


def point_plot(check: Check, point: str, trend: pd.Series) -> Plot:
    unit = check.record.unit
    status = check.readings[["date", "point", "status"]]
    days = check.days[check.days["point"] == point].merge(status, how="left")
    readings = days.dropna(subset="measured").fillna({"status": EARLIER})
    half_width = days["upper"] - days["predicted"]

    def draw(figure: Figure) -> None:
        measured, corrected = figure.subplots(2, sharex=True)
        size = 2.6 if len(readings) < 400 else 1.6
        for axes, centre, value in (
            (measured, "predicted", "measured"),
            (corrected, "time", "corrected"),
        ):
            low, high = days[centre] - half_width, days[centre] + half_width
            axes.fill_between(days["date"], low, high, fc=BLUE, alpha=0.18, label="band")
            axes.plot(days["date"], days[centre], color=BLUE, lw=0.8, label="model")
            for name, (marker, colour, scale) in MARKS.items():
                if len(own := readings[readings["status"] == name]):
                    style = {"color": colour, "ms": size * scale, "mew": 0, "label": name}
                    axes.plot(own["date"], own[value], marker, **style)
            _mark_periods(axes, check, days)
        title = "Load-corrected: the reading less the water and temperature components"
        if pd.notna(trend["trend"]):
            rise = trend["trend"] * (trend["end"] - trend["start"]).days / YEAR
            ends = [trend["final"] - rise, trend["final"]]
            corrected.plot([trend["start"], trend["end"]], ends, color=GREEN, lw=1.6, label="trend")
            title += f". Trend {trend['trend']:+.2f} {unit}/year"
        measured.set(title=point, ylabel=f"Reading ({unit})")
        corrected.set(title=title, ylabel=f"Corrected ({unit})")
        date_axis(corrected)
        _legend_of(corrected, figure)

    finding = next(finding for finding in check.findings if finding.point == point)
    name = f"point-{check.record.roles.points.index(point) + 1}"
    return Plot(name, f"{point}: {finding.status}. {finding.text}", draw, 4.0)


def component_plot(check: Check, points: Sequence[str]) -> Plot:
    colours = {"water": BLUE, "temperature": ORANGE, "time": BLACK}

    def draw(figure: Figure) -> None:
        grid = figure.subplots(len(points), sharex=True, squeeze=False).ravel()
        for point, axes in zip(points, grid, strict=True):
            days = check.days[check.days["point"] == point]
            days = days.assign(time=days["time"] - days["time"].iloc[0])
            for name, colour in colours.items():
                axes.plot(days["date"], days[name], color=colour, lw=1, label=name)
            _mark_periods(axes, check, days)
            axes.set(title=point, ylabel=f"Effect ({check.record.unit})")
        date_axis(axes)
        _legend_of(axes, figure)

    caption = (
        "The prediction taken apart by holding loads at their means. Time is its yearly mean with "
        "all loads held, drawn from zero; temperature is what the thermometers and the season add; "
        "water is what the levels and the rain add to both. They describe the model: where level "
        "and temperature follow the same season, it can credit one with the other's effect."
    )
    return Plot("components", caption, draw, 0.7 + 1.15 * len(points))


def _legend_of(axes: Axes, figure: Figure) -> None:
    handles, labels = axes.get_legend_handles_labels()
    legend(figure, handles, labels, ncols=6 if len(labels) <= 6 else math.ceil(len(labels) / 2))


def _mark_periods(axes: Axes, check: Check, days: pd.DataFrame) -> None:
    axes.axvline(check.model.last_fitted_day, color=GREY, lw=0.8, ls="--", label="end of the fit")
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
