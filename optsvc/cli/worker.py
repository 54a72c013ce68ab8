from pathlib import Path
from typing import Annotated

from typer import Option

from optsvc.cli import options


def worker(
    storage: options.Storage = None,
    study: options.StudyName = None,
    objective: Annotated[
        str | None,
        Option(metavar="FILE.py:FUNCTION", help="Also serve the studies of this objective."),
    ] = None,
    workers: Annotated[
        int | None,
        Option(min=1, help="Processes to run; one a device if unset."),
    ] = None,
    device: Annotated[
        str | None,
        Option(envvar="OPTSVC_DEVICE", help="cpu, cuda:0, or a list such as cuda:0,cuda:1."),
    ] = None,
    exit_when_idle: Annotated[
        bool, Option("--exit-when-idle", help="Leave when no study is open, instead of waiting.")
    ] = False,
) -> None:
    """Run trials of the open studies in a database."""
    from optsvc.config.plugins import LocalCode
    from optsvc.config.user_code import UserCode
    from optsvc.console import say
    from optsvc.storage.database import Database
    from optsvc.storage.studies import find, progress
    from optsvc.workers.pool import local_workers
    from optsvc.workers.worker import Orders

    code = LocalCode(UserCode.parse(objective, Path()) if objective else None)
    devices = (device or "").replace(",", " ").split()
    count = workers or len(devices) or 1
    db = Database(storage, create=True)
    if study and exit_when_idle:
        find(db, study)
    elif study and not any(each.plan.is_called(study) for each in progress(db)):
        say(f"There is no study '{study}' yet. Waiting for it.")
    orders = Orders(study=study, code=code, exit_when_idle=exit_when_idle, log_trials=True)
    with local_workers(db, orders, count, devices) as pool:
        say(f"Serving {db.shown_url} with {count} {'process' if count == 1 else 'processes'}.")
        while pool.children:
            pool.tend(1.0)
    say("No study is open to this worker.")
