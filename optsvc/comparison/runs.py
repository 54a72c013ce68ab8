"""The runs of a sampler comparison, cut to one budget so that they compare at any moment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from optuna.trial import FrozenTrial, TrialState

from objectives.errors import InputError
from optsvc.comparison.curves import best_so_far, common_budget, merits_after, quartiles, value_of
from optsvc.comparison.problem_runs import ProblemRuns, RunValues
from optsvc.comparison.significance import Pair, compare_pairs
from optsvc.comparison.winners import winner_of
from optsvc.config.plugins import LocalCode
from optsvc.problems import Problem, describe_problem
from optsvc.storage.store import Store, StoredStudy


class NoResultsError(InputError):
    """A comparison has nothing to show."""


def seconds_of(trial: FrozenTrial) -> float:
    """Time in the objective and in the sampler, without any spent waiting for a worker."""
    if "seconds" not in trial.user_attrs:  # it was killed, and could not time itself
        return trial.duration.total_seconds() if trial.duration else 0.0
    return trial.user_attrs["seconds"] + trial.user_attrs.get("sampler_seconds", 0.0)


@dataclass(frozen=True)
class Run:
    stored: StoredStudy
    trials: Sequence[FrozenTrial]

    @property
    def sign(self) -> int:
        return 1 if self.stored.spec.maximize else -1

    @cached_property
    def values(self) -> np.ndarray:
        return np.array([value_of(trial) for trial in self.trials])

    @property
    def failed(self) -> int:
        return sum(trial.state == TrialState.FAIL for trial in self.trials)

    @cached_property
    def best(self) -> np.ndarray:
        """After each evaluation; NaN until one succeeds."""
        return best_so_far(self.values, self.sign > 0)

    @cached_property
    def seconds(self) -> np.ndarray:
        return np.cumsum([seconds_of(trial) for trial in self.trials])

    def merit(self, evaluations: np.ndarray) -> np.ndarray:
        """Higher is better. Having no value yet is worst, and a run that ended keeps its last."""
        return merits_after(self.best, self.sign, evaluations)


class Comparison:
    def __init__(self, studies: Sequence[StoredStudy], planned: int, code: LocalCode) -> None:
        self.studies, self.planned = studies, planned
        if not any(stored.evaluated for stored in studies):
            raise NoResultsError(
                "no trial of this comparison has finished yet, so nothing is drawn."
            )
        if all(stored.progress.state == "failed" for stored in studies):
            raise NoResultsError(f"every trial of the comparison failed: {studies[0].failures()}")
        self.problem = describe_problem(studies[0].spec, studies[0].store.data, code)
        """The first run's. The others differ from it only in sampler and seed."""
        self.sign = 1 if self.problem.spec.maximize else -1
        self.full_budget = max(stored.progress.budget for stored in studies)
        # A run that ended early, as when every trial fails, stays in: it is a result.
        reached = np.array(
            [len(s.evaluated) if s.progress.can_go_on else self.full_budget for s in studies]
        )
        self.budget = common_budget(reached)
        self.unfinished = planned - int((reached >= self.full_budget).sum())
        runs: dict[str, list[Run]] = {}
        for stored, count in zip(studies, reached, strict=True):
            if count >= self.budget:
                run = Run(stored, stored.evaluated[: self.budget])
                runs.setdefault(stored.spec.search.sampler, []).append(run)
        finals = {name: [run.merit(np.array(self.budget)) for run in runs[name]] for name in runs}
        self.merits = {
            name: np.array(finals[name])
            for name in sorted(runs, key=lambda name: -np.median(finals[name]))
        }
        self.runs = {name: runs[name] for name in self.merits}

    @classmethod
    def load(cls, store: Store, problems: Sequence[Problem]) -> Comparison:
        """As far as it has come. It must be the one that `problems` describe."""
        wanted = {problem.spec.name: problem.spec for problem in problems}
        studies = [store.load(study.name) for study in store.named(list(wanted))]
        if not studies:
            raise NoResultsError(
                f"{store.shown_url} holds no study named '{problems[0].spec.name}'. "
                "Give the same options as the command that started the comparison."
            )
        for stored in studies:
            spec = wanted[stored.spec.name].model_copy(update={"space": stored.spec.space})
            if differences := spec.differences(stored.spec):
                raise InputError(f"'{spec.name}' has other settings: {'; '.join(differences)}.")
        return cls(studies, len(problems), problems[0].code)

    @cached_property
    def ignore_the_seed(self) -> list[str]:
        """The samplers whose runs all tried the same points, and so are really one run."""
        tried = {
            name: [[t.params for t in run.trials] for run in self.runs[name]] for name in self.runs
        }
        return [
            name for name, own in tried.items() if len(own) > 1 and own.count(own[0]) == len(own)
        ]

    @cached_property
    def pairs(self) -> list[Pair]:
        return compare_pairs(self.merits)

    def quartiles(self, merits: np.ndarray) -> np.ndarray:
        return quartiles(merits, self.sign)

    def as_numbers(
        self, winners: Path, target: float | None = None, seed_offset: int = 0
    ) -> ProblemRuns:
        """With each winner's test score, if it has one. `winners` is the folder of their refits."""
        runs = [
            RunValues(
                name,
                run.stored.spec.search.seed - seed_offset,
                run.values,
                run.seconds,
                run.failed,
                run.stored.failures() if run.failed else None,
                self._test_score(run, winners) | {"study": run.stored.spec.name},
            )
            for name, own in self.runs.items()
            for run in own
        ]
        problem = self.problem
        return ProblemRuns(
            problem.spec.group, problem.value_label, self.sign, self.budget, runs, target
        )

    def _test_score(self, run: Run, winners: Path) -> dict[str, Any]:
        if not (task := self.problem.task):
            return {}
        stored = run.stored
        is_whole = not stored.progress.can_go_on and len(run.trials) == len(stored.evaluated)
        if is_whole and (winner := winner_of(stored, self.problem.code, winners)):
            return {"test_r2": task.score(task.test, winner.predictions(task)).pooled_r2}
        return {"test_r2": np.nan}

    def curves(self) -> pd.DataFrame:
        """Every evaluation so far, also those beyond the cut."""
        rows = [
            (stored.spec.search.sampler, stored.spec.search.seed, evaluation, best, seconds)
            for stored in self.studies
            for run in [Run(stored, stored.evaluated)]
            for evaluation, (best, seconds) in enumerate(zip(run.best, run.seconds, strict=True), 1)
        ]
        return pd.DataFrame(rows, columns=["sampler", "seed", "evaluation", "best", "seconds"])
