"""Paper 2's Tables 3 and 4: SAGRU, GRU and LSTM, with and without decomposition.

    python -m benchmarks.vmd_table icold2022.toml

Nothing is tuned. Each default configuration is fitted on all that precedes the test period, and
scored on that period. Times are CPU seconds. A run that is stopped resumes.
"""

import argparse
import time
from pathlib import Path

import pandas as pd

from benchmarks.cache import Cache
from objectives.models import model_class
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task
from optsvc.config.study_file import read_study

METHODS = {
    "last reading": ("persistence", {}),
    "SAGRU": ("sagru", {}),
    "GRU": ("gru", {}),
    "LSTM": ("lstm", {}),
    "VMD + SAGRU": ("vmd-sagru", {}),
    "VMD + GRU": ("vmd-sagru", {"network": "gru"}),
    "VMD + LSTM": ("vmd-sagru", {"network": "lstm"}),
    "VMD + SAGRU, each mode's own loss": ("vmd-sagru", {"mode_weight": 1.0}),
}


def measure(task, method, seed):
    name, params = METHODS[method]
    model = model_class(name)(params, task.setup(seed))
    started = time.process_time()
    if name == "vmd-sagru":
        model.prepare(task.tuning_record)
    prepared = time.process_time()
    model.fit(task.tuning_record)
    fitted = time.process_time()
    scores = task.score(task.test, model.forecast(task.record, task.test))
    return {
        "r2": scores.pooled_r2,
        **scores.per_point[["mse", "mae", "rmse"]].mean(),
        "decompose": prepared - started,
        "train": fitted - prepared,
        "predict": time.process_time() - fitted,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--out", type=Path, default=Path("runs/vmd-table"))
    args = parser.parse_args()
    study = read_study(args.study)
    tasks = {
        study.name: Task(study.record, study.task),
        "simulated": Task(simulate_dam(), TaskSettings()),
    }
    cache = Cache(args.out, study.record.digest, study.task)
    rows = [
        {"data": data, "method": method}
        | cache.value(f"{place}-{method}-{seed}", measure, task, method, seed)
        for seed in range(args.seeds)
        for place, (data, task) in enumerate(tasks.items())
        for method in args.methods
    ]
    groups = pd.DataFrame(rows).groupby(["data", "method"], sort=False)
    table = groups[["r2", "mse", "mae", "rmse", "train", "predict"]].mean()
    table["r2 low"], table["r2 high"] = groups["r2"].min(), groups["r2"].max()
    table["first decomposition"], table["seeds"] = groups["decompose"].max(), groups.size()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
