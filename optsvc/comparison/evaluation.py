"""Tuned models on the test period, or on the consecutive test periods of several folds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.metrics import Scores, pooling_weights, score
from objectives.task import Task
from optsvc.comparison.designs import BASELINES, FULL_MODEL
from optsvc.comparison.intervals import Intervals
from optsvc.comparison.significance import holm
from optsvc.comparison.winners import Winner, winner_of
from optsvc.config.plugins import LocalCode
from optsvc.storage.store import StoredStudy


@dataclass(frozen=True)
class ModelResult:
    """One model. Each sequence goes seed by seed, and then fold by fold."""

    studies: Sequence[StoredStudy]
    winners: Sequence[Winner]
    predicted: np.ndarray
    """[seed, day, point] over all the test periods."""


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
        self.measured = np.vstack([task.measured(task.test) for task in folds])
        self.intervals = Intervals(len(self.period), folds[0].settings.horizon)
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
                days = np.vstack([w.predictions(task) for w, task in zip(winners, cycle(folds))])
                self.results[name] = ModelResult(
                    own, winners, days.reshape(-1, *self.measured.shape)
                )
        if not self.results:
            raise InputError(f"no model has a result: {next(iter(self.missing.values()))}")

    @cached_property
    def leader(self) -> str:
        """Chosen on the first validation period, the only one that is no fold's test period."""
        if FULL_MODEL in self.results:
            return FULL_MODEL
        firsts = {name: own.winners[:: len(self.folds)] for name, own in self.results.items()}
        return max(firsts, key=lambda name: np.mean([w.validation_r2 for w in firsts[name]]))

    @property
    def seeds(self) -> int:
        return max(len(own.predicted) for own in self.results.values())

    @cached_property
    def scores_by_seed(self) -> dict[str, list[Scores]]:
        points, units = self.record.roles.points, self.record.units
        return {
            name: [score(self.measured, predicted, points, units) for predicted in own.predicted]
            for name, own in self.results.items()
        }

    @cached_property
    def scores(self) -> dict[str, Scores]:
        """Means over the seeds. An RMSE is the root of the mean MSE."""
        means = {}
        for name, own in self.scores_by_seed.items():
            table = pd.concat(each.per_point for each in own).groupby("point", sort=False).mean()
            table = table.assign(rmse=np.sqrt(table["mse"])).astype({"readings": int})
            means[name] = Scores(float(np.mean([each.pooled_r2 for each in own])), table)
        return means

    def fold_r2(self, name: str) -> list[float]:
        pairs = zip(self.results[name].winners, cycle(self.folds))
        r2 = [task.score(task.test, w.predictions(task)).pooled_r2 for w, task in pairs]
        return np.reshape(r2, (-1, len(self.folds))).mean(axis=0).tolist()

    def errors(self, name: str) -> np.ndarray:
        return self.measured - self.results[name].predicted

    def pooled_errors(self, name: str) -> np.ndarray:
        """Where the points' units differ, in standard deviations of each unit's readings."""
        return self.errors(name) * pooling_weights(self.measured, self.record.units)

    @cached_property
    def differences(self) -> dict[str, pd.DataFrame]:
        """Pooled, against the leader and each baseline."""
        references = dict.fromkeys([self.leader, *reversed(BASELINES)])
        return {name: self.against(name) for name in references if name in self.results}

    def against(self, reference: str, point: int | None = None) -> pd.DataFrame:
        """Each other model's RMSE minus the reference's: estimate, low, high, p, corrected_p.

        It is that of the point in this place, or else pooled.
        """

        def errors(name: str) -> np.ndarray:
            return self.pooled_errors(name) if point is None else self.errors(name)[..., [point]]

        base = errors(reference)
        rows = {
            name: asdict(self.intervals.difference(errors(name), base))
            for name in self.results
            if name != reference
        }
        frame = pd.DataFrame.from_dict(
            rows, orient="index", columns=["estimate", "low", "high", "p"], dtype=float
        )
        return frame.assign(corrected_p=holm(frame["p"].tolist()))

    def predictions(self, name: str) -> pd.DataFrame:
        """One row per seed and test reading."""
        result = self.results[name]
        seeds = np.array([stored.spec.search.seed for stored in result.studies[:: len(self.folds)]])
        runs, days, points = np.nonzero(~np.isnan([self.measured] * len(seeds)))
        return pd.DataFrame(
            {
                "date": self.record.dates[self.period][days],
                "point": np.array(self.record.roles.points)[points],
                "measured": self.measured[days, points],
                "predicted": result.predicted[runs, days, points],
                "seed": seeds[runs],
            }
        )
