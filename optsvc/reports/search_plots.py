"""Pictures of one search: its convergence, its parameters and its population."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import optuna
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from optuna.distributions import CategoricalDistribution
from optuna.importance import PedAnovaImportanceEvaluator, get_param_importances
from optuna.trial import FrozenTrial, TrialState

from optsvc.comparison.runs import best_so_far, value_of
from optsvc.reports.figures import (
    BLACK,
    BLUE,
    GREY,
    ORANGE,
    VERMILION,
    Plot,
    legend,
    value_axis,
)
from optsvc.reports.tables import shown

MOST_AXES = 12
MOST_CHOICES = 20
MOST_LINES = 500
LEAST_FOR_IMPORTANCE = 10
TOP_SHARE = 0.25


def convergence(trials: Sequence[FrozenTrial], maximize: bool, label: str, colour: str) -> Plot:
    numbers = np.array([trial.number for trial in trials])
    values = np.array([value_of(trial) for trial in trials])
    best = best_so_far(values, maximize)
    worst_shown = np.nanquantile(values, 0.2 if maximize else 0.8, method="nearest")

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.plot(numbers, values, "o", color=GREY, alpha=0.6, mew=0, ms=4, label="Completed")
        axes.step(numbers, best, where="post", color=colour, lw=1.8, label="Best so far")
        value_axis(axes, best[-1], worst_shown)
        low, high = axes.get_ylim()
        states = np.array([trial.state for trial in trials])
        for name, marker, ink, chosen in [
            ("Off the scale", "v" if maximize else "^", GREY, (values < low) | (values > high)),
            ("Pruned", "|", BLACK, states == TrialState.PRUNED),
            ("Failed", "x", VERMILION, states == TrialState.FAIL),
        ]:
            if chosen.any():
                edge = np.full(chosen.sum(), low if maximize else high)
                axes.plot(numbers[chosen], edge, marker, color=ink, ms=5, label=name, clip_on=False)
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
        axes.set(xlabel="Trial", ylabel=label)
        legend(figure, *axes.get_legend_handles_labels(), ncols=5)

    caption = "Each trial's value and the best so far. Trials without one are marked on the edge."
    return Plot("convergence", caption, draw)


def parallel_coordinates(ranked: Sequence[FrozenTrial], label: str) -> Plot:
    """`ranked` runs from the best trial down. Its parameters are the axes."""
    best = ranked[0]
    varied = [name for name in best.params if not best.distributions[name].single()]
    names, trials = varied[:MOST_AXES], ranked[:MOST_LINES][::-1]
    values = np.array([value_of(trial) for trial in trials])
    worst_shown = values[len(values) // 4]
    rising = values[-1] >= worst_shown

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        columns = [_coordinate(axes, x, name, trials) for x, name in enumerate(names)]
        paths = [np.column_stack([range(len(names)), row]) for row in np.column_stack(columns)]
        scale = Normalize(*sorted([worst_shown, values[-1]]))
        colours = "viridis_r" if rising else "viridis"
        lines = LineCollection(paths, array=values, cmap=colours, norm=scale, lw=0.8, alpha=0.75)
        axes.add_collection(lines)
        axes.plot(*paths[-1].T, "o-", color=VERMILION, lw=2, ms=4)
        axes.set_xticks(range(len(names)), names, rotation=25, ha="right", rotation_mode="anchor")
        axes.set(xlim=(-0.2, len(names) - 0.45), ylim=(-0.05, 1.05), yticks=[], frame_on=False)
        figure.colorbar(lines, label=label, extend="min" if rising else "max", aspect=30, pad=0.02)

    caption = "One line per completed trial, darker for a better value; the best is in orange."
    if len(ranked) > MOST_LINES:
        caption += f" The best {MOST_LINES} trials are drawn."
    if len(varied) > MOST_AXES:
        caption += f" The first {MOST_AXES} of {len(varied)} parameters are drawn."
    if any(trial.params.keys() != best.params.keys() for trial in ranked):
        caption += " The axes are the best trial's; a line breaks where its trial lacks one."
    return Plot("parallel-coordinates", caption, draw, 3.4)


def importance(complete: Sequence[FrozenTrial], maximize: bool) -> Plot:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # or Optuna announces this study
    study = optuna.create_study(direction="maximize" if maximize else "minimize")
    optuna.logging.set_verbosity(verbosity)
    study.add_trials(complete)
    evaluator = PedAnovaImportanceEvaluator(target_quantile=TOP_SHARE)
    with warnings.catch_warnings():
        # About conditional parameters that few trials used. The caption says that it is rough.
        warnings.filterwarnings("ignore", "Some regimes")
        shares = pd.Series(get_param_importances(study, evaluator=evaluator)).head(MOST_AXES)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.bar_label(axes.barh(shares.index, 100 * shares, color=BLUE), fmt="%.0f", padding=2)
        axes.invert_yaxis()
        axes.grid(False, axis="y")
        axes.set_xlabel("Importance (%)")

    caption = (
        f"How far each parameter sets the best {TOP_SHARE:.0%} of the {len(complete)} completed "
        "trials apart from the rest (PED-ANOVA). It describes this search and these ranges, "
        "ignores interactions, and is rough below some 50 trials."
    )
    return Plot("importance", caption, draw, 0.7 + 0.2 * len(shares))


def group_sizes(trials: Sequence[FrozenTrial]) -> Plot:
    attributes = pd.DataFrame([trial.user_attrs for trial in trials])
    sizes = pd.crosstab(attributes["generation"], attributes["group"])
    sizes = sizes.reindex(columns=["explore", "exploit"], fill_value=0)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        bars = [
            axes.bar(sizes.index, sizes["explore"], color=ORANGE),
            axes.bar(sizes.index, sizes["exploit"], bottom=sizes["explore"], color=BLUE),
        ]
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(False, axis="x")
        axes.set(xlabel="Generation", ylabel="Trials")
        legend(figure, [bar[0] for bar in bars], ["Exploring", "Exploiting"])

    caption = "The sizes of the two groups. Generation 0 is the starting population."
    return Plot("groups", caption, draw, 2.1)


def _coordinate(axes: Axes, x: int, name: str, trials: Sequence[FrozenTrial]) -> np.ndarray:
    """Draw one parameter's axis, and return each trial's height on it, from 0 to 1."""
    distribution: Any = trials[-1].distributions[name]
    used = [trial.params[name] for trial in trials if name in trial.params]
    if isinstance(distribution, CategoricalDistribution):
        choices = list(dict.fromkeys(map(str, [*distribution.choices, *used])))
        ticks = choices if len(choices) <= MOST_CHOICES else [trials[-1].params[name]]

        def height(value: Any) -> float:
            return choices.index(str(value)) / max(len(choices) - 1, 1)
    else:
        low, high = min(distribution.low, *used), max(distribution.high, *used)
        warp = math.log if distribution.log else float
        ticks = [low, high]

        def height(value: Any) -> float:
            return (warp(value) - warp(low)) / (warp(high) - warp(low))

        if 0.06 < height(trials[-1].params[name]) < 0.94:
            ticks.append(trials[-1].params[name])
    axes.vlines(x, 0, 1, color=BLACK, lw=0.6)
    halo = {"fc": "white", "lw": 0, "alpha": 0.75, "pad": 0.6}
    for tick in ticks:
        text = shown(tick, None if isinstance(tick, int) else ".3g")
        axes.text(x + 0.06, height(tick), text, size=6.5, va="center", bbox=halo)
    return np.array([height(t.params[name]) if name in t.params else np.nan for t in trials])
