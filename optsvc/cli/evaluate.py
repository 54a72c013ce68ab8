from typing import Annotated

from typer import Option

import optsvc
from optsvc.cli import options
from optsvc.display.console import show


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
    seeds: Annotated[
        int, Option(help="Searches and trainings of each model, whose luck the intervals include.")
    ] = 1,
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
    from optsvc.storage.address import command_line

    result = optsvc.evaluate(
        study,
        models,
        ablation=ablation,
        folds=folds,
        seeds=seeds,
        sampler=sampler,
        trials=trials,
        workers=workers,
        seed=seed,
        name=name,
        storage=storage,
        out=out,
        detach=detach,
        command=command_line(),
    )
    if result:
        show([*result.conclusion, f"Report: {result.report}"])
