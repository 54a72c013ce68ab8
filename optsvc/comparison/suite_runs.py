"""Runs of samplers on a suite's functions. They stay in memory, since storing an evaluation would
cost a hundred times as much as making it. Each finished run is kept as a file."""

import hashlib
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import optuna
from joblib import Parallel, delayed
from pydantic import BaseModel, ValidationError
from threadpoolctl import threadpool_limits

from objectives.errors import InputError
from optsvc.comparison.seeds import seed_offset
from optsvc.config.user_code import one_line
from optsvc.problems import Problem
from optsvc.problems.problem import POPULATION_KEYS
from optsvc.problems.suites import SuiteFunction

FORMAT_VERSION = 1


class FinishedRun(BaseModel):
    format: int = FORMAT_VERSION
    errors: list[float | None] = []
    """None where a trial failed."""
    seconds: list[float] = []
    """Since the run began, at the end of each trial."""
    failure: str | None = None
    """Why the first failed trial did."""


@dataclass(frozen=True)
class SuiteRun:
    function: SuiteFunction
    contender: Problem
    """Gives the sampler and the budget."""
    seed: int

    @property
    def sampler(self) -> str:
        return self.contender.spec.search.sampler

    @property
    def name(self) -> str:
        return f"{self.function.suite}-f{self.function.number}-{self.sampler}-seed{self.seed}"

    @cached_property
    def key(self) -> str:
        """A digest of all that decides its trials."""
        spec = self.contender.spec
        helpers = {label: (spec.helpers or {}).get(label) for label in spec.plugins}
        search = spec.search.model_dump(include={"sampler", "trials", *POPULATION_KEYS})
        sampler = search, spec.samplers, spec.plugins, helpers
        identity = FORMAT_VERSION, spec.version, self.function, self.seed, sampler
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:24]

    def build_sampler(self) -> optuna.samplers.BaseSampler:
        return self.contender.build_sampler(
            seed=seed_offset(f"{self.function.suite} {self.function.number}") + self.seed,
            n_trials=self.contender.spec.search.trials,
            search_space=self.function.space,
        )

    def kept(self, folder: Path) -> FinishedRun | None:
        try:
            return FinishedRun.model_validate_json((folder / f"{self.key}.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def run(self, folder: Path) -> None:
        with self.contender.code.pinned(), _quiet():
            finished = self._search()
        partial = folder / f"{self.key}.{os.getpid()}.part"
        partial.write_text(finished.model_dump_json(), encoding="utf-8")
        partial.replace(folder / f"{self.key}.json")

    def _search(self) -> FinishedRun:
        function, run = self.function.for_seed(self.seed), FinishedRun()
        study, started = optuna.create_study(sampler=self.build_sampler()), time.perf_counter()
        budget = self.contender.spec.search.trials

        def record(error: float | None) -> None:
            run.errors.append(error)
            run.seconds.append(round(time.perf_counter() - started, 6))

        def objective(trial: optuna.Trial) -> float:
            record(function.error(value := function(trial)))
            return value

        # Not `ask` and `tell`, which copy each trial: that is slower than the function.
        while len(run.errors) < budget:
            try:
                study.optimize(objective, budget - len(run.errors))
            except (Exception, SystemExit) as error:
                run.failure = run.failure or one_line(error)
                if len(study.get_trials(deepcopy=False)) == len(run.errors) > 0:
                    run.errors[-1] = None  # the sampler failed on being told the value
                else:
                    record(None)
        return run


def run_each(runs: Sequence[SuiteRun], folder: Path, workers: int) -> Iterator[None]:
    """Yields as each one ends. With one worker they run in this process."""
    folder.mkdir(parents=True, exist_ok=True)
    pool = Parallel(workers, return_as="generator_unordered")
    try:
        with threadpool_limits(1):
            yield from pool(delayed(run.run)(folder) for run in runs)
    except BrokenExecutor:
        raise InputError(
            "a worker process died, as when a sampler crashes or memory runs out. Finished runs "
            "are kept, and the same command carries on."
        ) from None


@contextmanager
def _quiet() -> Iterator[None]:
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)
