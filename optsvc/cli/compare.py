from typing import Annotated

from typer import Option

import optsvc
from optsvc.cli import options
from optsvc.display.console import show


def compare(
    study: options.StudyPath,
    model: options.Model = None,
    samplers: Annotated[
        str | None,
        Option(help="Such as sao,tpe,de.py:DE; the usual eight if unset. random is added."),
    ] = None,
    seeds: Annotated[int, Option(help="Runs of each sampler.")] = 10,
    trials: Annotated[int | None, Option(help="Evaluations in each run.")] = None,
    workers: options.Workers = None,
    seed: Annotated[int | None, Option(help="The first run's seed, and the training seed.")] = None,
    name: options.Name = None,
    storage: options.Storage = None,
    out: options.Out = None,
    detach: options.Detach = False,
    report_only: Annotated[
        bool, Option("--report-only", help="Run nothing, and draw what has finished so far.")
    ] = False,
) -> None:
    """Compare samplers over many seeds, with equal budgets and tests of significance."""
    from optsvc.storage.address import command_line

    result = optsvc.compare(
        study,
        samplers,
        seeds=seeds,
        model=model,
        trials=trials,
        workers=workers,
        seed=seed,
        name=name,
        storage=storage,
        out=out,
        detach=detach,
        report_only=report_only,
        command=command_line().replace(" --report-only", ""),
    )
    if result:
        show([*result.conclusion, f"Report: {result.report}"])
