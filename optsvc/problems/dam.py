"""A model of a dam, scored on the validation period of its monitoring record."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

from optuna import Trial
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial
from pydantic import TypeAdapter

from objectives.errors import InputError
from objectives.models import ModelRegistry
from objectives.objective import DamObjective, objective_for
from objectives.reading import DataSettings
from objectives.record import Record
from objectives.screening.faults import Fault
from objectives.screening.screened_task import ScreenedTask
from objectives.settings import TaskSettings
from objectives.tuning.auto import AutoObjective
from objectives.tuning.definition import SearchDefinition
from objectives.tuning.outcome import Outcome
from optsvc.config.small_spaces import Space, whole_space
from optsvc.config.specification import StudySpec
from optsvc.config.study_file import StudyFile
from optsvc.problems.dam_models import models_used, ranges_for
from optsvc.problems.problem import Attached, Problem, ReadData, Submission, not_installed
from optsvc.problems.retirements import differ_only_by, split_alike
from samplers.portfolio import FAMILY, PortfolioSampler

ERRORS = "validation errors"
"""The attachment from which `auto` weighs a trial."""
FAULTS = "faults"
"""The attachment of each worker's first trial: what its screening found."""
_FAULTS: TypeAdapter[tuple[Fault, ...] | None] = TypeAdapter(tuple[Fault, ...] | None)


class DamProblem(Problem):
    value_label = "Validation R²"
    value_format = ".4f"
    _has_attached_faults = False

    @classmethod
    def specify(cls, spec: StudySpec, file: StudyFile, keep_ranges: bool) -> tuple[StudySpec, str]:
        search, record = spec.search, file.record
        file.require_known("model", search.model)
        ranges = search.ranges if keep_ranges else ranges_for(file, search.model)
        used = models_used(search.model, ranges, file.models)
        plugins = [file.plugins[name] for name in used if name in file.plugins]
        fields = {
            "data": record and record.digest,
            "data_settings": file.data and file.data.model_dump(mode="json"),
            "retirements": file.data.retirements if file.data else {},
            "models": {name: file.models[name] for name in used if name in file.models},
            "plugins": spec.plugins | {own.label: own.digest for own in plugins},
        }
        spec = spec.with_search(ranges=ranges, training_seed=search.model_seed)
        suffix = "".join(own.name_suffix for own in plugins)
        return spec.model_copy(update=fields), search.model + suffix

    @cached_property
    def task(self) -> ScreenedTask:
        return _task(_record(_StoredData(str(self.spec.data), self.read_data)), self.spec.task)

    @cached_property
    def objective(self) -> DamObjective | AutoObjective:
        spec, search = self.spec, self.spec.search
        classes = {
            name: self.code.plugin(name, digest).load()
            for name, digest in _model_plugins(spec).items()
        }
        models = ModelRegistry(classes | spec.models)
        is_defined = spec.space or spec.definition
        # The stored definition names each model that the study searches.
        for name in (models.variant(n).use for n in spec.definition.get("revisions", ())):
            if not models.knows(name):
                raise not_installed("model", name)
        return objective_for(
            self.task,
            search.model,
            search.space,
            search.ranges,
            search.model_seed,
            models=models,
            score=search.score,
            definition=SearchDefinition(space=spec.space, **spec.definition)
            if is_defined
            else None,
        )

    @property
    def space(self) -> Space:
        return self.objective.space

    @property
    def identity(self) -> str | None:
        return self.spec.data

    @property
    def subject(self) -> str:
        return self.spec.search.model

    @property
    def family_parameter(self) -> str | None:
        return FAMILY if isinstance(self.objective, AutoObjective) else None

    def describe(self) -> dict[str, Any]:
        return {"model": self.subject}

    def describe_best(self, value: float) -> str:
        return f"best validation R² {value:.4f}"

    def on_stored_data(self, stored: StudySpec, read_data: ReadData) -> Self:
        spec = self.spec
        if spec.retirements == stored.retirements or not (
            stored.data and stored.task and spec.task
        ):
            return self
        old, new = _record(_StoredData(stored.data, read_data)), self.task.whole
        if not differ_only_by(old, new, stored.retirements, spec.retirements):
            return self
        task = split_alike(old, stored.task, new, spec.task)
        fields = {"data": stored.data, "retirements": stored.retirements, "task": task}
        continued = type(self)(spec.model_copy(update=fields), self.code, read_data)
        if stored.data != spec.data:
            continued.notes = [
                "Retirements have changed since the study began. So that its trials compare, it "
                "goes on with the readings that it began with. The saved model has the new "
                "retirements, and a refit follows them."
            ]
        return continued

    def continuing(self, earlier: Sequence[StudySpec]) -> Self:
        spec, notes = self.spec, []
        earlier = [old for old in earlier if old.data == spec.data]
        if earlier and spec.task and earlier[0].task and "screen" not in spec.task.model_fields_set:
            screen = earlier[0].task.screen
            spec = spec.model_copy(update={"task": spec.task.model_copy(update={"screen": screen})})
            if not screen:
                notes.append(
                    "The stored study takes the readings as they are, so this goes on with "
                    "screen = false. Under another --name, the history is screened."
                )
                unscreened = type(self)(spec, self.code, self.read_data).task.set_aside
                if kept := [point for point in self.task.set_aside if point not in unscreened]:
                    notes.append(f"So it does search and score {', '.join(kept)}.")
        if earlier and spec.search.score == earlier[0].definition.get("score", "pooled"):
            spec = spec.with_search(score=earlier[0].search.score)  # it only names the default
        # A new run of a stored comparison must search the same space as its other runs.
        for old in sorted(earlier, key=lambda old: old.name != spec.name):
            if _searched(old) == _searched(spec):
                spec = spec.model_copy(update={"space": old.space, "definition": old.definition})
                break
        continued = type(self)(spec, self.code, self.read_data)
        continued.notes = notes
        return continued

    def why_incomparable(self) -> str | None:
        objective = self.objective
        try:
            objective.require_comparable()
        except InputError as error:
            return str(error)
        return None

    def submission(self) -> Submission:
        self.sampler()
        self.pruner()
        search, record, definition = self.spec.search, self.task.whole, self.objective.definition
        source = "simulated dam" if record.simulated else "record"
        rest = definition.model_dump(mode="json", exclude={"space"})
        # `auto`'s sampler starts each family from that family's defaults.
        first = self.objective.starting_params if isinstance(self.objective, DamObjective) else []
        if search.start_from and isinstance(self.objective, AutoObjective):
            # It does so by the trials' numbers, and the inherited trials take the first of those.
            first = [{FAMILY: k, **v.first_params} for k, v in self.objective.families.items()]
        return Submission(
            self.spec.model_copy(update={"space": definition.space, "definition": rest}),
            attributes={
                "sampler": search.sampler,
                "objective": f"validation R² of {search.model}",
                "data": f"{source} {record.digest[:12]}",
            },
            metric_names=["validation R²"],
            data=self.read_data(record.digest),
            first=first[: search.trials] if search.start_from_defaults else [],
            grid=whole_space(self.space, self.spec.planned_trials),
        )

    def load(self) -> None:
        super().load()
        # Screened now, or its time would count against the first trial's sampler in a comparison.
        _ = self.task.training_record

    def sampler(self) -> BaseSampler:
        sampler = super().sampler()  # for `auto` too, so that a wrong option is refused at once
        if isinstance(self.objective, DamObjective):
            return sampler
        search = self.spec.search
        return PortfolioSampler(
            self.objective.families, self.build_sampler, self.spec.length, search.seed
        )

    def suggest(self, trial: Trial) -> None:
        self.objective.suggest(trial)

    def evaluate(self, trial: Trial) -> float:
        return self.objective(trial)

    def take_attachments(self) -> dict[str, bytes]:
        kept = self.objective.kept if isinstance(self.objective, AutoObjective) else {}
        attachments = {ERRORS: kept.popitem()[1]} if kept else {}
        if not self._has_attached_faults:
            attachments[FAULTS] = _FAULTS.dump_json(self.task.faults)
            self._has_attached_faults = True
        return attachments

    def finish(self, trials: Sequence[FrozenTrial], attached: Attached) -> Outcome:
        objective, settings = self.objective, self.spec.data_settings
        if found := attached(FAULTS):
            self.task.take_faults(_FAULTS.validate_json(found[max(found)]))
        if isinstance(objective, AutoObjective):
            outcome = objective.finish(trials, attached(ERRORS))
        else:
            outcome = objective.finish(trials)
        data = DataSettings(**settings) if settings else None
        return replace(outcome, searched=replace(outcome.searched, data=data))

    def remarks(self, trials: Sequence[FrozenTrial]) -> list[str]:
        changed = self.edited(_model_plugins(self.spec)) + self._revised_models()
        if not changed:
            return []
        return [
            f"The code of {', '.join(changed)} has changed since the trials were scored. "
            "The test scores and the saved model come from the present code."
        ]

    def _revised_models(self) -> list[str]:
        """The models whose `revision` is no longer the one that the trials were scored with."""
        now, then = self.objective.models, self.objective.definition.revisions
        return [name for name in then if now[name].revision != then[name]]

    def estimate_trial_seconds(self) -> float | None:
        return self.objective.estimate_trial_seconds()


def _model_plugins(spec: StudySpec) -> dict[str, str]:
    used = models_used(spec.search.model, spec.search.ranges, spec.models)
    return {label: digest for label, digest in spec.plugins.items() if label in used}


def _searched(spec: StudySpec) -> tuple[Any, ...]:
    """All that a user says of the model and its space."""
    search, task = spec.search, spec.task and spec.task.model_dump()
    return (
        search.model,
        search.score,
        search.space,
        search.ranges,
        spec.models,
        _model_plugins(spec),
        task,
    )


@dataclass(frozen=True)
class _StoredData:
    """Equal for the same data, wherever they are read from."""

    digest: str
    read: ReadData = field(compare=False)


# The studies of a comparison share one record, and its screening is slow.
@lru_cache(maxsize=4)
def _record(data: _StoredData) -> Record:
    return Record.from_bytes(data.read(data.digest))


@lru_cache(maxsize=8)
def _task(record: Record, settings: TaskSettings) -> ScreenedTask:
    return ScreenedTask(record, settings)
