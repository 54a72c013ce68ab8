"""Configurations as the surrogate sees them. An unused parameter's coordinates play no part."""

from typing import NamedTuple

import numpy as np

from samplers.core.encoding import Encoding

EFFECT_SIZES = np.array([1, 0.7, 0.25, 0.15])
"""How much of a number's effect is expected to be linear, quadratic, cubic and quartic."""
LEGENDRE = np.array(
    [[0, 8, 0, 0, 0], [-4, 0, 12, 0, 0], [0, -12, 0, 20, 0], [3, 0, -30, 0, 35]]
) * (np.sqrt([[3], [5], [7], [9]]) / 8)
"""The polynomials of those degrees that have mean 0 and variance 1, by rising power."""
CHOICE_EFFECT_SIZE = 1.2
ARC_HEIGHT, ARC_SQUARED_RADIUS = 0.6, 1.5


class Points(NamedTuple):
    """Each field has one row a configuration."""

    place: np.ndarray
    """Coordinates whose distances say how alike two configurations are."""
    effects: np.ndarray
    """Terms that each depend on one parameter, and are zero where that is unused."""
    edge: np.ndarray
    """How much nearer to the bounds it lies than a random configuration."""
    used: np.ndarray
    """Whether it uses each parameter."""

    def take(self, rows: np.ndarray) -> "Points":
        return Points(*(field[rows] for field in self))

    def joined(self, others: "Points") -> "Points":
        return Points(*map(np.concatenate, zip(self, others, strict=True)))


class Layout:
    """Makes points, and says which parameter owns each of their columns.

    Args:
        encoding: The search space.
        conditional: Whether each parameter is one that only some trials use.
    """

    def __init__(self, encoding: Encoding, conditional: np.ndarray) -> None:
        self.parameters, self.width = len(encoding.space), encoding.width
        owners = self._owners = encoding.owners
        counts = np.array([float(part.count) for part in encoding.codecs.values()])[owners]
        self._numbers = np.bincount(owners)[owners] == 1
        self._arcs = self._numbers & conditional[owners]
        self._has_inside = self._numbers & (counts > 2)
        self._usual_choice = 1 / counts[~self._numbers] - 0.5
        self.place_owners = np.r_[owners, owners[self._arcs]]
        self.effect_owners = np.r_[
            owners[self._numbers].repeat(len(EFFECT_SIZES)), owners[~self._numbers]
        ]

    def points(self, snapped: np.ndarray, used: np.ndarray) -> Points:
        on = used[:, self._owners]
        values = snapped * on
        # A conditional number lies on an arc about the place of an unused one, which is then no
        # nearer to the middle of its range than to the ends (after Swersky et al., 2014).
        arcs = ARC_HEIGHT * np.sqrt(ARC_SQUARED_RADIUS - values**2) * on
        powers = np.vander(values[:, self._numbers].ravel(), LEGENDRE.shape[1], increasing=True)
        curves = powers @ LEGENDRE.T * EFFECT_SIZES * on[:, self._numbers].reshape(-1, 1)
        choices = (values[:, ~self._numbers] - self._usual_choice) * on[:, ~self._numbers]
        return Points(
            np.hstack([values, arcs[:, self._arcs]]),
            np.hstack([curves.reshape(len(values), -1), CHOICE_EFFECT_SIZE * choices]),
            ((values**2 - 1 / 3) * on) @ self._has_inside,
            used,
        )
