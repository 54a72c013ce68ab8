"""Test MAE of the default search on real records, beside untuned models.

    python -m benchmarks.real_studies $DATA/*.toml [--earlier 1] [--seeds 3] [--trials 40]

With `--earlier N` every date moves back by N test periods, so the real test period is not seen.
The reference is release 0.1.0's untuned `kalman`, which is today's without screening.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cache import Cache
from benchmarks.watching import coverage
from objectives.task import Task
from objectives.tuning.outcome import Outcome
from optsvc.config.study_file import read_study

TUNE = "import json, sys, optsvc; optsvc.tune(**json.loads(sys.argv[1]))"
EARLIER_TEST_SHARE, EARLIER_VALIDATION_SHARE = 0.22, 0.2
"""Of the readings that are left."""


def task_of(path: Path, earlier: int = 0, history: bool = True) -> Task:
    file = read_study(path)
    task = Task(file.record, file.task.model_copy(update={"history": history}))
    for _ in range(earlier):
        before = range(task.train.start, task.test.start)
        test = int(len(before) * (1 - EARLIER_TEST_SHARE))
        validation = test - int(len(before) * EARLIER_VALIDATION_SHARE)
        rows = {"validation_from": validation, "test_from": test, "test_until": -1}
        dates = {key: task.record.dates[before[row]].date() for key, row in rows.items()}
        task = Task(task.record, task.settings.model_copy(update=dates))
    return task


def geometric_mean(values) -> float:
    return float(np.exp(np.nanmean(np.log(np.array(values, float)))))


def untuned(task: Task, model: str, screen: bool) -> float:
    task = Task(task.record, task.settings.model_copy(update={"screen": screen}))
    return geometric_mean(Outcome.of(task, model, {}, 0, np.nan, "").scores.per_point["mae"])


def searched(path: Path, task: Task, search: dict) -> dict:
    """In a process of its own, so that the time is what a user waits."""
    study = tomllib.loads(path.read_text(encoding="utf-8"))
    study["data"]["files"] = [str(path.resolve().parent / file) for file in study["data"]["files"]]
    study["task"] = task.settings.model_dump(mode="json", exclude_none=True)
    with tempfile.TemporaryDirectory() as folder:
        given = json.dumps({"study": study, "out": "out", "storage": "studies.db", **search})
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", TUNE, given], cwd=folder, check=True)
        seconds = time.perf_counter() - started
        points = json.loads(Path(folder, "out/result.json").read_bytes())["points"]
        held = coverage(pd.read_csv(Path(folder, "out/predictions.csv")))
    mae = geometric_mean([point["mae"] for point in points.values()])
    return {"search": mae, "in bands": held, "seconds": seconds}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=Path, nargs="+")
    parser.add_argument("--earlier", type=int, default=0)
    parser.add_argument("--loads-only", action="store_true", help="set history = false")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--sampler", default="guided-sao")
    parser.add_argument("--untuned", nargs="*", default=["dlm"], help="further models")
    parser.add_argument("--out", type=Path, default=Path("runs/real-studies"))
    arguments = parser.parse_args()
    rows = {}
    for path in arguments.studies:
        task = task_of(path, arguments.earlier, not arguments.loads_only)
        cache = Cache(arguments.out, task.record.digest, task.settings)
        row = {
            "last reading": cache.value("persistence", untuned, task, "persistence", False),
            "kalman 0.1.0": cache.value("reference", untuned, task, "kalman", False),
        }
        row |= {name: cache.value(name, untuned, task, name, True) for name in arguments.untuned}
        runs = []
        for seed in range(arguments.seeds):
            search = {"sampler": arguments.sampler, "trials": arguments.trials, "seed": seed}
            runs.append(
                cache.value("-".join(map(str, search.values())), searched, path, task, search)
            )
            print(path.stem, seed, runs[-1], flush=True)
        rows[path.stem] = row | pd.DataFrame(runs).median().to_dict()
    table = pd.DataFrame.from_dict(rows, orient="index")
    print("\nTest MAE, as a geometric mean over the points. Searches are medians over the seeds.")
    print(table.to_string(float_format="{:.4g}".format))
    errors = table.drop(columns=["in bands", "seconds"], errors="ignore")
    ratios = errors.div(errors.pop("kalman 0.1.0"), axis=0)
    ratios.loc["geometric mean"] = ratios.apply(geometric_mean)
    print("\nOver 0.1.0's untuned kalman")
    print(ratios.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
