"""The one look of every figure, and its files."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import dates, font_manager, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# The palette of Okabe and Ito, which stays distinct under the common colour blindnesses.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#000000", "#808080"
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, GREY)

WIDTH = 7.0  # Inches: two columns of a journal.
LONGEST_LABEL = 22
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
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "font.size": 8,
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
class Plot:
    name: str
    """The stem of its files."""
    caption: str
    draw: Callable[[Figure], object]
    """Fills an empty figure. It is called later, under the reports' style."""
    height: float = 3.0

    def save(self, folder: Path, simulated: bool = False) -> str:
        """Write the SVG and the PDF, and return the SVG element."""
        folder.mkdir(parents=True, exist_ok=True)
        svg = folder / f"{self.name}.svg"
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
            figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
            figure.set_layout_engine(None)  # Laid out once for both files.
            figure.savefig(svg, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
            figure.savefig(folder / f"{self.name}.pdf", metadata={"CreationDate": None})
        text = svg.read_text(encoding="utf-8")
        return text[text.index("<svg") :]


def legend(
    figure: Figure, handles: Sequence[Artist], labels: Sequence[str], ncols: int = 4
) -> None:
    """Under the axes. Labels are passed outright, or those that start with "_" would be dropped."""
    figure.legend(handles, labels, loc="outside lower center", ncols=ncols)


def short_labels(names: Iterable[str]) -> dict[str, str]:
    """Users' names, cut to leave room for the axes, unless two would then read alike."""
    labels = {}
    for name in names:
        own, half = name.rpartition(".py:")[2], LONGEST_LABEL // 2
        labels[name] = own if len(own) <= LONGEST_LABEL else f"{own[: half - 1]}…{own[-half:]}"
    uses = Counter(labels.values())
    return {name: label if uses[label] == 1 else name for name, label in labels.items()}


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


def value_axis(axes: Axes, best: float, worst: float) -> None:
    """Span y from the best value to the worst one worth seeing. A loss that falls by orders of
    magnitude gets a logarithmic axis."""
    if 0 < 30 * best < worst:
        axes.set_yscale("log")
        plain_log_labels(axes.yaxis)
        axes.set_ylim(best / 1.5, worst * 1.5)
    elif best != worst:
        margin = 0.06 * (best - worst)
        axes.set_ylim(*sorted([worst - margin, best + margin]))
