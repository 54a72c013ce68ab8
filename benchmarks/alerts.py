"""Band coverage, false alerts, and the smallest step and drift that `check` detects.

python benchmarks/alerts.py [--dams 30]      simulated dams; those already in --out are reused
python benchmarks/alerts.py --study STUDY.toml [--drift 3]      a real record's test period
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import optuna
import pandas as pd

from objectives.factors import YEAR
from objectives.forecaster import Forecaster
from objectives.monitoring import Check
from objectives.monitoring.alerts import ALERT, judge
from objectives.objective import DamObjective
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task
from optsvc.sampling import DEFAULT_SAMPLER, make_sampler
from optsvc.study_file import read_study_file

SIMULATED = [(interval, "hstt", True, 20) for interval in (1, 7, 30)]
SIMULATED += [(7, "hstt", False, 20), (7, "kalman", True, 3)]
"""Days between readings, model, history, and trials."""
REAL = [("hstt", False, 40), ("hstt", True, 40), ("kalman", True, 20)]
REAL += [(untuned, True, 1) for untuned in ("persistence", "svr", "gru")]
"""Model, history, and trials."""
SIZES = np.arange(0.05, 6, 0.05)
STEP_DAYS = 120


def tuned(task: Task, model: str, trials: int, seed: int = 0) -> Forecaster:
    objective = DamObjective(task, model)
    sampler = make_sampler(
        DEFAULT_SAMPLER, seed=seed, n_trials=trials, search_space=objective.space
    )
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.enqueue_trial(objective.default_params)
    study.optimize(objective, trials)
    return Forecaster.fit(model, study.best_params, task, seed)


def coverage(readings: pd.DataFrame) -> float:
    return readings["measured"].between(readings["lower"], readings["upper"]).mean()


def smallest_detected(readings: pd.DataFrame, shape: np.ndarray, window: np.ndarray) -> float:
    """The size, in half-widths, from which `shape` raises an alert in the window with either sign.

    Predictions do not depend on readings, so only the rules need to run again. NaN if the
    untouched readings are in alert there, since an alert would then prove nothing.
    """
    if not window.any() or readings["status"][window].eq(ALERT).any():
        return np.nan
    days = (readings["date"] - readings["date"].iloc[0]).dt.days.to_numpy()
    deviations = readings.eval("(measured - predicted) / (upper - predicted)").to_numpy()
    unprecedented = readings["status"].eq("unprecedented").to_numpy()
    for size in SIZES:
        changed = (judge(days, deviations + sign * size * shape, unprecedented) for sign in (1, -1))
        if all((status[window] == ALERT).any() for status, _ in changed):
            return size
    return np.inf


def simulated_points(seed: int, interval: int, name: str, history: bool, trials: int) -> list[dict]:
    record = simulate_dam(seed, years=10, points=3, thermometers=6, reading_interval=interval)
    task = Task(record, TaskSettings(history=history))
    model = tuned(task, name, trials, seed)
    forecasts = model.forecast(record, task.test).dropna()
    blind = model.forecast(record.hide_readings_from(task.test.start), task.test[:365])
    blind["measured"] = record.readings[task.test[:365]].ravel()
    rows = []
    for point, readings in Check(model, record, task.test).readings.groupby("point"):
        days = (readings["date"] - record.dates[task.test.start]).dt.days.to_numpy()
        alert = readings["status"].eq(ALERT)
        stepped = days >= 365
        rows.append(
            {
                "model": name,
                "history": history,
                "interval": interval,
                "dam": seed,
                "forecast_coverage": coverage(forecasts[forecasts["point"] == point]),
                "year_ahead_coverage": coverage(blind[blind["point"] == point].dropna()),
                "check_coverage": coverage(readings),
                "half_width": readings.eval("upper - predicted").mean()
                / np.ptp(readings["measured"]),
                "in_alert": alert.mean(),
                "alerts_a_year": (alert & ~alert.shift(fill_value=False)).sum()
                / (len(task.test) / YEAR),
                "never_in_alert": not alert.any(),
                "step": smallest_detected(readings, stepped, stepped & (days < 365 + STEP_DAYS)),
                "drift": smallest_detected(readings, days / YEAR, days >= 0),
            }
        )
    return rows


def on_simulated_dams(dams: int, out: Path) -> pd.DataFrame:
    paths = [out / f"dam-{seed}.csv" for seed in range(dams)]
    for seed, path in enumerate(paths):
        if not path.exists():
            rows = [row for case in SIMULATED for row in simulated_points(seed, *case)]
            pd.DataFrame(rows).to_csv(path, index=False)
    points = pd.concat(map(pd.read_csv, paths))
    groups = points.drop(columns="dam").groupby(["model", "history", "interval"])
    summary = groups.mean().drop(columns=["step", "drift"])
    summary["check_coverage_10%"] = groups["check_coverage"].quantile(0.1)
    for change, share in product(("step", "drift"), (0.5, 0.9)):
        summary[f"{change}_{share:.0%}"] = groups[change].quantile(share, interpolation="higher")
    return summary


def on_a_study(path: Path, drift: float, seed: int) -> pd.DataFrame:
    file, rows = read_study_file(path), []
    record = file.record
    for name, history, trials in REAL:
        task = Task(record, file.task.model_copy(update={"history": history}))
        model = tuned(task, name, trials, seed)
        years = np.maximum(np.arange(len(record)) - task.test.start, 0)[:, None] / YEAR
        forecasts = model.forecast(record, task.test).dropna()
        for point in record.roles.points:
            row = {"model": name, "history": history, "point": point}
            row["coverage_of_all_points"] = coverage(forecasts)
            row["coverage"] = coverage(forecasts[forecasts["point"] == point])
            for rate in (0, drift, -drift) if model.load_bands else ():
                drifted = replace(record, readings=record.readings + rate * years)
                readings = Check(model, drifted, task.test).readings.query("point == @point")
                row["half_width"] = readings.eval("upper - predicted").mean()
                row[f"in_alert_{rate:+g}"] = readings["status"].eq(ALERT).mean()
            rows.append(row)
    return pd.DataFrame(rows).set_index(["model", "history", "point"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--dams", type=int, default=30)
    parser.add_argument("--study", type=Path)
    parser.add_argument("--drift", type=float, default=3.0, help="in the record's unit a year")
    parser.add_argument("--seed", type=int, default=0, help="of the searches on --study")
    parser.add_argument("--out", type=Path, default=Path("runs/alerts"))
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    arguments.out.mkdir(parents=True, exist_ok=True)
    if arguments.study:
        name, summary = "study", on_a_study(arguments.study, arguments.drift, arguments.seed)
    else:
        name, summary = "simulated", on_simulated_dams(arguments.dams, arguments.out)
    summary.to_csv(arguments.out / f"{name}.csv")
    print(summary.round(3).to_string())


if __name__ == "__main__":
    main()
