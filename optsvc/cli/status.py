import json
from typing import Annotated

from typer import Option

import optsvc
from optsvc.cli import options
from optsvc.display.console import show_listing


def status(
    storage: options.Storage = None,
    study: options.StudyName = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Show the studies, their progress and best values, and the live workers."""
    state = optsvc.status(study, storage=storage)
    if as_json:
        print(json.dumps(state.to_dict(), indent=2))
        return
    studies = [
        (
            s["name"],
            s["state"],
            f"{s['evaluated']}/{s['budget']}",
            s["running"],
            s["failed"],
            s["best"],
        )
        for s in state.study_rows
    ]
    show_listing("studies", ("Study", "State", "Trials", "Running", "Failed", "Best"), studies)
    fields = ("host", "pid", "device", "study", "trial")
    workers = [[worker[field] for field in fields] for worker in state.worker_rows]
    show_listing("live workers", ("Worker on", "Process", "Device", "Study", "Trial"), workers)
