"""All instruments over time in one picture, in which a common movement is a vertical edge."""

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure

from objectives.instruments import usual_interval
from objectives.monitoring import Check
from objectives.monitoring.alerts import ALARM_WIDTHS, ALERT, WARNING_WIDTHS
from objectives.monitoring.company import Kind
from optsvc.reports.figures import BLACK, Plot, date_axis

CONTEXT_DAYS = 150
MOST_NAMED = 16
LEAST_OF_A_KIND = 4
NAMED_ROW, LEAST_ROW, BLOCKS_HEIGHT = 0.16, 0.015, 3.6
"""Inches: a row with a name, one without, and all of those together if there is room."""
STEPS = (-ALARM_WIDTHS, -WARNING_WIDTHS, -1, -0.5, 0.5, 1, WARNING_WIDTHS, ALARM_WIDTHS)
SHADES = (
    *("#053061", "#2f79b5", "#92c5de", "#dbe6ec", "#e9e9e9"),
    *("#f0e2da", "#f4a582", "#d6473a", "#67001f"),
)


def overview_plot(check: Check) -> Plot:
    first = min(check.first_day, check.last_day - pd.Timedelta(days=CONTEXT_DAYS))
    table = _deviations(check)
    table = (
        table.loc[first:].dropna(axis=1, how="all") if table[first:].notna().any().any() else table
    )
    blocks = _blocks(check, list(table))
    unnamed = sum(len(points) for _, points in blocks if len(points) > 1)
    row = min(max(BLOCKS_HEIGHT / max(unnamed, 1), LEAST_ROW), NAMED_ROW)
    heights = [max(row * len(points), NAMED_ROW) for _, points in blocks]
    edges = np.append(0, np.cumsum(heights))

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        left, right = dates.date2num(table.index[[0, -1]]) + np.array([-0.5, 0.5])
        shades = ListedColormap(SHADES)
        scale = BoundaryNorm(STEPS, shades.N, extend="both")
        for (_, points), top, bottom in zip(blocks, edges, edges[1:], strict=False):
            extent = left, right, bottom - 0.008, top + 0.008
            image = axes.imshow(
                table[points].T, shades, scale, aspect="auto", interpolation="none", extent=extent
            )
        axes.axvline(dates.date2num(check.first_day) - 0.5, color=BLACK, lw=0.8, ls="--")
        axes.set_yticks((edges[1:] + edges[:-1]) / 2, [name for name, _ in blocks])
        axes.set(ylim=(edges[-1], 0), xlim=(left, right))
        axes.tick_params(axis="y", length=0)
        axes.grid(False)
        date_axis(axes)
        bar = figure.colorbar(image, location="bottom", aspect=45, pad=0.01, fraction=0.05)
        bar.set_ticks(STEPS, labels=[f"{step:g}" for step in STEPS])
        bar.set_label("Deviation, in half-widths of the band")

    caption = (
        "Each row is a point's reading less its prediction from the loads, held until its next "
        "reading is due. Points that move together form a vertical edge. Those in alert come "
        "first. The checked period starts at the dashed line. White: not read. Points "
        "without a model have no row."
    )
    return Plot("overview", caption, draw, edges[-1] + 1.2)


def _deviations(check: Check) -> pd.DataFrame:
    """[day, point], in half-widths."""
    points, days = check.record.roles.points, check.days
    deviations = (days["measured"] - days["predicted"]).to_numpy().reshape(-1, len(points))
    table = pd.DataFrame(deviations / check.half_widths, days["date"][:: len(points)], points)
    intervals = (usual_interval(np.flatnonzero(~np.isnan(own))) for own in deviations.T)
    held = (table[p].ffill(limit=max(round(n), 1)) for p, n in zip(points, intervals, strict=True))
    return pd.concat(held, axis=1)


def _blocks(check: Check, points: list[str]) -> list[tuple[str, list[str]]]:
    """Each has a label: the points in alert one by one, and of many others each kind."""
    named = [f.point for f in check.findings if f.status == ALERT and f.point in points]
    named = named[:MOST_NAMED]
    others = [point for point in points if point not in named]
    if len(points) <= 2 * MOST_NAMED:
        return [(point, [point]) for point in named + others]
    kinds = pd.Series({point: Kind.of(point, check.record.unit_of(point)) for point in others})
    names = kinds.map(str)
    is_common = names.map(names.value_counts()) >= LEAST_OF_A_KIND
    rest = kinds.map(lambda kind: f"others in {kind.unit}" if kind.unit else "others")
    names = names.where(is_common, rest)
    groups = names.groupby(names, sort=False).groups.items()
    return [(point, [point]) for point in named] + [
        (f"{name} ({len(at)})" if len(at) > 1 else at[0], list(at)) for name, at in groups
    ]
