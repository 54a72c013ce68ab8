"""A user's own function of a trial."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from optuna import Trial
from optuna.pruners import BasePruner
from optuna.trial import FrozenTrial

from objectives.errors import InputError
from optsvc.config.specification import StudySpec
from optsvc.config.study_file import StudyFile
from optsvc.config.user_code import UserCode, names_a_file
from optsvc.problems.function_ranges import FunctionRanges
from optsvc.problems.problem import Problem, Submission, Values
from optsvc.problems.returned_values import values_of
from optsvc.problems.several_objectives import check_sampler, ignore_reports
from samplers.core.internals import sample_what_does_not_fit


class FunctionProblem(Problem):
    value_format = "#.5g"

    @classmethod
    def specify(cls, spec: StudySpec, file: StudyFile, keep_ranges: bool) -> tuple[StudySpec, str]:
        own: Any = file.code.objective
        return spec.model_copy(update={"code": own.digest}), own.name + own.name_suffix

    @property
    def identity(self) -> str | None:
        return self.spec.code

    @property
    def own_code(self) -> dict[str, UserCode]:
        own = self.code.objective
        return super().own_code | ({"objective": own} if own else {})

    @property
    def subject(self) -> str:
        return str(self.spec.search.objective)

    def describe(self) -> dict[str, Any]:
        return {"objective": self.subject, "direction": self.spec.search.direction}

    def describe_best(self, value: float) -> str:
        return f"best {value:.6g}"

    def submission(self) -> Submission:
        self.sampler()
        self.pruner()
        _ = self._ranges
        spec, names = self.spec, self.spec.search.metric_names or []
        if spec.has_several_objectives:
            check_sampler(spec.search.sampler, self.sampler, self.directions)
            names = spec.objective_labels
        return Submission(spec, {"sampler": spec.search.sampler, "objective": self.subject}, names)

    def load(self) -> None:
        _ = self._function
        super().load()

    def pruner(self) -> BasePruner:
        if self.spec.search.pruner == "hopeless":
            raise InputError("pruner 'hopeless' is for dam models. Choose another, such as median.")
        return super().pruner()

    def suggest(self, trial: Trial) -> None:
        """The function asks for its own parameters."""

    def evaluate(self, trial: Trial) -> Values:
        self._ranges.apply_to(trial)
        if trial.number < self.spec.inherited:
            sample_what_does_not_fit(trial)
        if self.spec.has_several_objectives:
            ignore_reports(trial)
        return values_of(self._function(trial), self.spec)

    def remarks(self, trials: Sequence[FrozenTrial]) -> list[str]:
        return self._ranges.unused_by(trials)

    @cached_property
    def _ranges(self) -> FunctionRanges:
        return FunctionRanges(self.spec.search.ranges)

    @cached_property
    def _function(self) -> Callable[..., Any]:
        own = self.code.objective
        if own and own.digest == self.spec.code:
            if not callable(function := own.load()):
                raise InputError(f"{own.label} is not a function.")
            return function
        if not names_a_file(self.subject):
            raise InputError(
                "its objective was given in Python, and runs only on that call's workers."
            )
        problem = "has other code than" if own else "needs --objective with a copy of"
        raise InputError(f"this worker {problem} {self.subject}.")
