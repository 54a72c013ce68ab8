from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import optsvc
from optsvc.cli import options
from optsvc.display.console import show


def compare(
    studies: Annotated[
        list[Path] | None,
        Argument(metavar="[STUDY.toml]...", help="One problem each. They share their variants."),
    ] = None,
    problems: Annotated[
        str | None,
        Option(metavar="SUITE", help="Test functions instead: bbob, cec2022, or as bbob:1-5,8."),
    ] = None,
    dimension: Annotated[int | None, Option(help="Of the test functions; 10 if unset.")] = None,
    model: options.Model = None,
    samplers: Annotated[
        str | None,
        Option(help="Such as sao,tpe,de.py:DE; the usual eight if unset. random is added."),
    ] = None,
    seeds: Annotated[int, Option(help="Runs of each sampler on each problem.")] = 10,
    trials: Annotated[int | None, Option(help="Evaluations in each run.")] = None,
    target: Annotated[
        float | None, Option(help="Count the evaluations to this value; the median end if unset.")
    ] = None,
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
    """Compare samplers over many seeds and problems, with equal budgets and statistics."""
    from optsvc.storage.address import command_line

    result = optsvc.compare(
        studies,
        samplers,
        problems=problems,
        dimension=dimension,
        seeds=seeds,
        model=model,
        trials=trials,
        target=target,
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
