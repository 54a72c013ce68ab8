"""A model of a dam, scored on the validation period of its monitoring record."""

import json
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from optuna import Trial
from optuna.distributions import distribution_to_json
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial

from objectives.errors import InputError
from objectives.objective import DamObjective
from objectives.record import Record
from objectives.settings import TaskSettings
from objectives.task import Task
from objectives.tuning.auto import AutoObjective
from objectives.tuning.outcome import Outcome
from optsvc.config.plugins import LocalCode
from optsvc.config.search import Space, first_trials, sampler_for, whole_space
from optsvc.config.specification import StudySpec
from optsvc.problems.problem import Problem, ReadData, Submission


class DamProblem(Problem):
    def __init__(self, spec: StudySpec, code: LocalCode, read_data: ReadData) -> None:
        super().__init__(spec, code)
        self._read_data = read_data

    @cached_property
    def task(self) -> Task:
        return _task(_record(self._read_data, self.spec.data), self.spec.task)

    @cached_property
    def objective(self) -> DamObjective | AutoObjective:
        search = self.spec.search
        if search.model == "auto":
            return AutoObjective(self.task, search.space, search.ranges, search.model_seed)
        return DamObjective(self.task, search.model, search.space, search.ranges, search.model_seed)

    @property
    def space(self) -> Space:
        return self.objective.space

    @property
    def identity(self) -> str | None:
        return self.spec.data

    def submission(self) -> Submission:
        self.sampler()
        self.pruner()
        search, record = self.spec.search, self.task.record
        source = "simulated dam" if record.simulated else "record"
        return Submission(
            self.spec.model_copy(update={"space": _describe_space(self.space)}),
            attributes={
                "sampler": search.sampler,
                "objective": f"validation R² of {search.model}",
                "data": f"{source} {record.digest[:12]}",
            },
            metric_names=["validation R²"],
            data=self._read_data(record.digest),
            first=first_trials(search, self.objective),
            grid=whole_space(self.space, search.trials),
        )

    def load(self) -> None:
        if _describe_space(self.space) != self.spec.space:
            raise InputError("it was submitted by an optsvc with another search space.")

    def sampler(self) -> BaseSampler:
        return sampler_for(self.spec.search, self.objective)

    def suggest(self, trial: Trial) -> None:
        self.objective.suggest(trial)

    def evaluate(self, trial: Trial) -> float:
        return self.objective(trial)

    def finish(self, trials: Sequence[FrozenTrial]) -> Outcome:
        return self.objective.finish(trials)

    def estimate_trial_seconds(self) -> float | None:
        return self.objective.estimate_trial_seconds()


def _describe_space(space: Space) -> dict[str, Any]:
    return {key: json.loads(distribution_to_json(space[key]))["attributes"] for key in space}


# The studies of a comparison share one record, and its screening is slow.
@lru_cache(maxsize=4)
def _record(read_data: ReadData, digest: str) -> Record:
    return Record.from_bytes(read_data(digest))


@lru_cache(maxsize=8)
def _task(record: Record, settings: TaskSettings) -> Task:
    return Task(record, settings)
