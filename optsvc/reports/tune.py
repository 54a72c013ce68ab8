"""The report of one search."""

from collections import Counter
from copy import copy
from pathlib import Path

import numpy as np
import pandas as pd
from optuna.trial import FrozenTrial, TrialState

from objectives.forecasting.bands import DEFAULT_LEVEL
from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring.check_bands import CheckBands
from objectives.reading.notes import counted
from objectives.tuning.outcome import Outcome
from optsvc.comparison.runs import value_of
from optsvc.display.spending import budgets_spent
from optsvc.problems import Problem
from optsvc.reports import prediction_plots, search_plots
from optsvc.reports.band_tables import band_table, fault_lines, fault_table
from optsvc.reports.ensemble_tables import ensemble_blocks
from optsvc.reports.front import front_conclusion, front_sections
from optsvc.reports.lapses import inside, outcome_warnings
from optsvc.reports.model_plots import picture_blocks
from optsvc.reports.page import Block, Page, Section
from optsvc.reports.sampler_looks import sampler_looks
from optsvc.reports.set_aside import set_aside_summary, set_aside_table
from optsvc.reports.tables import ReportTable, shown
from optsvc.reports.wording import (
    describe_task,
    listed,
    period,
    score_table,
    typical_point,
    with_unit,
    with_unit_column,
)
from optsvc.storage.store import StoredStudy
from samplers.core.pauses import continued_from
from samplers.core.ranking import best_first


def write_tune_report(
    folder: Path,
    stored: StoredStudy,
    problem: Problem,
    outcome: Outcome | None,
    command: str,
    bands: CheckBands | None = None,
) -> Path:
    """`outcome` is None for a user's own objective, and while no trial has completed."""
    spec, remarks = stored.spec, problem.remarks(stored.trials)
    settings = {"Sampler": f"{spec.search.sampler}, seed {spec.search.seed}"}
    if front := stored.front:
        conclusion = [*front_conclusion(stored, front), *remarks, _account(stored)]
        sections = front_sections(stored, front)
        return Page(spec.name, conclusion, sections, command, settings=settings).write(folder)
    ranked = [t for t in best_first(stored.evaluated, spec.direction) if np.isfinite(value_of(t))]
    sections = [Section("The search", _search(stored, problem, ranked) if ranked else [])]
    if outcome is None:
        headline = (
            f"The best value is {value_of(ranked[0]):.6g}, from trial {ranked[0].number}."
            if ranked
            else "No trial has completed with a finite value."
        )
        conclusion = [headline, *remarks, _account(stored)]
        return Page(spec.name, conclusion, sections, command, settings=settings).write(folder)
    shows = picture_blocks(outcome.pictures())
    headline, details = _verdict(outcome)
    bought = [outcome.gains.verdict] if outcome.gains else []
    aside = set_aside_table(outcome.forecaster, outcome.task.set_aside)
    warnings = outcome_warnings(outcome, bands)
    if faults := fault_lines(outcome.forecaster):
        details += f" Its history has faults at {counted(len(faults), 'point')}, listed below."
    return Page(
        spec.name,
        [
            headline,
            *bought,
            *remarks,
            *warnings,
            *set_aside_summary(outcome.forecaster),
            details,
            f"{_account(stored)} {outcome.explanation}",
        ],
        [
            Section("Points outside the search", [aside] if aside else []),
            Section("The history and the check", _history(outcome.forecaster, bands)),
            Section("The test period", _test(outcome)),
            Section("What the search bought", ensemble_blocks(outcome)),
            *sections,
            Section("The model", shows),
        ],
        command,
        outcome.task.whole,
        key_figures={
            "Test R²": f"{outcome.scores.pooled_r2:.3f}",
            outcome.validation_label: f"{outcome.validation_r2:.3f}",
            **{f"{n}: test R²": f"{o.scores.pooled_r2:.3f}" for n, o in outcome.baselines.items()},
            "Inside the bands": f"{inside(outcome).mean():.0%}",
        },
        settings=settings
        | {"Task": describe_task(outcome.task), "Trials scored on": _scored_on(outcome)},
        warning=bool(warnings),
    ).write(folder)


def _scored_on(outcome: Outcome) -> str:
    return listed([period(outcome.task, rows) for rows in outcome.validation_periods])


def _verdict(outcome: Outcome) -> list[str]:
    r2 = outcome.scores.pooled_r2
    baselines = {name: other.scores.pooled_r2 for name, other in outcome.baselines.items()}
    rival = max(baselines, key=baselines.__getitem__)
    standing = "above" if r2 > baselines[rival] else "no better than"
    held = inside(outcome)
    return [
        f"{outcome.model} reaches a pooled R² of {r2:.3f} on the test period, {standing} the "
        f"{baselines[rival]:.3f} of the better untuned baseline, {rival}."
        + typical_point(outcome.scores),
        f"The model's inputs: {outcome.inputs}. Its {DEFAULT_LEVEL:.0%} bands hold "
        f"{held.sum()} of the {len(held)} test readings ({held.mean():.0%}). "
        "The test period played no part in any choice.",
    ]


def _account(stored: StoredStudy) -> str:
    states = Counter(trial.state for trial in stored.evaluated)
    ran, limit = len(stored.evaluated), stored.progress.trial_limit
    trials = f"{ran} of {counted(limit, 'trial')}" if limit else counted(ran, "trial")
    text = (
        f"{stored.spec.search.sampler} ran {trials}: {states[TrialState.COMPLETE]} completed, "
        f"{states[TrialState.PRUNED]} pruned, {states[TrialState.FAIL]} failed."
    )
    if continued := sum(continued_from(trial) is not None for trial in stored.evaluated):
        text += f" {continued} of them went on from the checkpoint of a pruned one."
    if spent := budgets_spent(stored.progress):
        text += f" They spent {spent}."
    if stored.progress.state == "open":
        text += " The search is not over."
    elif stored.progress.state != "finished":
        text += f" The search is {stored.progress.state}."
    if inherited := stored.spec.inherited:
        text += f" The first {inherited} repeat the best of {stored.spec.search.start_from}."
    return f"{text} Failures: {stored.failures()}" if states[TrialState.FAIL] else text


def _history(model: Forecaster, bands: CheckBands | None) -> list[Block]:
    blocks: list[Block] = [band_table(bands)] if bands else []
    if model.faults is None:
        return blocks
    clean = "No spike, step or creep stands out in the training and validation periods."
    return [fault_table(model) if model.faults else clean, *blocks]


def _test(outcome: Outcome) -> list[Block]:
    record, rows = outcome.task.record, outcome.predictions
    persistence, hst = outcome.baselines["persistence"], outcome.baselines["hst"]
    models = {outcome.model: outcome, "hst (untuned)": hst, "persistence": persistence}
    per_point = outcome.scores.per_point
    points, note = prediction_plots.drawn_points(per_point["r2"][per_point["readings"] > 0])
    by_point = rows.assign(
        inside=100 * inside(outcome),
        reach=(rows["upper"] - rows["lower"]) / 2,
        error=(rows["measured"] - rows["predicted"]).abs(),
    ).groupby("point")
    bands = pd.DataFrame(
        {
            "Inside the band (%)": by_point["inside"].mean(),
            with_unit("Mean half-width", record.shared_unit): by_point["reach"].mean(),
            with_unit("Largest residual", record.shared_unit): by_point["error"].max(),
        }
    ).reindex(per_point.index.rename("Point"))
    return [
        describe_task(outcome.task),
        prediction_plots.measured_and_predicted(rows, points, record, outcome.model, note),
        score_table({name: other.scores for name, other in models.items()}, record),
        ReportTable(
            "bands",
            f"How the {DEFAULT_LEVEL:.0%} bands held on the test period.",
            with_unit_column(bands.reset_index(), record),
            {"Inside the band (%)": ".0f"} | dict.fromkeys(bands.columns[1:], ".3g"),
        ),
        prediction_plots.residuals(
            {name: other.predictions for name, other in models.items()}, points, record, note
        ),
    ]


def _search(stored: StoredStudy, problem: Problem, ranked: list[FrozenTrial]) -> list[Block]:
    spec, trials, best = stored.spec, stored.evaluated, ranked[0]
    label = problem.value_label
    blocks: list[Block] = []
    if len(trials) > 1:
        colour = sampler_looks([spec.search.sampler])[spec.search.sampler].colour
        blocks.append(search_plots.convergence(trials, spec.maximize, label, colour))
    if best.params:
        rows = [(name, shown(value), _range(best, name)) for name, value in best.params.items()]
        frame = pd.DataFrame(rows, columns=["Parameter", "Value", "Range"])
        blocks.append(ReportTable("parameters", f"The best trial, number {best.number}.", frame))
    if not (key := problem.family_parameter):
        return blocks + _parameter_plots(trials, ranked, problem)
    # Each family has its own parameters and its own population.
    family = best.params[key]
    plots = _parameter_plots(
        _of_family(trials, key, family), _of_family(ranked, key, family), problem
    )
    note = f"The rest of this section covers {family}, the best family alone."
    return [*blocks, note, *plots] if plots else blocks


def _parameter_plots(
    trials: list[FrozenTrial], ranked: list[FrozenTrial], problem: Problem
) -> list[Block]:
    plots: list[Block] = []
    varied = sum(not range_.single() for range_ in ranked[0].distributions.values())
    if value_of(ranked[0]) != value_of(ranked[-1]) and varied > 1:
        plots.append(search_plots.parallel_coordinates(ranked, problem.value_label))
        if len(ranked) >= search_plots.LEAST_FOR_IMPORTANCE:
            plots.append(search_plots.importance(ranked, problem.spec.maximize))
    grouped = [trial for trial in trials if {"generation", "group"} <= trial.user_attrs.keys()]
    if len({trial.user_attrs["generation"] for trial in grouped}) > 1:
        plots.append(search_plots.group_sizes(grouped))
    return plots


def _of_family(trials: list[FrozenTrial], key: str, family: str) -> list[FrozenTrial]:
    own = [copy(trial) for trial in trials if trial.params.get(key) == family]
    for trial in own:
        trial.params = {name: value for name, value in trial.params.items() if name != key}
        trial.distributions = {name: trial.distributions[name] for name in trial.params}
    return own


def _range(trial: FrozenTrial, name: str) -> str:
    fields = vars(trial.distributions[name])
    if "choices" in fields:
        return ", ".join(map(str, fields["choices"]))
    scale = ", logarithmic" if fields["log"] else ""
    return f"{shown(fields['low'])} to {shown(fields['high'])}{scale}"
