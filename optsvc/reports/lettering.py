"""Makes the text of any finished figure fit, so that no plot need think of its width."""

import textwrap
from collections.abc import Iterator
from itertools import combinations, pairwise
from math import radians, sin

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.category import StrCategoryLocator
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Bbox

from optsvc.reports.names import elided, short_labels

MOST_LINES = 3
CHARACTERS_AN_INCH = 13
TICK_NAME_SHARE = 0.48
"""Of the figure's width, for the names along an axis, up to LONGEST_TICK_NAME."""
LONGEST_TICK_NAME = 30
_OVERHANG = 0.15
"""Inches by which a title or a label may be longer than its axes."""
_ROUNDS = 3
_GAP = 2
"""Pixels between two labels."""


class Lettering:
    def __init__(self, figure: Figure) -> None:
        self.figure, self._canvas = figure, FigureCanvasAgg(figure)
        self._engine = figure.get_layout_engine() or ConstrainedLayoutEngine()
        self._whole: dict[Text, str] = {}
        """The texts that have been wrapped, as they were."""
        self._names = {
            axis: (axis.get_majorticklocs(), [text.get_text() for text in axis.get_ticklabels()])
            for axis in self._axis_list()
            if isinstance(axis.get_major_locator(), FixedLocator | StrCategoryLocator)
        }

    def fit(self) -> None:
        """Lay the figure out for its present size, once for all the files that follow."""
        self._shorten_names()
        for legend in list(self.figure.legends):
            self._fit_legend(legend)
        self._lay_out()
        for _ in range(_ROUNDS):  # a label's further lines take room from its neighbours
            if not sum(self._wrap(text, room) for text, room in self._headings()):
                break
            self._lay_out()
        for axes in self.figure.axes:
            if axes.xaxis not in self._names:
                self._thin_out(axes.xaxis)

    def unwrap(self) -> None:
        """Before the figure is given another shape."""
        while self._whole:
            text, whole = self._whole.popitem()
            text.set_text(whole)

    def overprints(self) -> bool:
        """Whether text still meets other text, or leaves the figure."""
        if any(map(self._is_crowded, self._names)):
            return True
        page = self.figure.bbox.padded(_GAP)
        for axes in self.figure.axes:
            boxes = [self._box(text).padded(-1) for text in axes.texts if text.get_text()]
            if not all(page.containsx(box.x0) and page.containsx(box.x1) for box in boxes):
                return True
            if any(one.overlaps(other) for one, other in combinations(boxes, 2)):
                return True
        return False

    def _axis_list(self) -> list[Axis]:
        return [axis for axes in self.figure.axes for axis in (axes.xaxis, axes.yaxis)]

    def _box(self, artist: Text | Legend) -> Bbox:
        return artist.get_window_extent(self._canvas.get_renderer())

    def _lay_out(self) -> None:
        self.figure.set_layout_engine(self._engine)
        self._engine.execute(self.figure)
        self.figure.set_layout_engine(None)

    def _shorten_names(self) -> None:
        fitting = int(TICK_NAME_SHARE * CHARACTERS_AN_INCH * self.figure.get_figwidth())
        longest = min(fitting, LONGEST_TICK_NAME)
        for axis, (places, names) in self._names.items():
            if len(names) == len(places) and max(map(len, names), default=0) > longest:
                labels = short_labels(names, longest)
                axis.set_ticks(places, [labels[name] for name in names])

    def _fit_legend(self, legend: Legend) -> None:
        """Fewer columns, and a figure that is taller by the further rows."""
        width, height = (size := self._box(legend)).width, size.height
        if width <= self.figure.bbox.width:
            return
        names = [text.get_text() for text in legend.get_texts()]
        room = self.figure.get_figwidth() - 0.6
        short = short_labels(names, int(CHARACTERS_AN_INCH * room))
        handles, labels = list(filter(None, legend.legend_handles)), [short[name] for name in names]
        columns = len({round(self._box(text).x0) for text in legend.get_texts()})
        columns = int(columns * self.figure.bbox.width / width) + 1
        while width > self.figure.bbox.width and columns:
            legend.remove()
            legend = self.figure.legend(
                handles, labels, loc="outside lower center", ncols=columns, columnspacing=1.2
            )
            width, columns = self._box(legend).width, columns - 1
        added = (self._box(legend).height - height) / self.figure.dpi
        self.figure.set_figheight(self.figure.get_figheight() + added)

    def _headings(self) -> Iterator[tuple[Text, float]]:
        """Each title and label, with the pixels that it may take."""
        overhang = _OVERHANG * self.figure.dpi
        for axes in self.figure.axes:
            across, up = axes.bbox.width + overhang, axes.bbox.height + 2 * overhang
            to_the_edge = min(across, self.figure.bbox.x1 - axes.bbox.x0 - _GAP)
            yield from ((title, to_the_edge) for title in _titles(axes))
            yield axes.xaxis.label, across
            yield axes.yaxis.label, up
        for text in self.figure.texts:
            yield text, self.figure.bbox.height if text.get_rotation() else self.figure.bbox.width

    def _wrap(self, text: Text, room: float) -> bool:
        def length() -> float:
            return self._box(text).height if text.get_rotation() else self._box(text).width

        if not text.get_text() or length() <= room:
            return False
        text.set_text(whole := self._whole.setdefault(text, text.get_text()))
        for width in range(int(len(whole) * room / length()), 3, -1):
            text.set_text(textwrap.fill(elided(whole, MOST_LINES * width), width))
            if length() <= room:
                break
        return True

    def _drawn_labels(self, axis: Axis) -> list[Text]:
        low, high = sorted(axis.get_view_interval())
        place = 0 if axis is axis.axes.xaxis else 1
        labels = axis.get_ticklabels() if axis.axes.axison else []
        return [t for t in labels if t.get_text() and low <= t.get_position()[place] <= high]

    def _is_crowded(self, axis: Axis) -> bool:
        for one, other in pairwise(self._drawn_labels(axis)):
            if slant := sin(radians(one.get_rotation())):
                ends = one.get_transform().transform([one.get_position(), other.get_position()])
                apart = abs(slant * (ends[1, 0] - ends[0, 0])) * 72 / self.figure.dpi
                if axis is axis.axes.xaxis and apart < float(one.get_fontsize()):
                    return True
            elif self._box(one).padded(_GAP, -_GAP).overlaps(self._box(other)):
                return True
        return False

    def _thin_out(self, axis: Axis) -> None:
        for _ in range(_ROUNDS):
            if not self._is_crowded(axis):
                break
            kept = self._drawn_labels(axis)[::2]
            axis.set_major_locator(FixedLocator([text.get_position()[0] for text in kept]))


def _titles(axes: Axes) -> list[Text]:
    """Matplotlib has no public name for the title on the left."""
    texts = (child for child in axes.get_children() if isinstance(child, Text))
    return [text for text in texts if text not in axes.texts]
