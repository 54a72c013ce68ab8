"""A study's trials, digested. Each finished trial is read once, however long the study runs."""

from bisect import bisect_left, insort
from dataclasses import dataclass

from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from samplers.core.internals import is_retry
from samplers.core.novelty import Configurations
from samplers.core.plan import Plan
from samplers.core.ranking import Direction, Rank, Standing, rank


@dataclass(frozen=True)
class Result:
    """A finished trial. A lower rank is better."""

    trial: FrozenTrial
    plan: Plan | None
    rank: Rank


class History:
    """A cache: what it holds depends on the trials alone, not on the order they were seen in."""

    def __init__(self, direction: Direction) -> None:
        self.direction = direction
        self.results: dict[int, Result] = {}
        self.ranked: list[Result] = []  # best first, without the failed
        self.unfinished: list[FrozenTrial] = []
        self.tried = Configurations()
        self.retried = Configurations()
        self.first_size: int | None = None
        self._retries: list[int] = []
        self._distributions: dict[str, tuple[int, BaseDistribution]] = {}
        self._latest: dict[int, Result] = {}
        self._best: dict[int, Result] = {}
        self._size = 0

    def describes(self, trials: list[FrozenTrial], direction: Direction) -> bool:
        """False when the sampler has been handed to another study."""
        if not self.results or direction != self.direction:
            return False
        witness = self.results[next(reversed(self.results))].trial
        return witness in trials[witness.number : witness.number + 1]

    def update(self, trials: list[FrozenTrial]) -> None:
        self.unfinished = []
        for trial in [trial for trial in trials if trial.number not in self.results]:
            self._note(trial)
            if not trial.state.is_finished():
                self.unfinished.append(trial)
                continue
            result = Result(trial, Plan.of(trial), rank(trial, self.direction))
            self.results[trial.number] = result
            if result.rank.standing != Standing.FAILED:
                insort(self.ranked, result, key=lambda entry: entry.rank)
            self.tried.add(trial.params, trial.distributions, trial.state == TrialState.COMPLETE)
            if self._size:
                self._seat(result)

    def space(self) -> dict[str, BaseDistribution]:
        """Every parameter that any trial has used, with its latest range."""
        return {name: distribution for name, (_, distribution) in self._distributions.items()}

    def turn(self, number: int) -> int:
        """A trial's place in the schedule. A retry shares the place of the trial it repeats."""
        return number - bisect_left(self._retries, number)

    def members(self, size: int) -> tuple[dict[int, Result], dict[int, Result]]:
        """The latest result and the best result of each slot."""
        if size != self._size:
            self._size, self._latest, self._best = size, {}, {}
            for result in self.results.values():
                self._seat(result)
        return self._latest, self._best

    def _note(self, trial: FrozenTrial) -> None:
        for name, distribution in trial.distributions.items():
            if (
                trial.number >= self._distributions.get(name, (-1,))[0]
                and not distribution.single()
            ):
                self._distributions[name] = trial.number, distribution
        if is_retry(trial):
            self.retried.add(trial.params, trial.distributions)
            if trial.number not in self._retries:
                insort(self._retries, trial.number)
        if self.first_size is None and (plan := Plan.of(trial)):
            self.first_size = plan.size

    def _seat(self, result: Result) -> None:
        number, plan = result.trial.number, result.plan
        slot = plan.slot if plan and plan.size == self._size else self.turn(number) % self._size
        if number >= self._latest.get(slot, result).trial.number:
            self._latest[slot] = result
        if result.rank <= self._best.get(slot, result).rank:
            self._best[slot] = result
