"""Each finished search's winner on the test period. Refits are kept, so a redraw is quick."""

import hashlib
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from objectives.model import DivergedError
from objectives.task import Task
from objectives.tuning.outcome import Outcome
from optsvc.config.plugins import LocalCode
from optsvc.problems import describe_problem
from optsvc.storage.store import StoredStudy

FORMAT_VERSION = 1


class Winner(BaseModel):
    format: int = FORMAT_VERSION
    params: dict[str, Any]
    validation_r2: float
    inputs: str
    predicted: list[float]
    """One per test reading, by date and then by point."""

    def predictions(self, task: Task) -> np.ndarray:
        """[day, point] over the test period, NaN where there is no reading."""
        days = task.measured(task.test)
        days[~np.isnan(days)] = self.predicted
        return days


def winner_of(stored: StoredStudy, code: LocalCode, cache: Path) -> Winner | None:
    """None if no trial completed, or if the refit diverges."""
    if stored.best is None:
        return None
    trials = [(trial.params, trial.values) for trial in stored.evaluated]
    spec = stored.spec.model_dump_json(exclude={"search": {"workers"}})
    identity = FORMAT_VERSION, version("optsvc"), spec, trials
    path = cache / f"{hashlib.sha256(repr(identity).encode()).hexdigest()[:24]}.json"
    if path.exists():
        return Winner.model_validate_json(path.read_bytes())
    try:
        problem = describe_problem(stored.spec, stored.store.data, code)
        with code.pinned():
            outcome = problem.finish(stored.trials, stored.attached)
    except DivergedError:
        outcome = None
    if outcome is None:
        return None
    winner = Winner(
        params=outcome.best_params,
        validation_r2=_comparable_r2(outcome, stored),
        inputs=outcome.inputs,
        predicted=outcome.predictions["predicted"].tolist(),
    )
    cache.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.part")
    partial.write_text(winner.model_dump_json(), encoding="utf-8")
    partial.replace(path)
    return winner


def _comparable_r2(outcome: Outcome, stored: StoredStudy) -> float:
    """By the score that a named model has in this study file, which `auto`'s may not be."""
    is_pooled = stored.spec.search.score is None and outcome.task.record.shared_unit is not None
    pooled = outcome.pooled_validation_r2
    return pooled if is_pooled and pooled is not None else outcome.validation_r2
