"""Real tuning problems, replayed from surrogates and tables, and one search of one of them.

`lcbench` and `rbv2_xgboost` are from YAHPO Gym (Pfisterer et al. 2022), and `taskset` is from
Metz et al. (2020). docs/methods/samplers.md tells where to get them.
"""

import json
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from objectives.tuning.spaces import suggest
from samplers.core import schedule
from samplers.core.curves import EPOCHS
from samplers.core.internals import write_attributes
from samplers.core.pauses import PAUSED, inherited_attributes
from samplers.pausing import MOST_KEPT, PausingPruner

Columns = Mapping[str, np.ndarray]
"""Configurations: an array for each parameter."""

SURVEY, REFINEMENTS, OFFSPRING, PARENTS = 4000, 12, 400, 20
"""Of the search for a task's best known loss."""


class Task(ABC):
    """Losses are minimized. Regret is 0 at the best known and 1 at the median configuration."""

    family: str
    name: str
    space: dict[str, BaseDistribution]
    epochs = 1

    @abstractmethod
    def losses(self, columns: Columns, epochs: np.ndarray) -> np.ndarray:
        """One for each configuration, after its number of `epochs`."""

    def is_active(self, name: str, params: Mapping[str, Any]) -> Any:
        return True

    def curve(self, params: Mapping[str, Any], epochs: np.ndarray) -> np.ndarray:
        return self.losses({n: np.full(len(epochs), params.get(n, 0)) for n in self.space}, epochs)

    def regret(self, loss: Any) -> Any:
        best, median = self.scale
        return (loss - best) / (median - best)

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The best known loss, from a large survey and an evolution strategy, and the median."""
        rng = np.random.default_rng(0)
        shares = rng.random((SURVEY, len(self.space)))
        losses = self.final_losses(shares)
        median = np.median(losses)
        for spread in np.geomspace(0.3, 0.02, REFINEMENTS):
            parents = rng.choice(shares[losses.argsort()[:PARENTS]], OFFSPRING)
            children = rng.normal(parents, spread).clip(0, 1)
            shares, losses = np.r_[shares, children], np.r_[losses, self.final_losses(children)]
        return float(losses.min()), float(median)

    def final_losses(self, shares: np.ndarray) -> np.ndarray:
        """Of configurations given as a share of each range, one a row."""
        return self.losses(self.columns(shares), np.full(len(shares), self.epochs))

    def columns(self, shares: np.ndarray) -> Columns:
        return {n: _values(self.space[n], s) for n, s in zip(self.space, shares.T, strict=True)}


def _values(distribution: Any, shares: np.ndarray) -> np.ndarray:
    if isinstance(distribution, CategoricalDistribution):
        count = len(distribution.choices)
        return np.array(distribution.choices)[np.minimum(shares * count, count - 1).astype(int)]
    low, high = distribution.low, distribution.high
    values = low * (high / low) ** shares if distribution.log else low + (high - low) * shares
    return values.round() if isinstance(distribution, IntDistribution) else values


@cache
def _session(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


class Yahpo(Task):
    """A network that was fitted to real training runs. The loss is minus the accuracy."""

    labels: tuple[str, ...]
    """The first input, of which the first is the task."""
    numbers: tuple[str, ...]
    output: int
    fixed: Mapping[str, float] = {}

    def __init__(self, data: Path, name: str) -> None:
        self.name, self._folder = name, data / self.family
        self._codes = json.loads((self._folder / "encoding.json").read_text())
        described = self._described(data)
        self._conditions = {
            each["child"]: (each["parent"], each.get("values") or [each["value"]])
            for each in described["conditions"]
        }
        ranges = {each["name"]: each for each in described["hyperparameters"]}
        searched = [n for n in self.labels[1:] + self.numbers if n not in (*self.fixed, "epoch")]
        self.space = {name: self._distribution(ranges[name]) for name in searched}

    @classmethod
    def names(cls, data: Path) -> list[str]:
        ranges = cls._described(data)["hyperparameters"]
        return sorted(next(r["choices"] for r in ranges if r["name"] == cls.labels[0]), key=int)

    def is_active(self, name: str, params: Mapping[str, Any]) -> Any:
        if name not in self._conditions:
            return True
        parent, values = self._conditions[name]
        return np.equal.outer(params[parent], values).any(axis=-1)

    def losses(self, columns: Columns, epochs: np.ndarray) -> np.ndarray:
        same = {self.labels[0]: self.name, **self.fixed}
        given = {n: np.full(len(epochs), same[n]) for n in same} | {"epoch": epochs, **columns}
        labels = [[self._codes[name][label] for label in given[name]] for name in self.labels]
        numbers = [given[name] * self.is_active(name, given) for name in self.numbers]
        inputs = {"x_cat": np.int32(labels).T, "x_cont": np.float32(numbers).T}
        outputs = _session(self._folder / "model.onnx").run(None, inputs)[0]
        return -outputs[:, self.output].astype(float)

    @classmethod
    def _described(cls, data: Path) -> Any:
        return json.loads((data / cls.family / "config_space.json").read_text())

    @staticmethod
    def _distribution(described: Any) -> BaseDistribution:
        if described["type"] == "categorical":
            return CategoricalDistribution(described["choices"])
        kind = IntDistribution if described["type"] == "uniform_int" else FloatDistribution
        return kind(described["lower"], described["upper"], log=described["log"])


class LCBench(Yahpo):
    family, epochs, output = "lcbench", 52, 1
    labels = ("OpenML_task_id",)
    numbers = (
        *("epoch", "batch_size", "learning_rate", "momentum", "weight_decay"),
        *("num_layers", "max_units", "max_dropout"),
    )


class XGBoost(Yahpo):
    family, output = "rbv2_xgboost", 0
    labels = ("task_id", "booster", "num.impute.selected.cpo")
    numbers = (
        *("nrounds", "eta", "gamma", "lambda", "alpha", "subsample", "max_depth"),
        *("min_child_weight", "colsample_bytree", "colsample_bylevel", "rate_drop", "skip_drop"),
        *("trainsize", "repl"),
    )
    fixed: Mapping[str, float] = {"trainsize": 1, "repl": 10}


class TaskSet(Task):
    """The nearest of 1,000 real runs, in logarithmic coordinates. Most stay at chance."""

    family, epochs = "taskset", 50
    HIGHEST_LOSS = 1.0

    def __init__(self, data: Path, name: str) -> None:
        self.name = name
        with np.load(data / self.family / f"{name}.npz") as table:
            names, runs, curves = table["names"].tolist(), table["configs"], table["valid_loss"]
        runs = np.where(np.char.startswith(names, "beta"), 1 - runs, runs).astype(float)
        self.space = {
            name: FloatDistribution(column.min(), column.max(), log=True)
            for name, column in zip(names, runs.T, strict=True)
        }
        self._unit = np.ptp(np.log(runs), axis=0)
        self._runs, self._curves = np.log(runs) / self._unit, np.fmin(curves, self.HIGHEST_LOSS)

    @classmethod
    def names(cls, data: Path) -> list[str]:
        return sorted(path.stem for path in (data / cls.family).glob("*.npz"))

    def losses(self, columns: Columns, epochs: np.ndarray) -> np.ndarray:
        points = np.log([columns[name] for name in self.space]).T / self._unit
        nearest = ((self._runs**2).sum(axis=1) - 2 * points @ self._runs.T).argmin(axis=1)
        return self._curves[nearest, epochs].astype(float)

    @cached_property
    def scale(self) -> tuple[float, float]:
        return float(self._curves[:, -1].min()), float(np.median(self._curves[:, -1]))


SPLITS = {
    LCBench: {"development": slice(0, None, 2), "report": slice(1, 24, 2)},
    XGBoost: {"development": slice(0, None, 6), "report": slice(3, None, 10)},
    TaskSet: {"development": slice(0, None, 2), "report": slice(1, None, 2)},
}
"""Of each family's sorted names. They were fixed before any search was run."""


def tasks(data: Path, split: str) -> list[Task]:
    return [kind(data, name) for kind in SPLITS for name in kind.names(data)[SPLITS[kind][split]]]


class Setting(NamedTuple):
    """`noise` is the standard deviation of what the sampler is told, in units of regret."""

    trainings: int = 50
    in_flight: int = 1
    noise: float = 0.0


class Search(NamedTuple):
    regrets: np.ndarray
    """After each epoch spent, the true regret of the completed trial that looks best."""
    sampler_seconds: float
    """Of CPU time for a suggestion, on average."""


class _Training:
    """One trial. If the pruner chooses a paused one, it goes on from there as in the service."""

    def __init__(self, study: optuna.Study, task: Task, flat: bool, spent: float | None) -> None:
        started, self.trial, params = time.process_time(), study.ask(), {}
        self.study, self.paused, self.epoch = study, None, 0
        if spent is not None:
            ended = sum(trial.state.is_finished() for trial in study.get_trials(False))
            length = schedule.expected_length(ended, spent)
            self._note({schedule.LENGTH: length})
            self.trial.set_user_attr(EPOCHS, task.epochs)
        if isinstance(study.pruner, PausingPruner):
            self.paused = study.pruner.to_continue(study, self.stored)
        if self.paused:
            self._note(inherited_attributes(self.paused))
            self.trial._fixed_params = self.paused.params
            for epoch, value in self.paused.intermediate_values.items():
                self.trial.report(value, epoch)
            self.epoch = self.paused.last_step
        for name, distribution in task.space.items():
            if flat or task.is_active(name, params):
                params[name] = suggest(self.trial, name, distribution)
        self.sampler_seconds = time.process_time() - started
        self.curve = task.regret(task.curve(params, np.arange(1, task.epochs + 1)))

    @property
    def stored(self) -> FrozenTrial:
        return self.study._storage.get_trial(self.trial._trial_id)

    def stops(self) -> bool:
        if not isinstance(self.study.pruner, PausingPruner):
            return self.trial.should_prune()
        order = self.study.pruner.pause(self.study, self.stored)
        if order and self.trial.number in order[:MOST_KEPT]:
            self._note({PAUSED: order[MOST_KEPT:]})
        return order is not None

    def _note(self, system: dict[str, Any]) -> None:
        write_attributes(self.study, self.stored, system, {})


def search(
    study: optuna.Study, task: Task, setting: Setting, seed: int, flat: bool = False
) -> Search:
    """Spends the epochs of so many full trainings. The trials in flight advance in turn.

    A `flat` search suggests inactive parameters too, for a sampler that cannot model branches.
    With a pruner, the schedules follow the epochs, as under the service's `epoch_budget`.
    """
    rng, (best, median) = np.random.default_rng(seed), task.scale
    prunes = not isinstance(study.pruner, optuna.pruners.NopPruner)
    stride = 1 if prunes else task.epochs
    regrets = np.full(setting.trainings * task.epochs, np.inf)
    running: deque[_Training] = deque()
    least_told, seconds, lucks, ended_epochs = np.inf, [], [], 0
    for spent in range(stride, len(regrets) + 1, stride):
        while len(running) < setting.in_flight and spent + stride * len(running) <= len(regrets):
            new = _Training(study, task, flat, ended_epochs / len(regrets) if prunes else None)
            lucks.append(lucks[new.paused.number] if new.paused else rng.normal(0, setting.noise))
            running.append(new)
            seconds.append(new.sampler_seconds)
        training = running.popleft()
        training.epoch += stride
        regret = training.curve[training.epoch - 1]
        told = best + (median - best) * (regret + lucks[training.trial.number])
        training.trial.report(told, training.epoch)
        if training.epoch == task.epochs:
            study.tell(training.trial, told)
            if told < least_told:
                least_told, regrets[spent - 1 :] = told, regret
        elif training.stops():
            study.tell(training.trial, state=TrialState.PRUNED)
        else:
            running.append(training)
            continue
        ended_epochs += training.epoch - (training.paused.last_step if training.paused else 0)
    return Search(regrets, float(np.mean(seconds)))
