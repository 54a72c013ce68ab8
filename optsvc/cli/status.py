import json
import time
from typing import Annotated, Any

from typer import Option

import optsvc
from optsvc.cli import options
from optsvc.display.console import show, show_listing
from optsvc.display.spending import spent


def status(
    storage: options.Storage = None,
    study: options.StudyName = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Show the studies, their progress and best values or fronts, and the workers."""
    state = optsvc.status(study, storage=storage)
    if as_json:
        print(json.dumps(state.to_dict(), indent=2))
        return
    studies = [
        (
            s["name"],
            s["state"],
            f"{s['evaluated']}/{s['budget']}" if s["budget"] else s["evaluated"],
            s["running"],
            s["failed"],
            f"{len(s['front'])} on the front" if "front" in s else s["best"],
        )
        for s in state.study_rows
    ]
    show_listing("studies", ("Study", "State", "Trials", "Running", "Failed", "Best"), studies)
    for row in state.study_rows:
        if text := spent(row["epochs"], row["epoch_budget"], row["seconds"], row["time_budget"]):
            show([f"{row['name']} has spent {text}.", ""])
    for row in (row for row in state.study_rows if row.get("front")):
        _show_front(row)
    fields = ("host", "pid", "device", "study", "trial")
    workers = [[worker[field] for field in fields] for worker in state.worker_rows]
    show_listing("live workers", ("Worker on", "Process", "Device", "Study", "Trial"), workers)
    show(map(_describe_incident, state.incident_rows))


def _show_front(row: dict[str, Any]) -> None:
    """Each objective from its best value on the front to its worst."""
    columns = zip(*(trial["values"] for trial in row["front"]), strict=True)
    lines = [f"The front of {row['name']}:"]
    for name, way, values in zip(row["metric_names"], row["direction"], columns, strict=True):
        best, worst = sorted([min(values), max(values)], reverse=way == "maximize")
        lines.append(f"  {name} ({way}d) from {best:.6g} to {worst:.6g}")
    show([*lines, ""])


def _describe_incident(row: dict[str, Any]) -> str:
    device = f" on {row['device']}" if row["device"] else ""
    when = time.strftime("%H:%M", time.localtime(row["time"]))
    return f"{when} Worker {row['worker']}{device} {row['state']}: {row['reason']}"
