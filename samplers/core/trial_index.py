"""A study's trials by rank and by member. Each finished trial is read only once."""

from bisect import bisect_left, insort
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from samplers.core.internals import is_retry
from samplers.core.member_state import MemberState
from samplers.core.novelty import Configurations
from samplers.core.pauses import continued_from
from samplers.core.ranking import Direction, ParetoRanking, Rank, Standing, rank


@dataclass(frozen=True)
class FinishedTrial:
    """A trial with its stored state and its rank, of which the lower is the better."""

    trial: FrozenTrial
    state: MemberState | None
    rank: Rank


class TrialIndex:
    """A cache: what it holds depends on the trials alone, not on the order they were seen in."""

    def __init__(self, directions: Sequence[Direction]) -> None:
        self.directions = directions
        self._pareto = ParetoRanking(directions) if len(directions) > 1 else None
        self.results: dict[int, FinishedTrial] = {}  # by trial number
        self.ranked: list[FinishedTrial] = []  # best first, without the failed
        self.unfinished: list[FrozenTrial] = []
        self.tried = Configurations()
        self.retried = Configurations()
        self.superseded: set[int] = set()  # paused trials whose continuations have ended
        self.first_size: int | None = None  # of the population that the study began with
        self._retries: list[int] = []
        self._distributions: dict[str, tuple[int, BaseDistribution]] = {}
        self._latest: dict[int, FinishedTrial] = {}
        self._best: dict[int, FinishedTrial] = {}
        self._size = 0

    def describes(self, trials: list[FrozenTrial], directions: Sequence[Direction]) -> bool:
        """False when the sampler has been handed to another study."""
        if not self.results or directions != self.directions:
            return False
        last_read = self.results[next(reversed(self.results))].trial
        return last_read in trials[last_read.number : last_read.number + 1]

    def update(self, trials: list[FrozenTrial]) -> None:
        """Take in what is new among all the study's trials."""
        self.unfinished = []
        for trial in [trial for trial in trials if trial.number not in self.results]:
            self._note(trial)
            if not trial.state.is_finished():
                self.unfinished.append(trial)
                continue
            place = self._pareto.add(trial) if self._pareto else rank(trial, self.directions[0])
            result = FinishedTrial(trial, MemberState.of(trial), place)
            self.results[trial.number] = result
            if result.rank.standing != Standing.FAILED:
                insort(self.ranked, result, key=lambda entry: entry.rank)
            if (earlier := continued_from(trial)) is not None:
                self.superseded.add(earlier)
                self.ranked = [each for each in self.ranked if each.rank.number != earlier]
            self.tried.add(trial.params, trial.distributions, trial.state == TrialState.COMPLETE)
            if self._size:
                self._assign_to_member(result)

    def choose_trade_off(self, rng: np.random.Generator) -> None:
        """With several objectives, rank the trials anew, for a random part of the front."""
        if not self._pareto:
            return
        for place in self._pareto.ranks(rng.dirichlet(np.ones(len(self.directions)))):
            known = self.results[place.number]
            self.results[place.number] = FinishedTrial(known.trial, known.state, place)
        renewed = (self.results[result.rank.number] for result in self.ranked)
        self.ranked, self._size = sorted(renewed, key=lambda entry: entry.rank), 0

    def space(self) -> dict[str, BaseDistribution]:
        """Every parameter that any trial has used, with its latest range."""
        return {name: distribution for name, (_, distribution) in self._distributions.items()}

    def turn(self, number: int) -> int:
        """A trial's place in the schedule. A retry shares the place of the trial it repeats."""
        return number - bisect_left(self._retries, number)

    def members(self, size: int) -> tuple[dict[int, FinishedTrial], dict[int, FinishedTrial]]:
        """The latest result and the best result of each slot."""
        if size != self._size:
            self._size, self._latest, self._best = size, {}, {}
            for result in self.results.values():
                self._assign_to_member(result)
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
        if self.first_size is None and (state := MemberState.of(trial)):
            self.first_size = state.size

    def _assign_to_member(self, result: FinishedTrial) -> None:
        number, state = result.trial.number, result.state
        slot = state.slot if state and state.size == self._size else self.turn(number) % self._size
        if number >= self._latest.get(slot, result).trial.number:
            self._latest[slot] = result
        if result.rank <= self._best.get(slot, result).rank:
            self._best[slot] = result
