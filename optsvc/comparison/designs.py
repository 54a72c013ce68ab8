"""The studies that make up a comparison of samplers, or of models."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from objectives.errors import InputError
from objectives.task import Task, rolling_folds
from optsvc.config.sampling import COMPARED_BY_DEFAULT
from optsvc.config.small_spaces import whole_space
from optsvc.config.specification import StudySpec
from optsvc.config.study_file import StudyFile
from optsvc.problems import Problem, local_problem
from optsvc.problems.dam_models import model_class, ranges_for, task_of

# Pruning, an early end or a head start would make the budgets unequal.
EQUAL_BUDGETS: dict[str, Any] = {"pruner": "none", "pruner_options": {}, "time_limit": None}
EQUAL_BUDGETS |= {"target": None, "plateau": None, "start_from": None}
EQUAL_BUDGETS |= {"epoch_budget": None, "time_budget": None}
BASELINES = ("persistence", "hst")
FULL_MODEL = "sao + stformer"
# A regression under the networks, or as their teacher, would hide what their parts add.
BARE = {"regression": False, "resampled_share": 0.0}
SWITCHES = ("patch_embedding", "spatial_attention", "scale_fusion")


def sampler_runs(
    file: StudyFile, samplers: Sequence[str], seeds: int, seed_offset: int = 0
) -> list[Problem]:
    """Seed by seed, so that the samplers of an unfinished comparison have come equally far."""
    check_seeds(seeds, "sampler")
    if (count := len(file.search.directions)) > 1:
        raise InputError(
            f"compare ranks samplers by one value, and this study has {count} objectives. "
            "Return one, such as a weighted sum, or tune with each sampler."
        )
    names = dict.fromkeys([*(samplers or COMPARED_BY_DEFAULT), "random"])
    if len(names) < 2:
        raise InputError("name a sampler to compare with random search, such as --samplers sao.")
    search = local_problem(file, **EQUAL_BUDGETS).spec.search
    # Every run trains with one seed, so that only the sampler's luck varies.
    shared: dict[str, Any] = EQUAL_BUDGETS | {
        "start_from_defaults": False,
        "training_seed": search.training_seed,
    }
    # The budget paces a sampler's schedule, so another budget is another study, not an extension.
    label = f"compare{search.trials}"
    label += f"-training{search.training_seed}" if search.training_seed else ""
    problems = [
        local_problem(file, label, sequential=True, seed=seed_offset + seed, sampler=name, **shared)
        for seed in range(search.seed, search.seed + seeds)
        for name in names
    ]
    space = problems[0].space
    if space is not None and (grid := whole_space(space, search.trials)):
        raise InputError(
            f"{search.trials} trials cover all {len(grid)} configurations of {search.model}, "
            "so the samplers cannot differ. Choose another --model, or fewer --trials."
        )
    return problems


def ignored_budgets(file: StudyFile) -> list[str]:
    """A note for whoever expects a comparison to last only as long as `tune` would."""
    keys = " and ".join(k for k in ("epoch_budget", "time_budget") if getattr(file.search, k))
    note = f"A comparison ignores {keys}: each search gets {file.search.trials} whole trials."
    return [f"{note} --trials sets that."] if keys else []


def check_seeds(seeds: int, kind: str) -> None:
    if not isinstance(seeds, int) or seeds < 1:
        raise InputError(f"--seeds is the number of runs of each {kind}, and must be at least 1.")


def comparison_of(spec: StudySpec) -> str | None:
    """What the runs that `sampler_runs` makes for one problem share, or None for another study.

    It is their name without the sampler and the seed. A comparison over several study files is
    one of these for each file.
    """
    search, group = spec.search, re.escape(spec.group)
    ending = rf"-{re.escape(search.sampler)}(-[0-9a-f]{{8}})?-seed{search.seed}"
    found = re.fullmatch(rf"({group}-compare\d+-.+){ending}", spec.name)
    return found[1] if found and spec.sequential else None


@dataclass(frozen=True)
class Entry:
    """One row of a table of models."""

    name: str
    model: str
    sampler: str | None
    """None leaves the model untuned."""
    switches: dict[str, bool] = field(default_factory=dict)
    ablation: bool = False

    def problems(self, file: StudyFile, folds: Mapping[str, Task], seeds: int = 1) -> list[Problem]:
        """Seed by seed, and then fold by fold. An untuned baseline has no luck, and runs once."""
        check_seeds(seeds, "model")
        seeds = 1 if self.sampler is None and self.model in BASELINES else seeds
        return [each for step in range(seeds) for each in self._problems(file, folds, step)]

    def _problems(self, file: StudyFile, folds: Mapping[str, Task], step: int) -> list[Problem]:
        search, model = file.search, model_class(file, self.model)
        changes = EQUAL_BUDGETS | {
            "model": self.model,
            "seed": search.seed + step,
            "space": search.space if search.space in model.spaces else "default",
            "ranges": (BARE if self.ablation else {}) | self._ranges(file) | self.switches,
        }
        label = [f"bare-ablation{search.trials}" if self.ablation else f"evaluate{search.trials}"]
        if self.sampler is None:
            label = ["bare-ablation-untuned" if self.ablation else "untuned"]
            changes |= {"sampler": "random", "trials": 1, "start_from_defaults": True}
        else:
            # Starting from the untuned row would hide what the sampler finds by itself.
            start = search.start_from_defaults and not self.ablation
            changes |= {"sampler": self.sampler, "start_from_defaults": start}
        label += [f"no-{switch}" for switch, on in self.switches.items() if not on]
        if step and search.training_seed is not None:
            changes["training_seed"] = search.training_seed + step
            label.append(f"training{changes['training_seed']}")
        return [
            local_problem(
                file, "-".join(label) + suffix, task=task.settings, sequential=True, **changes
            )
            for suffix, task in folds.items()
        ]

    def _ranges(self, file: StudyFile) -> dict[str, Any]:
        """Those of the study file's that this model has. A baseline stays as everyone knows it."""
        own = file.search.model
        if self.model in BASELINES and (self.model != own or self.sampler is None):
            return {}
        named = replace(file, written=file.written | {"model": own})
        return ranges_for(named, self.model)


def fold_tasks(file: StudyFile, count: int | None) -> dict[str, Task]:
    """The study file's split or `count` folds, by the suffix that their studies' names take."""
    task = task_of(file)
    if count is None:
        return {"": task}
    try:
        return {
            f"-fold{number}of{count}": Task(task.whole, settings)
            for number, settings in enumerate(rolling_folds(task, count), 1)
        }
    except InputError as error:
        raise InputError(f"--folds {count} does not suit this record: {error}") from None


def model_entries(file: StudyFile, models: Sequence[str], ablation: bool) -> list[Entry]:
    chosen = models or ([] if ablation else [file.search.model])
    names = [name for name in dict.fromkeys([*chosen, "hst"]) if name != "persistence"]
    return [
        *(_ablation() if ablation else []),
        *(Entry(name, name, file.search.sampler) for name in names),
        Entry("hst (untuned)", "hst", None),
        Entry("persistence", "persistence", None),
    ]


def _ablation() -> list[Entry]:
    """Paper 1's Table 3, in its order."""
    whole = dict.fromkeys(SWITCHES, True)
    rows: list[tuple[str, str, str | None, dict[str, bool]]] = [
        (FULL_MODEL, "stformer", "sao", whole),
        *(
            (f"without {switch.replace('_', ' ')}", "stformer", "sao", whole | {switch: False})
            for switch in SWITCHES
        ),
        ("stformer (untuned)", "stformer", None, whole),
        ("pso + stformer", "stformer", "pso", whole),
        ("transformer (untuned)", "transformer", None, {}),
        ("pso + transformer", "transformer", "pso", {}),
        ("sao + transformer", "transformer", "sao", {}),
    ]
    return [Entry(*row, ablation=True) for row in rows]
