"""What the functions of the Python interface return."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optsvc.results.json_files import strict

if TYPE_CHECKING:  # `optsvc status` does without pandas
    import pandas as pd

    from objectives.forecasting.forecaster import Forecaster
    from objectives.monitoring.check_bands import CheckBands
    from objectives.tuning.outcome import Outcome
    from optsvc.storage.store import Progress

STATUS_FORMAT_VERSION = 1
COUNTS = ("budget", "evaluated", "complete", "pruned", "failed", "abandoned")


def counts_of(study: Progress) -> dict[str, int | None]:
    return {name: getattr(study, name) for name in COUNTS} | {"budget": study.trial_limit}


def spending_of(study: Progress) -> dict[str, float | None]:
    spent = {"epochs": study.epochs, "seconds": round(study.seconds, 3)}
    return spent | study.spec.search.model_dump(include={"epoch_budget", "time_budget"})


@dataclass(frozen=True, eq=False, kw_only=True)
class WrittenResult:
    folder: Path
    """Where its files are."""

    @property
    def report(self) -> Path:
        """The page to open in a browser."""
        return self.folder / "report.html"


@dataclass(frozen=True, eq=False, kw_only=True)
class TuneResult(WrittenResult):
    """One study. `model`, `scores` and `predictions` are None for a function.

    Several objectives have no best trial. `best_params`, `best_value` and `best_trial` are then
    None, and `pareto` holds the front.
    """

    study: str
    """Its full name in the database."""
    state: str
    """`finished`, `on target`, `on a plateau`, `stopped`, `out of time` or `open`."""
    best_params: dict[str, Any] | None
    """The best trial's. For a dam they are the saved model's, with the values that were fixed."""
    best_value: float | None
    """The best trial's value. For a dam it is a validation R²."""
    best_trial: int | None
    trials: pd.DataFrame = field(repr=False)
    """A row a trial, as in `trials.csv`."""
    outcome: Outcome | None = field(repr=False)
    """For a dam, all about the refitted winner, such as its `baselines`."""
    check_bands: CheckBands | None = field(repr=False)
    """What a check of the winner can see at each point. None if it cannot be checked."""
    artifacts: dict[str, Path] = field(default_factory=dict, repr=False)
    """The files that the objective kept with the best trial, by name. With several objectives,
    those of the front's trials, as `NUMBER/NAME`."""
    pareto: pd.DataFrame | None = field(default=None, repr=False)
    """With several objectives, the Pareto-optimal rows of `trials`, as in `pareto.csv`."""
    metric_names: list[str] | None = field(default=None, repr=False)
    """With several objectives, what they are called."""

    @property
    def model(self) -> Forecaster | None:
        """The refitted winner, for `predict`, `check` and `refit`."""
        return self.outcome.forecaster if self.outcome else None

    @property
    def scores(self) -> pd.DataFrame | None:
        """A row a point, on the test period."""
        return self.outcome.scores.per_point if self.outcome else None

    @property
    def predictions(self) -> pd.DataFrame | None:
        """A row a test reading, with its prediction and its band."""
        return self.outcome.predictions if self.outcome else None


@dataclass(frozen=True, eq=False, kw_only=True)
class ComparisonResult(WrittenResult):
    conclusion: list[str]
    """The report's opening paragraphs."""
    summary: pd.DataFrame = field(repr=False)
    """A row a sampler or model."""
    tables: dict[str, pd.DataFrame] = field(repr=False)
    """Every table of the report, by the name of its file."""


@dataclass(frozen=True, eq=False, kw_only=True)
class CompareResult(ComparisonResult):
    curves: pd.DataFrame = field(repr=False)
    """The best value after each evaluation of each run, as in `curves.csv`."""
    runs: pd.DataFrame = field(repr=False)
    """A row a run, as in `runs.csv`."""
    ranks: pd.DataFrame | None = field(default=None, repr=False)
    """Over several problems, a row a sampler, as in `ranks.csv`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class EvaluateResult(ComparisonResult):
    predictions: pd.DataFrame = field(repr=False)
    """A row a model and test reading, as in `predictions.csv`."""


@dataclass(frozen=True)
class Status:
    storage: str
    """The database's address, without its password."""
    study_rows: list[dict[str, Any]]
    worker_rows: list[dict[str, Any]]
    incident_rows: list[dict[str, Any]]

    @property
    def studies(self) -> pd.DataFrame:
        """A row a study, with its state, its counts of trials and its best value.

        If any has several objectives, `front` counts their Pareto-optimal trials.
        """
        frame = _frame(self.study_rows, ["name", "state", *COUNTS, "running", "direction", "best"])
        if any(row["epoch_budget"] or row["time_budget"] for row in self.study_rows):
            spending = ["epochs", "epoch_budget", "seconds", "time_budget"]
            frame = frame.join(_frame(self.study_rows, spending))
        if any("front" in row for row in self.study_rows):
            sizes = [len(row["front"]) if "front" in row else None for row in self.study_rows]
            frame = frame.assign(front=sizes).astype({"front": "Int64"})
        return frame

    @property
    def workers(self) -> pd.DataFrame:
        """A row a live worker."""
        return _frame(self.worker_rows, ["worker", "host", "pid", "device", "study", "trial"])

    @property
    def incidents(self) -> pd.DataFrame:
        """A row a worker that was restarted or stood down in the last day, newest first."""
        return _frame(self.incident_rows, ["worker", "host", "device", "state", "reason", "time"])

    def __repr__(self) -> str:
        workers = f"Live workers: {len(self.worker_rows)}. Incidents: {len(self.incident_rows)}"
        return f"Studies in {self.storage}:\n{self.studies}\n{workers}"

    def to_dict(self) -> dict[str, Any]:
        """What `optsvc status --json` prints."""
        studies = strict(self.study_rows)
        rows = {"studies": studies, "workers": self.worker_rows, "incidents": self.incident_rows}
        return {"format": STATUS_FORMAT_VERSION, "storage": self.storage, **rows}


def _frame(rows: list[dict[str, Any]], columns: list[str]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows, columns=columns)
