"""The standard test functions, from the `ioh` package."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from optuna import Trial
from optuna.distributions import FloatDistribution

from objectives.errors import InputError, unknown
from optsvc.config.small_spaces import Space

DEFAULT_DIMENSION = 10
SOLVED = 1e-8
"""Both suites count a smaller error as this one, so two runs below it tie."""


class Suite(NamedTuple):
    ioh_class: str
    functions: int
    first_id: int
    bound: float
    dimensions: range
    instances: int


SUITES = {
    "bbob": Suite("BBOB", 24, 1, 5, range(2, 641), 100_000),
    "cec2022": Suite("CEC2022", 12, 1001, 100, range(10, 21, 10), 1),
}


@dataclass(frozen=True)
class SuiteFunction:
    """An objective to minimize."""

    suite: str
    number: int
    dimension: int
    instance: int = 1

    @property
    def name(self) -> str:
        return f"f{self.number:02} {self._function.meta_data.name.removeprefix('CEC2022')}"

    @cached_property
    def space(self) -> Space:
        bound = SUITES[self.suite].bound
        # Padded, because samplers sort the names.
        names = (f"x{axis:0{len(str(self.dimension - 1))}}" for axis in range(self.dimension))
        return {name: FloatDistribution(-bound, bound) for name in names}

    def for_seed(self, seed: int) -> Self:
        """BBOB moves and turns a function for each run, so that no sampler gains from where one
        optimum happens to lie."""
        return replace(self, instance=seed % SUITES[self.suite].instances + 1)

    def __call__(self, trial: Trial) -> float:
        bound = SUITES[self.suite].bound
        return self._function([trial.suggest_float(name, -bound, bound) for name in self.space])

    def error(self, value: float) -> float:
        """How far a value lies above the minimum, which the sampler is not told."""
        return max(value - self._minimum, SOLVED)

    @cached_property
    def _minimum(self) -> float:
        return self._function.optimum.y

    @cached_property
    def _function(self) -> Any:
        ioh, suite = _ioh(), SUITES[self.suite]
        number, kind = suite.first_id + self.number - 1, ioh.ProblemClass[suite.ioh_class]
        return ioh.get_problem(number, self.instance, self.dimension, kind)

    def __reduce__(self) -> tuple[Any, ...]:
        """The library's object cannot be pickled, and is quick to make again."""
        return type(self), (self.suite, self.number, self.dimension, self.instance)


def suite_functions(problems: str, dimension: int | None) -> list[SuiteFunction]:
    """`problems` names a suite, or some of its functions as in `bbob:1-5,8`."""
    name, colon, chosen = str(problems).lower().partition(":")
    if name not in SUITES:
        raise unknown("suite", name, list(SUITES))
    suite, dimension = SUITES[name], DEFAULT_DIMENSION if dimension is None else dimension
    if dimension not in (sizes := suite.dimensions):
        allowed = f"{sizes[0]} {'or' if len(sizes) == 2 else 'to'} {sizes[-1]}"
        raise InputError(f"{name} has {allowed} dimensions, not {dimension!r}.")
    numbers: set[int] = set()
    for part in chosen.split(",") if colon else [f"1-{suite.functions}"]:
        found = re.fullmatch(r"\s*(\d+)(?:-(\d+))?\s*", part)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 1 <= first <= last <= suite.functions:
            raise InputError(
                f"'{part}' names no function of {name}, which has 1 to {suite.functions}. "
                f"Write some as {name}:1-5,8."
            )
        numbers.update(range(first, last + 1))
    _ioh()
    return [SuiteFunction(name, number, int(dimension)) for number in sorted(numbers)]


def _ioh() -> Any:
    try:
        import ioh
    except ImportError:
        raise InputError("the test suites need ioh: pip install 'optsvc[suites]'.") from None
    return ioh
