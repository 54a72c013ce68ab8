"""Parameters as positions in [-1, 1] per axis, and back."""

import math
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

Space = Mapping[str, BaseDistribution]

TIE_JITTER = 1e-9


class NumberAxis:
    """A number on one axis. Each step owns an equal share of it, or of its logarithm."""

    width = 1

    def __init__(self, distribution: FloatDistribution | IntDistribution) -> None:
        self._low, self._high, self._step = distribution.low, distribution.high, distribution.step
        self._log = distribution.log
        margin = (self._step or 0) / 2
        ends = np.array([self._low - margin, self._high + margin], dtype=float)
        start, end = np.log(ends) if self._log else ends
        self._middle, self._half = start / 2 + end / 2, end / 2 - start / 2
        self.count = round((self._high - self._low) / self._step) + 1 if self._step else math.inf

    def decode(self, coordinates: np.ndarray) -> Any:
        if abs(coordinates[0]) == 1 and not self._step:  # exp(log(bound)) is not exactly bound
            return self._high if coordinates[0] > 0 else self._low
        value = float(self._unscale(coordinates[0]))
        if self._step:
            return self.value(min(max(round((value - self._low) / self._step), 0), self.count - 1))
        return min(max(value, self._low), self._high)

    def encode(self, value: Any) -> np.ndarray:
        return np.array([self._scale(min(max(value, self._low), self._high))])

    def value(self, index: float) -> Any:
        return min(self._low + index * (self._step or 0), self._high)

    def snap(self, coordinates: np.ndarray) -> np.ndarray:
        if not self._step:
            return coordinates
        steps = np.round((self._unscale(coordinates) - self._low) / self._step)
        return self._scale(self._low + steps.clip(0, float(self.count - 1)) * self._step)

    def _scale(self, value: Any) -> Any:
        return ((np.log(value * 1.0) if self._log else value) - self._middle) / self._half

    def _unscale(self, coordinate: Any) -> Any:
        value = self._middle + self._half * coordinate
        return np.exp(value) if self._log else value


class OrderedChoices:
    """Choices with an order (numbers, or only two of them) on one axis."""

    width = 1

    def __init__(self, choices: list[Any]) -> None:
        self._choices = choices
        self._indices = NumberAxis(IntDistribution(0, len(choices) - 1))
        self.count = len(choices)
        self.snap = self._indices.snap

    def decode(self, coordinates: np.ndarray) -> Any:
        return self._choices[self._indices.decode(coordinates)]

    def encode(self, value: Any) -> np.ndarray:
        return self._indices.encode(_index(self._choices, value))

    def value(self, index: int) -> Any:
        return self._choices[index]


class UnorderedChoices:
    """Choices with no order: one axis each, and the highest coordinate wins."""

    def __init__(self, choices: list[Any]) -> None:
        self._choices = choices
        self.width = self.count = len(choices)

    def decode(self, coordinates: np.ndarray) -> Any:
        return self._choices[coordinates.argmax()]

    def encode(self, value: Any) -> np.ndarray:
        return (np.arange(self.width) == _index(self._choices, value)) - 0.5

    def value(self, index: int) -> Any:
        return self._choices[index]

    def snap(self, coordinates: np.ndarray) -> np.ndarray:
        return (np.arange(self.width) == coordinates.argmax(axis=-1, keepdims=True)) - 0.5


def _index(choices: list[Any], value: Any) -> int:
    return int(CategoricalDistribution(choices).to_internal_repr(value))


Codec = NumberAxis | OrderedChoices | UnorderedChoices


def codec(distribution: BaseDistribution) -> Codec:
    """What turns one parameter's values into coordinates and back."""
    if isinstance(distribution, FloatDistribution | IntDistribution):
        return NumberAxis(distribution)
    if not isinstance(distribution, CategoricalDistribution):
        raise TypeError(f"cannot search a {type(distribution).__name__}")
    choices: list[Any] = list(distribution.choices)
    if all(isinstance(choice, int | float) for choice in choices):
        return OrderedChoices(sorted(choices))
    return OrderedChoices(choices) if len(choices) <= 2 else UnorderedChoices(choices)


def random_coordinates(name: str, width: int, *seed: int) -> np.ndarray:
    """Uniform coordinates that depend on nothing but the seed and the parameter's name."""
    return np.random.default_rng([*seed, zlib.crc32(name.encode())]).uniform(-1, 1, width)


class Encoding:
    """A whole search space, its parameters side by side in one vector."""

    def __init__(self, space: Space) -> None:
        self.space = dict(space)
        self.codecs = {name: codec(distribution) for name, distribution in space.items()}
        self.columns: dict[str, slice] = {}
        self.width = 0
        for name, part in self.codecs.items():
            self.columns[name] = slice(self.width, self.width + part.width)
            self.width += part.width
        parts = self.codecs.values()
        self.discrete = np.array([part.count < math.inf for part in parts])
        self.owners = np.repeat(np.arange(len(parts)), np.array([p.width for p in parts], int))
        """For each column, the index of its parameter."""

    def __iter__(self) -> Iterator[tuple[str, Codec, slice]]:
        return ((name, part, self.columns[name]) for name, part in self.codecs.items())

    def decode(self, position: np.ndarray) -> dict[str, Any]:
        return {name: part.decode(position[columns]) for name, part, columns in self}

    def place(self, position: np.ndarray, params: Mapping[str, Any]) -> np.ndarray:
        """The position, moved only along the parameters where it does not give `params`."""
        position = position.copy()
        for name, part, columns in self:
            if name in params and part.decode(position[columns]) != params[name]:
                position[columns] = part.encode(params[name])
        return position

    def confine(self, positions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Clip to the bounds. Tied choices are jittered, or the first would always win."""
        positions = positions.clip(-1, 1)
        for _, part, columns in self:
            if part.width > 1:
                positions[..., columns] *= 1 - TIE_JITTER * rng.random(
                    positions[..., columns].shape
                )
        return positions

    def snap(self, positions: np.ndarray) -> np.ndarray:
        """Positions rounded to the configurations that they stand for."""
        return np.hstack([part.snap(positions[..., columns]) for _, part, columns in self])

    def by_name(self, vector: np.ndarray) -> dict[str, list[float]]:
        return {name: vector[columns].tolist() for name, _, columns in self}

    def vector(self, named: Mapping[str, list[float]], fill_seed: int | None = None) -> np.ndarray:
        """Undo `by_name`. Parameters that it lacks are zero, or random if there is a seed."""
        vector = np.zeros(self.width)
        for name, part, columns in self:
            if len(named.get(name, ())) == part.width:
                vector[columns] = named[name]
            elif fill_seed is not None:
                vector[columns] = random_coordinates(name, part.width, fill_seed)
        return vector
