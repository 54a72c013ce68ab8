"""All that the service needs to know of what it tunes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from optuna import Trial
from optuna.pruners import BasePruner
from optuna.samplers import BaseSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from optsvc.config.plugins import LocalCode
from optsvc.config.search import Space, pruner_for
from optsvc.config.specification import StudySpec

if TYPE_CHECKING:
    from objectives.tuning.outcome import Outcome

ReadData = Callable[[str], bytes]
"""From the digest of a study's data to their bytes."""


@dataclass(frozen=True)
class Submission:
    """What the database is to hold of a study."""

    spec: StudySpec
    attributes: dict[str, Any]
    """Shown beside the study in the dashboard."""
    metric_names: list[str] = field(default_factory=list)
    """Labels of the dashboard's axes, if the values have names."""
    data: bytes | None = None
    """The data whose digest is `spec.data`."""
    first: list[dict[str, Any]] = field(default_factory=list)
    """The points that a new study tries before it asks its sampler."""
    grid: list[dict[str, Any]] | None = None
    """Every point of the space, where the budget covers them all."""


class Problem(ABC):
    def __init__(self, spec: StudySpec, code: LocalCode) -> None:
        self.spec, self.code = spec, code

    @property
    def directions(self) -> list[StudyDirection]:
        return [StudyDirection.MAXIMIZE if self.spec.maximize else StudyDirection.MINIMIZE]

    @property
    def space(self) -> Space | None:
        """None where the parameters become known only as a trial asks for them."""
        return None

    @property
    @abstractmethod
    def identity(self) -> str | None:
        """A digest of the data or the code that gives the values."""

    @abstractmethod
    def submission(self) -> Submission:
        """Builds what a worker will, so that a mistake is reported before any trial."""

    @abstractmethod
    def load(self) -> None:
        """Get ready for trials, or raise an `InputError` that says why this process cannot."""

    @abstractmethod
    def sampler(self) -> BaseSampler:
        """One that any number of workers can each build for the same study."""

    def pruner(self) -> BasePruner:
        return pruner_for(self.spec.search)

    @abstractmethod
    def suggest(self, trial: Trial) -> None:
        """Draw the parameters of `space`, so that the sampler is timed apart from `evaluate`."""

    @abstractmethod
    def evaluate(self, trial: Trial) -> float:
        """The trial's value, never NaN. It may raise anything, or `optuna.TrialPruned`."""

    def finish(self, trials: Sequence[FrozenTrial]) -> Outcome | None:
        """The winner, refitted and tested, where the problem has a model."""
        return None

    def estimate_trial_seconds(self) -> float | None:
        return None
