"""Which way of choosing a model predicts the next period best?

    python -m benchmarks.choice icold2022.toml

One library of configurations is fitted on each task. Each rule picks from it with the validation
errors, and is scored on the period after. The study's own points are cut off before their test
period, so that nothing here is chosen by their test score.
"""

import argparse
import tomllib
from datetime import date
from itertools import islice
from pathlib import Path

import numpy as np
import optuna
import pandas as pd

from benchmarks.cache import Cache
from objectives.model import Setup
from objectives.models import model_class
from objectives.models.blend import choose_weights
from objectives.reading import DataSettings, read_record
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task

LIBRARY = {"hst": 4, "htt": 4, "hstt": 8, "kalman": 8, "svr": 8, "rf": 1, "catboost": 1, "lstm": 1}
OTHER_INSTRUMENTS = ["C4_C5", "PZCB2", "PZCB3", "Seepage"]
HORIZON = 30


def tasks(study_path):
    data = tomllib.loads(study_path.read_text(encoding="utf-8"))["data"]
    records = {
        "pendulums": read_record(DataSettings(**data), study_path.parent)[0],
        "others": read_record(
            DataSettings(**data | {"points": OTHER_INSTRUMENTS}), study_path.parent
        )[0],
    }
    splits = [
        ("pendulums", date(2004, 7, 1), date(2006, 7, 1), date(2008, 6, 30)),
        ("pendulums", date(2006, 7, 1), date(2008, 7, 1), date(2010, 6, 30)),
        ("others", date(2005, 7, 1), date(2008, 1, 1), date(2010, 6, 30)),
        ("others", date(2008, 1, 1), date(2010, 7, 1), None),
    ]
    for name, validation, test, end in splits:
        settings = TaskSettings(validation_from=validation, test_from=test, test_until=end)
        yield f"{name}-{test}", Task(records[name], settings)
    for name, options in {
        "simulated-weekly": {"seed": 11, "reading_interval": 7, "thermometers": 2},
        "simulated-monthly": {"seed": 12, "reading_interval": 30, "thermometers": 1, "years": 12},
    }.items():
        yield name, Task(simulate_dam(**options), TaskSettings())


def configurations():
    for family, count in LIBRARY.items():
        kind = model_class(family)
        study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
        yield family, kind, {}
        for _ in range(count - 1):
            yield family, kind, study.ask(kind.spaces["default"]).params
    yield "residual", model_class("lstm"), {"regression": True}


def library_errors(task):
    """Errors [configuration, day, point]: two earlier years, validation, and the next period."""
    start = task.validation.start
    periods = {
        "earlier": [range(start - 730, start - 365), range(start - 365, start)],
        "validation": [task.validation],
        "next": [task.test],
    }

    def errors(kind, params, period):
        model = kind(params, Setup(HORIZON, history=True))
        model.fit(task.record.until(period.start))
        return task.record.readings[period] - model.forecast(task.record, period)

    return {
        name: np.array(
            [
                np.vstack([errors(kind, params, period) for period in parts])
                for _, kind, params in configurations()
            ]
        )
        for name, parts in periods.items()
    }


def rules(errors, families):
    """Each rule's weights [configuration, point]."""
    one = np.eye(len(families))[:, :, None]
    for untuned in "hstt", "kalman", "lstm", "residual":
        yield f"untuned {untuned}", one[families.index(untuned)]
    rolling = np.concatenate([errors["earlier"], errors["validation"]], axis=1)
    for periods, seen in ("one period", errors["validation"]), ("three periods", rolling):
        ranked = [i for i in np.nansum(seen**2, axis=(1, 2)).argsort() if families[i] != "residual"]
        leaders = list({families[i]: i for i in reversed(ranked)}.values())
        leaders.sort(key=ranked.index)
        yield f"best trial, {periods}", one[ranked[0]]
        yield f"mean of 3 families, {periods}", one[leaders[:3]].mean(axis=0)
        for name, chosen in {
            "blend of 4 families": leaders[:4],
            "blend of all families": leaders,
            "blend of all trials": ranked,
            "blend with residual network": [*leaders[:4], len(families) - 1],
        }.items():
            weights = np.zeros((len(families), seen.shape[2]))
            weights[chosen] = choose_weights(seen[chosen])
            yield f"{name}, {periods}", weights


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--tasks", type=int, help="run only the first so many")
    parser.add_argument("--out", type=Path, default=Path("runs/choice"))
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    families = [family for family, _, _ in configurations()]
    rows = []
    for name, task in islice(tasks(arguments.study), arguments.tasks):
        errors = Cache(arguments.out, task.record.digest).value(name, library_errors, task)
        for rule, weights in rules(errors, families):
            mse = np.nanmean((weights[:, None] * errors["next"]).sum(axis=0) ** 2, axis=0)
            rows += [(rule, name.split("-")[0], name, *pair) for pair in enumerate(np.log(mse) / 2)]
    table = pd.DataFrame(rows, columns=["rule", "data", "task", "point", "log_rmse"])
    table["log_rmse"] -= table.groupby(["task", "point"])["log_rmse"].transform("first")
    means = table.pivot_table("log_rmse", "rule", "data", sort=False)
    print("RMSE on the next period over untuned hstt's (geometric mean over points and splits)")
    print(np.exp(means.assign(mean=means.mean(axis=1))).round(3).to_string())


if __name__ == "__main__":
    main()
