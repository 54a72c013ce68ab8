"""A user's own function of a trial."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

from optuna import Trial
from optuna.samplers import BaseSampler

from objectives.errors import InputError
from optsvc.config.search import sampler_for
from optsvc.problems.problem import Problem, Submission


class FunctionProblem(Problem):
    @property
    def identity(self) -> str | None:
        return self.spec.code

    def submission(self) -> Submission:
        self.sampler()
        self.pruner()
        search = self.spec.search
        return Submission(self.spec, {"sampler": search.sampler, "objective": search.objective})

    def load(self) -> None:
        _ = self._function

    def sampler(self) -> BaseSampler:
        return sampler_for(self.spec.search, None)

    def suggest(self, trial: Trial) -> None:
        """The function asks for its own parameters."""

    def evaluate(self, trial: Trial) -> float:
        value = self._function(trial)
        if isinstance(value, list | tuple) and len(value) == 1:
            [value] = value
        if not hasattr(value, "__float__") or math.isnan(number := float(value)):
            raise InputError(f"the objective returned {value!r}, not a number")
        return number

    @cached_property
    def _function(self) -> Callable[..., Any]:
        own, label = self.code.objective, self.spec.search.objective
        if own is None:
            raise InputError(f"this worker needs --objective with a copy of {label}.")
        if own.digest() != self.spec.code:
            raise InputError(f"this worker has other code than {label}.")
        return own.load()
