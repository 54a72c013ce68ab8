"""Mixins for those of Optuna's samplers that workers cannot share as they are.

They override private methods, which is safe because Optuna's minor version is pinned.
"""

from typing import Any

from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseGASampler, CmaEsSampler, QMCSampler
from optuna.samplers._lazy_random_state import LazyRandomState
from optuna.trial import FrozenTrial

__all__ = ["LazyRandomState", "NumberedQMC", "OrderedParents", "ReplayedCmaEs"]


class ReplayedCmaEs(CmaEsSampler):
    """Optuna stores the optimizer on a trial as a pickle, and loading one can run any code.

    Here each worker keeps its own, and brings it up to date from the trials' values.
    """

    _optimizer: Any = None

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        self._generator_state = self._cma_rng.rng.get_state()
        while True:  # each call takes the optimizer on by at most one generation
            self._rewind_generator()
            before = self._generation
            params = super().sample_relative(study, trial, search_space)
            if self._generation == before:
                return params

    @property
    def _generation(self) -> int:
        return self._optimizer.generation if self._optimizer else 0

    def _rewind_generator(self) -> None:
        """A trial's draw must not depend on how far its worker had to catch up."""
        self._cma_rng.rng.set_state(self._generator_state)

    def _init_optimizer(self, *arguments: Any) -> Any:
        self._optimizer = super()._init_optimizer(*arguments)
        self._rewind_generator()
        return self._optimizer

    def _restore_optimizer(self, completed_trials: list[FrozenTrial]) -> Any:
        return self._optimizer

    def _split_optimizer_str(self, optimizer_str: str) -> dict[str, str]:
        return {}


class OrderedParents(BaseGASampler):
    """Optuna gives a generation's parents in one order at first, and in another from its cache.

    So a worker that has just started would mate other pairs than one that has run all along.
    """

    def get_parent_population(self, study: Study, generation: int) -> list[FrozenTrial]:
        return sorted(super().get_parent_population(study, generation), key=lambda t: t.number)


class NumberedQMC(QMCSampler):
    """Trial n takes point n of the sequence. Optuna's counter would start at 0 in each worker."""

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        self._number = trial.number
        return super().sample_relative(study, trial, search_space)

    def _find_sample_id(self, study: Study, search_space: dict[str, BaseDistribution]) -> int:
        return self._number
