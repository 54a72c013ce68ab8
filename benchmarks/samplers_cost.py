"""What ask + tell costs on SQLite once a study holds many trials. Prints a Markdown table.

python -m benchmarks.samplers_cost [--trials 5000]
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import optuna

from benchmarks.bbob import Problem
from benchmarks.cache import Cache
from optsvc.config.sampling import make_sampler

NAMES = ("random", "tpe", "sao", "gwo", "ga", "pso", "guided-sao")
PROBLEM = Problem(function=15, instance=11)


def step(study: optuna.Study) -> tuple[float, float]:
    """The CPU and wall seconds of one trial."""
    cpu, wall = time.process_time(), time.perf_counter()
    trial = study.ask(PROBLEM.space)
    study.tell(trial, PROBLEM.regret(list(trial.params.values())))
    return time.process_time() - cpu, time.perf_counter() - wall


def fill(path: Path, trials: int) -> None:
    """PSO stores the most on each trial, so every sampler starts from a copy of its study."""
    study = optuna.create_study(sampler=make_sampler("pso", seed=0, n_trials=10 * trials))
    for _ in range(trials):
        step(study)
    optuna.create_study(storage=f"sqlite:///{path}", study_name="cost").add_trials(study.trials)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5000)
    parser.add_argument("--repeats", type=int, default=40)
    parser.add_argument("--out", type=Path, default=Path("runs/samplers"))
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    trials = arguments.trials
    filled = Cache(arguments.out).file(f"cost-{trials}.db", lambda path: fill(path, trials))

    with tempfile.TemporaryDirectory(dir=arguments.out) as folder:
        studies = []
        for name in NAMES:
            path = shutil.copy(filled, Path(folder) / f"{name}.db")
            own = {"random": optuna.samplers.RandomSampler, "tpe": optuna.samplers.TPESampler}
            sampler = own[name](seed=0) if name in own else make_sampler(name, seed=0)
            studies.append(
                optuna.load_study(study_name="cost", storage=f"sqlite:///{path}", sampler=sampler)
            )
            step(studies[-1])  # the first trial of a process loads the whole study
        # Taking turns spreads the machine's noise evenly over the samplers.
        times = np.median([[step(s) for s in studies] for _ in range(arguments.repeats)], axis=0)

    print("| Sampler | CPU ms | CPU ÷ random | Wall ÷ random | CPU ÷ TPE |\n|---|---|---|---|---|")
    for name, (cpu, wall) in zip(NAMES, times, strict=True):
        ratios = cpu / times[0, 0], wall / times[0, 1], cpu / times[1, 0]
        print(f"| {name} | {1000 * cpu:.0f} | " + " | ".join(f"{r:.2f}" for r in ratios) + " |")


if __name__ == "__main__":
    main()
