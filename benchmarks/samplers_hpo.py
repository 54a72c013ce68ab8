"""How well the samplers and pruners tune real models. Prints Markdown tables.

python -m benchmarks.samplers_hpo DATA/hpo [--parts plain gp ...]      a stopped run resumes

Develop with `--split development`. The figures come from the other tasks.
"""

import argparse
import copy
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import optuna
from optuna import pruners
from threadpoolctl import threadpool_limits

from benchmarks.cache import Cache
from benchmarks.hpo import Search, Setting, Task, search, tasks
from benchmarks.samplers_bbob import OPTUNA, table
from objectives.tuning.pruning import HopelessPruner
from samplers import CurvePruner, GuidedSAOSampler
from samplers.core.schedule import TRIALS_FOR_BUDGET
from samplers.pausing import PausingPruner

OURS = "guided-sao"
NOISE = 0.1
GP_SEEDS = 3
"""A run of Optuna's GP costs as much as thirty of the others'."""
TASKSET_REPEATS = 2
"""Times as many seeds, since its tasks are few and luck counts for much."""
TRAININGS_WITH_CURVES = 20
FAMILIES = {"lcbench": "LCBench", "rbv2_xgboost": "XGBoost", "taskset": "TaskSet"}


class HopelessOnLosses(HopelessPruner):
    """`hopeless` judges an R², so it is shown the accuracy, or 1 less the loss."""

    def __init__(self, task: Task) -> None:
        self._task, self._shown = task, {}

    def prune(self, study: optuna.Study, trial: optuna.trial.FrozenTrial) -> bool:
        self._study = study
        return super().prune(self, self._as_r2(trial))

    def get_trials(self, *arguments: object) -> list[optuna.trial.FrozenTrial]:
        return [self._as_r2(trial) for trial in self._study.get_trials(*arguments)]

    def _as_r2(self, trial: optuna.trial.FrozenTrial) -> optuna.trial.FrozenTrial:
        key = trial.number, trial.state, len(trial.intermediate_values)
        if key not in self._shown:
            shown = self._shown[key] = copy.copy(trial)
            shown.intermediate_values = {
                epoch: -loss / 100 if self._task.family == "lcbench" else 1 - loss
                for epoch, loss in trial.intermediate_values.items()
            }
        return self._shown[key]


PRUNERS: dict[str, Callable[[Task], pruners.BasePruner]] = {
    "": lambda task: pruners.NopPruner(),
    "curves": lambda task: PausingPruner(),
    "curves-without-pauses": lambda task: CurvePruner(),
    "halving": lambda task: pruners.SuccessiveHalvingPruner(),
    "hopeless": HopelessOnLosses,
}


def run(contender: str, task: Task, setting: Setting, seed: int) -> Search:
    """`contender` is a sampler's name, or that and a pruner's with a plus between them."""
    name, _, pruner = contender.partition("+")
    trials = TRIALS_FOR_BUDGET if pruner else setting.trainings
    ours = partial(GuidedSAOSampler, n_trials=trials)
    sampler = (ours if name == OURS else OPTUNA[name])(seed=seed)
    study = optuna.create_study(sampler=sampler, pruner=PRUNERS[pruner](task))
    # Optuna's GP would draw every conditional parameter at random.
    return search(study, task, setting, seed, flat=name == "gp")


@dataclass(frozen=True)
class Runs:
    cache: Cache
    tasks: list[Task]
    seeds: int

    def of(self, *families: str) -> list[Task]:
        return [task for task in self.tasks if task.family in families]

    def searches(self, contender: str, task: Task, setting: Setting) -> list[Search]:
        key = "-".join(map(str, [contender, task.family, task.name, *setting]))
        # Each task has its own seeds, or all would share the luck of a few first generations.
        first = zlib.crc32(task.name.encode()) // 2
        seeds = min(self.seeds, GP_SEEDS) if contender == "gp" else self.seeds
        return [
            self.cache.value(f"{key}-{seed}", run, contender, task, setting, first + seed)
            for seed in range(seeds * (TASKSET_REPEATS if task.family == "taskset" else 1))
        ]

    def curve(self, contender: str, task: Task, setting: Setting) -> np.ndarray:
        """The median regret over the seeds, after each epoch."""
        return np.median([each.regrets for each in self.searches(contender, task, setting)], axis=0)

    def finals(self, contender: str, cases: list[Task], setting: Setting) -> np.ndarray:
        return np.array([self.curve(contender, task, setting)[-1] for task in cases])

    def mean(self, contender: str, cases: list[Task], setting: Setting) -> str:
        """The final regret over all tasks and seeds."""
        found = [s.regrets[-1] for task in cases for s in self.searches(contender, task, setting)]
        return f"{np.mean(found):.3f}"

    def to_match(self, contender: str, rival: str, cases: list[Task], setting: Setting) -> str:
        """The median over tasks of the trainings that reach the rival's final regret."""
        needed = []
        for task, goal in zip(cases, self.finals(rival, cases, setting), strict=True):
            [reached] = np.nonzero(self.curve(contender, task, setting) <= goal)
            needed.append((reached[0] + 1) / task.epochs if len(reached) else np.inf)
        return f"{np.median(needed):.3g}".replace("inf", "never")

    def wins(self, contender: str, rival: str, cases: list[Task], setting: Setting) -> str:
        ours, theirs = (self.finals(name, cases, setting) for name in (contender, rival))
        return f"{np.sum(ours < theirs)} of {len(cases)}"


def compare(runs: Runs, settings: Sequence[Setting]) -> None:
    smooth, rows = runs.of("lcbench", "rbv2_xgboost"), []
    for setting in settings:
        for name in (OURS, "tpe", "random"):
            means = [runs.mean(name, runs.of(family), setting) for family in FAMILIES]
            against = (
                measure(name, "tpe", smooth, setting) for measure in (runs.to_match, runs.wins)
            )
            against = ["", ""] if name == "tpe" else list(against)
            rows.append([str(setting.in_flight), name, *means, *against])
    header = ["In flight", "Sampler", *FAMILIES.values(), "Evaluations to match TPE", "Beats TPE"]
    table(f"Regret after 50 evaluations, with noise of {settings[0].noise}", header, rows)


def plain(runs: Runs) -> None:
    compare(runs, [Setting(in_flight=count) for count in (1, 8, 32)])


def noisy(runs: Runs) -> None:
    compare(runs, [Setting(in_flight=count, noise=NOISE) for count in (1, 8, 32)])


def gp(runs: Runs, setting: Setting = Setting()) -> None:  # noqa: B008
    families, rows = ("lcbench", "rbv2_xgboost"), []
    cases = runs.of(*families)
    for name in (OURS, "gp", "tpe"):
        seconds = [s.sampler_seconds for task in cases for s in runs.searches(name, task, setting)]
        means = [runs.mean(name, runs.of(family), setting) for family in families]
        wins = "" if name == "gp" else runs.wins(name, "gp", cases, setting)
        rows.append([name, *means, wins, f"{1000 * np.median(seconds):.1f}"])
    header = ["Sampler", "LCBench", "XGBoost", "Beats GP", "CPU ms a suggestion"]
    table(f"Against Optuna's GP, {setting}", header, rows)


def gp_everywhere(runs: Runs) -> None:
    for noise in (0.0, NOISE):
        for count in (1, 8, 32):
            gp(runs, Setting(in_flight=count, noise=noise))


def curves(runs: Runs, setting: Setting = Setting(TRAININGS_WITH_CURVES)) -> None:  # noqa: B008
    families, rows = ("lcbench", "taskset"), []
    pruned = (f"{OURS}+{pruner}" for pruner in ("curves", "curves-without-pauses", "hopeless"))
    for name in (OURS, *pruned, "tpe+halving"):
        means = [runs.mean(name, runs.of(family), setting) for family in families]
        groups = (*map(runs.of, families), runs.of(*families))
        needed = ["" if name == OURS else runs.to_match(name, OURS, g, setting) for g in groups]
        rows.append([name, *means, *needed])
    header = ["Search", "LCBench", "TaskSet", "Trainings to match: LCBench", "TaskSet", "Both"]
    table(f"With learning curves, {setting}", header, rows)


def main() -> None:
    parts = {part.__name__: part for part in (plain, noisy, gp, gp_everywhere, curves)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of lcbench, rbv2_xgboost and taskset")
    parser.add_argument("--parts", nargs="+", choices=parts, default=["plain", "noisy", "curves"])
    parser.add_argument("--split", choices=["report", "development"], default="report")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--out", type=Path, default=Path("runs/samplers"))
    given = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    runs = Runs(Cache(given.out), tasks(given.data, given.split), given.seeds)
    with threadpool_limits(1):
        for name in given.parts:
            parts[name](runs)


if __name__ == "__main__":
    main()
