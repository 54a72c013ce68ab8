"""Which ending of a search forecasts the next period best?

    python -m benchmarks.choice $DATA/*.toml [--earlier 1 2]

One default search runs on each fold. All its trials are refitted, and each rule weighs them by
their validation errors. The folds end before the studies' test periods.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cache import Cache
from benchmarks.real_studies import geometric_mean, task_of
from benchmarks.watching import searched
from objectives.screening.faults import mend
from objectives.task import Task
from objectives.tuning.auto import AutoObjective
from objectives.tuning.ensemble import Ensemble
from objectives.tuning.weighing import WITH_HISTORY

RENEWAL_DAYS = (90, 365)


def library(task: Task) -> tuple[Ensemble, np.ndarray]:
    """And the test errors [trial, day, point]."""
    objective = AutoObjective(task)
    candidates = list(objective.candidates(searched(objective, 40).trials, {}))
    record, errors = mend(objective.task.faults, task.record), []
    for candidate in candidates:
        model = objective.tunables[candidate.family].build(candidate.params)
        model.fit(objective.task.tuning_record)
        errors.append(record.readings[task.test] - model.forecast(record, task.test))
    return Ensemble(objective.validation, candidates), np.array(errors)


def renewed(weights: np.ndarray, errors: np.ndarray, horizon: int, memory: int) -> np.ndarray:
    """At each origin the weights lean towards the trials that have lately erred least."""
    lately, current, parts = np.zeros(weights.shape), weights, []
    for days in np.split(errors, range(horizon, errors.shape[1], horizon), axis=1):
        parts.append((current[:, None] * days).sum(axis=0))
        lately = lately * np.exp(-horizon / memory) + np.nansum(np.abs(days), axis=1)
        relative = np.log1p(lately / (lately.min(axis=0) + 1e-12))
        current = weights * np.exp(-(relative - relative.min(axis=0)) / WITH_HISTORY.temperature)
        current /= current.sum(axis=0)
    return np.vstack(parts)


def rules(ensemble: Ensemble, errors: np.ndarray):
    """Each rule's errors [day, point]. The candidates run from the best trial down."""
    validation, candidates = ensemble.validation, ensemble.candidates
    maes = np.array(
        [validation.log_maes(validation.unpack(c.packed_errors).usual) for c in candidates]
    )
    yield "untuned dlm", errors[[each.is_default for each in candidates].index(True)]
    yield "best trial", errors[0]
    yield "each point's best", errors[maes.argmin(axis=0), :, range(maes.shape[1])].T
    yield "mean of all", errors.mean(axis=0)
    yield "auto", (ensemble.weights[:, None] * errors).sum(axis=0)
    for days in RENEWAL_DAYS:
        horizon = validation.task.settings.horizon
        yield f"auto, renewed over {days} days", renewed(ensemble.weights, errors, horizon, days)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=Path, nargs="+")
    parser.add_argument("--earlier", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--out", type=Path, default=Path("runs/choice"))
    arguments = parser.parse_args()
    rows = []
    for path in arguments.studies:
        for task in (task_of(path, earlier) for earlier in arguments.earlier):
            found = Cache(arguments.out, task.record.digest, task.settings).value(
                "library", library, task
            )
            maes = {rule: np.nanmean(np.abs(errors), axis=0) for rule, errors in rules(*found)}
            rows += [
                (k, path.stem, geometric_mean(v / maes["untuned dlm"])) for k, v in maes.items()
            ]
    table = pd.DataFrame(rows, columns=["rule", "study", "ratio"])
    means = table.pivot_table("ratio", "rule", "study", geometric_mean, sort=False)
    print("MAE on the next period over untuned dlm's (geometric mean over points and folds)")
    print(means.assign(mean=means.apply(geometric_mean, axis=1)).round(3).to_string())


if __name__ == "__main__":
    main()
