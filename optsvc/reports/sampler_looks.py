"""A colour, a marker and a label for each sampler, whatever their names and number."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_hex

from optsvc.reports.figures import COLOURS, GREY, short_labels

# These have the same colour in every report.
_USUAL_COLOURS = dict(
    zip(("guided-sao", "sao", "bo", "pso", "ga", "gwo", "tpe", "random"), COLOURS, strict=True)
)
_FURTHER_COLOURS = ("#882255", "#999933", "#332288", "#8C510A", "#AA33EE", "#44AA99")
_MARKERS = "osD^vPX.<>*p"
_SPECTRUM = "turbo"


@dataclass(frozen=True)
class SamplerLook:
    label: str
    colour: str
    marker: str
    """Tells the samplers apart in a print without colour."""


def sampler_looks(samplers: Iterable[str]) -> dict[str, SamplerLook]:
    """A sampler without a usual colour takes one that is free. Grey is kept for random search."""
    names = sorted(samplers)
    colours = {name: colour for name, colour in _USUAL_COLOURS.items() if name in names}
    others = [name for name in names if name not in colours]
    taken = (GREY, *colours.values())
    free = [colour for colour in COLOURS + _FURTHER_COLOURS if colour not in taken]
    spectrum = mpl.colormaps[_SPECTRUM](np.linspace(0, 1, max(len(others) - len(free), 0)))
    colours |= zip(others, [*free, *map(to_hex, spectrum)], strict=False)
    labels = short_labels(names)
    markers = dict(zip(colours, cycle(_MARKERS), strict=False))
    return {name: SamplerLook(labels[name], colours[name], markers[name]) for name in colours}
