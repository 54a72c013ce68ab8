"""The report of a sampler comparison."""

from pathlib import Path

import numpy as np
import pandas as pd

from objectives.reading.notes import counted
from optsvc.comparison.problem_runs import ProblemRuns
from optsvc.comparison.runs import Comparison
from optsvc.comparison.significance import LEVEL, Pair, fewest_seeds
from optsvc.reports import compare_plots
from optsvc.reports.page import Block, Page, Section
from optsvc.reports.run_tables import failures, same_trials, targets
from optsvc.reports.tables import ReportTable
from optsvc.reports.wording import describe_task, listed
from optsvc.results.csv_files import write_csv
from optsvc.results.objects import CompareResult

UNTOLD = "cannot be told apart with this many seeds"
EFFECTS = {"large": 0.71, "medium": 0.64, "small": 0.56, "negligible": 0.0}  # Vargha and Delaney


def write_compare_report(
    folder: Path, comparison: Comparison, command: str, winners: Path, target: float | None = None
) -> CompareResult:
    """`winners` is the folder that keeps each run's refit."""
    problem, progress = comparison.problem, comparison.curves()
    spec, label, task = problem.spec, problem.value_label, problem.task
    write_csv(progress, folder / "curves.csv")
    numbers = comparison.as_numbers(winners, target)
    runs = numbers.rows()
    write_csv(runs, folder / "runs.csv")
    panels = {label: "best"}
    if "test_r2" in runs and runs["test_r2"].notna().any():
        panels["Test R² of the run's winner"] = "test_r2"
    samples = {
        title: {name: own[column].to_numpy() for name, own in runs.groupby("sampler", sort=False)}
        for title, column in panels.items()
    }
    curves: list[Block] = [compare_plots.convergence(comparison, label)]
    if "random" in comparison.runs and len(comparison.runs) > 2:
        curves.append(compare_plots.against_random(comparison, label))
    summary = _summary(comparison, numbers, runs)
    page = Page(
        f"{spec.group}: samplers compared on {problem.subject}",
        [*_verdict(comparison), *_overfitting(runs)],
        [
            Section("Convergence", curves),
            Section("Final values", [summary, compare_plots.final_values(samples)]),
            Section("Evaluations to reach a target", [targets([numbers], list(comparison.runs))]),
            Section("Which differences hold", _tests(comparison) if comparison.pairs else []),
            failures([numbers]),
        ],
        command,
        task.record if task else None,
        settings={
            "Design": f"{comparison.full_budget} evaluations a run, one at a time, on the same "
            "space, without pruning. A failed trial counts.",
            **(
                {"Task": describe_task(task), "Training seed": str(spec.search.training_seed)}
                if task
                else {}
            ),
        },
    )
    page.write(folder)
    return CompareResult(
        folder=folder,
        conclusion=list(page.conclusion),
        summary=summary.frame,
        tables=page.frames,
        curves=progress,
        runs=runs,
    )


def _verdict(comparison: Comparison) -> list[str]:
    leader, *others = comparison.runs
    median = comparison.quartiles(comparison.merits[leader])[1]
    wins = {(pair.ahead, pair.behind) for pair in comparison.pairs if pair.differs}
    after = f"after {counted(comparison.budget, 'evaluation')}"
    headline = f"{leader} has the best median {after}: {median:.5g}."
    if np.isnan(median):
        headline = f"No sampler's median run has found a value {after}."
    elif sum(np.median(m) == comparison.sign * median for m in comparison.merits.values()) > 1:
        headline = f"{leader} shares the best median {after}: {median:.5g}."
    if not wins:
        lines = [f"The samplers {UNTOLD}." if others else "One sampler has results.", headline]
    else:
        beaten = [name for name in others if (leader, name) in wins]
        level = [name for name in others if not {(leader, name), (name, leader)} & wins]
        lines = [headline + (f" It is better than {listed(beaten)}." if beaten else "")]
        if level:
            lines.append(f"With this many seeds it cannot be told apart from {listed(level)}.")
        if "random" in comparison.runs:
            better = [name for name in comparison.runs if (name, "random") in wins]
            worse = [name for name in comparison.runs if ("random", name) in wins]
            lines.append(
                f"Shown to beat random search: {listed(better or ['none'])}."
                + (f" Worse than it: {listed(worse)}." if worse else "")
            )
    seeds, needed = min(map(len, comparison.runs.values())), fewest_seeds(len(comparison.runs))
    if others and seeds < needed:
        lines.append(
            f"With {len(comparison.runs)} samplers, a difference takes at least {needed} seeds "
            f"each to show, however large it is. This comparison has {seeds}."
        )
    for name, own in comparison.runs.items():
        if all(run.failed == len(run.trials) > 0 for run in own):
            lines.append(f"Every trial of {name} failed. In one run: {own[0].stored.failures()}")
    if comparison.ignore_the_seed:
        lines.append(same_trials(comparison.ignore_the_seed))
    if comparison.unfinished:
        lines[0] = f"So far: {lines[0]}"
        lines.append(
            f"{comparison.unfinished} of {comparison.planned} runs have not finished. The "
            f"{sum(map(len, comparison.runs.values()))} that have reached "
            f"{comparison.budget} of {comparison.full_budget} evaluations are compared there. "
            "Rely on the final report: stopping once a difference shows makes false ones likelier."
        )
    return lines


def _overfitting(runs: pd.DataFrame) -> list[str]:
    if "test_r2" not in runs or not len(scored := runs.dropna(subset="test_r2")):
        return []
    text = (
        f"The winners' median R² is {scored['best'].median():.4f} on the validation period and "
        f"{scored['test_r2'].median():.4f} on the test period."
    )
    if min(scored["best"].nunique(), scored["test_r2"].nunique()) >= 10:
        rho = scored["best"].corr(scored["test_r2"], method="spearman")
        text += (
            f" Over the {len(scored)} runs their rank correlation is {rho:.2f}: the nearer to 1, "
            "the more surely a better search gives a better model."
        )
    return [text]


def _summary(comparison: Comparison, numbers: ProblemRuns, runs: pd.DataFrame) -> ReportTable:
    groups = runs.groupby("sampler", sort=False)
    low, median, high = np.array([comparison.quartiles(m) for m in comparison.merits.values()]).T
    values = {"Median": median, "Lower quartile": low, "Upper quartile": high}
    finals = numbers.final_values()
    frame = pd.DataFrame({"Runs": groups.size(), **values})
    if "test_r2" in runs:
        frame["Median test R²"] = groups["test_r2"].median()
    frame["Failed trials"] = groups["failed"].sum()
    frame["Median time (s)"] = groups["seconds"].median()
    frame["Mean"], frame["SD"] = finals["mean"], finals["sd"]
    spec = comparison.problem.value_format
    return ReportTable(
        "final-values",
        f"{comparison.problem.value_label} after {counted(comparison.budget, 'evaluation')}. "
        "A run without a value ranks last, and leaves no mean.",
        frame.reset_index(names="Sampler"),
        dict.fromkeys([*values, "Mean", "SD", "Median test R²"], spec)
        | {"Median time (s)": "#.3g"},
    )


def _tests(comparison: Comparison) -> list[Block]:
    medians = {name: comparison.quartiles(merits)[1] for name, merits in comparison.merits.items()}
    frame = pd.DataFrame(
        {
            "Ahead": pair.ahead,
            "Behind": pair.behind,
            "Median gap": comparison.sign * (medians[pair.ahead] - medians[pair.behind]),
            "A": pair.superiority,
            "Effect": next(size for size, least in EFFECTS.items() if pair.superiority >= least),
            "p": pair.p,
            "Corrected p": pair.corrected_p,
            "Verdict": _in_words(pair),
        }
        for pair in comparison.pairs
    )
    method = (
        "Each pair's final values go through a two-sided Mann-Whitney test, which uses only their "
        f"ranks. Holm's correction over the {counted(len(frame), 'pair')} keeps the chance of any "
        f"false difference within {LEVEL:.0%}. A is how often a run of the sampler ahead beats a "
        "run of the one behind: 0.5 is a coin toss. A pair that cannot be told apart has not been "
        "shown to be equal, and the verdicts hold for this objective and budget only."
    )
    formats = {"Median gap": "#.2g", "A": ".2f", "p": "#.2g", "Corrected p": "#.2g"}
    return [method, ReportTable("pairwise-tests", "Every pair of samplers.", frame, formats)]


def _in_words(pair: Pair) -> str:
    return f"{pair.ahead} is better" if pair.differs else UNTOLD
