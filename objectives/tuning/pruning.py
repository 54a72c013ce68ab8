"""Ending the training of a network that will not become the best."""

from collections.abc import Iterable

import numpy as np
from optuna import Study
from optuna.pruners import BasePruner
from optuna.trial import FrozenTrial, TrialState

from samplers.core.curves import EPOCHS

FAR_BEHIND = 10
"""A trial ends at any epoch if its 1 - R² is this many times the best rival's."""
SETTLED_SHARE = 0.5
LAGGING_QUANTILE = 0.25
"""From `SETTLED_SHARE` of its epochs on, it also ends if it is below this quantile of rivals."""


class HopelessPruner(BasePruner):
    """For trials that report a validation R² after each epoch.

    While the learning rate is high, the order of similar networks says nothing of their final
    order. So in the first half of its training a trial ends only if it is far behind.
    """

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        epoch = max(trial.intermediate_values)
        r2, share = trial.intermediate_values[epoch], epoch / trial.user_attrs[EPOCHS]
        # The families of `auto` have different parameters, and are not held against each other.
        rivals = [
            other
            for other in study.get_trials(False, (TrialState.COMPLETE, TrialState.RUNNING))
            if other.params.keys() == trial.params.keys()
        ]
        if 1 - r2 > FAR_BEHIND * (1 - max(_scores_at(share, rivals), default=r2)):
            return True
        ended = _scores_at(share, (other for other in rivals if other.state.is_finished()))
        is_judged = share >= SETTLED_SHARE and len(ended) >= 2
        return is_judged and bool(r2 < np.quantile(ended, LAGGING_QUANTILE))


def _scores_at(share: float, trials: Iterable[FrozenTrial]) -> list[float]:
    """At the same share of their training, which is the same place in the rate's schedule."""
    scores = (
        trial.intermediate_values.get(round(share * trial.user_attrs.get(EPOCHS, 0)))
        for trial in trials
    )
    return [score for score in scores if score is not None]
