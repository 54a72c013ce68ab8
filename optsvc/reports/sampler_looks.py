"""A colour, a marker and a label for each sampler, whatever their names and number."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_hex

from optsvc.reports.figures import COLOURS, GREY, shortened

# These have the same colour in every report.
_USUAL_COLOURS = dict(
    zip(("guided-sao", "sao", "bo", "pso", "ga", "gwo", "tpe", "random"), COLOURS, strict=True)
)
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
    free = [colour for colour in COLOURS if colour not in (GREY, *colours.values())]
    spectrum = mpl.colormaps[_SPECTRUM](np.linspace(0, 1, max(len(others) - len(free), 0)))
    colours |= zip(others, [*free, *map(to_hex, spectrum)], strict=False)
    markers = dict(zip(colours, cycle(_MARKERS), strict=False))
    return {name: SamplerLook(shortened(name), colours[name], markers[name]) for name in colours}
