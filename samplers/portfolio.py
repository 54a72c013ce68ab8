"""Spends one study's budget over several families of models, each with a search of its own."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.samplers import BaseSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState, create_trial

from samplers.core import schedule
from samplers.core.encoding import Space
from samplers.core.internals import given_params, read_trials, write_attributes
from samplers.core.pauses import CONTINUES, without_superseded
from samplers.core.ranking import rank

FAMILY = "family"
"""The categorical parameter that the objective suggests first."""
FAVOURITISM = 1.5
"""A family's share of the later trials is its rank to minus this power."""


@dataclass(frozen=True)
class Family:
    """One kind of model.

    Args:
        space: The parameters that are searched for it.
        first_params: Their values in its first trial.
        cost: Its share of the later trials is divided by this.
    """

    space: Space
    first_params: Mapping[str, Any]
    cost: float = 1.0


class PortfolioSampler(BaseSampler):
    """Tries each family once, in order, and then favours those that have done best.

    Args:
        families: By name, in the order in which they are first tried.
        build: Makes a family's sampler from the keywords `seed`, `n_trials` and `search_space`.
            That sampler sees a study of the family's trials alone.
        n_trials: The length of the whole study, over all families and workers.
        seed: Every worker may use the same one.
    """

    def __init__(
        self,
        families: Mapping[str, Family],
        build: Callable[..., BaseSampler],
        n_trials: int,
        seed: int,
    ) -> None:
        self._families, self._build = families, build
        self._n_trials, self._seed = n_trials, seed

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        spaces = (family.space for family in self._families.values())
        every = {name: space[name] for space in spaces for name in space}
        return {FAMILY: CategoricalDistribution(list(self._families)), **every}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        names = list(self._families)
        if trial.number < len(names) and FAMILY not in given_params(trial):
            name = names[trial.number]
            return {FAMILY: name, **self._families[name].first_params}
        trials = without_superseded(read_trials(study))
        others = [t for t in trials if FAMILY in t.params and t.number != trial.number]
        shares = self._shares(others, study.direction)
        counts = Counter(other.params[FAMILY] for other in others)
        furthest_behind = max(shares, key=lambda name: shares[name] / max(counts[name], 1))
        name = given_params(trial).get(FAMILY, furthest_behind)
        length = schedule.length(trial, self._n_trials)
        planned = 1 + round(shares[name] * max(length - len(names), 0))
        own = [other for other in others if other.params[FAMILY] == name]
        return {FAMILY: name, **self._ask(study, trial, self._families[name].space, own, planned)}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        raise ValueError(f"no family declares the parameter '{param_name}' with this range")

    def _shares(self, trials: list[FrozenTrial], direction: StudyDirection) -> dict[str, float]:
        """Families without a result rank last, and those with nothing to tune get no share."""
        complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
        complete.sort(key=lambda trial: rank(trial, direction))
        ranked = dict.fromkeys([*(trial.params[FAMILY] for trial in complete), *self._families])
        tunable = [name for name in ranked if self._families[name].space] or list(ranked)
        weights = np.arange(1, len(tunable) + 1) ** -FAVOURITISM
        weights /= [self._families[name].cost for name in tunable]
        return dict.fromkeys(ranked, 0.0) | dict(zip(tunable, weights / weights.sum(), strict=True))

    def _ask(
        self, study: Study, trial: FrozenTrial, space: Space, own: list[FrozenTrial], planned: int
    ) -> dict[str, Any]:
        # Seeded by the outer number: two workers may both be at the family's nth trial.
        seed = int(np.random.SeedSequence([self._seed, trial.number]).generate_state(1)[0])
        sampler = self._build(seed=seed, n_trials=planned, search_space=space)
        inner = optuna.create_study(direction=study.direction, sampler=sampler)
        inner.add_trials(_within(space, other) for other in own)
        params = inner.ask(dict(space)).params
        drawn = read_trials(inner)[-1]  # its attributes hold the sampler's state
        write_attributes(study, trial, drawn.system_attrs, drawn.user_attrs)
        return params


def _within(space: Space, trial: FrozenTrial) -> FrozenTrial:
    names = [name for name in trial.params if name in space]
    return create_trial(
        # The inner study would hand a waiting trial out as the new one.
        state=TrialState.RUNNING if trial.state == TrialState.WAITING else trial.state,
        values=trial.values,
        params={name: trial.params[name] for name in names},
        distributions={name: trial.distributions[name] for name in names},
        # The inner study has numbers of its own.
        system_attrs={key: value for key, value in trial.system_attrs.items() if key != CONTINUES},
        user_attrs=trial.user_attrs,
        intermediate_values=trial.intermediate_values,
    )
