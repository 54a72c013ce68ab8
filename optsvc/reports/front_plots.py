"""Pictures of a Pareto front."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from optsvc.reports.figures import (
    BLACK,
    BLUE,
    GREY,
    VERMILION,
    Plot,
    legend,
    plain_log_labels,
)
from optsvc.reports.names import short_labels
from optsvc.reports.tables import shown
from optsvc.results.excerpts import evenly
from samplers.core.volume import growth

MOST_LINES = 500
MOST_VECTOR_POINTS = 2000
SHARE_IN_VIEW = 0.9
LOGARITHMIC_RATIO = 100
REFERENCE_MARGIN = 0.1


@dataclass(frozen=True)
class TradeOff:
    """The finite values of a study's completed trials, as [trial, objective]."""

    labels: Sequence[str]
    maximized: Sequence[bool]
    front: np.ndarray
    """From the best on the first objective to the worst."""
    dominated: np.ndarray
    infeasible: np.ndarray

    @cached_property
    def views(self) -> np.ndarray:
        """[low or high, objective]: the whole front, and the others but for far outliers."""
        others = np.vstack([self.front, self.dominated, self.infeasible])
        low, high = np.quantile(others, [1 - SHARE_IN_VIEW, SHARE_IN_VIEW], axis=0)
        low, high = np.fmin(low, self.front.min(0)), np.fmax(high, self.front.max(0))
        is_near = (others >= 2 * low - high) & (others <= 2 * high - low)
        near = np.where(is_near, others, np.nan)
        return np.array([np.nanmin(near, 0), np.nanmax(near, 0)])

    def is_logarithmic(self, objective: int) -> bool:
        """By the front alone: a loss that it follows down to zero would hide the rest of it."""
        low, middle, high = np.quantile(self.front[:, objective], [0, 0.5, 1])
        spans_decades = self.views[0, objective] > 0 and high > LOGARITHMIC_RATIO * low
        return bool(spans_decades and middle - low < 0.1 * (high - low))

    def axis_label(self, objective: int) -> str:
        name = short_labels(self.labels)[self.labels[objective]]
        gap = " " if len(self.labels) == 2 else "\n"  # more objectives leave each less room
        return f"{name}{gap}({'maximized' if self.maximized[objective] else 'minimized'})"

    @property
    def out_of_view(self) -> int:
        others = np.vstack([self.dominated, self.infeasible])
        return int(((others < self.views[0]) | (others > self.views[1])).any(axis=1).sum())


def front_plots(values: TradeOff) -> list[Plot]:
    count = len(values.labels)
    plots = [_plane(values)] if count == 2 else [_pairs(values)] if count == 3 else []
    return plots + ([_parallel(values)] if count > 2 else [])


def hypervolume_plot(values: TradeOff, feasible: pd.DataFrame, colour: str) -> Plot:
    """`feasible` has the finite values of the feasible trials, by their rising numbers."""
    signs = np.where(values.maximized, -1, 1)
    front = signs * values.front
    # In units of the front's span, halved first so that no difference overflows.
    best, half_spans = front.min(axis=0), np.ptp(front / 2, axis=0)
    with np.errstate(over="ignore"):
        gaps = signs * feasible.to_numpy() / 2 - best / 2
        losses = gaps / np.where(half_spans > 0, half_spans, np.finfo(float).tiny)
    shares = growth(losses.clip(0, 2), np.full(len(signs), 1 + REFERENCE_MARGIN))

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.step(feasible.index, 100 * shares, where="post", color=colour, lw=1.8)
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
        axes.set(xlabel="Trial", ylabel="Hypervolume (% of final)", ylim=(0, 104))

    caption = (
        "How much the trials so far dominate. A curve that still rises at its end speaks for more "
        f"trials. The reference point lies {REFERENCE_MARGIN:.0%} of the front's span beyond its "
        "worst values, and the volume is estimated to about 1%."
    )
    return Plot("hypervolume", caption, draw, 2.2)


def _plane(values: TradeOff) -> Plot:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        _scatter(axes, values, 0, 1, color=BLUE)
        axes.step(*values.front.T, where="post", color=BLUE, lw=0.8)
        legend(figure, *axes.get_legend_handles_labels())

    caption = "The completed trials. The steps bound what the front's trials match or beat."
    return Plot("front", caption + _off_the_scale(values), draw, 3.6)


def _pairs(values: TradeOff) -> Plot:
    def draw(figure: Figure) -> None:
        for axes, (x, y, z) in zip(
            figure.subplots(1, 3), [(0, 1, 2), (0, 2, 1), (1, 2, 0)], strict=True
        ):
            colours = "viridis_r" if values.maximized[z] else "viridis"
            scale = LogNorm() if values.is_logarithmic(z) else Normalize()
            points = _scatter(axes, values, x, y, c=values.front[:, z], cmap=colours, norm=scale)
            bar = figure.colorbar(points, location="top", label=values.axis_label(z), pad=0.02)
            if values.is_logarithmic(z):
                plain_log_labels(bar.ax.xaxis)
            else:
                bar.ax.xaxis.set_major_locator(ticker.MaxNLocator(4))
        legend(figure, *axes.get_legend_handles_labels())

    caption = (
        "The completed trials, for each pair of objectives. The front's are coloured by the third, "
        "darker for a better value."
    )
    return Plot("front", caption + _off_the_scale(values), draw, 3.3)


def _parallel(values: TradeOff) -> Plot:
    front, places = np.array(evenly(list(values.front), MOST_LINES)), range(len(values.labels))

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        heights = np.column_stack([_coordinate(axes, values, front[:, x], x) for x in places])
        paths = [np.column_stack([places, row]) for row in heights[::-1]]
        lines = LineCollection(paths, array=heights[::-1, 0], cmap="viridis_r", lw=0.9, alpha=0.8)
        axes.add_collection(lines)
        labels = list(map(values.axis_label, places))
        axes.set_xticks(places, labels, rotation=0 if len(places) <= 5 else 60)
        axes.set(xlim=(-0.3, len(places) - 0.7), ylim=(-0.1, 1.1), yticks=[], frame_on=False)
        axes.grid(False)

    caption = (
        "One line for each trial of the front. Each axis has its best value at the top, so lines "
        "cross where two objectives conflict. Darker lines are better on the first."
    )
    if len(front) < len(values.front):
        caption += f" {len(front)} of the {len(values.front)} are drawn."
    return Plot("front-parallel", caption, draw, 3.2)


def _scatter(axes: Axes, values: TradeOff, x: int, y: int, **ink: Any) -> PathCollection:
    """Returns the front's points."""
    for label, rows, look in [
        ("Dominated", values.dominated, {"marker": "o", "color": GREY, "mew": 0}),
        ("Breaks a constraint", values.infeasible, {"marker": "x", "color": VERMILION, "mew": 0.7}),
    ]:
        if len(rows):
            many = len(rows) > MOST_VECTOR_POINTS
            style: dict[str, Any] = look | {"ls": "", "ms": 3.5, "alpha": 0.5, "rasterized": many}
            axes.plot(rows[:, x], rows[:, y], label=label, **style)
    style = ink | {"s": 18, "lw": 0.3, "edgecolors": BLACK, "zorder": 3}
    points = axes.scatter(*values.front[:, [x, y]].T, label="Pareto front", **style)
    for name, axis, objective in ("x", axes.xaxis, x), ("y", axes.yaxis, y):
        low, high = values.views[:, objective]
        axis.set_label_text(values.axis_label(objective))
        if values.is_logarithmic(objective):
            margin = (high / low) ** 0.05
            axes.set(**{f"{name}scale": "log", f"{name}lim": (low / margin, high * margin)})
            plain_log_labels(axis)
        elif margin := 0.05 * (high - low):
            axes.set(**{f"{name}lim": (low - margin, high + margin)})
            # Ticks that follow the axes' size would change after the layout, and push labels out.
            most = 9 if len(values.labels) == 2 else 5
            axis.set_major_locator(ticker.MaxNLocator(most, steps=[1, 2, 5, 10]))
    return points


def _coordinate(axes: Axes, values: TradeOff, column: np.ndarray, x: int) -> np.ndarray:
    """Draw one objective's axis, and return each trial's height on it: 1 for the best."""
    worst, best = sorted([column.min(), column.max()], reverse=not values.maximized[x])
    axes.vlines(x, 0, 1, color=BLACK, lw=0.6)
    scale = " (log)" if values.is_logarithmic(x) else ""
    axes.text(x, 1.02, shown(best) + scale, size=7, ha="center", va="bottom")
    axes.text(x, -0.02, shown(worst), size=7, ha="center", va="top")
    warp = np.log if scale else np.asarray
    if best == worst:
        return np.full(len(column), 0.5)
    return (warp(column) - warp(worst)) / (warp(best) - warp(worst))


def _off_the_scale(values: TradeOff) -> str:
    return f" Far outliers that are off the scale: {n}." if (n := values.out_of_view) else ""
