from typing import Annotated

from typer import Option

import optsvc
from optsvc.cli import options


def launch(
    on: Annotated[str, Option(metavar="slurm|ray", help="The cluster's scheduler.")],
    workers: Annotated[int, Option(min=1, help="How many to start, each as a job of its own.")],
    gpus_per_worker: Annotated[int, Option(min=0, help="GPUs to reserve for each.")] = 0,
    cpus_per_worker: Annotated[int, Option(min=1, help="Cores to reserve for each.")] = 1,
    study: options.StudyName = None,
    storage: options.Storage = None,
    objective: options.Objective = None,
    plugin: options.Plugins = None,
    sbatch: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="Such as partition=gpu or time=8:00:00. May be repeated."),
    ] = None,
    detach: Annotated[
        bool, Option("--detach", help="On Slurm, submit the jobs and return at once.")
    ] = False,
) -> None:
    """Start workers on Slurm or Ray, and follow them. Ctrl-C cancels them."""
    optsvc.launch(
        on,
        workers,
        study=study,
        storage=storage,
        gpus_per_worker=gpus_per_worker,
        cpus_per_worker=cpus_per_worker,
        objective=objective,
        plugins=plugin,
        sbatch=sbatch or (),
        detach=detach,
    )
