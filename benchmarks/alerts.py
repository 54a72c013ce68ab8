"""Band coverage, false alerts, and the smallest step and drift that `check` detects.

python -m benchmarks.alerts [--dams 30]      clean simulated dams; a stopped run resumes
python -m benchmarks.alerts --study STUDY.toml ... [--model auto --trials 40 --drift 3]

With `--earlier 1 2` the studies' dates move back by so many test periods, as in `real_studies`.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cache import Cache
from benchmarks.real_studies import task_of
from benchmarks.watching import Watch, count_spells, coverage, tuned
from objectives.record import YEAR
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task
from optsvc.config.study_file import read_study

SIMULATED = [(interval, "hstt", True, 20) for interval in (1, 7, 30)]
SIMULATED += [(7, "hstt", False, 20), (7, "kalman", True, 3)]
"""Days between readings, model, history, and trials."""
SIZES = np.geomspace(0.02, 10, 127)[:, None]
"""In half-widths of the band from the loads."""
STEP_READINGS = 3
STEP_SHARES = (0.1, 0.3, 0.5, 0.7)
"""When a step is put into a real test period."""


def smallest_step(watch: Watch, day: int) -> np.ndarray:
    shape = np.arange(len(watch.period)) >= day
    sizes = SIZES * watch.bands.from_loads()
    return watch.smallest_seen(shape, watch.window(day, STEP_READINGS), sizes)


def untouched(watch: Watch) -> pd.DataFrame:
    """By point."""
    alerts = [own[read] for own, read in zip(watch.false.T, watch.read.T, strict=True)]
    points = watch.record.roles.points
    return pd.DataFrame(
        {
            "check_coverage": [
                coverage(watch.untouched[watch.untouched["point"] == p]) for p in points
            ],
            "in_alert": [own.mean() for own in alerts],
            "alerts_a_year": [count_spells(own) * YEAR / len(watch.period) for own in alerts],
            "band": watch.bands.from_loads(),
            "jump_band": watch.bands.from_recent,
        },
        points,
    )


def simulated_points(
    seed: int, interval: int, name: str, history: bool, trials: int
) -> pd.DataFrame:
    record = simulate_dam(seed, years=10, points=3, thermometers=6, reading_interval=interval)
    task = Task(record, TaskSettings(history=history))
    model = tuned(task, name, trials, seed)
    blind = model.forecast(record.hide_readings_from(task.test.start), task.test[:365])
    blind["measured"] = record.readings[task.test[:365]].ravel()
    watch = Watch(model, task.test)
    years, band = np.arange(len(task.test)) / YEAR, watch.bands.from_loads()
    return untouched(watch).assign(
        model=name,
        history=history,
        interval=interval,
        forecast_coverage=model.forecast(record, task.test)
        .dropna()
        .groupby("point")
        .apply(coverage),
        year_ahead_coverage=blind.dropna().groupby("point").apply(coverage),
        step=smallest_step(watch, 365) / band,
        drift=watch.smallest_seen(years, watch.read, SIZES * band) / band,
    )


def on_simulated_dams(dams: int, out: Path) -> pd.DataFrame:
    cache = Cache(out)
    points = pd.concat(
        cache.value(f"dam-{seed}-case-{index}", simulated_points, seed, *case)
        for seed in range(dams)
        for index, case in enumerate(SIMULATED)
    )
    groups = points.drop(columns=["band", "jump_band"]).groupby(["model", "history", "interval"])
    summary = groups.mean().drop(columns=["step", "drift"])
    for change, share in product(("step", "drift"), (0.5, 0.9)):
        summary[f"{change}_{share:.0%}"] = groups[change].quantile(share, interpolation="higher")
    return summary


def real_points(task: Task, name: str, trials: int, seed: int, drift: float) -> pd.DataFrame:
    model = tuned(task, name, trials, seed)
    watch = Watch(model, task.test)
    steps = [smallest_step(watch, int(share * len(task.test))) for share in STEP_SHARES]
    faults = [fault.point for fault in model.faults or ()]
    points = untouched(watch).assign(
        readings=watch.read.sum(axis=0),
        step=pd.DataFrame(steps).median().to_numpy(),
        too_wide=watch.bands.too_wide,
        faults=[faults.count(point) for point in model.record.roles.points],
    )
    years = np.arange(len(task.test))[:, None] / YEAR
    for rate in (drift, -drift) if drift else ():
        points[f"in_alert_{rate:+g}"] = watch.alerts(rate * years).sum(axis=0) / points["readings"]
    # A point with periods of its own is fitted on the very readings that are checked here.
    return points.drop(index=list(model.own_periods))


def on_studies(arguments: argparse.Namespace) -> pd.DataFrame:
    options, folds = (arguments.model, arguments.trials, arguments.seed, arguments.drift), {}
    for path, earlier in product(arguments.study, arguments.earlier):
        task = task_of(path, earlier, read_study(path).task.history)
        cache = Cache(arguments.out, task.record.digest, task.settings, options)
        folds[path.stem, earlier] = cache.value("points", real_points, task, *options)
    return pd.concat(folds, names=["study", "earlier", "point"])


def by_study(points: pd.DataFrame) -> pd.DataFrame:
    """Shares of all its readings."""
    counts = points[["check_coverage", "in_alert"]].mul(points["readings"], axis=0)
    readings = points["readings"].groupby("study").sum()
    return counts.groupby("study").sum().div(readings, axis=0).assign(readings=readings)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--dams", type=int, default=30)
    parser.add_argument("--study", type=Path, nargs="+")
    parser.add_argument("--earlier", type=int, nargs="+", default=[0], help="for --study")
    parser.add_argument("--model", default="auto", help="for --study")
    parser.add_argument("--trials", type=int, default=40, help="for --study")
    parser.add_argument("--seed", type=int, default=0, help="for --study")
    parser.add_argument("--drift", type=float, default=0.0, help="in the record's unit a year")
    parser.add_argument("--out", type=Path, default=Path("runs/alerts"))
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    if arguments.study:
        name, summary = "studies", on_studies(arguments)
    else:
        name, summary = "simulated", on_simulated_dams(arguments.dams, arguments.out)
    summary.to_csv(arguments.out / f"{name}.csv")
    print(summary.round(3).to_string())
    if arguments.study:
        print(by_study(summary).round(3).to_string())


if __name__ == "__main__":
    main()
