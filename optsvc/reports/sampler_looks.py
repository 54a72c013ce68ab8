"""A colour, a marker and a label for each sampler, whatever their names and number."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, cycle, product

import numpy as np
from matplotlib.colors import to_hex, to_rgb

from optsvc.reports.figures import BLACK, BLUE, GREY, VERMILION
from optsvc.reports.names import short_labels

# These have the same colour in every report, and each has a hue of its own.
_USUAL_COLOURS = {
    "guided-sao": BLUE,
    "sao": VERMILION,
    "bo": "#00A060",
    "pso": "#5B0E8C",
    "ga": "#F78AD0",
    "gwo": "#C9C22B",
    "tpe": BLACK,
    "random": GREY,
}
_MARKERS = "osD^vPXh<>*p"
_LIGHTNESS = 0.45, 0.8
"""Darker colours all look black, and a lighter line fades into the page."""
_CHROMA = 0.08, 0.24
"""Duller colours look grey, and the most vivid blues and violets look alike."""
# Ottosson's Oklab, in which distance is about the difference that one sees.
_TO_CONES = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]]
_TO_OKLAB = [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
_WEIGHTS = 0.5, 0.8, 1.0
"""Thin lines differ less by lightness, and red from green is what colour blindness takes."""


@dataclass(frozen=True)
class SamplerLook:
    label: str
    colour: str
    marker: str
    """Tells the samplers apart in a print without colour."""


def sampler_looks(samplers: Iterable[str]) -> dict[str, SamplerLook]:
    """One without a usual colour takes a free one, or else that least like all before it."""
    names = sorted(samplers)
    colours = {name: colour for name, colour in _USUAL_COLOURS.items() if name in names}
    others = [name for name in names if name not in colours]
    free = [colour for name, colour in _USUAL_COLOURS.items() if name not in (*names, "random")]
    colours |= zip(others, chain(free, _unlike(list(_USUAL_COLOURS.values()))), strict=False)
    labels = short_labels(names)
    markers = dict(zip(colours, cycle(_MARKERS), strict=False))
    return {name: SamplerLook(labels[name], colours[name], markers[name]) for name in colours}


def model_looks(models: Iterable[str]) -> dict[str, SamplerLook]:
    """In the order given. Black is kept for the readings."""
    labels = short_labels(models)
    usual = [colour for colour in _USUAL_COLOURS.values() if colour != BLACK]
    looks = zip(labels.items(), chain(usual, _unlike(usual)), cycle(_MARKERS))
    return {name: SamplerLook(label, colour, marker) for (name, label), colour, marker in looks}


def _unlike(taken: list[str]) -> Iterator[str]:
    levels = np.linspace(0, 0.94, 14)
    grid = np.array(list(product(levels, repeat=3)))
    lightness, *hue = _oklab(grid).T
    chroma = np.hypot(*hue)
    grid = grid[(lightness.clip(*_LIGHTNESS) == lightness) & (chroma.clip(*_CHROMA) == chroma)]
    places = _oklab(grid) * _WEIGHTS
    used = _oklab(np.array([to_rgb(colour) for colour in taken])) * _WEIGHTS
    nearest = np.linalg.norm(places[:, None] - used, axis=2).min(axis=1)
    while True:
        yield to_hex(grid[chosen := nearest.argmax()])
        nearest = np.minimum(nearest, np.linalg.norm(places - places[chosen], axis=1))


def _oklab(rgb: np.ndarray) -> np.ndarray:
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return np.cbrt(linear @ np.transpose(_TO_CONES)) @ np.transpose(_TO_OKLAB)
