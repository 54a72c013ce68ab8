"""What the decomposition costs: VMD against vmdpy, and a vmd-sagru trial against a sagru trial.

    python -m benchmarks.vmd_speed icold2022.toml

Times are CPU seconds, and the two sides of a ratio take turns.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
from optuna.trial import FixedTrial
from vmdpy import VMD

from objectives.models.neural.decomposition.vmd import vmd
from objectives.objective import DamObjective
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task
from optsvc.config.study_file import read_study

MODES, ALPHA, LENGTH, WINDOWS = 5, 2212, 256, 128


def timed(call):
    started = time.process_time()
    result = call()
    return time.process_time() - started, result


def against_vmdpy():
    """Both make the same number of sweeps: as many as vmdpy takes to reach its usual tolerance."""
    rng, ours, theirs, worst = np.random.default_rng(0), [], [], 0.0
    for _ in range(10):
        windows = rng.normal(size=(WINDOWS, LENGTH)).cumsum(axis=1)
        windows -= windows.mean(axis=1, keepdims=True)
        seconds, (modes, _, centres) = timed(partial(VMD, windows[0], ALPHA, 0, MODES, 0, 0, 1e-6))
        theirs.append(seconds)
        seconds, found = timed(partial(vmd, windows, np.zeros(MODES), ALPHA, 0, len(centres) - 1))
        ours.append(seconds / WINDOWS)
        difference = found.parts[0, :-1] - modes[centres[-1].argsort()]
        worst = max(worst, np.abs(difference).max() / windows[0].std())
    print(
        f"VMD per window: {1e3 * np.mean(ours):.2f} ms, vmdpy {1e3 * np.mean(theirs):.1f} ms, "
        f"{sum(theirs) / sum(ours):.0f} times; largest difference {worst:.1e} deviations"
    )


def trial(task, model, **changes):
    objective = DamObjective(task, model, ranges=changes)
    return partial(objective, FixedTrial(objective.default_params))


def against_sagru(task, repeats):
    wide = {name: trial(task, "sagru").func.default_params[name] for name in ("units1", "units2")}
    trials = {
        "sagru": trial(task, "sagru"),
        "vmd-sagru": trial(task, "vmd-sagru"),
        "vmd-sagru with sagru's units": trial(task, "vmd-sagru", **wide),
    }
    trial(task, "sagru", epochs=1)()  # Imports are paid for here.
    cold, _ = timed(trial(task, "vmd-sagru", epochs=1))
    print(f"filling the cache, with one epoch: {cold:.1f} s")
    seconds = np.mean([[timed(run)[0] for run in trials.values()] for _ in range(repeats)], axis=0)
    for name, taken in zip(trials, seconds, strict=True):
        print(f"{name}: {taken:.1f} s, {taken / seconds[0]:.1f} times", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, nargs="?", help="without one, the simulated dam")
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()
    against_vmdpy()
    study = args.study and read_study(args.study)
    task = Task(study.record, study.task) if study else Task(simulate_dam(), TaskSettings())
    against_sagru(task, args.repeats)
