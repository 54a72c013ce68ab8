"""Keeping a sampler from spending a trial on a configuration that is tried or running."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from samplers.core.encoding import Encoding, Space
from samplers.core.internals import given_params
from samplers.core.member_state import MemberState

# A scan of a plain grid ends within one step of the number of trials. This bounds the rest.
LONGEST_SCAN = 100_000
DETOUR_SPREADS = np.geomspace(0.02, 2, 40)
"""Standard deviations of the steps away from a taken position, up to an axis's whole length."""
STEP_DECIMALS = 6
"""Enough to tell steps apart, while 0.1 + 0.2 equals 0.3."""


def _fingerprint(value: Any, distribution: BaseDistribution) -> float:
    number = distribution.to_internal_repr(value)
    step = getattr(distribution, "step", None)
    return round(number / step, STEP_DECIMALS) if step else number


def _fingerprints(params: Mapping[str, Any], space: Space) -> dict[str, float]:
    return {
        name: _fingerprint(value, space[name])
        for name, value in params.items()
        if name in space and not space[name].single()
    }


class Configurations:
    """A set of configurations. In a conditional space each holds only the parameters it used,
    and matches every candidate that agrees on those: the objective would take the same path."""

    def __init__(self) -> None:
        self._by_names: dict[tuple[str, ...], set[tuple[float, ...]]] = {}
        self._whole: set[tuple[str, ...]] = set()

    def add(self, params: Mapping[str, Any], space: Space, whole: bool = True) -> None:
        """`whole` is false for a trial that may have stopped between two suggestions."""
        if prints := _fingerprints(params, space):
            names = tuple(sorted(prints))
            self._by_names.setdefault(names, set()).add(tuple(prints[name] for name in names))
            if whole:
                self._whole.add(names)

    def shapes(self) -> list[tuple[str, ...]]:
        """The sets of parameters used together, less those that are only another's beginning."""
        return [
            names
            for names in self._by_names
            if names in self._whole or not any(set(names) < set(more) for more in self._by_names)
        ]

    def has_shape_of(self, trial: FrozenTrial) -> bool:
        """Whether the trial has as full a set of parameters as some configuration here."""
        return tuple(sorted(_fingerprints(trial.params, trial.distributions))) in self.shapes()

    def holds(self, params: Mapping[str, Any], space: Space) -> bool:
        prints = _fingerprints(params, space)
        return any(
            tuple(prints.get(name) for name in names) in self._by_names[names]
            for names in self.shapes()
        )


def intended_params(trial: FrozenTrial, encoding: Encoding) -> dict[str, Any]:
    """The values that an unfinished trial has chosen or is about to."""
    state = MemberState.of(trial)
    planned = encoding.decode(encoding.vector(state.position)) if state else {}
    known = {name: value for name, value in planned.items() if state and name in state.position}
    return known | given_params(trial)


def claimed(
    trials: Iterable[FrozenTrial], tried: Configurations, encoding: Encoding
) -> Configurations:
    """The configurations of unfinished trials."""
    claims = Configurations()
    for trial in trials:
        # An enqueued value that its parameter cannot take fails its own trial, not this one.
        with suppress(ValueError):
            whole = tried.has_shape_of(trial)
            claims.add(trial.params if whole else intended_params(trial, encoding), encoding.space)
    return claims


def claimed_positions(trials: Iterable[FrozenTrial], encoding: Encoding) -> list[np.ndarray]:
    positions = []
    for trial in trials:
        with suppress(ValueError):
            if params := intended_params(trial, encoding):
                positions.append(encoding.place(np.zeros(encoding.width), params))
    return positions


def can_coincide(position: np.ndarray, tried: Configurations, encoding: Encoding) -> bool:
    """Whether another draw could give the same configuration: no float inside its range can."""
    unique = {
        name
        for name, part, columns in encoding
        if part.count == math.inf and abs(position[columns][0]) < 1
    }
    return any(unique.isdisjoint(names) for names in tried.shapes() or [tuple(encoding.space)])


def detours(
    start: np.ndarray, encoding: Encoding, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Positions ever further from `start`, and at last every point of the grid."""
    for spread in DETOUR_SPREADS:
        yield encoding.confine(start + rng.normal(0, spread, encoding.width), rng)
    grid = {name: part for name, part, _ in encoding if part.count < math.inf}
    indices = (
        rng.permutation(int(min(part.count, LONGEST_SCAN))).tolist() for part in grid.values()
    )
    for point in itertools.islice(itertools.product(*indices), LONGEST_SCAN):
        values = {name: grid[name].value(index) for name, index in zip(grid, point, strict=True)}
        yield encoding.place(start, values)
