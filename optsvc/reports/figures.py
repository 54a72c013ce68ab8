"""The one look of every figure, and its files."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import dates, font_manager, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from optsvc.reports.lettering import Lettering
from optsvc.reports.names import short_labels as short_labels
from optsvc.reports.narrowing import is_squeezed, narrow

# The palette of Okabe and Ito, which stays distinct under the common colour blindnesses.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#000000", "#808080"
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, GREY)

WIDTH = 7.0  # Inches: two columns of a journal.
TEXT_SIZE = 8
PHONE_TEXT_PIXELS = 11
LEGEND_LINE_CHARACTERS, LEGEND_KEY_CHARACTERS, LEGEND_ROW_HEIGHT = 115, 8, 0.17
CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "WenQuanYi Micro Hei",
    "SimHei",
)
STYLE = {
    "text.parse_math": False,  # Users' names may hold "$".
    "text.hinting": "none",  # Text is then measured as wide as a browser draws it.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "font.size": TEXT_SIZE,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "figure.labelsize": 8,
    "grid.color": "#e8e8e8",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3,
    "legend.frameon": False,
    "savefig.dpi": 300,
}


@dataclass(frozen=True)
class Drawing:
    """A plot's SVG elements, for a page."""

    wide: str
    narrow: str | None
    """For a phone. None if its text does not fit there."""
    least_pixels: int
    """The width at which the smallest text of the wide one can be read."""


@dataclass(frozen=True)
class Plot:
    name: str
    """The stem of its files."""
    caption: str
    draw: Callable[[Figure], object]
    """Fills an empty figure. It is called later, under the reports' style."""
    height: float = 3.0

    def save(self, folder: Path, simulated: bool = False) -> Drawing:
        """Write the SVG and the PDF."""
        folder.mkdir(parents=True, exist_ok=True)
        installed = set(font_manager.get_font_names())
        fonts = ["DejaVu Sans", *(font for font in CHINESE_FONTS if font in installed)]
        # The salt keeps the ids of two figures on one page apart.
        style: Any = STYLE | {"font.family": [*fonts, "sans-serif"], "svg.hashsalt": self.name}
        with mpl.rc_context(style), warnings.catch_warnings():
            # The SVG holds text, for which the reader's browser finds a font.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            figure = Figure(figsize=(WIDTH, self.height), layout="constrained")
            self.draw(figure)
            if simulated:
                figure.suptitle("Simulated data", x=0.99, ha="right", size=7, color=GREY)
            lettering = Lettering(figure)
            lettering.fit()
            (folder / f"{self.name}.svg").write_text(wide := _svg(figure), encoding="utf-8")
            figure.savefig(folder / f"{self.name}.pdf", metadata={"CreationDate": None})
            sizes = [float(text.get_fontsize()) for axes in figure.axes for text in axes.texts]
            least_pixels = round(72 * WIDTH * PHONE_TEXT_PIXELS / min([TEXT_SIZE, *sizes]) + 0.5)

            mpl.rcParams["svg.hashsalt"] += " narrow"
            warnings.filterwarnings("ignore", "constrained_layout not applied")
            lettering.unwrap()
            narrow(figure, TEXT_SIZE)
            lettering.fit()
            fits = not (is_squeezed(figure) or lettering.overprints())
            return Drawing(_element(wide), _element(_svg(figure)) if fits else None, least_pixels)


def _svg(figure: Figure) -> str:
    metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    figure.savefig(file := StringIO(), format="svg", metadata=metadata)
    return file.getvalue()


def _element(svg: str) -> str:
    return svg[svg.index("<svg") :]


def legend(
    figure: Figure, handles: Sequence[Artist], labels: Sequence[str], ncols: int = 4
) -> None:
    """Under the axes. Labels are passed outright, or those that start with "_" would be dropped."""
    figure.legend(handles, labels, loc="outside lower center", ncols=ncols)


def legend_shape(labels: Sequence[str], most_columns: int) -> tuple[int, float]:
    """The columns that fit across a figure, and the height in inches that further rows add."""
    widest = max(map(len, labels)) + LEGEND_KEY_CHARACTERS
    columns = max(1, min(most_columns, LEGEND_LINE_CHARACTERS // widest))
    return columns, LEGEND_ROW_HEIGHT * ((len(labels) - 1) // columns)


def date_axis(axes: Axes) -> None:
    locator = dates.AutoDateLocator(minticks=3, maxticks=7)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))


def plain_log_labels(axis: Axis) -> None:
    """Call after making an axis logarithmic: its own labels are mathtext, which is off."""
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(ticker.NullFormatter())


def value_span(best: float, worst: float) -> tuple[float, float, bool]:
    """The ends of an axis from the best value to the worst one worth seeing, and whether it is
    logarithmic, as for a loss that falls by orders of magnitude."""
    if 0 < 30 * best < worst:
        margin = min(max(1.5, worst**0.05 / best**0.05), 10)
        return best / margin, worst * margin, True
    margin = 0.06 * abs(best - worst)
    return min(best, worst) - margin, max(best, worst) + margin, False


def value_axis(axes: Axes, best: float, worst: float) -> None:
    """Give y the span of `value_span`."""
    low, high, is_log = value_span(best, worst)
    if is_log:
        axes.set_yscale("log")
        plain_log_labels(axes.yaxis)
    if low != high:
        axes.set_ylim(low, high)
