"""Compare tuned models of one dam."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from optsvc.api.opening import Location, open_store
from optsvc.api.running import as_stored, run, tell
from optsvc.comparison.designs import fold_tasks, ignored_budgets, model_entries
from optsvc.comparison.evaluation import Evaluation
from optsvc.config.study_file import GivenStudy, read_study
from optsvc.display.reporters import choose_reporter
from optsvc.events import Reporter
from optsvc.reports.evaluate import write_evaluate_report
from optsvc.results.comparison_folder import ComparisonFolder, identities
from optsvc.results.objects import EvaluateResult


def evaluate(
    study: GivenStudy,
    models: Any = None,
    *,
    ablation: bool = False,
    folds: int | None = None,
    seeds: int = 1,
    name: str | None = None,
    storage: Location = None,
    out: Location = None,
    detach: bool = False,
    reporter: Reporter | None = None,
    command: str = "optsvc.evaluate, in Python",
    **search: Any,
) -> EvaluateResult | None:
    """Tune several models with equal budgets, and compare them on the test period.

    Args:
        study: As for `tune`, like `name`, `storage`, `out`, `detach`, `reporter` and `command`.
        models: A list of names or classes, or a dict with a name for each. By default it is the
            study's own model. `hst` and `persistence` are always added.
        ablation: Add the nine variants of the Spatiotemporal-Transformer.
        folds: So many rolling-origin folds, in place of the study's one split.
        seeds: Search and train each model so many times. From 2 on, the intervals include the
            luck of that.
        search: Keys of `[search]`. `trials` is the budget of each model in each fold.
    """
    reporter = choose_reporter(reporter)
    file, names = read_study(study, name, **search).with_contenders("model", models)
    tasks = fold_tasks(file, folds)
    rows = {
        entry.name: entry.problems(file, tasks, seeds)
        for entry in model_entries(file, names, ablation)
    }
    problems = [problem for own in rows.values() for problem in own]
    tell(reporter, [*file.notes, *ignored_budgets(file)])
    with open_store(storage, reporter, create=True) as store:
        kind = f"{'ablation' if ablation else 'evaluate'}{file.search.trials}"
        stem = f"{file.name}-{kind}" + (f"-{folds}folds" if folds else "")
        folder = ComparisonFolder(
            Path(out) if out else None, stem, "evaluate", identities(problems)
        )
        run(store, problems, reporter, detach)
        if detach:
            reporter.note("For the report, repeat this command without --detach.")
            return None
        continued = as_stored(store, problems, Reporter())
        tell(reporter, [remark for problem in continued for remark in problem.remarks([])])
        reporter.note("Scoring each winner on the test period.")
        studies = {row: [store.load(p.spec.name) for p in own] for row, own in rows.items()}
        evaluation = Evaluation(list(tasks.values()), studies, file.code, folder.winners)
        with folder.writing(reporter) as stage:
            result = write_evaluate_report(stage, evaluation, command)
        return replace(result, folder=folder.path)
