from typing import Annotated

from typer import Option

import optsvc
from optsvc.cli import options
from optsvc.cli.tune_summary import show_result


def tune(
    study_file: options.StudyPath,
    model: options.Model = None,
    sampler: options.Sampler = None,
    trials: options.Trials = None,
    epoch_budget: Annotated[
        int | None, Option(metavar="EPOCHS", help="Epochs in all, over all trials and workers.")
    ] = None,
    time_budget: Annotated[
        str | None, Option(metavar="DURATION", help="Time in trials, added over all workers.")
    ] = None,
    workers: options.Workers = None,
    seed: options.Seed = None,
    pruner: options.Pruner = None,
    score: Annotated[
        str | None, Option(help="pooled: paper 1's R². rolling: several periods, points alike.")
    ] = None,
    time_limit: options.TimeLimit = None,
    target: Annotated[
        float | None, Option(metavar="VALUE", help="End once a trial is at least this good.")
    ] = None,
    plateau: Annotated[
        int | None, Option(metavar="TRIALS", help="End after so many trials without improvement.")
    ] = None,
    min_improvement: Annotated[
        float | None, Option(metavar="VALUE", help="For --plateau, a gain must exceed this.")
    ] = None,
    start_from: Annotated[
        str | None,
        Option(metavar="NAME", help="First run this study's best trials, beside the budget."),
    ] = None,
    start_from_best: Annotated[
        int | None, Option(metavar="TRIALS", help="How many of those; 5 if unset.")
    ] = None,
    name: options.Name = None,
    storage: options.Storage = None,
    out: options.Out = None,
    detach: options.Detach = False,
) -> None:
    """Search for the best model of a study file. The same command again resumes."""
    from optsvc.storage.address import command_line

    result = optsvc.tune(
        study_file,
        model=model,
        sampler=sampler,
        trials=trials,
        epoch_budget=epoch_budget,
        time_budget=time_budget,
        workers=workers,
        seed=seed,
        pruner=pruner,
        score=score,
        time_limit=time_limit,
        target=target,
        plateau=plateau,
        min_improvement=min_improvement,
        start_from=start_from,
        start_from_best=start_from_best,
        name=name,
        storage=storage,
        out=out,
        detach=detach,
        command=command_line(),
    )
    show_result(result)
