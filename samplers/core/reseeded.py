"""Optuna's own samplers, made safe for workers that share a seed."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial, TrialState


class ReseededSampler(BaseSampler):
    """Gives each trial a sampler of its own, seeded from (seed, trial number).

    A sampler seeded once replays its first draws in every worker and after every resume.

    Args:
        build: Makes a sampler from the keyword `seed`, so a sampler class will do.
        seed: The study's. Without one, the draws differ from run to run.
    """

    def __init__(self, build: Callable[..., BaseSampler], seed: int | None = None) -> None:
        self._build = build
        self._entropy = np.random.SeedSequence(seed).entropy
        self._samplers: dict[tuple[str, int], BaseSampler] = {}

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return self._for(study, trial).infer_relative_search_space(study, trial)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return self._for(study, trial).sample_relative(study, trial, search_space)

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        sampler = self._for(study, trial)
        return sampler.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        if sampler := self._samplers.pop((study.study_name, trial.number), None):
            sampler.after_trial(study, trial, state, values)

    def _for(self, study: Study, trial: FrozenTrial) -> BaseSampler:
        key = study.study_name, trial.number
        if key not in self._samplers:
            sequence = np.random.SeedSequence(self._entropy, spawn_key=[trial.number])
            self._samplers[key] = self._build(seed=int(sequence.generate_state(1)[0]))
        return self._samplers[key]
