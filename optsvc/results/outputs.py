"""A study's results as files."""

from __future__ import annotations

import json
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from optuna.trial import FrozenTrial

from objectives.reading import DataSettings
from optsvc.reports.tables import write_csv
from optsvc.results.out_folder import RESULT
from optsvc.storage.address import command_line
from optsvc.storage.store import StoredStudy

if TYPE_CHECKING:
    from objectives.tuning.outcome import Outcome

FORMAT_VERSION = 2
PREDICTION_COLUMNS = ["date", "point", "measured", "predicted", "lower", "upper"]
_TRIAL_ATTRIBUTES = ("generation", "group", "seconds", "worker", "failure")


def write_outputs(folder: Path, stored: StoredStudy, outcome: Outcome | None) -> None:
    """`outcome` is None for a user's objective, which leaves no model and no predictions."""
    result = _describe_study(stored) | (_describe_outcome(outcome) if outcome else {})
    # JSON has no NaN or infinity, so they become null.
    strict = json.loads(json.dumps(result, default=str), parse_constant=lambda _: None)
    text = json.dumps(strict, indent=2, ensure_ascii=False)
    (folder / RESULT).write_text(text + "\n", encoding="utf-8")
    write_csv(_trial_table(stored.trials), folder / "trials.csv")
    if outcome:
        write_csv(outcome.predictions[PREDICTION_COLUMNS], folder / "predictions.csv")
        settings = stored.spec.data_settings
        outcome.forecaster.save(folder / "model", DataSettings(**settings) if settings else None)


def _describe_study(stored: StoredStudy) -> dict[str, Any]:
    plan, progress, best = stored.spec, stored.progress, stored.best
    counts = ("budget", "evaluated", "complete", "pruned", "failed", "abandoned")
    subject: dict[str, str | None]
    if plan.data:
        subject = {"model": plan.search.model}
    else:
        subject = {"objective": plan.search.objective, "direction": plan.search.direction}
    return {
        "format": FORMAT_VERSION,
        "study": plan.name,
        "study_uid": progress.uid,
        "state": progress.state,
        **subject,
        "sampler": plan.search.sampler,
        "seed": plan.search.seed,
        "best_trial": best and best.number,
        "best_value": best and best.value,
        "best_params": best and best.params,
        "trials": {name: getattr(progress, name) for name in counts},
        "search": plan.search.model_dump(exclude={"workers"}, exclude_none=True),
        "command": command_line(),
        "versions": {name: version(name) for name in ("optsvc", "optuna", "numpy", "torch")},
    }


def _describe_outcome(outcome: Outcome) -> dict[str, Any]:
    record, faults = outcome.task.record, outcome.forecaster.faults or ()
    return {
        "best_params": outcome.best_params,
        **_describe_scores(outcome),
        "baselines": {name: _describe_scores(each) for name, each in outcome.baselines.items()},
        "inputs": outcome.inputs,
        "explanation": outcome.explanation,
        "task": outcome.task.settings.model_dump(exclude_none=True),
        "data_sha256": record.digest,
        "unit": record.shared_unit,
        "units": {point: record.unit_of(point) for point in record.roles.points},
        "faults": [fault.model_dump(exclude={"accepted"}) for fault in faults],
        "simulated": record.simulated,
    }


def _describe_scores(outcome: Outcome) -> dict[str, Any]:
    return {
        "validation_r2": outcome.validation_r2,
        "test_r2": outcome.scores.pooled_r2,
        "points": outcome.scores.per_point.to_dict("index"),
    }


def _trial_table(trials: list[FrozenTrial]) -> pd.DataFrame:
    first = {
        "number": [trial.number for trial in trials],
        "state": [trial.state.name for trial in trials],
        "value": [trial.value for trial in trials],
    }
    last = {name: [trial.user_attrs.get(name) for trial in trials] for name in _TRIAL_ATTRIBUTES}
    params = {
        f"param_{name}" if name in first | last else name: [t.params.get(name) for t in trials]
        for name in dict.fromkeys(name for trial in trials for name in trial.params)
    }
    return pd.DataFrame(first | params | last, dtype=object)
