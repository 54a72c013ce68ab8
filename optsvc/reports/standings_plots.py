"""Pictures of a sampler comparison over several problems."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from optsvc.comparison.curves import quartiles
from optsvc.comparison.problem_runs import ProblemRuns
from optsvc.comparison.significance import LEVEL
from optsvc.comparison.standings import Standings
from optsvc.reports.compare_plots import draw_curve, frame_curves
from optsvc.reports.figures import BLACK, Plot, legend, legend_shape, short_labels
from optsvc.reports.sampler_looks import SamplerLook, sampler_looks

MOST_STEPS = 80
"""Of a curve. More cannot be seen in a small panel, and would swell the page."""
PANELS_A_FIGURE, PANELS_A_ROW = 12, 3


def critical_difference(standings: Standings) -> Plot:
    """The diagram of Demšar (2006)."""
    ranking, looks = standings.ranking, sampler_looks(standings.samplers)
    ranks, count = ranking.mean_ranks, len(standings.samplers)
    bars = ranking.groups() if standings.ranks_differ else [(ranks.min(), ranks.max())]
    half, margin = math.ceil(count / 2), 0.06 * (count - 1)
    sides = standings.samplers[:half], standings.samplers[half:][::-1]
    first_row = 0.4 * len(bars) + 1.4

    def draw(figure: Figure) -> None:
        left = figure.subplots()
        right = left.secondary_yaxis("right")
        for axes, names, edge in zip(
            (left, right), sides, (1 - margin, count + margin), strict=True
        ):
            rows = first_row + np.arange(len(names))
            for name, row in zip(names, rows, strict=True):
                look, x = looks[name], ranks[name]
                left.plot([x, x, edge], [0, row, row], color=look.colour, lw=1)
                left.plot(x, 0, look.marker, color=look.colour, ms=4.5, clip_on=False, zorder=3)
            axes.set_yticks(rows, [f"{looks[name].label} ({ranks[name]:.2f})" for name in names])
            axes.tick_params(axis="y", length=0)
        for place, bar in enumerate(bars):
            left.plot(bar, [0.7 + 0.4 * place] * 2, color=BLACK, lw=2.5, solid_capstyle="round")
        left.set(xlim=(1 - margin, count + margin), ylim=(first_row + half - 0.5, 0))
        left.xaxis.set_major_locator(ticker.MaxNLocator(10, integer=True))
        left.xaxis.set_ticks_position("top")
        left.xaxis.set_label_position("top")
        left.set_xlabel(f"Mean rank (critical difference {ranking.critical_difference:.2f})")
        left.spines["top"].set_visible(True)
        for spine in left.spines["left"], left.spines["bottom"], right.spines["right"]:
            spine.set_visible(False)
        left.grid(False)

    caption = f"Mean ranks over the problems, best first. Friedman's p = {ranking.p:.2g}. "
    caption += (
        f"A bar joins samplers that lie closer than Nemenyi's critical difference at {LEVEL:.0%}. "
        "This test asks about further problems like these, and so needs many of them."
        if standings.ranks_differ
        else "One bar joins all: they are parted only if this test and a pair's test both find a "
        "difference."
    )
    return Plot("critical-difference", caption, draw, 0.7 + 0.2 * (first_row + half))


def convergence(standings: Standings) -> list[Plot]:
    problems, looks = standings.problems, sampler_looks(standings.samplers)
    looks = {name: looks[name] for name in standings.samplers}
    parts = [problems[at : at + PANELS_A_FIGURE] for at in range(0, len(problems), PANELS_A_FIGURE)]
    suffixes = [f"-{number}" for number in range(1, len(parts) + 1)] if len(parts) > 1 else [""]
    panels = [_by_problem(part, looks, end) for part, end in zip(parts, suffixes, strict=True)]
    scaled = [each for each in problems if each.regrets]
    return [_over_all(scaled, looks), *panels] if scaled else panels


def _over_all(problems: Sequence[ProblemRuns], looks: Mapping[str, SamplerLook]) -> Plot:
    budget = max(each.budget for each in problems)
    counts = _counts(budget, 4 * MOST_STEPS)
    labels = [look.label for look in looks.values()]
    columns, extra_height = legend_shape(labels, most_columns=6)

    def regrets(name: str) -> np.ndarray:
        """At equal shares of each problem's budget."""
        return np.vstack(
            [p.regrets[name][:, -(-counts * p.budget // budget) - 1] for p in problems]
        )

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        # Their quartiles would show how the problems differ, and hide how the samplers do.
        medians = {name: quartiles(-regrets(name), -1)[[1, 1, 1]] for name in looks}
        for order, name in reversed(list(enumerate(looks))):
            draw_curve(axes, looks[name], (counts, medians[name]), 0, order)
        frame_curves(axes, counts, list(medians.values()), -1)
        is_one_budget = all(each.budget == budget for each in problems)
        axes.set_xlabel(
            "Evaluations" if is_one_budget else f"Evaluations, scaled to {budget} a run"
        )
        axes.set_ylabel("Regret, best so far")
        legend(figure, axes.lines[::-1], labels, ncols=columns)

    zero = "the optimum" if problems[0].values_are_errors else "the best value that any run found"
    caption = (
        f"The median of each sampler's runs on all problems. Regret is 0 at {zero}, and 1 at the "
        "median value of a random point."
    )
    return Plot("convergence", caption, draw, 3.5 + extra_height)


def _by_problem(
    problems: Sequence[ProblemRuns], looks: Mapping[str, SamplerLook], suffix: str
) -> Plot:
    rows = math.ceil(len(problems) / PANELS_A_ROW)
    labels = [look.label for look in looks.values()]
    columns, extra_height = legend_shape(labels, most_columns=6)
    titles = short_labels(each.name for each in problems)

    def draw(figure: Figure) -> None:
        grid = figure.subplots(rows, math.ceil(len(problems) / rows), squeeze=False).ravel()
        for problem, axes in zip(problems, grid, strict=False):
            counts = _counts(problem.budget, MOST_STEPS)
            bands = {n: quartiles(problem.merits[n][:, counts - 1], problem.sign) for n in looks}
            for order, name in reversed(list(enumerate(looks))):
                draw_curve(axes, looks[name], (counts, bands[name]), 0.07, order)
            frame_curves(axes, counts, list(bands.values()), problem.sign, ticks=4)
            axes.set(title=titles[problem.name], xlabel="Evaluations", ylabel=problem.value_label)
        for axes in grid[len(problems) :]:
            axes.remove()
        legend(figure, grid[0].lines[::-1], labels, ncols=columns)

    caption = "Median of the best value so far on each problem, and the band between its quartiles."
    return Plot(f"convergence-by-problem{suffix}", caption, draw, 0.5 + 1.9 * rows + extra_height)


def _counts(budget: int, most: int) -> np.ndarray:
    return np.unique(np.linspace(1, budget, most).round().astype(int))
