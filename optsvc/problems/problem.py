"""All that the service needs to know of what it tunes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, ClassVar, Self

from optuna import Trial
from optuna.pruners import BasePruner
from optuna.samplers import BaseSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from objectives.errors import InputError
from optsvc.config.plugins import LocalCode
from optsvc.config.pruners import pruner_for
from optsvc.config.sampling import (
    SAMPLERS,
    find_sampler,
    make_sampler,
    sampler_names,
    sampler_variant,
)
from optsvc.config.small_spaces import Space
from optsvc.config.specification import StudySpec
from optsvc.config.study_file import StudyFile
from optsvc.config.user_code import UserCode

if TYPE_CHECKING:
    from objectives.task import Task
    from objectives.tuning.outcome import Outcome

VERSION = version("optsvc")
POPULATION_KEYS = {"population_size": None, "dual_population": False}
"""The keys of `[search]` that go to the sampler, with the values that they have unset."""

ReadData = Callable[[str], bytes]
"""From the digest of a study's data to their bytes."""
Attached = Callable[[str], dict[int, bytes]]
"""From the name of an attachment to its bytes, by the number of each trial that has it."""
Values = float | list[float]
"""A trial's value, or one for each of its objectives."""


class UnfitError(InputError):
    """A worker that was meant for a study has other software than the study's trials need."""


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
    inherited: list[dict[str, Any]] = field(default_factory=list)
    """Those that it tries before `first`, beside its budget."""
    grid: list[dict[str, Any]] | None = None
    """Every point of the space, where the budget covers them all."""


class Problem(ABC):
    value_format: ClassVar[str]
    scoring: ClassVar[int] = 1
    """Raise it with any change that gives a configuration another value, whatever its model."""

    def __init__(self, spec: StudySpec, code: LocalCode, read_data: ReadData) -> None:
        self.spec, self.code, self.read_data = spec, code, read_data
        self.notes: list[str] = []
        """For the user, on the settings that it has taken from stored studies."""

    # What it is

    @classmethod
    @abstractmethod
    def specify(cls, spec: StudySpec, file: StudyFile, keep_ranges: bool) -> tuple[StudySpec, str]:
        """`spec` with what this kind of problem adds from the file, and its part of the name."""

    @property
    def directions(self) -> list[StudyDirection]:
        return [StudyDirection[way.upper()] for way in self.spec.search.directions]

    @property
    def value_label(self) -> str:
        """What a trial's one value is, for an axis or a heading."""
        return (self.spec.search.metric_names or ["Objective value"])[0]

    @property
    def space(self) -> Space | None:
        """None where the parameters become known only as a trial asks for them."""
        return None

    @property
    def task(self) -> Task | None:
        """The periods of a record, where a winner can be scored on a test period."""
        return None

    @property
    def family_parameter(self) -> str | None:
        """The parameter, if any, whose value decides which other parameters a trial has."""
        return None

    @property
    @abstractmethod
    def identity(self) -> str | None:
        """A digest of the data or the code that gives the values."""

    @property
    def own_code(self) -> dict[str, UserCode]:
        """The user's code that its trials run, as this process has it, by label."""
        return {label: self.code.plugin(label, was) for label, was in self.spec.plugins.items()}

    @property
    @abstractmethod
    def subject(self) -> str:
        """The name of what is tuned."""

    @property
    def short_subject(self) -> str:
        """The same without its file, for a folder's name."""
        return self.subject.rpartition(":")[2]

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Its fields in `result.json`."""

    @abstractmethod
    def describe_best(self, value: float) -> str: ...

    # Submitting

    def with_identity(self) -> Self:
        """With what, beside its settings, must be the same wherever its trials run."""
        helpers = {label: own.helper_digests for label, own in self.own_code.items()}
        fields = {"helpers": helpers, "scoring": self.scoring, "version": VERSION}
        return type(self)(self.spec.model_copy(update=fields), self.code, self.read_data)

    def renamed(self, name: str) -> Self:
        names = {"name": name, "first_name": self.spec.name}
        return type(self)(self.spec.model_copy(update=names), self.code, self.read_data)

    def on_stored_data(self, stored: StudySpec, read_data: ReadData) -> Self:
        """The problem on the stored study's data, if its own differ in nothing that matters."""
        return self

    def continuing(self, earlier: Sequence[StudySpec]) -> Self:
        """The problem under the defaults that these stored studies of its command began with."""
        return self

    def why_incomparable(self) -> str | None:
        """The reason, if new trials' values would not compare with the stored ones."""
        return None

    @abstractmethod
    def submission(self) -> Submission:
        """Builds what a worker will, so that a mistake is reported before any trial."""

    def estimate_trial_seconds(self) -> float | None:
        return None

    # Running trials

    def load(self) -> None:
        """Get ready for trials, or raise an `InputError` that says why this process cannot."""
        spec = self.spec
        if changed := self.code.changed(spec.plugins):
            raise InputError(f"this worker has other code than {changed[0]}.")
        if spec.version not in (None, VERSION):
            raise UnfitError(
                f"it was submitted with optsvc {spec.version}, and this worker has {VERSION}. "
                "Install one version everywhere, and submit it with that."
            )
        if spec.scoring != self.scoring:
            raise UnfitError("this optsvc scores trials in another way.")
        for label, own in self.own_code.items():
            if edited := spec.other_modules(label, own.helper_digests):
                raise UnfitError(f"this worker has other code in the module {edited[0]}.")
        if reason := self.why_incomparable():
            raise InputError(reason)
        self.sampler()

    def sampler(self) -> BaseSampler:
        """One that any number of workers can each build for the same study."""
        seed, length = self.spec.search.seed, self.spec.planned_trials + self.spec.inherited
        return self.build_sampler(seed=seed, n_trials=length, search_space=self.space)

    def build_sampler(self, *, seed: int, n_trials: int, search_space: Space | None) -> BaseSampler:
        search = self.spec.search
        options = {key: getattr(search, key) for key in POPULATION_KEYS if getattr(search, key)}
        options |= sampler_variant(search.sampler, self.spec.samplers).options
        return make_sampler(
            search.sampler,
            sampler_maker(self.spec, self.code),
            seed=seed,
            n_trials=n_trials,
            search_space=search_space,
            options=options,
        )

    def pruner(self) -> BasePruner:
        return pruner_for(self.spec.search)

    @abstractmethod
    def suggest(self, trial: Trial) -> None:
        """Draw the parameters of `space`, so that the sampler is timed apart from `evaluate`."""

    @abstractmethod
    def evaluate(self, trial: Trial) -> Values:
        """The trial's result, never NaN. It may raise anything, or `optuna.TrialPruned`."""

    def take_attachments(self) -> dict[str, bytes]:
        """Named bytes to keep with the trial that `evaluate` has just run."""
        return {}

    # Concluding

    def edited(self, plugins: Mapping[str, str]) -> list[str]:
        """Those of these plug-ins, and of their helpers, that are not what the trials ran."""
        here = {label: self.code.plugin(label, plugins[label]).helper_digests for label in plugins}
        modules = (name for label in here for name in self.spec.other_modules(label, here[label]))
        return [*self.code.changed(plugins), *modules]

    def finish(self, trials: Sequence[FrozenTrial], attached: Attached) -> Outcome | None:
        """The winner, refitted and tested, where the problem has a model."""
        return None

    @abstractmethod
    def remarks(self, trials: Sequence[FrozenTrial]) -> list[str]:
        """What the reader of these trials' results should know."""


def sampler_maker(spec: StudySpec, code: LocalCode) -> Any:
    """The class, function or instance behind a study's sampler."""
    use = sampler_variant(spec.search.sampler, spec.samplers).use
    if use in spec.plugins:
        return code.plugin(use, spec.plugins[use]).load()
    if use not in SAMPLERS and use not in sampler_names():
        raise not_installed("sampler", use)
    return find_sampler(use)


def not_installed(kind: str, name: str) -> InputError:
    """For a stored name, which was known where the study was submitted, and so is not misspelt."""
    return InputError(f"it needs the {kind} '{name}'. Install the package that provides it here.")
