"""How well the samplers search, on the 24 BBOB functions. Prints Markdown tables.

python -m benchmarks.samplers_bbob [--parts plain guided ...]      a stopped run resumes

Instances 1 to 5 are for development; the figures come from instances 11 and up.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import optuna
from scipy.stats import rankdata, wilcoxon

from benchmarks.bbob import Problem, search
from benchmarks.cache import Cache
from optsvc.config.sampling import make_sampler
from samplers.core.schedule import default_size

PLAIN = ("sao", "gwo", "ga", "pso")
FIELD = ("guided-sao", *PLAIN, "tpe", "random")
OPTUNA = {
    "random": optuna.samplers.RandomSampler,
    "tpe": optuna.samplers.TPESampler,
    "cma-es": optuna.samplers.CmaEsSampler,
    "gp": optuna.samplers.GPSampler,
}
# BBOB counts a problem as solved at this regret, so two runs below it tie.
SOLVED = 1e-8
# These add no penalty outside [-5, 5], so moving the optimum changes nothing else.
MOVABLE = (1, 2, 3, 6, 8, 10, 11, 12, 13, 14, 15)
ALL = range(1, 25)
FIRST_INSTANCE = 11


def run_mealpy(name: str, problem: Problem, evaluations: int) -> float:
    from mealpy import GA, GWO, PSO, FloatVar

    size, regrets = default_size(evaluations), []

    def objective(point: np.ndarray) -> float:
        regrets.append(problem.regret(list(point)))
        return regrets[-1]

    algorithm = {"gwo": GWO.OriginalGWO, "ga": GA.BaseGA, "pso": PSO.OriginalPSO}[name]
    bounds = FloatVar(lb=[-5] * problem.dimension, ub=[5] * problem.dimension)
    algorithm(epoch=evaluations // size, pop_size=size).solve(
        {"obj_func": objective, "bounds": bounds, "minmax": "min", "log_to": None},
        seed=problem.seed,
    )
    return min(regrets[: evaluations + 1])  # its first call only probes the objective


def run(name: str, problem: Problem, evaluations: int, in_flight: int) -> float:
    if name.startswith("mealpy-"):
        return run_mealpy(name.removeprefix("mealpy-"), problem, evaluations)
    if name in OPTUNA:
        return search(OPTUNA[name](seed=problem.seed), problem, evaluations, in_flight)
    sampler = make_sampler(
        name.removesuffix("-dual"),
        seed=problem.seed,
        n_trials=evaluations,
        search_space=problem.space,
        options={"dual_population": True} if name.endswith("-dual") else {},
    )
    return search(sampler, problem, evaluations, in_flight)


@dataclass(frozen=True)
class Runs:
    cache: Cache
    functions: int
    """Only the first so many of a part's functions are run."""

    def problems(self, instances: int, functions: Sequence[int] = ALL, **kind) -> list[Problem]:
        chosen = functions[: self.functions]
        return [Problem(f, FIRST_INSTANCE + i, **kind) for i in range(instances) for f in chosen]

    def regrets(
        self, name: str, cases: list[Problem], evaluations: int = 100, in_flight: int = 1
    ) -> np.ndarray:
        def regret(p: Problem) -> float:
            key = (name, p.variant, p.dimension, p.function, p.instance, evaluations, in_flight)
            return self.cache.value("-".join(map(str, key)), run, name, p, evaluations, in_flight)

        return np.maximum([regret(problem) for problem in cases], SOLVED)


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)


def wins(ours: np.ndarray, theirs: np.ndarray) -> str:
    """A tie is not a win."""
    return "" if ours is theirs else f"{np.mean(ours < theirs):.0%}"


def ranking(
    runs: Runs, title: str, names: Sequence[str], cases: list[Problem], **budget: int
) -> None:
    found = {name: runs.regrets(name, cases, **budget) for name in names}
    ranks = dict(zip(names, rankdata(list(found.values()), axis=0).mean(axis=1), strict=True))
    rivals = [name for name in OPTUNA if name in found]
    rows = [
        [name, f"{ranks[name]:.2f}", *(wins(found[name], found[rival]) for rival in rivals)]
        for name in sorted(names, key=ranks.__getitem__)
    ]
    header = ["Sampler", "Mean rank", *(f"Beats {rival}" for rival in rivals)]
    table(f"{title} ({len(cases)} problems)", header, rows)


def plain(runs: Runs) -> None:
    cases = runs.problems(3)
    chance = runs.regrets("random", cases)  # the same however many trials are in flight
    rows = [
        [name, *(wins(runs.regrets(name, cases, in_flight=n), chance) for n in (1, 8))]
        for name in PLAIN
    ]
    table(f"Beats random ({len(cases)} problems)", ["Sampler", "1 in flight", "8 in flight"], rows)


def mealpy(runs: Runs) -> None:
    cases, rows = runs.problems(1), []
    for name in PLAIN[1:]:
        ours, theirs = (runs.regrets(n, cases, 1000) for n in (name, f"mealpy-{name}"))
        ratios = np.log(ours / theirs)
        counts = [str(np.sum(np.sign(ratios) == sign)) for sign in (-1, 0, 1)]
        p_value = wilcoxon(ratios).pvalue
        rows.append([name, *counts, f"{np.exp(np.median(ratios)):.2f}", f"{p_value:.2g}"])
    header = ["Sampler", "Better", "Tied", "Worse", "Median regret ratio", "Wilcoxon p"]
    table(f"Against mealpy ({len(cases)} problems)", header, rows)


def guided(runs: Runs) -> None:
    ranking(runs, "Guided SAO", ["guided-sao", "tpe", "cma-es"], runs.problems(2))
    ranking(runs, "Without a surrogate", [*PLAIN, "tpe", "random"], runs.problems(1))


def overall(runs: Runs) -> None:
    duals = [f"{name}-dual" for name in PLAIN[1:]]
    ranking(runs, "6-D", [*FIELD, *duals, "cma-es"], runs.problems(3))


def mixed(runs: Runs) -> None:
    ranking(runs, "Mixed", FIELD, runs.problems(1, variant="mixed"))


def noisy(runs: Runs) -> None:
    ranking(runs, "Noisy and pruned", FIELD, runs.problems(1, variant="noisy"), evaluations=40)


def wide(runs: Runs) -> None:
    ranking(runs, "20-D", FIELD, runs.problems(1, range(1, 25, 2), dimension=20))


def centre(runs: Runs) -> None:
    rows = []
    for name in FIELD:
        near, far = (
            runs.regrets(name, runs.problems(1, MOVABLE, variant=variant))
            for variant in ("centred", "off-centre")
        )
        chance = runs.regrets("random", runs.problems(1, MOVABLE, variant="off-centre"))
        beats = "" if name == "random" else wins(far, chance)
        rows.append([name, f"{np.median(far / near):.1f}", beats])
    header = ["Sampler", "Median regret, off-centre ÷ centred", "Beats random off-centre"]
    table(f"Optimum moved ({len(chance)} problems)", header, rows)


def main() -> None:
    every = (plain, mealpy, guided, mixed, wide, centre, overall, noisy)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--functions", type=int, default=len(ALL), help="run only so many")
    parser.add_argument("--out", type=Path, default=Path("runs/samplers"))
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    runs = Runs(Cache(arguments.out), arguments.functions)
    for name in arguments.parts:
        parts[name](runs)


if __name__ == "__main__":
    main()
