"""Rearranges any finished figure for a phone: one column of panels, and no smaller text."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure

NARROW_WIDTH = 3.5  # Inches. Text of 8 points is then 11 pixels high on a screen of 375.
MOST_IN_ONE_COLUMN = 12
_PANEL_HEIGHTS = 1.5, 2.8  # Inches: the least, and the most for a panel that is mainly a plot.
_LEAST_PLOT_WIDTH = 0.9


def narrow(figure: Figure, text_size: float) -> None:
    figure.set_figwidth(NARROW_WIDTH)
    for text in (*figure.texts, *(text for axes in figure.axes for text in axes.texts)):
        text.set_fontsize(max(float(text.get_fontsize()), text_size))
    panels = _panels(figure)
    grids = {axes.get_gridspec() for axes in panels}
    if len(grids) == 1 and (grid := grids.pop()) and grid.ncols > 1 and not figure.subfigs:
        _stack(figure, panels, figure.get_figheight() / grid.nrows)


def is_squeezed(figure: Figure) -> bool:
    """Whether its text has left too little room for the picture."""
    return any(axes.bbox.width < _LEAST_PLOT_WIDTH * figure.dpi for axes in _panels(figure))


def _panels(figure: Figure) -> list[Axes]:
    """Colour bars are none."""
    return [axes for axes in figure.axes if axes.get_subplotspec() is not None]


def _stack(figure: Figure, panels: list[Axes], height: float) -> None:
    cells = {axes: _cell(axes) for axes in panels}
    order = sorted(set(cells.values()))
    columns = 1 if len(order) <= MOST_IN_ONE_COLUMN else 2
    grid = figure.add_gridspec(math.ceil(len(order) / columns), columns)
    for axes, (row, column) in cells.items():
        axes.set_subplotspec(grid[order.index((row, column))])
        # It loses the neighbours whose ticks and labels it shared.
        beside = [other for other in panels if axes.get_shared_y_axes().joined(axes, other)]
        below = [other for other in panels if cells[other][1] == column]
        if axes.yaxis.get_label_position() == "left":
            axes.tick_params(labelleft=True, labelbottom=True)
        if columns == 1:
            axes.set_ylabel(axes.get_ylabel() or "".join(a.get_ylabel() for a in beside[:1]))
            axes.set_xlabel(axes.get_xlabel() or below[-1].get_xlabel())
    least, most = _PANEL_HEIGHTS
    has_a_row_a_name = len(panels[0].get_yticks()) > 10
    height = max(height if has_a_row_a_name else min(height + 0.2, most), least)
    figure.set_figheight(grid.nrows * height + 0.4 * bool(figure.legends))


def _cell(axes: Axes) -> tuple[int, int]:
    place = axes.get_subplotspec()
    assert place is not None
    return place.rowspan.start, place.colspan.start
