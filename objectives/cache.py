"""Slow results that many trials of one task need."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

Value = TypeVar("Value")


class Cache:
    """A task owns one, and lends it to its models in their `Setup`. It ends when they do."""

    def __init__(self) -> None:
        self._functions: dict[Callable[..., Any], Callable[..., Any]] = {}
        self._latest: tuple[tuple[object, ...], Any] = (), None

    def remembering(self, function: Callable[..., Value], size: int) -> Callable[..., Value]:
        """The function with its last `size` results kept. It may depend only on its arguments."""
        if function not in self._functions:
            self._functions[function] = lru_cache(size)(function)
        return self._functions[function]

    def latest(self, compute: Callable[[], Value], *sources: object) -> Value:
        """For a large result: only the last is kept, and serves the very same `sources`."""
        former, value = self._latest
        if list(map(id, former)) != list(map(id, sources)):
            self._latest = sources, (value := compute())
        return value

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A copy of a task or a model starts with an empty one."""
        return Cache, ()
