"""Which parameters a configuration will use. Optuna does not say, so it is learnt from trials."""

import numpy as np

from samplers.core.encoding import Encoding

CONTINUOUS_PENALTY = 0.5
"""Few trials fit many explanations, and a branch seldom turns on a float."""
CONFLICT_PENALTY = 3


class Branches:
    """For each set of parameters that come and go together, finds the one that they depend on.

    Args:
        encoding: The search space.
        snapped: The trials' rounded positions, one a row.
        used: Whether each trial used each parameter.
    """

    def __init__(self, encoding: Encoding, snapped: np.ndarray, used: np.ndarray) -> None:
        self._encoding, self._ever_used = encoding, used.any(axis=0)
        self.conditional = np.asarray(self._ever_used & ~used.all(axis=0))
        self._rules: list[tuple[np.ndarray, int, np.ndarray, np.ndarray]] = []
        if not self.conditional.any():
            return
        values, counts = self._values(snapped), used.sum(axis=0)
        patterns = {pattern.tobytes(): pattern for pattern in used.T[self.conditional]}
        # A parent is used more often than its children, so it is settled before them.
        for pattern in sorted(patterns.values(), key=lambda pattern: -pattern.sum()):
            seen = {
                int(parent): (values[used[:, parent], parent], pattern[used[:, parent]])
                for parent in np.flatnonzero(used[pattern].all(axis=0) & (counts > pattern.sum()))
            }
            if seen:
                parent = min((self._misfit(each, *seen[each]), each) for each in seen)[1]
                self._rules.append(((pattern == used.T).all(axis=1), parent, *seen[parent]))

    def used_by(self, snapped: np.ndarray) -> np.ndarray:
        """A parameter is used if it was in the trial with the nearest value of its parent."""
        used = np.tile(self._ever_used, (len(snapped), 1))
        values = self._values(snapped) if self._rules else snapped
        for children, parent, seen, outcomes in self._rules:
            nearest = np.abs(values[:, parent, None] - seen).argmin(axis=1)
            used[:, children] = (outcomes[nearest] & used[:, parent])[:, None]
        return used

    def _values(self, snapped: np.ndarray) -> np.ndarray:
        """One number for each parameter: its coordinate, or the index of its choice."""
        blocks = (snapped[:, columns] for columns in self._encoding.columns.values())
        return np.transpose([b.argmax(axis=1) if b.shape[1] > 1 else b[:, 0] for b in blocks])

    def _misfit(self, parent: int, values: np.ndarray, outcomes: np.ndarray) -> float:
        """How many thresholds part the outcomes. A value that has had both counts for more."""
        order = np.lexsort([outcomes, values])
        changes, is_tied = np.diff(outcomes[order]), np.diff(values[order]) == 0
        is_unordered = np.count_nonzero(self._encoding.owners == parent) > 1
        thresholds = 1 if is_unordered else int(changes.sum())
        penalty = 0 if self._encoding.discrete[parent] else CONTINUOUS_PENALTY
        return thresholds + penalty + CONFLICT_PENALTY * int(np.sum(changes & is_tied))
