"""The main job: run one study, refit its winner, show the result and write it out."""

from __future__ import annotations

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from objectives.errors import InputError
from optsvc.config.study_file import StudyFile
from optsvc.console import Notes, console, plain, say, show, show_table
from optsvc.preparation import objective_of
from optsvc.results.out_folder import check_folder, claim_folder, staging
from optsvc.storage.address import command_line
from optsvc.storage.store import Store, StoredStudy
from optsvc.workers.run import command, run

if TYPE_CHECKING:
    from objectives.tuning.outcome import Outcome


def tune_study(file: StudyFile, storage: str | None, out: Path | None, detach: bool) -> None:
    for note in file.notes:
        say(note)
    plan = file.plan()
    db = Store(storage, create=True, reporter=Notes())
    if out and not detach:
        check_folder(out)
    run(db, file, [plan], detach)
    if detach:
        where = ("--out", str(out)) if out else ()
        say(f"Write the results with: {command(db, 'report', '--study', plan.name, *where)}")
    else:
        conclude(db.load(plan.name), out)


def conclude(stored: StoredStudy, out: Path | None) -> None:
    study, best = stored.progress, stored.best
    if study.state == "failed":
        raise InputError(f"every trial of '{study.name}' failed: {stored.failures()}")
    if best is None:
        lack = "has met its constraints" if study.complete else "has completed"
        raise InputError(f"no trial of '{study.name}' {lack}; the study is {study.state}.")
    if study.failed:
        say(f"{study.failed} of the trials failed: {stored.failures()}")
    if study.state != "finished":
        say(f"The study is {study.state} at {study.evaluated} of {study.budget} trials.")
    elif study.budget < study.spec.search.trials:
        say("Every configuration of the search space has been tried.")
    outcome = None
    if study.spec.data:
        say("Refitting the best configuration on the training and validation periods.")
        outcome = objective_of(stored).finish(stored.trials)
        _show_outcome(outcome)
        _show_check(outcome)
    else:
        _show(f"Best value {best.value:.6g}, from trial {best.number}", best.params)
    _write(stored, outcome, claim_folder(out, study.name, study.uid))


def _write(stored: StoredStudy, outcome: Outcome | None, folder: Path) -> None:
    from optsvc.reports.tune import write_tune_report
    from optsvc.results.outputs import write_outputs

    with staging(folder) as stage:
        write_outputs(stage, stored, outcome)
    with staging(folder) as stage:
        write_tune_report(stage, stored, outcome, command_line())
    console.print(plain(f"Results are in {folder}. Open {folder / 'report.html'}"), soft_wrap=True)


def _show_outcome(outcome: Outcome) -> None:
    record, scores = outcome.task.record, outcome.scores
    _show(f"Validation R² {outcome.validation_r2:.4f}. {outcome.explanation}", outcome.best_params)
    first, last = (f"{record.dates[outcome.task.test[end]]:%Y-%m-%d}" for end in (0, -1))
    source = " of a simulated dam" if record.simulated else ""
    rivals = list(outcome.baselines.values())
    headers = ["Readings", "R²", "MAE", "RMSE", *(f"{rival.model}\nRMSE" for rival in rivals)]
    unit_header = ["Unit"] if record.shared_unit is None else []
    rows = []
    for point, row in scores.per_point.iterrows():
        errors = [row["mae"], row["rmse"], *(r.scores.per_point["rmse"][point] for r in rivals)]
        cells = [f"{row['readings']:.0f}", f"{row['r2']:.3f}", *map(_error, errors)]
        unit = [record.unit_of(str(point))] if unit_header else []
        rows.append([str(point), *unit, *(cell.replace("nan", "-") for cell in cells)])
    others = ", ".join(f"{rival.model} {rival.scores.pooled_r2:.4f}" for rival in rivals)
    title = f"{outcome.model} on the test period{source}, {first} to {last}"
    title += f", in {record.shared_unit}" if record.shared_unit else ""
    show_table(title, ["Point", *unit_header, *headers], rows)
    show([f"Pooled test R² {scores.pooled_r2:.4f} (untuned: {others})"])


def _show_check(outcome: Outcome) -> None:
    from optsvc.reports.check_bands import band_table, bands_of, fault_lines
    from optsvc.reports.lapses import outcome_warnings

    if faults := fault_lines(outcome.forecaster):
        show(["", "The model is fitted without these faults of its history:", *faults])
    if bands := bands_of(outcome.forecaster):
        table = band_table(bands)
        show_table("Check bands (95%)", table.header, table.rows)
    show(["", *outcome_warnings(outcome, bands)])


def _error(value: float) -> str:
    return f"{value:.3f}" if value >= 0.01 else f"{value:.2e}"


def _show(headline: str, params: dict[str, Any]) -> None:
    """A blend's parameters are named like `svr.gamma`, and each member gets a line."""
    lines = [headline]
    for _, names in groupby(params, lambda name: name.rpartition(".")[0]):
        lines.append("  " + ", ".join(f"{name} = {_value(params[name])}" for name in names))
    console.print(plain("\n".join(lines)), soft_wrap=True)


def _value(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
