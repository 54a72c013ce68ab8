"""A study's result, as `tune`, `demo` and `report` print it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from optsvc.display.console import show, show_table
from optsvc.results.excerpts import evenly

if TYPE_CHECKING:
    import pandas as pd

    from objectives.monitoring.check_bands import CheckBands
    from objectives.tuning.outcome import Outcome
    from optsvc.results.objects import TuneResult

MOST_ROWS = 10


def show_result(result: TuneResult | None) -> None:
    """A detached study has no result yet."""
    if result is None:
        return
    if result.outcome:
        _show_outcome(result.outcome)
        _show_check(result.outcome, result.check_bands)
    elif result.pareto is not None:
        _show_front(result.pareto, result.metric_names or [])
    else:
        _show(
            f"Best value {result.best_value:.6g}, from trial {result.best_trial}",
            result.best_params or {},
        )
    show([f"Results are in {result.folder}. Open {result.report}"])


def _show_front(pareto: pd.DataFrame, objectives: list[str]) -> None:
    rows = evenly(list(pareto.itertuples(index=False, name=None)), MOST_ROWS)
    some = f", of which {len(rows)} are shown" if len(rows) < len(pareto) else ""
    show_table(
        f"Trials on the Pareto front: {len(pareto)}{some}. pareto.csv has their parameters.",
        ["Trial", *objectives],
        (
            [str(number), *(f"{v:.6g}" for v in rest[: len(objectives)])]
            for number, _, *rest in rows
        ),
    )


def _show_outcome(outcome: Outcome) -> None:
    from optsvc.reports.band_tables import MOST_LISTED
    from optsvc.reports.wording import typical_point

    record, scores = outcome.task.record, outcome.scores
    headline = f"{outcome.validation_label} {outcome.validation_r2:.4f}. {outcome.explanation}"
    # An ensemble's members are too many for a terminal. The report lists them.
    _show(headline, {} if outcome.members else outcome.best_params)
    first, last = (f"{record.dates[outcome.task.test[end]]:%Y-%m-%d}" for end in (0, -1))
    source = " of a simulated dam" if record.simulated else ""
    rivals = list(outcome.baselines.values())
    headers = ["Readings", "R²", "MAE", "RMSE", *(f"{rival.model}\nRMSE" for rival in rivals)]
    unit_header = ["Unit"] if record.shared_unit is None else []
    rows, shown = [], scores.per_point
    if len(shown) > MOST_LISTED:
        shown = shown.nsmallest(MOST_ROWS, "r2")
    for point, row in shown.iterrows():
        errors = [row["mae"], row["rmse"], *(r.scores.per_point["rmse"][point] for r in rivals)]
        cells = [f"{row['readings']:.0f}", f"{row['r2']:.3f}", *map(_error, errors)]
        unit = [record.unit_of(str(point))] if unit_header else []
        rows.append([str(point), *unit, *(cell.replace("nan", "-") for cell in cells)])
    others = ", ".join(f"{rival.model} {rival.scores.pooled_r2:.4f}" for rival in rivals)
    title = f"{outcome.model} on the test period{source}, {first} to {last}"
    title += f", in {record.shared_unit}" if record.shared_unit else ""
    if len(shown) < len(scores.per_point):
        title += f": the {len(shown)} of {len(scores.per_point)} points with the lowest R²"
    show_table(title, ["Point", *unit_header, *headers], rows)
    show([f"Pooled test R² {scores.pooled_r2:.4f} (untuned: {others}).{typical_point(scores)}"])
    show([outcome.gains.verdict] if outcome.gains else [])


def _show_check(outcome: Outcome, bands: CheckBands | None) -> None:
    from objectives.record import YEAR
    from optsvc.reports.band_tables import MOST_LISTED, band_table, fault_summary
    from optsvc.reports.lapses import outcome_warnings
    from optsvc.reports.set_aside import set_aside_lines

    if faults := fault_summary(outcome.forecaster):
        show(["", "The model is fitted without these faults of its history:", *faults])
    if bands and len(bands.model.record.roles.points) <= MOST_LISTED:
        table = band_table(bands)
        show_table("Check bands (95%)", table.header, table.rows)
    show(["", *outcome_warnings(outcome, bands), *set_aside_lines(outcome.forecaster)])
    model = outcome.forecaster
    if bands and (years := (len(model.record) - model.fitted_rows) / YEAR) > 1:
        advice = "Before the first check, bring it up to date with optsvc refit."
        show([f"The saved model is not fitted on the last {years:.1f} years. {advice}"])


def _error(value: float) -> str:
    return f"{value:.3f}" if value >= 0.01 else f"{value:.2e}"


def _show(headline: str, params: dict[str, Any]) -> None:
    values = ", ".join(f"{name} = {_value(value)}" for name, value in params.items())
    show([headline, *[f"  {values}"] * bool(params)])


def _value(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
