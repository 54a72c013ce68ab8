"""Any Optuna sampler, made safe for workers that each hold a copy of it."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, CmaEsSampler, QMCSampler
from optuna.trial import FrozenTrial, TrialState

from samplers.core.stock import (
    LazyRandomState,
    NumberedQMC,
    ReplayedCmaEs,
)


class PerWorkerSampler(BaseSampler):
    """Keeps one sampler for all its trials, so that what that remembers is not lost.

    The sampler is built at the first of them, with a seed that depends on that trial's number.
    So no two workers, and no worker after a resume, draw the same numbers.

    Args:
        build: Makes the sampler from the keyword `seed`.
        seed: The study's. The worker that runs trial 0 uses it as it is.
        reseed: For a sampler that takes no seed, or needs the same one in every worker: build it
            with the study's, and then seed the random generators that it holds.
    """

    def __init__(self, build: Callable[..., BaseSampler], seed: int | None, reseed: bool) -> None:
        self._build, self._seed, self._reseed = build, seed, reseed
        self._sampler: BaseSampler | None = None

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        self._own(trial).before_trial(study, trial)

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

    def _own(self, trial: FrozenTrial) -> BaseSampler:
        if self._sampler is None:
            seeds = np.random.default_rng(
                np.random.SeedSequence(self._seed, spawn_key=[trial.number])
            )
            keeps_seed = self._reseed or trial.number == 0
            self._sampler = self._build(seed=self._seed if keeps_seed else _draw(seeds))
            if self._reseed:
                self._sampler.reseed_rng()  # for generators that it keeps out of sight
            for sampler in _with_inner_samplers(self._sampler, set()):
                _adapt(sampler)
                if self._reseed:
                    _seed_generators(sampler, seeds)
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
    for stock, mixin in (CmaEsSampler, ReplayedCmaEs), (QMCSampler, NumberedQMC):
        if isinstance(sampler, stock):
            sampler.__class__ = type(type(sampler).__name__, (mixin, type(sampler)), {})


def _seed_generators(sampler: BaseSampler, seeds: np.random.Generator) -> None:
    for value in vars(sampler).values():
        generator = value.rng if isinstance(value, LazyRandomState) else value
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = type(generator.bit_generator)(_draw(seeds)).state
        elif isinstance(generator, np.random.RandomState | random.Random):
            generator.seed(_draw(seeds))
