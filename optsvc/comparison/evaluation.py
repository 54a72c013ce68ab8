"""Tuned models on the test period, or on the consecutive test periods of several folds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.metrics import Scores
from objectives.task import Task
from optsvc.comparison.bootstrap import BlockBootstrap
from optsvc.comparison.designs import BASELINES, FULL_MODEL
from optsvc.comparison.significance import holm
from optsvc.comparison.winners import Winner, winner_of
from optsvc.config.plugins import LocalCode
from optsvc.storage.store import StoredStudy


@dataclass(frozen=True)
class ModelResult:
    """One model. Each sequence has an item per fold."""

    studies: Sequence[StoredStudy]
    winners: Sequence[Winner]
    predicted: np.ndarray
    """[day, point] over all the test periods."""


class Evaluation:
    def __init__(
        self,
        folds: Sequence[Task],
        studies: Mapping[str, Sequence[StoredStudy]],
        code: LocalCode,
        cache: Path,
    ) -> None:
        self.folds, self.record = folds, folds[0].record
        self.period = range(folds[0].test.start, folds[-1].test.stop)
        self.measured = self.record.readings[self.period]
        self.bootstrap = BlockBootstrap(len(self.period), folds[0].settings.horizon)
        self.results: dict[str, ModelResult] = {}
        self.missing: dict[str, str] = {}
        """Why a model has no result."""
        for name, own in studies.items():
            winners = []
            for stored in own:
                if stored.progress.state == "stopped":
                    self.missing[name] = f"{stored.spec.name} was stopped short of its budget"
                elif winner := winner_of(stored, code, cache):
                    winners.append(winner)
                else:
                    self.missing[name] = "its refit diverged" if stored.best else stored.failures()
            if name not in self.missing:
                days = [w.predictions(task) for w, task in zip(winners, folds, strict=True)]
                self.results[name] = ModelResult(own, winners, np.vstack(days))
        if not self.results:
            raise InputError(f"no model has a result: {next(iter(self.missing.values()))}")

    @cached_property
    def leader(self) -> str:
        """Chosen on the first validation period, the only one that is no fold's test period."""
        if FULL_MODEL in self.results:
            return FULL_MODEL
        return max(self.results, key=lambda name: self.results[name].winners[0].validation_r2)

    @cached_property
    def scores(self) -> dict[str, Scores]:
        score = self.folds[0].score
        return {name: score(self.period, own.predicted) for name, own in self.results.items()}

    def fold_r2(self, name: str) -> list[float]:
        pairs = zip(self.results[name].winners, self.folds, strict=True)
        return [task.score(task.test, w.predictions(task)).pooled_r2 for w, task in pairs]

    def errors(self, name: str) -> np.ndarray:
        return self.measured - self.results[name].predicted

    @cached_property
    def differences(self) -> dict[str, pd.DataFrame]:
        """Pooled, against the leader and each baseline."""
        references = dict.fromkeys([self.leader, *reversed(BASELINES)])
        return {name: self.against(name) for name in references if name in self.results}

    def against(self, reference: str, points: slice = slice(None)) -> pd.DataFrame:
        """Each other model's RMSE minus the reference's: estimate, low, high, p, corrected_p."""
        base = self.errors(reference)[:, points]
        rows = {
            name: asdict(self.bootstrap.difference(self.errors(name)[:, points], base))
            for name in self.results
            if name != reference
        }
        frame = pd.DataFrame.from_dict(
            rows, orient="index", columns=["estimate", "low", "high", "p"], dtype=float
        )
        return frame.assign(corrected_p=holm(frame["p"].tolist()))

    def predictions(self, name: str) -> pd.DataFrame:
        """One row per test reading."""
        days, points = np.nonzero(~np.isnan(self.measured))
        return pd.DataFrame(
            {
                "date": self.record.dates[self.period][days],
                "point": np.array(self.record.roles.points)[points],
                "measured": self.measured[days, points],
                "predicted": self.results[name].predicted[days, points],
            }
        )
