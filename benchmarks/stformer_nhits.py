"""The untuned stformer against neuralforecast's NHITS: test RMSE and CPU time, in one run.

    python -m benchmarks.stformer_nhits STUDY.toml [--seeds 3]

optsvc does not depend on neuralforecast: install it in an environment of its own. The study must
be read about daily. Both models are fitted on all before the test period, on one thread, and
forecast from the same origins. Times cover fit and forecast, and no import.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from objectives.features.factors import spread
from objectives.models import model_class
from objectives.task import Task
from objectives.threads import one_thread
from optsvc.config.study_file import read_study

NHITS_STEPS, NHITS_WINDOW = 500, 90
NHITS_BATCH = 128
"""Windows a step. The library's 1,024 cost many times as much, which would flatter our time."""


def ours(task: Task, seed: int, name: str, **params) -> np.ndarray:
    model = model_class(name)(params, Task(task.record, task.settings).setup(seed))
    model.fit(task.tuning_record)
    return model.forecast(task.record, task.test)


def nhits(task: Task, seed: int, steps: int = NHITS_STEPS) -> np.ndarray:
    """The loads are inputs known ahead. Gaps repeat the last reading, and are masked."""
    from neuralforecast import NeuralForecast
    from neuralforecast.models import NHITS

    record, horizon, fitted = task.record, task.settings.horizon, task.tuning_record
    loads = (record.loads - fitted.loads.mean(axis=0)) / spread(fitted.loads)
    mean, scale = np.nanmean(fitted.readings, axis=0), spread(fitted.readings)
    origins = task.test[::horizon]
    days = np.arange(task.train.start, origins[-1] + horizon)
    rows, names = np.minimum(days, len(record) - 1), [f"load{n}" for n in range(loads.shape[1])]
    table = pd.concat(
        pd.DataFrame(loads[rows], columns=names).assign(
            unique_id=point,
            ds=days,
            y=pd.Series(readings[rows]).ffill().fillna(0),
            available_mask=1.0 * ~np.isnan(readings[rows]),
        )
        for point, readings in enumerate(((record.readings - mean) / scale).T)
    )
    model = NHITS(
        horizon,
        NHITS_WINDOW,
        futr_exog_list=names,
        windows_batch_size=NHITS_BATCH,
        max_steps=steps,
        val_check_steps=steps,
        random_seed=seed,
        accelerator="cpu",
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    forecasts = NeuralForecast([model], freq=1).cross_validation(
        table, n_windows=len(origins), step_size=horizon
    )
    by_day = forecasts.pivot(index="ds", columns="unique_id", values="NHITS")
    return by_day.loc[task.test].to_numpy() * scale + mean


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    file = read_study(arguments.study)
    task = Task(file.record, file.task)
    methods = {
        "stformer": lambda seed: ours(task, seed, "stformer"),
        "NHITS": lambda seed: nhits(task, seed),
    }
    rows = []
    with one_thread():
        ours(task, 0, "stformer", epochs=1), nhits(task, 0, steps=1)  # They pay for late imports.
        for seed in range(arguments.seeds):
            for name, forecast in methods.items():
                started = time.process_time()
                errors = task.record.readings[task.test] - forecast(seed)
                seconds = time.process_time() - started
                rows.append((name, seed, np.sqrt(np.nanmean(errors**2)), seconds))
    table = pd.DataFrame(rows, columns=["model", "seed", "test RMSE", "CPU s"])
    medians = table.groupby("model")[["test RMSE", "CPU s"]].median()
    medians.loc["ratio"] = medians.loc["stformer"] / medians.loc["NHITS"]
    print(table.round(3).to_string(index=False), "Medians", medians.round(3), sep="\n")


if __name__ == "__main__":
    main()
