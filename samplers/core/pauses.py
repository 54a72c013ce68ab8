"""Which trials have been paused, and which go on from them. It is all stored on the trials.

Optuna never reopens a trial. So a paused one ends as pruned, and a new trial inherits its
parameters and its curve.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from optuna.trial import FrozenTrial, TrialState

from samplers.core import member_state

PAUSED = "paused"
"""The system attribute of a trial that has left a checkpoint. It lists the numbers of the trials
whose checkpoints made room for it."""
CONTINUES = "continues"
"""The attribute that holds the number of the paused trial from which a trial goes on."""


def is_paused(trial: FrozenTrial) -> bool:
    return trial.state == TrialState.PRUNED and PAUSED in trial.system_attrs


def continued_from(trial: FrozenTrial) -> int | None:
    return trial.system_attrs.get(CONTINUES)


def inherited_attributes(paused: FrozenTrial) -> dict[str, Any]:
    """The system attributes of the trial that goes on from it."""
    state = {key: value for key, value in paused.system_attrs.items() if key == member_state.KEY}
    return state | {CONTINUES: paused.number}


def without_superseded(trials: Sequence[FrozenTrial]) -> list[FrozenTrial]:
    """Each training once: a paused trial is left out when its continuation has ended."""
    superseded = {continued_from(trial) for trial in trials if trial.state.is_finished()}
    return [trial for trial in trials if trial.number not in superseded]


def resumable(trials: Iterable[FrozenTrial]) -> list[FrozenTrial]:
    """Those of a study's trials whose checkpoints are still kept."""
    paused: list[FrozenTrial] = []
    gone: set[int | None] = set()
    for trial in trials:
        gone.add(continued_from(trial))
        if is_paused(trial):
            paused.append(trial)
            gone.update(trial.system_attrs[PAUSED])
    return [trial for trial in paused if trial.number not in gone]
