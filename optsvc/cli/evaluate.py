from typing import Annotated

from typer import Option

from optsvc.cli import options


def evaluate(
    study: options.StudyPath,
    models: Annotated[
        str | None,
        Option(help="Such as svr,gru; the study file's if unset. hst and persistence are added."),
    ] = None,
    ablation: Annotated[
        bool, Option("--ablation", help="The nine variants of the Spatiotemporal-Transformer.")
    ] = False,
    folds: Annotated[
        int | None, Option(help="Rolling-origin folds, in place of the study file's split.")
    ] = None,
    sampler: options.Sampler = None,
    trials: Annotated[int | None, Option(help="Trials for each model, in each fold.")] = None,
    workers: options.Workers = None,
    seed: options.Seed = None,
    name: options.Name = None,
    storage: options.Storage = None,
    out: options.Out = None,
    detach: options.Detach = False,
) -> None:
    """Tune several models with equal budgets and compare them on the test period."""
    from optsvc.comparison.designs import fold_tasks, model_entries, split_names
    from optsvc.comparison.evaluation import Evaluation
    from optsvc.comparison.folder import claim_folder
    from optsvc.config.study_file import read_study_file
    from optsvc.console import console, plain, say
    from optsvc.reports.evaluate import write_evaluate_report
    from optsvc.storage.address import command_line
    from optsvc.storage.store import Store
    from optsvc.workers.run import run

    file = read_study_file(study, name, sampler=sampler, trials=trials, workers=workers, seed=seed)
    tasks = fold_tasks(file, folds)
    plans = {
        entry.name: entry.plans(file, tasks)
        for entry in model_entries(file, split_names(models), ablation)
    }
    for note in file.notes:
        say(note)
    db = Store(storage, create=True)
    kind = f"{'ablation' if ablation else 'evaluate'}{file.search.trials}"
    stem = f"{file.name}-{kind}" + (f"-{folds}folds" if folds else "")
    every_plan = [plan for own in plans.values() for plan in own]
    folder = claim_folder(out, stem, "evaluate", every_plan)
    run(db, file, every_plan, detach)
    if detach:
        say("For the report, repeat this command without --detach.")
        return
    say("Scoring each winner on the test period.")
    studies = {row: [db.load(plan.name) for plan in own] for row, own in plans.items()}
    evaluation = Evaluation(list(tasks.values()), studies, folder / "winners")
    page = write_evaluate_report(folder, evaluation, command_line())
    for line in *page.conclusion, f"Report: {folder / 'report.html'}":
        console.print(plain(line), soft_wrap=True)
