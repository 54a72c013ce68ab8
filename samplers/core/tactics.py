"""What guided SAO does with a trial: it notices plateaus, stalls and neglected branches."""

import math
from collections import Counter
from enum import Enum, auto

import numpy as np
from scipy.spatial.distance import cdist

from samplers.core.evidence import Evidence
from samplers.core.points import Points

LEAST_LOOKS, FLAT_SHARE, FLAT_PATIENCE = 4, 0.02, 2
PATIENCE, STALL_RISE = 8, 6
"""A stall begins after so many trials without a gain, and is complete so many later."""
LEAST_GAIN = 0.01
"""As a share of the best loss's lead over the median."""
SCOUTING_IF_FLAT, SCOUTING_IF_TIED, SCOUTING_IF_STALLED = 0.5, 0.4, 0.25
RIVALRY_IF_NEGLECTED, RIVALRY_IF_STALLED = 0.3, 0.4
"""Those five are shares of the trials."""
NEGLECTED, EXHAUSTED = 1.5, 9
"""A branch's trials for each of its parameters."""
TRIALS_FOR_NEIGHBOURHOOD = 4
"""For each parameter. With fewer, the best trial has no neighbours to model."""
STALE_SHARE = 0.3
"""With this many running trials for each finished one, half of the exploiting group explores."""
TERRACE_MARGIN, WIDEST_TERRACE = 2, 0.5


class Tactic(Enum):
    WIDE = auto()
    """Go wherever most is expected."""
    RIVAL = auto()
    """The same within a neglected branch, against that branch's own best."""
    SCOUT = auto()
    """Go anywhere that is not expected to be bad."""
    AXES = auto()
    """Change two parameters of the best trial."""
    NEIGHBOURHOOD = auto()
    """Take a short step, by a model of the best trial's neighbours alone."""


class Situation:
    """How the search stands.

    Args:
        evidence: The finished trials.
        running: The others.
    """

    def __init__(self, evidence: Evidence, running: Points) -> None:
        self._evidence, self._running = evidence, len(running.place)
        self._reach = math.sqrt(evidence.layout.parameters)
        self._has_one_objective = evidence.losses.shape[1] == 1
        self._numbers = np.array([result.rank.number for result in evidence.results])
        self.stalled_for = int(np.sum(self._numbers > self._latest_gain()))
        is_tied = (evidence.losses == evidence.losses[0]).all(axis=1)
        self._tied = evidence.points.place[is_tied & self._has_one_objective]

        used = evidence.points.used
        counts = Counter(row.tobytes() for row in np.vstack([used, running.used]))
        efforts = {
            row: counts[used[row].tobytes()] / used[row].sum()
            for row in np.flatnonzero(evidence.ran & (used != used[0]).any(axis=1)).tolist()
            if used[row].any()
        }
        rival = min(efforts, key=efforts.__getitem__, default=0)
        self.rival = used[rival]
        """The parameters of the branch, other than the best trial's, that has had least effort."""
        self._rival_effort = efforts.get(rival, math.inf)

    def choose(self, exploits: bool, rng: np.random.Generator) -> Tactic:
        def by_chance(share: float) -> bool:
            return rng.random() < share

        finished, is_tied = len(self._numbers), len(self._tied) > 1
        stall = min(max((self.stalled_for - PATIENCE) / STALL_RISE, 0), 1)
        if by_chance(SCOUTING_IF_FLAT) and self.is_flat():
            return Tactic.SCOUT
        if self._rival_effort < EXHAUSTED and by_chance(RIVALRY_IF_STALLED * stall):
            return Tactic.RIVAL
        # Those that run already refine the same best trial, which may be outdated by now.
        is_stale = by_chance(self._running / (self._running + STALE_SHARE * finished))
        if exploits and not (is_tied or is_stale):
            has_neighbours = finished >= TRIALS_FOR_NEIGHBOURHOOD * self._evidence.layout.parameters
            is_local = has_neighbours and self._has_one_objective
            return Tactic.NEIGHBOURHOOD if is_local else Tactic.AXES
        if self._rival_effort < NEGLECTED and by_chance(RIVALRY_IF_NEGLECTED):
            return Tactic.RIVAL
        if by_chance(SCOUTING_IF_TIED * is_tied) or by_chance(SCOUTING_IF_STALLED * stall):
            return Tactic.SCOUT
        return Tactic.WIDE

    def is_flat(self) -> bool:
        """Whether the best loss is hardly below the usual one, both for the size of the losses
        and for their range. A model of such a plateau would chase its ripples."""
        losses = self._evidence.losses[:, 0]
        if not self._has_one_objective or self.stalled_for < FLAT_PATIENCE:
            return False
        looks = losses[self._evidence.looks(np.isfinite(losses))]
        if len(looks) < LEAST_LOOKS:
            return False
        usual = np.median(looks)
        return bool(usual - losses[0] <= FLAT_SHARE * min(max(looks) - losses[0], abs(usual)))

    def depth_on_terrace(self, points: Points) -> np.ndarray:
        """Steps that gave the best loss again were too short to matter. This is 1 at such a
        trial, and falls to 0 at twice their length."""
        if len(self._tied) < 2:
            return np.zeros(len(points.place))
        width = cdist(self._tied[:1], self._tied).max()
        radius = min(TERRACE_MARGIN * width, WIDEST_TERRACE * self._reach) or 1
        return np.maximum(1 - cdist(points.place, self._tied).min(axis=1) / radius, 0)

    def _latest_gain(self) -> int:
        """The first trial that came close to the best, or else the latest on the front."""
        ranks, losses = [r.rank for r in self._evidence.results], self._evidence.losses[:, 0]
        if not self._has_one_objective:
            return max(rank.number for rank in ranks if rank[:2] == ranks[0][:2])
        if not np.isfinite(losses[0]):
            return ranks[0].number
        lead = np.median(losses[np.isfinite(losses)]) - losses[0]
        return self._numbers[losses <= losses[0] + LEAST_GAIN * max(lead, 0)].min()
