"""Any Optuna sampler, made safe for workers that each hold a copy of it."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseGASampler, BaseSampler, CmaEsSampler, QMCSampler
from optuna.trial import FrozenTrial, TrialState

from samplers.core.stock import LazyRandomState, NumberedQMC, OrderedParents, ReplayedCmaEs


class PerWorkerSampler(BaseSampler):
    """Keeps one sampler for all its trials, so that what that remembers is not lost.

    Before each trial, the random generators among its attributes are seeded from (seed, trial
    number). So no two workers draw the same numbers, and a resumed study draws as an unbroken one.

    Args:
        build: Makes the sampler from the keyword `seed`.
        seed: The study's.
        shares_seed: Whether every worker builds its sampler with the study's seed. Otherwise each
            has its own, which also parts any generators that the sampler keeps out of sight.
    """

    def __init__(
        self, build: Callable[..., BaseSampler], seed: int | None, shares_seed: bool
    ) -> None:
        self._build, self._seed, self._shares_seed = build, seed, shares_seed
        self._sampler: BaseSampler | None = None

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        own, seeds = self._own(trial), self._seeds(trial)
        for sampler in _with_inner_samplers(own, set()):
            _seed_generators(sampler, seeds)
        own.before_trial(study, trial)

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return self._own(trial).infer_relative_search_space(study, trial)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return self._own(trial).sample_relative(study, trial, search_space)

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        return self._own(trial).sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        self._own(trial).after_trial(study, trial, state, values)

    def _seeds(self, trial: FrozenTrial) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=[trial.number]))

    def _own(self, trial: FrozenTrial) -> BaseSampler:
        if self._sampler is None:
            seed = self._seed if self._shares_seed else _draw(self._seeds(trial))
            self._sampler = self._build(seed=seed)
            if self._shares_seed:
                self._sampler.reseed_rng()
            for sampler in _with_inner_samplers(self._sampler, set()):
                _adapt(sampler)
        return self._sampler


def _draw(seeds: np.random.Generator) -> int:
    return int(seeds.integers(2**31))


def _with_inner_samplers(sampler: BaseSampler, seen: set[int]) -> Iterator[BaseSampler]:
    seen.add(id(sampler))
    yield sampler
    for value in vars(sampler).values():
        if isinstance(value, BaseSampler) and id(value) not in seen:
            yield from _with_inner_samplers(value, seen)


def _adapt(sampler: BaseSampler) -> None:
    mixins = {CmaEsSampler: ReplayedCmaEs, QMCSampler: NumberedQMC, BaseGASampler: OrderedParents}
    for stock, mixin in mixins.items():
        if isinstance(sampler, stock):
            sampler.__class__ = type(type(sampler).__name__, (mixin, type(sampler)), {})


def _seed_generators(sampler: BaseSampler, seeds: np.random.Generator) -> None:
    for value in vars(sampler).values():
        generator = value.rng if isinstance(value, LazyRandomState) else value
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = type(generator.bit_generator)(_draw(seeds)).state
        elif isinstance(generator, np.random.RandomState | random.Random):
            generator.seed(_draw(seeds))
