from typing import Annotated

from typer import Option

from optsvc.cli import options


def worker(
    storage: options.Storage = None,
    study: options.StudyName = None,
    objective: options.Objective = None,
    plugin: options.Plugins = None,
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
    from optsvc.display.console import say
    from optsvc.display.reporters import LogReporter
    from optsvc.storage.store import Store
    from optsvc.workers.devices import device_names
    from optsvc.workers.pool import local_workers
    from optsvc.workers.worker import Assignment

    code = LocalCode.named(plugin, objective)
    devices = device_names(device)
    count = workers or len(devices) or 1
    store = Store(storage, create=True, reporter=LogReporter())
    if study and exit_when_idle:
        store.find(study)
    elif study and not any(each.spec.is_called(study) for each in store.progress()):
        say(f"There is no study '{study}' yet. Waiting for it.")
    assignment = Assignment(study=study, code=code, exit_when_idle=exit_when_idle, log_trials=True)
    with local_workers(store, assignment, count, LogReporter(), devices) as pool:
        say(f"Serving {store.shown_url} with {count} {'process' if count == 1 else 'processes'}.")
        pool.serve()
    say("No study is open to this worker.")
