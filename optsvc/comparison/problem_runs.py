"""The runs on one problem as plain numbers, whether a database or a folder kept them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from optsvc.comparison.curves import best_so_far, merits_after, quartiles
from optsvc.problems.suites import SOLVED


@dataclass(frozen=True)
class RunValues:
    sampler: str
    seed: int
    values: np.ndarray
    """Of each evaluation. NaN where it gave none."""
    seconds: np.ndarray
    """Spent by the end of each evaluation."""
    failed: int = 0
    failure: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    """Further columns of `runs.csv`."""


@dataclass(frozen=True)
class ProblemRuns:
    name: str
    value_label: str
    sign: int
    """1 if the values are maximized, and -1 if they are minimized."""
    budget: int
    runs: Sequence[RunValues]
    given_target: float | None = None
    values_are_errors: bool = False
    """Whether they are distances from a known optimum."""

    @cached_property
    def merits(self) -> dict[str, np.ndarray]:
        """[run, evaluation] of the best so far, by sampler. A run that ended keeps its last."""
        rows: dict[str, list[np.ndarray]] = {}
        for run in self.runs:
            rows.setdefault(run.sampler, []).append(self._merits(run))
        return {name: np.array(own) for name, own in rows.items()}

    @cached_property
    def finals(self) -> dict[str, np.ndarray]:
        return {name: own[:, -1] for name, own in self.merits.items()}

    @cached_property
    def target(self) -> float:
        """Unless one is given, the value that half of all runs reach. NaN if no run has any."""
        if self.given_target is not None:
            return self.given_target
        found = self._found_finals
        return self.sign * np.quantile(found, 0.5, method="lower") if len(found) else np.nan

    @cached_property
    def evaluations_to_target(self) -> dict[str, np.ndarray]:
        """Of each run. Infinite if it never got there."""
        return {name: self._first_at_target(own) for name, own in self.merits.items()}

    @cached_property
    def regrets(self) -> dict[str, np.ndarray]:
        """`merits` on a scale that problems share: 1 at the median value of a random point, and 0
        at the optimum, or else at the best value of any run. Empty if there is no such scale."""
        chance = [run for run in self.runs if run.sampler == "random"] or self.runs
        tried = self.sign * np.concatenate([run.values for run in chance])
        if np.isnan(tried).all():
            return {}
        best = 0 if self.values_are_errors else self._found_finals.max()
        span = best - np.nanmedian(tried)
        return {name: (best - own) / span for name, own in self.merits.items() if span > 0}

    def final_values(self) -> pd.DataFrame:
        """A row a sampler. A run without a value leaves no mean, and ranks last in the median."""
        rows = {}
        for name, merits in self.finals.items():
            values = self.sign * np.where(np.isinf(merits), np.nan, merits)
            deviation = values.std(ddof=1) if len(values) > 1 else np.nan
            rows[name] = len(values), values.mean(), deviation, quartiles(merits, self.sign)[1]
        return pd.DataFrame.from_dict(rows, "index", columns=["runs", "mean", "sd", "median"])

    def reaching(self) -> pd.DataFrame:
        """A row a sampler. `expected` counts the evaluations of all runs for each that arrives."""
        rows = {}
        for name, counts in self.evaluations_to_target.items():
            arrived = np.isfinite(counts).sum()
            expected = np.minimum(counts, self.budget).sum() / arrived if arrived else np.inf
            rows[name] = arrived, np.median(counts), expected
        frame = pd.DataFrame.from_dict(rows, "index", columns=["arrived", "median", "expected"])
        return frame.replace(np.inf, np.nan)

    def curves(self) -> pd.DataFrame:
        lengths = [len(run.values) for run in self.runs]
        columns = {
            "sampler": np.repeat([run.sampler for run in self.runs], lengths),
            "seed": np.repeat([run.seed for run in self.runs], lengths),
            "evaluation": np.concatenate([np.arange(length) + 1 for length in lengths]),
            "best": np.concatenate([best_so_far(run.values, self.sign > 0) for run in self.runs]),
            "seconds": np.concatenate([run.seconds for run in self.runs]),
        }
        return pd.DataFrame(columns)

    def rows(self) -> pd.DataFrame:
        """A row a run."""
        rows = []
        for run in self.runs:
            merits = self._merits(run)
            rows.append(
                {
                    "sampler": run.sampler,
                    "seed": run.seed,
                    "evaluations": len(run.values),
                    "failed": run.failed,
                    "seconds": run.seconds[-1] if len(run.seconds) else 0.0,
                    "best": self.sign * merits[-1],
                    **run.details,
                    "evaluations_to_target": float(self._first_at_target(merits)),
                }
            )
        frame = pd.DataFrame(rows).replace([np.inf, -np.inf], np.nan)
        return frame.astype({"evaluations_to_target": "Int64"})

    @cached_property
    def _found_finals(self) -> np.ndarray:
        finals = np.concatenate(list(self.finals.values()))
        return finals[np.isfinite(finals)]

    def _merits(self, run: RunValues) -> np.ndarray:
        best = best_so_far(run.values, self.sign > 0)
        return merits_after(best, self.sign, np.arange(1, self.budget + 1))

    def _first_at_target(self, merits: np.ndarray) -> np.ndarray:
        target = max(self.target, SOLVED) if self.values_are_errors else self.target
        there = merits >= self.sign * target
        return np.where(there.any(axis=-1), there.argmax(axis=-1) + 1, np.inf)
