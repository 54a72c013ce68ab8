"""A study's results as files."""

from __future__ import annotations

from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from optuna.trial import FrozenTrial

from optsvc.config.specification import StudySpec
from optsvc.problems import Problem
from optsvc.results.artifacts import best_artifacts, write_best_artifacts
from optsvc.results.csv_files import with_units, write_csv
from optsvc.results.json_files import write_json
from optsvc.results.objects import counts_of, spending_of
from optsvc.results.out_folder import ARTIFACTS, PARETO, RESULT
from optsvc.storage.store import StoredStudy
from optsvc.workers.plain_values import encodable
from samplers.core.ranking import is_feasible

if TYPE_CHECKING:
    from objectives.tuning.outcome import Outcome

FORMAT_VERSION = 2
PREDICTION_COLUMNS = ["date", "point", "measured", "predicted", "lower", "upper"]
_TRIAL_ATTRIBUTES = ("generation", "group", "seconds", "worker", "failure")


def write_outputs(
    folder: Path, stored: StoredStudy, problem: Problem, outcome: Outcome | None, command: str
) -> None:
    """`outcome` is None for a user's objective, which leaves no model and no predictions."""
    result = _describe_study(stored, problem, command) | (
        _describe_outcome(outcome) if outcome else {}
    )
    write_json(result, folder / RESULT)
    write_csv(trials := trial_table(stored), folder / "trials.csv")
    if stored.front:
        write_csv(rows_of(stored.front, trials), folder / PARETO)
    write_best_artifacts(stored, folder / ARTIFACTS)
    if outcome:
        predictions = with_units(outcome.predictions[PREDICTION_COLUMNS], outcome.task.record)
        write_csv(predictions, folder / "predictions.csv")
        outcome.forecaster.save(folder / "model")


def _describe_study(stored: StoredStudy, problem: Problem, command: str) -> dict[str, Any]:
    plan, progress, best = stored.spec, stored.progress, stored.best
    return {
        "format": FORMAT_VERSION,
        "study": plan.name,
        "study_uid": progress.uid,
        "state": progress.state,
        **problem.describe(),
        "sampler": plan.search.sampler,
        "seed": plan.search.seed,
        "best_trial": best and best.number,
        "best_value": best and best.value,
        "best_params": best and best.params,
        **_describe_front(stored),
        "artifacts": best_artifacts(stored),
        "trials": counts_of(progress),
        "spent": spending_of(progress),
        "search": plan.search.model_dump(exclude={"workers"}, exclude_none=True),
        **stored.spec.model_dump(mode="json", include={"samplers", "models", "plugins"}),
        "command": command,
        "versions": {name: version(name) for name in ("optsvc", "optuna", "numpy", "torch")},
    }


def _describe_front(stored: StoredStudy) -> dict[str, Any]:
    if stored.front is None:
        return {}
    front = [{"number": t.number, "values": t.values, "params": t.params} for t in stored.front]
    return {"metric_names": stored.spec.objective_labels, "front": front}


def _describe_outcome(outcome: Outcome) -> dict[str, Any]:
    record, faults = outcome.task.whole, outcome.forecaster.faults or ()
    return {
        "best_params": outcome.best_params,
        "score": outcome.score,
        **_describe_scores(outcome),
        "members": outcome.members,
        "gains": outcome.gains and outcome.gains.maes.to_dict("index"),
        "baselines": {name: _describe_scores(each) for name, each in outcome.baselines.items()},
        "inputs": outcome.inputs,
        "explanation": outcome.explanation,
        "task": outcome.task.settings.model_dump(exclude_none=True),
        "data_sha256": record.digest,
        "unit": record.shared_unit,
        "units": {point: record.unit_of(point) for point in record.roles.points},
        "faults": [fault.model_dump(exclude={"accepted"}) for fault in faults],
        "set_aside": outcome.task.set_aside,
        "left_out": outcome.forecaster.left_out,
        "simulated": record.simulated,
    }


def _describe_scores(outcome: Outcome) -> dict[str, Any]:
    return {
        "validation_r2": outcome.validation_r2,
        "test_r2": outcome.scores.pooled_r2,
        "points": outcome.scores.per_point.to_dict("index"),
    }


def rows_of(chosen: list[FrozenTrial], table: pd.DataFrame) -> pd.DataFrame:
    """These trials' rows of a `trial_table`, in their order."""
    return table.set_index("number").loc[[trial.number for trial in chosen]].reset_index()


def trial_table(stored: StoredStudy) -> pd.DataFrame:
    trials = stored.trials
    first: dict[str, list[Any]] = {
        "number": [trial.number for trial in trials],
        "state": [trial.state.name for trial in trials],
    }
    for index, heading in enumerate(_value_columns(stored.spec)):
        first[heading] = [trial.values[index] if trial.values else None for trial in trials]
    if stored.spec.has_several_objectives and any(trial.constraints for trial in trials):
        first["feasible"] = list(map(is_feasible, trials))
    last = {name: [trial.user_attrs.get(name) for trial in trials] for name in _TRIAL_ATTRIBUTES}
    params = {
        f"param_{name}" if name in first | last else name: [t.params.get(name) for t in trials]
        for name in dict.fromkeys(name for trial in trials for name in trial.params)
    }
    columns: dict[str, Any] = first | params | last
    for name in sorted({name for trial in trials for name in trial.user_attrs} - last.keys()):
        heading = name
        while heading in columns:
            heading = f"attr_{heading}"
        columns[heading] = [trial.user_attrs.get(name) for trial in trials]
    texts = {k: [encodable(c) if isinstance(c, str) else c for c in v] for k, v in columns.items()}
    return pd.DataFrame(texts, dtype=object)


def _value_columns(spec: StudySpec) -> list[str]:
    if not spec.has_several_objectives:
        return ["value"]
    return [f"value_{n}" for n in spec.search.metric_names or range(len(spec.search.directions))]
