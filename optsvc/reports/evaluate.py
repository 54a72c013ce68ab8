"""The report of a comparison of models (paper 1, Tables 3 and 5 to 7)."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from objectives.models.residual import CORRECTS, TAUGHT
from objectives.reading.notes import counted
from optsvc.comparison.designs import FULL_MODEL
from optsvc.comparison.evaluation import Evaluation, ModelResult
from optsvc.comparison.intervals import rmse
from optsvc.comparison.runs import seconds_of
from optsvc.reports import differences, prediction_plots
from optsvc.reports.band_tables import named_points
from optsvc.reports.page import Block, Page, Section
from optsvc.reports.record_plots import time_histories
from optsvc.reports.score_plots import ScoreBars
from optsvc.reports.tables import ReportTable, shown
from optsvc.reports.wording import (
    MANY_POINTS,
    describe_task,
    listed,
    period,
    pooling_caveat,
    score_table,
    with_unit,
)
from optsvc.results.csv_files import with_units, write_csv
from optsvc.results.objects import EvaluateResult
from samplers.portfolio import FAMILY

USE_OF_KALMAN = "Uses kalman"
SPREAD = "SD over seeds"


def write_evaluate_report(folder: Path, evaluation: Evaluation, command: str) -> EvaluateResult:
    record, leader = evaluation.record, evaluation.leader
    predictions = {name: evaluation.predictions(name) for name in evaluation.results}
    stacked = pd.concat(predictions, names=["model"]).reset_index("model").reset_index(drop=True)
    write_csv(with_units(stacked, record), folder / "predictions.csv")
    summary = _summary(evaluation)
    per_point = evaluation.scores[leader].per_point
    points, note = prediction_plots.drawn_points(per_point["r2"][per_point["readings"] > 0])
    drawn = {name: own[own["seed"] == own["seed"].min()] for name, own in predictions.items()}
    drawn_note = note + (" These are the first seed's." if evaluation.seeds > 1 else "")
    bars = ScoreBars(evaluation.scores, points, record, note)
    history = time_histories(evaluation.folds[-1], points, note + _which_fold(evaluation))
    spec = evaluation.results[leader].studies[0].spec
    task = describe_task(evaluation.folds[-1])
    page = Page(
        f"{spec.group}: {'ablation' if leader == FULL_MODEL else 'models compared'}",
        _verdict(evaluation),
        [
            Section("Models", [*_folds(evaluation), summary]),
            Section("Which differences hold", differences.pooled(evaluation)),
            Section(
                "Point by point",
                [
                    prediction_plots.measured_and_predicted(
                        drawn[leader], points, record, leader, drawn_note, drawn
                    ),
                    prediction_plots.residuals(drawn, points, record, drawn_note),
                    prediction_plots.residual_histograms(drawn, points, record, drawn_note),
                    bars.by_metric(),
                    bars.radial(),
                    _scores(evaluation),
                    *differences.by_point(evaluation),
                ],
            ),
            Section("What each model saw and chose", [_choices(evaluation)]),
            Section("The record", [history]),
        ],
        command,
        record,
        settings={
            "Task" if len(evaluation.folds) == 1 else "Last fold": task,
            "Seeds": f"sampler {spec.search.seed}, training {spec.search.training_seed}"
            + (f", and the next {evaluation.seeds - 1} of each" if evaluation.seeds > 1 else ""),
        },
    )
    page.write(folder)
    return EvaluateResult(
        folder=folder,
        conclusion=list(page.conclusion),
        summary=summary.frame,
        tables=page.frames,
        predictions=stacked,
    )


def _verdict(evaluation: Evaluation) -> list[str]:
    leader, folds = evaluation.leader, evaluation.folds
    r2 = {name: scores.pooled_r2 for name, scores in evaluation.scores.items()}
    which = "the validation period" if len(folds) == 1 else "the first fold's validation period"
    role = "the full model" if leader == FULL_MODEL else f"the best on {which}"
    where = "the test period" if len(folds) == 1 else f"the {len(folds)} folds' test periods"
    lines = [
        f"{leader}, {role}, reaches a pooled R² of {r2[leader]:.3f} on {where} "
        f"({period(folds[0], evaluation.period)}).",
        *differences.in_words(evaluation),
        *_points_won(evaluation),
    ]
    highest = max(r2, key=r2.__getitem__)
    if r2[highest] > r2[leader]:
        lines.append(
            f"The highest test R² is that of {highest}, {r2[highest]:.3f}. A model picked for its "
            "test score will tend to do worse than that score."
        )
    if aside := [point for task in folds for point in task.set_aside]:
        lines.append(f"Not scored, as the periods do not suit them: {named_points(aside)}.")
    return lines + [f"{name} has no result: {why}" for name, why in evaluation.missing.items()]


def _points_won(evaluation: Evaluation) -> list[str]:
    """Among many points, a few wild readings can decide a pooled score."""
    errors = pd.DataFrame({n: s.per_point["rmse"] for n, s in evaluation.scores.items()}).dropna()
    if len(errors) < MANY_POINTS or len(evaluation.scores) < 2:
        return []
    own = errors.pop(evaluation.leader)
    won = listed(f"{name}'s at {(own < other).sum()}" for name, other in errors.items())
    return [f"Of {len(errors)} points, its RMSE is below {won}."]


def _summary(evaluation: Evaluation) -> ReportTable:
    error = with_unit("Test RMSE", evaluation.record.shared_unit)
    rows = []
    for name, result in evaluation.results.items():
        trials = [trial for stored in result.studies for trial in stored.evaluated]
        rows.append(
            {
                "Model": name,
                USE_OF_KALMAN: _use_of_kalman(result),
                "Validation R²": np.mean([winner.validation_r2 for winner in result.winners]),
                "Test R²": evaluation.scores[name].pooled_r2,
                SPREAD: pd.Series([s.pooled_r2 for s in evaluation.scores_by_seed[name]]).std(),
                error: rmse(evaluation.pooled_errors(name)),
                "Trials": len(trials),
                "Failed": sum(stored.progress.failed for stored in result.studies),
                "Tuning time (s)": sum(map(seconds_of, trials)),
            }
        )
    caption = "Scores pooled over the points. Each winner is refitted on training and validation."
    if len(evaluation.folds) > 1:
        caption += (
            " Validation R² is the mean of the folds, test scores pool their readings, "
            "and trials and times are totals."
        )
    caption += pooling_caveat(evaluation.record)
    formats = {"Validation R²": ".3f", "Test R²": ".3f", error: "#.3g", "Tuning time (s)": ".1f"}
    formats[SPREAD] = "#.2g"
    frame = pd.DataFrame(rows)
    if evaluation.seeds > 1:
        caption += (
            f" Scores are means over {evaluation.seeds} seeds, and an RMSE is the root of the mean "
            "MSE. Trials and times are totals. The untuned baselines have no luck, and ran once."
        )
    else:
        del frame[SPREAD]
    if frame[USE_OF_KALMAN].any():
        caption += " A network that uses kalman owes some of its score to that regression."
    else:
        del frame[USE_OF_KALMAN]
    return ReportTable("models", caption, frame, formats)


def _use_of_kalman(result: ModelResult) -> str:
    """A search may choose either use, so a network's name does not always tell."""
    if FAMILY in (result.studies[0].spec.space or {}):
        return ""
    inputs = " ".join(winner.inputs for winner in result.winners)
    uses = {CORRECTS: "as its base", TAUGHT: "as a teacher"}
    return ", ".join(use for words, use in uses.items() if words in inputs)


def _folds(evaluation: Evaluation) -> list[Block]:
    if len(evaluation.folds) == 1:
        return [describe_task(evaluation.folds[0])]
    periods = pd.DataFrame(
        [
            (number, *(period(task, rows) for rows in (task.train, task.validation, task.test)))
            for number, task in enumerate(evaluation.folds, 1)
        ],
        columns=["Fold", "Training", "Validation", "Test"],
    )
    r2 = pd.DataFrame.from_dict(
        {name: evaluation.fold_r2(name) for name in evaluation.results},
        orient="index",
        columns=[f"Fold {number}" for number in periods["Fold"]],
    )
    r2 = r2.assign(**{"Mean": r2.mean(axis=1), "Standard deviation": r2.std(axis=1)})
    return [
        ReportTable(
            "fold-periods", f"{counted(len(periods), 'fold')}, each tuned afresh.", periods
        ),
        ReportTable(
            "folds",
            "Pooled test R² in each fold.",
            r2.reset_index(names="Model"),
            dict.fromkeys(r2.columns, ".3f"),
        ),
    ]


def _scores(evaluation: Evaluation) -> ReportTable:
    """With the largest residual of paper 1's Fig. 11, as a mean over the seeds."""
    table = score_table(evaluation.scores, evaluation.record)
    points = evaluation.record.roles.points
    largest = {
        name: np.fmax.reduce(np.abs(evaluation.errors(name)), axis=1).mean(axis=0)
        for name in evaluation.results
    }
    rows = table.frame[["Point", "Model"]].itertuples(index=False)
    heading = with_unit("Largest residual", evaluation.record.shared_unit)
    frame = table.frame.assign(**{heading: [largest[m][points.index(p)] for p, m in rows]})
    return replace(table, frame=frame, formats={**table.formats, heading: "#.3g"})


def _which_fold(evaluation: Evaluation) -> str:
    return " The periods are the last fold's." if len(evaluation.folds) > 1 else ""


def _choices(evaluation: Evaluation) -> ReportTable:
    rows, last = [], len(evaluation.folds) - 1
    for name, result in evaluation.results.items():
        stored, winner = result.studies[last], result.winners[last]
        sampler = stored.spec.search.sampler if len(stored.evaluated) > 1 else "none"
        chosen = ", ".join(f"{key} = {shown(value)}" for key, value in winner.params.items())
        rows.append((name, winner.inputs, sampler, chosen))
    frame = pd.DataFrame(rows, columns=["Model", "Inputs", "Sampler", "Parameters"])
    which = ", in the last fold" if len(evaluation.folds) > 1 else ""
    which += ", with the first seed" if evaluation.seeds > 1 else ""
    return ReportTable("choices", f"Each model's inputs and its winning parameters{which}.", frame)
