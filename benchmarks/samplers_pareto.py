"""How well the samplers find a Pareto front, on pymoo's ZDT, DTLZ and WFG. Prints Markdown tables.

python -m benchmarks.samplers_pareto [--samplers guided-sao tpe ...]      a stopped run resumes

Develop with `--dimension 8`. The figures come from six dimensions.
"""

import argparse
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna.distributions import FloatDistribution
from scipy.stats import rankdata
from threadpoolctl import threadpool_limits

from benchmarks.cache import Cache
from benchmarks.samplers_bbob import PLAIN, table
from optsvc.config.sampling import make_sampler
from samplers.core.ranking import dominates

SUITE = [
    *((f"zdt{number}", 2) for number in (1, 2, 3, 4, 6)),
    *((f"wfg{number}", 2) for number in range(1, 10)),
    *((f"dtlz{number}", 3) for number in range(1, 8)),
    *((f"wfg{number}", 3) for number in range(1, 10)),
]
EVALUATIONS = 100
SURVEY, MARGIN = 1000, 0.1
RIVALS = {
    "tpe": optuna.samplers.TPESampler,
    "nsga2": optuna.samplers.NSGAIISampler,
    "nsga2-10": lambda seed: optuna.samplers.NSGAIISampler(population_size=10, seed=seed),
    "random": optuna.samplers.RandomSampler,
}


@dataclass(frozen=True)
class Problem:
    name: str
    objectives: int
    dimension: int

    @cached_property
    def function(self) -> Any:
        from pymoo.problems import get_problem

        options = {} if self.name.startswith("zdt") else {"n_obj": self.objectives}
        return get_problem(self.name, n_var=self.dimension, **options)

    @cached_property
    def reference(self) -> np.ndarray:
        """Just beyond the front of a random survey, so that it depends on no contender."""
        shape = SURVEY, self.dimension
        survey = np.random.default_rng(0).uniform(self.function.xl, self.function.xu, shape)
        losses = self.function.evaluate(survey)
        front = losses[~dominates(losses[:, None], losses).any(axis=0)]
        return front.max(axis=0) + MARGIN * np.ptp(losses, axis=0)


def hypervolume(name: str, problem: Problem, seed: int) -> float:
    from pymoo.indicators.hv import HV

    function = problem.function
    bounds = enumerate(zip(function.xl, function.xu, strict=True))
    space = {f"x{axis}": FloatDistribution(*ends) for axis, ends in bounds}
    if name in RIVALS:
        sampler = RIVALS[name](seed=seed)
    else:
        sampler = make_sampler(name, seed=seed, n_trials=EVALUATIONS)
    study = optuna.create_study(directions=["minimize"] * problem.objectives, sampler=sampler)
    losses = []
    for _ in range(EVALUATIONS):
        trial = study.ask(space)
        losses.append(function.evaluate(np.array(list(trial.params.values()))))
        study.tell(trial, losses[-1].tolist())
    return float(HV(ref_point=problem.reference)(np.array(losses)))


def main() -> None:
    every = ["guided-sao", *PLAIN, *RIVALS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samplers", nargs="+", choices=every, default=every)
    parser.add_argument("--dimension", type=int, default=6)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("runs/samplers"))
    given = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    cache, problems = Cache(given.out), [Problem(*each, given.dimension) for each in SUITE]

    def median(name: str, index: int, p: Problem) -> float:
        key = f"{name}-{p.name}-{p.objectives}-{p.dimension}"
        seeds = range(100 * index, 100 * index + given.seeds)
        return np.median([cache.value(f"{key}-{s}", hypervolume, name, p, s) for s in seeds])

    with threadpool_limits(1):
        found = {n: np.array([median(n, *p) for p in enumerate(problems)]) for n in given.samplers}
    rivals = [name for name in RIVALS if name in found]
    for count in (2, 3):
        chosen = [problem.objectives == count for problem in problems]
        volumes = {name: found[name][chosen] for name in found}
        ranks = rankdata([-each for each in volumes.values()], axis=0).mean(axis=1)
        rows = [
            [name, f"{rank:.2f}"]
            + ["" if r == name else str(np.sum(volumes[name] > volumes[r])) for r in rivals]
            for rank, name in sorted(zip(ranks, volumes, strict=True))
        ]
        header = ["Sampler", "Mean rank", *(f"Beats {rival}" for rival in rivals)]
        table(f"{count} objectives ({sum(chosen)} problems)", header, rows)


if __name__ == "__main__":
    main()
