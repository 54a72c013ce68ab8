"""What a model shows of its inner workings, as plain data. Reports draw it."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    """How the numbers are derived, and what they do not mean."""
    data: pd.DataFrame
    """The names of its index and columns label the axes."""


@dataclass(frozen=True)
class Heatmap(Picture):
    value_label: str


@dataclass(frozen=True)
class Panels(Picture):
    """Curves over the index, in stacked panels. Columns are (panel, curve) pairs."""

    value_label: str


@dataclass(frozen=True)
class PlainTable(Picture):
    """Shown as its numbers, and not drawn."""
