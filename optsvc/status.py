"""What the service is doing, as data and as tables."""

from collections.abc import Sequence
from typing import Any

from rich import box
from rich.table import Column, Table

from optsvc.console import console, plain
from optsvc.storage.store import Progress, Store

FORMAT_VERSION = 1
_COUNTS = ("budget", "evaluated", "complete", "pruned", "failed", "abandoned", "running")


def read_status(db: Store, studies: Sequence[Progress]) -> dict[str, Any]:
    return {
        "format": FORMAT_VERSION,
        "storage": db.shown_url,
        "studies": [
            {"name": study.name, "state": study.state}
            | {count: getattr(study, count) for count in _COUNTS}
            | {"direction": "maximize" if study.spec.maximize else "minimize"}
            | {"best": db.best_value(study)}
            for study in studies
        ],
        "workers": db.live_workers(),
    }


def show_status(status: dict[str, Any]) -> None:
    studies = [
        (
            s["name"],
            s["state"],
            f"{s['evaluated']}/{s['budget']}",
            s["running"],
            s["failed"],
            s["best"],
        )
        for s in status["studies"]
    ]
    _show("studies", ("Study", "State", "Trials", "Running", "Failed", "Best"), studies)
    fields = ("host", "pid", "device", "study", "trial")
    workers = [[worker[field] for field in fields] for worker in status["workers"]]
    _show("live workers", ("Worker on", "Process", "Device", "Study", "Trial"), workers)


def _show(what: str, headers: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    if not rows:
        console.print(f"No {what}.")
        return
    columns = (Column(header, overflow="fold") for header in headers)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*map(_cell, row))
    # A name that is broken over two lines can be neither copied nor searched for in a log.
    needed = console.measure(table, options=console.options.update_width(1000)).maximum
    table.width = needed
    console.print(table, "", crop=False)


def _cell(value: Any) -> str:
    return (
        f"{value:.6g}" if isinstance(value, float) else plain(str("-" if value is None else value))
    )
