"""The Pareto front of a stored study, kept up to date from its changes."""

from collections.abc import Callable, Iterable
from typing import Any

from optuna.trial import FrozenTrial

from optsvc.config.specification import StudySpec
from optsvc.storage.history import History
from samplers.core.ranking import pareto_front


def front_of(trials: Iterable[FrozenTrial], spec: StudySpec) -> list[FrozenTrial]:
    """From the best on the first objective to the worst."""
    sign = -1 if spec.maximize else 1
    front = pareto_front(trials, spec.search.directions)
    return sorted(front, key=lambda trial: (sign * trial.values[0], trial.number))


class Front:
    def __init__(self, uid: str, spec: StudySpec) -> None:
        """Of the study `uid`, and empty until the store brings it up to date."""
        self._history, self._spec = History(uid), spec
        self.trials: list[FrozenTrial] = []

    def catch_up(self, read: Callable[..., Any]) -> None:
        """`read` is a method of `Database`."""
        self._history.catch_up(read)
        known, changed = self._history.trials, self._history.changed
        # A trial that was beaten stays beaten, unless a crash has undone a result.
        if any(trial.number in changed for trial in self.trials):
            self.trials = front_of(known.values(), self._spec)
        elif changed:
            new = (known[number] for number in changed if number in known)
            self.trials = front_of([*self.trials, *new], self._spec)
        changed.clear()
