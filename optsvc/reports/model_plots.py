"""Draws what a model shows of itself, whichever model it is."""

import itertools
import math
import re
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from objectives import pictures
from optsvc.reports.figures import COLOURS, Plot, date_axis, legend
from optsvc.reports.page import Block
from optsvc.reports.tables import ReportTable, shown

MOST_LABELS = 24
MOST_PANELS = 10
MOST_PICTURES = 18
LONGEST_FILE_NAME = 80


def picture_blocks(given: Sequence[pictures.Picture]) -> list[Block]:
    """A model may have several for each of 50 points."""
    drawn = given[:MOST_PICTURES]
    blocks: list[Block] = list(map(_block, _file_names(drawn), drawn))
    if len(given) > MOST_PICTURES:
        blocks.append(f"These are the first {MOST_PICTURES} of the model's {len(given)} pictures.")
    return blocks


def _file_names(given: Sequence[pictures.Picture]) -> list[str]:
    """From their titles. The prefix keeps them apart from the report's own figures and tables."""
    names: list[str] = []
    for picture in given:
        words = re.findall(r"[^\W_]+", picture.title.casefold())
        stem = "-".join(["model", *words]).encode()[:LONGEST_FILE_NAME].decode(errors="ignore")
        options = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        names.append(next(name for name in options if name not in names))
    return names


def _block(name: str, picture: pictures.Picture) -> Plot | ReportTable:
    caption = f"{picture.title}. {picture.caption}"
    data = picture.data
    if isinstance(picture, pictures.Heatmap):
        height = 1.5 + 0.16 * min(len(data), MOST_LABELS)
        return Plot(name, caption, partial(_heatmap, picture), height)
    if isinstance(picture, pictures.Panels):
        count = len(data.columns.unique(0))
        if count > MOST_PANELS:
            caption += f" The first {MOST_PANELS} of {count} panels are drawn."
        return Plot(name, caption, partial(_panels, picture), 1.2 + 0.8 * min(count, MOST_PANELS))
    is_numbering = isinstance(data.index, pd.RangeIndex) and data.index.name is None
    return ReportTable(name, caption, data.reset_index(drop=is_numbering))


def _heatmap(picture: pictures.Heatmap, figure: Figure) -> None:
    axes = figure.subplots()
    values = picture.data.to_numpy(float)
    reach = np.nanmax(np.abs(values))
    signed = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach} if (values < 0).any() else {}
    image = axes.imshow(values, aspect="auto", interpolation="none", **signed)
    figure.colorbar(image, label=picture.value_label, pad=0.02)
    axes.grid(False)
    _label(axes.yaxis, picture.data.index)
    if max(map(len, _label(axes.xaxis, picture.data.columns))) > 3:
        for label in axes.get_xticklabels():
            label.set(rotation=40, ha="right", rotation_mode="anchor")


def _label(axis: Axis, index: pd.Index) -> list[str]:
    step = math.ceil(len(index) / MOST_LABELS)
    labels = [shown(value) for value in index[::step]]
    axis.set_ticks(range(0, len(index), step), labels)
    axis.set_label_text(str(index.name or ""))
    return labels


def _panels(picture: pictures.Panels, figure: Figure) -> None:
    data = picture.data
    panels = data.columns.unique(0)[:MOST_PANELS]
    curves = list(data[panels].columns.unique(1))
    lines = {}
    grid = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for panel, axes in zip(panels, grid, strict=True):
        for curve, values in data[panel].items():
            colour = COLOURS[curves.index(curve) % len(COLOURS)]
            (lines[str(curve)],) = axes.plot(values.dropna(), color=colour, lw=0.9)
        axes.set_title(str(panel))
        axes.yaxis.set_major_locator(ticker.MaxNLocator(3))
    axes.set_xlabel(str(data.index.name or ""))
    if isinstance(data.index, pd.DatetimeIndex):
        date_axis(axes)
    figure.supylabel(picture.value_label)
    if len(lines) > 1:
        legend(figure, list(lines.values()), list(lines))
