"""Predictions against the test readings (paper 1, Figs. 11 and 13; paper 2, Figs. 7 to 9)."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from objectives.forecasting.bands import DEFAULT_LEVEL
from objectives.record import Record
from optsvc.reports.figures import BLACK, BLUE, GREY, Plot, date_axis, legend, legend_shape
from optsvc.reports.sampler_looks import model_looks
from optsvc.reports.wording import with_unit

MOST_POINTS = 6
BINS = 24


def drawn_points(r2: pd.Series) -> tuple[list[str], str]:
    """The points to draw, given the R² of those with test readings, and a note for captions."""
    if len(r2) <= MOST_POINTS:
        return list(r2.index), ""
    ranks = np.linspace(0, len(r2) - 1, MOST_POINTS).round().astype(int)
    note = f" {MOST_POINTS} of {len(r2)} points are drawn, evenly from the worst R² to the best."
    return list(r2.sort_values(na_position="first").index[ranks]), note


def measured_and_predicted(
    predictions: pd.DataFrame,
    points: Sequence[str],
    record: Record,
    model: str,
    note: str,
    compared: Mapping[str, pd.DataFrame] | None = None,
) -> Plot:
    """`compared` has the predictions of all the models, where there are several."""
    looks = model_looks(compared or [model])
    rivals = {name: own for name, own in (compared or {}).items() if name != model}
    colour = looks[model].colour
    rival_labels = [looks[name].label for name in rivals]
    columns, extra_height = legend_shape([f"Predicted by {model}", "", *rival_labels], 4)

    def draw(figure: Figure) -> None:
        grid = figure.subplots(len(points), 2, width_ratios=[3.3, 1], squeeze=False)
        for series in grid[1:, 0]:
            series.sharex(grid[0, 0])
        for point, (series, scatter) in zip(points, grid, strict=True):
            rows, unit = predictions[predictions["point"] == point], record.unit_of(point)
            size = 2.8 if len(rows) < 200 else 1.4
            series.plot("date", "measured", "o", data=rows, color=BLACK, mew=0, ms=size, zorder=3)
            series.plot("date", "predicted", data=rows, color=colour, lw=1.2, zorder=2.5)
            for name, frame in rivals.items():
                own = frame[frame["point"] == point]
                series.plot("date", "predicted", data=own, color=looks[name].colour, lw=0.6)
            if "lower" in rows:
                series.fill_between("date", "lower", "upper", data=rows, fc=BLUE, alpha=0.2)
            series.set(title=point, ylabel=with_unit("Reading", unit))
            date_axis(series)
            scatter.plot(
                "measured", "predicted", "o", data=rows, c=colour, mew=0, ms=size, alpha=0.7
            )
            scatter.set_title(
                f"Largest error {(rows['measured'] - rows['predicted']).abs().max():.3g}"
            )
            ends = np.array([scatter.get_xlim(), scatter.get_ylim()])
            span = ends.min(), ends.max()
            scatter.plot(span, span, color=GREY, lw=0.6, zorder=1)
            scatter.set(xlim=span, ylim=span, ylabel=with_unit("Predicted", unit))
            scatter.locator_params(nbins=4)
        scatter.set_xlabel(with_unit("Measured", record.shared_unit))
        handles = [*series.lines, *series.collections]
        labels = ["Measured", f"Predicted by {model}", *rival_labels, f"{DEFAULT_LEVEL:.0%} band"]
        legend(figure, handles, labels[: len(handles)], columns)

    caption = f"Test readings and their predictions, over time and against each other.{note}"
    height = 0.5 + extra_height + max(1.35, 1.9 - 0.1 * len(points)) * len(points)
    return Plot("predictions", caption, draw, height)


def residuals(
    predictions: Mapping[str, pd.DataFrame], points: Sequence[str], record: Record, note: str
) -> Plot:
    columns = min(len(points), 3 if len(points) > 4 else 2)
    rows = math.ceil(len(points) / columns)

    def draw(figure: Figure) -> None:
        grid = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
        for point, axes in zip(points, grid, strict=False):
            for place, frame in enumerate(predictions.values()):
                own = frame[frame["point"] == point]
                _raincloud(axes, place, (own["measured"] - own["predicted"]).to_numpy())
            axes.axvline(0, color=BLACK, lw=0.5)
            axes.grid(False, axis="y")
            axes.xaxis.set_major_locator(ticker.MaxNLocator(5))
            axes.set(title=point, xlabel=with_unit("Measured − predicted", record.unit_of(point)))
        grid[0].set_yticks(range(len(predictions)), list(predictions))
        grid[0].set_ylim(len(predictions) - 0.5, -0.6)
        for axes in grid[len(points) :]:
            axes.remove()

    caption = f"Test residuals: their density, their quartiles and median, and each reading.{note}"
    return Plot("residuals", caption, draw, min(rows * (0.7 + 0.42 * len(predictions)), 9.3))


def residual_histograms(
    predictions: Mapping[str, pd.DataFrame], points: Sequence[str], record: Record, note: str
) -> Plot:
    columns = min(len(points), 3 if len(points) > 4 else 2)
    rows, looks = math.ceil(len(points) / columns), model_looks(predictions)
    labels = [looks[name].label for name in predictions]
    legend_columns, extra_height = legend_shape(labels, most_columns=6)

    def draw(figure: Figure) -> None:
        for place, point in enumerate(points, 1):
            axes = figure.add_subplot(rows, columns, place)
            errors = {
                name: (frame["measured"] - frame["predicted"])[frame["point"] == point]
                for name, frame in predictions.items()
            }
            edges = np.histogram_bin_edges(pd.concat(errors), BINS)
            for name, own in errors.items():
                axes.stairs(np.histogram(own, edges)[0], edges, color=looks[name].colour, lw=1)
            axes.locator_params(nbins=5)
            axes.set(title=point, ylabel="Readings")
            axes.set_xlabel(with_unit("Measured − predicted", record.unit_of(point)))
        legend(figure, list(axes.patches), labels, legend_columns)

    caption = f"The same residuals as histograms.{note}"
    return Plot("residual-histograms", caption, draw, 0.4 + 1.9 * rows + extra_height)


def _raincloud(axes: Axes, place: int, errors: np.ndarray) -> None:
    if np.ptp(errors) > 0:
        parts = axes.violinplot(
            errors, [place], orientation="horizontal", side="low", widths=1, showextrema=False
        )
        parts["bodies"][0].set(color=BLUE, alpha=0.4, lw=0)  # type: ignore[index]
    low, median, high = np.quantile(errors, [0.25, 0.5, 0.75])
    axes.plot([low, high], [place, place], color=BLACK, lw=2.5, solid_capstyle="butt")
    axes.plot(median, place, "o", color="white", mec=BLACK, mew=0.6, ms=3.5)
    rain = place + np.random.default_rng(0).uniform(0.12, 0.34, len(errors))
    axes.plot(errors, rain, "o", color=BLUE, mew=0, ms=1.6, alpha=0.6, rasterized=len(errors) > 300)
