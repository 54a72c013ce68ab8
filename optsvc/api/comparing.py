"""Compare samplers on one study."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from optsvc.api.opening import Location, open_store
from optsvc.api.running import as_stored, run, tell
from optsvc.comparison.designs import sampler_runs
from optsvc.comparison.runs import Comparison
from optsvc.comparison.significance import fewest_seeds
from optsvc.config.study_file import GivenStudy, read_study
from optsvc.display.reporters import choose_reporter
from optsvc.events import Reporter
from optsvc.reports.compare import write_compare_report
from optsvc.results.comparison_folder import ComparisonFolder
from optsvc.results.objects import CompareResult


def compare(
    study: GivenStudy,
    samplers: Any = None,
    *,
    seeds: int = 10,
    name: str | None = None,
    storage: Location = None,
    out: Location = None,
    detach: bool = False,
    report_only: bool = False,
    reporter: Reporter | None = None,
    command: str = "optsvc.compare, in Python",
    **search: Any,
) -> CompareResult | None:
    """Run each sampler with several seeds and equal budgets, and test the differences.

    Args:
        study: As for `tune`, like `name`, `storage`, `out`, `detach`, `reporter` and `command`.
        samplers: A list of names, classes, functions or instances, or a dict with a name for
            each. By default they are sao, guided-sao, gwo, ga, pso, bo and tpe. `random` is
            always added.
        seeds: The number of runs of each sampler.
        report_only: Run nothing, and report what has finished so far.
        search: Keys of `[search]`. `trials` is the budget of each run, and `seed` the first seed.
    """
    reporter = choose_reporter(reporter)
    file, names = read_study(study, name, **search).with_contenders("sampler", samplers)
    problems = sampler_runs(file, names, seeds)
    first = problems[0]
    tell(reporter, file.notes)
    with open_store(storage, reporter, create=not report_only) as store:
        stem = f"{file.name}-compare{file.search.trials}-{first.short_subject}"
        folder = ComparisonFolder(Path(out) if out else None, stem, "compare", problems)
        if not report_only:
            if seeds < (needed := fewest_seeds(len(problems) // seeds)):
                reporter.note(
                    f"No difference between these samplers can show with fewer than {needed} seeds."
                )
            if first.family_parameter:
                reporter.note(
                    f"{first.subject} leaves each sampler few choices. "
                    "A single --model, such as svr, tells more."
                )
            run(store, problems, reporter, detach)
            if detach:
                reporter.note(
                    "To draw it at any time, repeat this command with --report-only for --detach."
                )
                return None
        comparison = Comparison.load(store, as_stored(store, problems, Reporter()))
        trials = [trial for stored in comparison.studies for trial in stored.trials]
        tell(reporter, comparison.problem.remarks(trials))
        if first.task:
            reporter.note("Scoring each finished run's winner on the test period.")
        with folder.writing(reporter) as stage:
            result = write_compare_report(stage, comparison, command, folder.winners)
        return replace(result, folder=folder.path)
