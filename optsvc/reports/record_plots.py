"""The monitoring record over time (paper 1, Fig. 7; paper 2, Fig. 4)."""

from collections.abc import Sequence

from matplotlib import ticker
from matplotlib.figure import Figure

from objectives.task import Task
from optsvc.reports.figures import BLACK, BLUE, GREEN, ORANGE, Plot, date_axis, legend
from optsvc.reports.wording import listed

MOST_NAMED = 3


def time_histories(task: Task, points: Sequence[str], note: str) -> Plot:
    record, roles = task.record, task.record.roles
    kinds = {
        "Reservoir level": (roles.level,),
        "Downstream level": (roles.downstream_level,) if roles.downstream_level else (),
        "Temperature": roles.temperatures,
        "Rainfall": roles.rainfall,
    }
    loads = {kind: names for kind, names in kinds.items() if names}
    periods = {"Validation": (task.validation, ORANGE), "Test": (task.test, GREEN)}

    def draw(figure: Figure) -> None:
        grid = figure.subplots(len(loads) + len(points), sharex=True)
        for (kind, names), axes in zip(loads.items(), grid, strict=False):
            alpha = max(len(names) ** -0.5, 0.25)
            values = record.load_columns(*names)
            axes.plot(record.dates, values, color=BLUE, lw=0.6, alpha=alpha, rasterized=True)
            which = listed(names) if len(names) <= MOST_NAMED else f"{len(names)} instruments"
            axes.set_title(f"{kind}: {which}")
        for point, axes in zip(points, grid[len(loads) :], strict=True):
            readings = record.readings[:, roles.points.index(point)]
            axes.plot(record.dates, readings, "o", color=BLACK, mew=0, ms=1.4, rasterized=True)
            axes.set(title=point, ylabel=record.unit_of(point))
        for axes in grid:
            spans = [
                axes.axvspan(*record.dates[[rows[0], rows[-1]]], color=colour, alpha=0.15, lw=0)
                for rows, colour in periods.values()
            ]
            axes.yaxis.set_major_locator(ticker.MaxNLocator(3))
        date_axis(axes)
        legend(figure, spans, list(periods))

    caption = f"The loads, in the units of the files, and the readings.{note}"
    return Plot("monitoring-record", caption, draw, 0.6 + 0.85 * (len(loads) + len(points)))
