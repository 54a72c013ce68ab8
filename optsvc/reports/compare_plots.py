"""Pictures of a sampler comparison (paper 1, Fig. 8)."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from optsvc.comparison.curves import worth_seeing
from optsvc.comparison.runs import Comparison
from optsvc.reports.figures import (
    BLACK,
    Plot,
    legend,
    legend_shape,
    plain_log_labels,
    value_axis,
)
from optsvc.reports.sampler_looks import SamplerLook, sampler_looks

Curve = tuple[np.ndarray, np.ndarray]


def convergence(comparison: Comparison, label: str) -> Plot:
    looks = sampler_looks(comparison.runs)
    labels = [looks[name].label for name in comparison.runs]
    columns, extra_height = legend_shape(labels, most_columns=8)

    def draw(figure: Figure) -> None:
        left, right = figure.subplots(1, 2, sharey=True)
        for order, name in reversed(list(enumerate(comparison.runs))):
            draw_curve(left, looks[name], _by_evaluation(comparison, name), 0.08, order)
            draw_curve(right, looks[name], _by_time(comparison, name), 0.08, order)
        _frame(left, comparison)
        left.set(xlabel="Evaluations", ylabel=f"{label}, best so far")
        right.set(xscale="log", xlabel="Time in the objective and the sampler (s)")
        right.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 3)))
        plain_log_labels(right.xaxis)
        legend(figure, left.lines[::-1], labels, ncols=columns)

    caption = (
        "Median of the best value so far, and the band between its quartiles, over each "
        "sampler's runs. The earliest values may lie off the scale."
    )
    return Plot("convergence", caption, draw, 3.5 + extra_height)


def against_random(comparison: Comparison, label: str) -> Plot:
    names = [name for name in comparison.runs if name != "random"]
    rows, looks = math.ceil(len(names) / 4), sampler_looks(comparison.runs)

    def draw(figure: Figure) -> None:
        columns = math.ceil(len(names) / rows)
        grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
        for name, axes in zip(names, grid, strict=False):
            for drawn in "random", name:
                draw_curve(axes, looks[drawn], _by_evaluation(comparison, drawn), 0.22)
            axes.set_title(looks[name].label)
        for axes in grid[len(names) :]:
            axes.remove()
        _frame(grid[0], comparison)
        grid[0].xaxis.set_major_locator(ticker.MaxNLocator(4, integer=True))
        figure.supxlabel("Evaluations")
        figure.supylabel(f"{label}, best so far")

    caption = "The same medians and quartiles, each sampler beside random search (grey, dashed)."
    return Plot("against-random", caption, draw, 0.6 + 1.6 * rows)


def final_values(panels: Mapping[str, Mapping[str, np.ndarray]]) -> Plot:
    """`panels` maps an axis label to each sampler's values."""
    names = list(next(iter(panels.values())))
    looks = sampler_looks(names)

    def draw(figure: Figure) -> None:
        grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for (label, samples), axes in zip(panels.items(), grid, strict=True):
            for place, name in enumerate(names):
                values = samples[name][np.isfinite(samples[name])]
                spread = place + np.linspace(-0.22, 0.22, len(values) + 2)[1:-1]
                axes.plot(values, spread, "o", color=looks[name].colour, mew=0, ms=4, alpha=0.8)
                if len(values):
                    axes.vlines(np.median(values), place - 0.36, place + 0.36, color=BLACK, lw=1)
            low, high = axes.dataLim.intervalx
            if 0 < 30 * low < high:
                axes.set_xscale("log")
                plain_log_labels(axes.xaxis)
            else:
                axes.locator_params("x", nbins=5)
            axes.set_xlabel(label)
            axes.grid(False, axis="y")
        grid[0].set_yticks(range(len(names)), [looks[name].label for name in names])
        grid[0].invert_yaxis()

    caption = "One dot per run that found a value, and a bar at their median."
    return Plot("final-values", caption, draw, 0.9 + 0.26 * len(names))


def _by_evaluation(comparison: Comparison, name: str) -> Curve:
    counts = np.arange(1, comparison.budget + 1)
    merits = np.array([run.merit(counts) for run in comparison.runs[name]])
    return counts, comparison.quartiles(merits)


def _by_time(comparison: Comparison, name: str) -> Curve:
    runs = comparison.runs[name]
    moments = np.concatenate([[1e-6], *(run.seconds for run in runs)])
    times = np.geomspace(moments[1:].min(initial=moments.max()) + 1e-6, moments.max() + 1e-6, 150)
    merits = np.array([run.merit(np.searchsorted(run.seconds, times, "right")) for run in runs])
    return times, comparison.quartiles(merits)


def draw_curve(
    axes: Axes, look: SamplerLook, curve: Curve, alpha: float, order: int | None = None
) -> None:
    x, (low, median, high) = curve
    colour, every = look.colour, max(len(x) // 4, 1)
    axes.fill_between(x, low, high, step="post", color=colour, alpha=alpha, lw=0)
    (line,) = axes.step(
        x, median, "--" if look.label == "random" else "-", where="post", color=colour
    )
    if order is not None:
        marked = range(len(x) - 1 - order % 8 * every // 8, -1, -every)
        line.set(marker=look.marker, markevery=list(marked), markersize=3.5)


def frame_curves(
    axes: Axes, counts: np.ndarray, bands: Sequence[np.ndarray], sign: int, ticks: int = 6
) -> None:
    """`bands` has each sampler's quartiles at the `counts`."""
    if ends := worth_seeing(bands, sign):
        value_axis(axes, *ends)
    axes.set_xlim(0, 1.02 * counts[-1])
    axes.xaxis.set_major_locator(ticker.MaxNLocator(ticks, integer=True))


def _frame(axes: Axes, comparison: Comparison) -> None:
    curves = [_by_evaluation(comparison, name) for name in comparison.runs]
    frame_curves(axes, curves[0][0], [bands for _, bands in curves], comparison.sign)
