"""Test problems built on the BBOB functions, and one run of a sampler on one of them."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import ioh
import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

LABELS = "abcde"


@dataclass(frozen=True)
class Problem:
    """A BBOB function on [-5, 5] per axis, less its minimum. `variant` is one of:

    plain       as published
    centred     translated so that the optimum is at the centre
    off-centre  translated so that the optimum is at ±3.5 on every axis
    mixed       of every three axes, one is a float, one an integer and one a shuffled label
    noisy       mixed, with 10% noise; a trial worse than 70% of those before it is pruned
    """

    function: int
    instance: int
    dimension: int = 6
    variant: str = "plain"

    @property
    def seed(self) -> int:
        return 100 * self.instance + self.function

    @cached_property
    def _bbob(self) -> Any:
        return ioh.get_problem(self.function, self.instance, self.dimension)

    @cached_property
    def space(self) -> dict[str, BaseDistribution]:
        kinds: list[BaseDistribution] = [FloatDistribution(-5, 5)]
        if self.variant in ("mixed", "noisy"):
            kinds += [IntDistribution(-5, 5), CategoricalDistribution(LABELS)]
        return {f"x{axis:02}": kinds[axis % len(kinds)] for axis in range(self.dimension)}

    @cached_property
    def _levels(self) -> np.ndarray:
        rng = np.random.default_rng(self.seed)
        return np.array([rng.permutation(np.linspace(-4, 4, len(LABELS))) for _ in self.space])

    @cached_property
    def _shift(self) -> np.ndarray:
        """Moves the optimum to where the variant wants it, on the grid if there is one."""
        optimum = np.array(self._bbob.optimum.x)
        target = {
            "plain": optimum,
            "centred": 0 * optimum,
            "off-centre": 3.5 * np.sign(optimum),
        }.get(self.variant, 2 * np.round(optimum.clip(-4, 4) / 2))
        return optimum - target

    def regret(self, values: list[Any]) -> float:
        point = [
            self._levels[axis, LABELS.index(value)] if isinstance(value, str) else value
            for axis, value in enumerate(values)
        ]
        return self._bbob(np.array(point) + self._shift) - self._bbob.optimum.y


def search(
    sampler: optuna.samplers.BaseSampler, problem: Problem, evaluations: int, in_flight: int = 1
) -> float:
    """The true regret of the best trial, with `in_flight` trials asked before any is told."""
    study = optuna.create_study(sampler=sampler)
    rng = np.random.default_rng(problem.seed)
    running: deque[optuna.Trial] = deque()
    told: list[float] = []
    regrets: list[float] = []
    while len(told) < evaluations:
        while len(running) < min(in_flight, evaluations - len(told)):
            running.append(study.ask(problem.space))
        trial = running.popleft()
        params = trial.params
        regrets.append(problem.regret([params[name] for name in problem.space]))
        noisy = problem.variant == "noisy"
        told.append(regrets[-1] * (rng.lognormal(0, 0.1) if noisy else 1))
        if noisy and len(told) > 5 and told[-1] > np.quantile(told, 0.7):
            trial.report(2 * told[-1], step=0)
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        else:
            study.tell(trial, told[-1])
    return regrets[study.best_trial.number]
