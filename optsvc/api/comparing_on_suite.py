"""Compare samplers on a suite of test functions. The runs stay out of the database."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from objectives.errors import InputError
from optsvc.api.comparison_request import Request
from optsvc.api.running import tell
from optsvc.comparison.designs import check_seeds, ignored_budgets, sampler_runs
from optsvc.comparison.problem_runs import ProblemRuns, RunValues
from optsvc.comparison.standings import Standings
from optsvc.comparison.suite_runs import SuiteRun, run_each
from optsvc.config.several_files import read_samplers
from optsvc.config.study_file import GivenStudy
from optsvc.display.console import duration
from optsvc.events import Reporter, SearchProgress
from optsvc.problems.suites import SOLVED, suite_functions
from optsvc.reports.standings import Design, write_standings_report
from optsvc.results.objects import CompareResult
from optsvc.workers.processes import default_workers


def compare_on_suite(
    request: Request,
    problems: str,
    dimension: int | None,
    study: GivenStudy,
    name: str | None,
    flags: Mapping[str, Any],
) -> CompareResult:
    check_seeds(request.seeds, "sampler")
    functions = suite_functions(problems, dimension)
    first = functions[0]
    file = read_samplers(study, first, name, **flags)
    file, names = file.with_contenders("sampler", request.samplers)
    search, contenders = file.search, sampler_runs(file, names, 1)
    if request.detach or (search.workers == 0 and not request.report_only):
        raise InputError(
            "a suite runs in memory on this machine. Leave out --detach, and give --workers 1 "
            "or more."
        )
    tell(request.reporter, ignored_budgets(file))
    runs = [
        SuiteRun(function, contender, seed)
        for seed in range(search.seed, search.seed + request.seeds)
        for function in functions
        for contender in contenders
    ]
    for run in runs[: len(contenders)]:
        run.build_sampler()  # so that a wrong option is named before any run
    stem = f"{name or first.suite}-{first.dimension}d-compare{search.trials}"
    folder = request.folder(stem, {run.name: run.key for run in runs})
    if not request.report_only:
        _run(runs, folder.finished_runs, search.workers or default_workers(), request.reporter)
    results = [
        ProblemRuns(
            function.name,
            "Error",
            sign=-1,
            budget=search.trials,
            runs=_finished([run for run in runs if run.function == function], folder.finished_runs),
            given_target=search.target,
            values_are_errors=True,
        )
        for function in functions
    ]
    design = Design(
        f"{first.suite.upper()} in {first.dimension} dimensions",
        planned=len(runs),
        unfinished=len(runs) - sum(len(each.runs) for each in results),
        remark=f"An error is a value minus the function's minimum, and at least {SOLVED:g}.",
    )
    standings = Standings(results, [contender.spec.search.sampler for contender in contenders])
    with folder.writing(request.reporter) as stage:
        result = write_standings_report(stage, standings, design, request.command)
    return replace(result, folder=folder.path)


def _run(runs: Sequence[SuiteRun], folder: Path, workers: int, reporter: Reporter) -> None:
    left, total = [run for run in runs if not run.kept(folder)], len(runs)
    before, started = total - len(left), time.monotonic()
    reporter.note(f"{len(left)} runs to go" + (f", {before} done before." if before else "."))
    if not left:
        return
    reporter.note("They stay out of the database. To look in, repeat this with --report-only.")
    try:
        for count, _ in enumerate(run_each(left, folder, min(workers, len(left))), 1):
            done, seconds = before + count, (time.monotonic() - started) * (len(left) / count - 1)
            text = f"{done}/{total} runs"
            text += f", about {duration(max(1, round(seconds)))} left" if done < total else ""
            reporter.progress(SearchProgress(done, total, text, done == total))
    except (KeyboardInterrupt, SystemExit):
        reporter.note("Interrupted. Finished runs are kept, and the same command carries on.")
        raise
    finally:
        reporter.end_progress()


def _finished(runs: Sequence[SuiteRun], folder: Path) -> list[RunValues]:
    return [
        RunValues(
            run.sampler,
            run.seed,
            np.array(kept.errors, float),
            np.array(kept.seconds),
            kept.errors.count(None),
            kept.failure,
        )
        for run in runs
        if (kept := run.kept(folder))
    ]
