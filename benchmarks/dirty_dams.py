"""What `check` sees on simulated dams with dirty histories, beside a CUSUM on HST residuals.

python -m benchmarks.dirty_dams [--dams 100]      a stopped run resumes
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cache import Cache
from benchmarks.watching import Watch, count_spells, tuned
from objectives.forecasting.forecaster import Forecaster
from objectives.record import YEAR, Record
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task

MOVEMENTS = {"jump": (20, 1), "step": (10, 3)}
"""Size in σ, and the readings within which it must alert."""
ONSETS = (60, 240, 420, 600)
"""Days into the test period. Each is tried with both signs."""
ALLOWANCES = tuple(np.arange(0.25, 6.1, 0.25))
LIMITS = np.geomspace(0.05, 200, 60)
"""The CUSUM's k and h, in standard deviations of the fitted residuals."""


def dirty_dam(seed: int, interval: int = 7) -> tuple[Record, np.ndarray, pd.DataFrame]:
    """The record, each point's σ, and the faults in its first 80%. Creep goes on to the end.

    A point has up to three spikes of 8 to 80σ and two steps of 8 to 60σ. Two in five creep by 2 to
    10σ a year.
    """
    shape = {"years": 10, "points": 3, "thermometers": 6, "reading_interval": interval}
    record = simulate_dam(seed, **shape)
    sigma = np.nanstd(record.readings - simulate_dam(seed, **shape, noise=0).readings, axis=0)
    rng, rows = np.random.default_rng([seed, 1]), np.arange(len(record))
    readings, faults = record.readings.copy(), []
    for point, name in enumerate(record.roles.points):
        read = np.flatnonzero(~np.isnan(readings[: int(0.78 * len(rows)), point]))
        counts = {"spike": rng.integers(4), "step": rng.integers(3), "creep": rng.random() < 0.4}
        for kind, count in counts.items():
            for row in rng.choice(read[5:], int(count), replace=False):
                low, high = {"spike": (8, 80), "step": (8, 60), "creep": (2, 10)}[kind]
                size = rng.choice([-1, 1]) * np.exp(rng.uniform(*np.log([low, high])))
                since = np.maximum(rows - row, 0) / YEAR
                course = {"spike": rows == row, "step": rows >= row, "creep": since}[kind]
                readings[:, point] += size * sigma[point] * course
                faults.append((name, kind, row, size))
    table = pd.DataFrame(faults, columns=["point", "kind", "row", "size"])
    return replace(record, readings=readings.round(2)), sigma, table


def cusum(residuals: np.ndarray) -> np.ndarray:
    """[allowance, limit, reading]: the alerts of a two-sided CUSUM that restarts after each."""
    sums = np.zeros((2, len(ALLOWANCES), len(LIMITS)))
    alerts = np.zeros((*sums.shape[1:], len(residuals)), bool)
    for index, residual in enumerate(residuals):
        rises = np.array([residual, -residual])[:, None, None] - np.array(ALLOWANCES)[:, None]
        sums = np.maximum(sums + rises, 0)
        alerts[..., index] = (sums > LIMITS).any(axis=0)
        sums *= ~alerts[..., index]
    return alerts


def counts_of(seed: int, model_name: str, trials: int) -> dict[str, np.ndarray]:
    """Counts that add up over dams. A CUSUM's are [allowance, limit]."""
    record, sigma, faults = dirty_dam(seed)
    task = Task(record, TaskSettings())
    model = tuned(task, model_name, trials, seed)
    watch, days = Watch(model, task.test), np.arange(len(task.test))[:, None]
    counts: dict[str, np.ndarray] = {}

    def add(name: str, value: object) -> None:
        counts[name] = counts.get(name, 0) + np.asarray(value, float)

    detectors = {
        "check": lambda moved: [
            *(a[r] for a, r in zip(watch.alerts(moved).T, watch.read.T, strict=True))
        ]
    }
    for name, screen in ("CUSUM", False), ("CUSUM, screened history", True):
        detectors[name] = _cusum_of(Task(record, TaskSettings(screen=screen, history=False)))
    for name, detect in detectors.items():
        false = detect(np.zeros(watch.read.shape))
        for alerts in false:
            add(f"{name}/spells", count_spells(alerts))
            add(f"{name}/in alert", alerts.sum(axis=-1))
        for (kind, (size, within)), onset, sign in product(MOVEMENTS.items(), ONSETS, (1, -1)):
            window = watch.window(onset, within)
            for point, alerts in enumerate(detect(sign * size * sigma * (days >= onset))):
                own = window[watch.read[:, point], point]
                provable = own.any() & ~false[point][..., own].any(axis=-1)
                add(f"{name}/{kind} tried", provable)
                add(f"{name}/{kind} seen", provable & alerts[..., own].any(axis=-1))
    add("years", len(sigma) * len(days) / YEAR)
    add("readings", watch.read.sum())

    found = [(f.point, f.kind, record.row(f.first), record.row(f.last)) for f in model.faults]
    for point, kind, row, _ in faults.itertuples(index=False):
        kinds, slack = {
            "spike": (("spike", "excursion"), 0),
            "step": (("step", "excursion"), 14),
            "creep": (("creep",), len(record)),
        }[kind]
        add(f"{kind}s", 1)
        add(
            f"{kind}s named",
            any(
                p == point and k in kinds and a - slack <= row <= b + slack for p, k, a, b in found
            ),
        )
    return counts | {
        "bands": watch.bands.from_loads() / sigma,
        "jump bands": watch.bands.from_recent / sigma,
    }


def _cusum_of(task: Task):
    model = Forecaster.fit("hst", {}, task, seed=0)
    table = model.forecast(task.record, range(task.test.stop))
    residuals = (table["measured"] - table["predicted"]).to_numpy().reshape(task.test.stop, -1)
    fitted = (
        model.bands.scale[0]
        if task.settings.screen
        else np.nanstd(residuals[: task.test.start], axis=0)
    )
    return lambda moved: [
        cusum(column[~np.isnan(column)]) for column in ((residuals[task.test] + moved) / fitted).T
    ]


def summarise(dams: list[dict[str, np.ndarray]]) -> None:
    total = {key: sum(dam.get(key, 0) for dam in dams) for key in set().union(*dams)}
    rows = {}
    for name in ("check", "CUSUM", "CUSUM, screened history"):
        figures = {
            "false alerts a year": total[f"{name}/spells"] / total["years"],
            "readings in alert": total[f"{name}/in alert"] / total["readings"],
        } | {
            kind: total[f"{name}/{kind} seen"] / np.maximum(total[f"{name}/{kind} tried"], 1)
            for kind in MOVEMENTS
        }
        if name != "check":
            # Tuned on these very dams, which favours it. An alert that never ends is one spell.
            fair = figures["false alerts a year"] <= rows["check"]["false alerts a year"]
            fair &= figures["readings in alert"] <= rows["check"]["readings in alert"]
            best = np.unravel_index(
                np.argmax(fair * (figures["jump"] + figures["step"])), fair.shape
            )
            figures = {key: value[best] for key, value in figures.items()}
            figures |= {"k": ALLOWANCES[best[0]], "h": LIMITS[best[1]]}
        rows[name] = figures
    print(pd.DataFrame(rows).T.astype(float).round(3).to_string())
    print(f"{total['years']:.0f} point-years; {total['check/jump tried']:.0f} jumps tried")
    for kind in ("spikes", "steps", "creeps"):
        print(f"{kind} named: {total[f'{kind} named']:.0f} of {total[kind]:.0f}")
    for bands in ("bands", "jump bands"):
        quantiles = np.quantile([dam[bands] for dam in dams], [0.5, 0.9, 0.99]).round(1)
        print(f"{bands} in σ at 50%, 90% and 99% of points: {quantiles}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dams", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="seed of the first dam")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--trials", type=int, default=4)
    parser.add_argument("--out", type=Path, default=Path("runs/dirty-dams"))
    arguments = parser.parse_args()
    cache, dams = Cache(arguments.out), []
    for seed in range(arguments.first, arguments.first + arguments.dams):
        key = f"{arguments.model}-{arguments.trials}-{seed}"
        dams.append(cache.value(key, counts_of, seed, arguments.model, arguments.trials))
    summarise(dams)


if __name__ == "__main__":
    main()
