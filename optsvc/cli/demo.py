import optsvc
from optsvc.cli import options
from optsvc.cli.tune_summary import show_result

SEARCH = {"model": "auto", "sampler": "sao"}


def demo(
    trials: options.Trials = None,
    workers: options.Workers = None,
    seed: options.Seed = None,
    name: options.Name = None,
    storage: options.Storage = None,
    out: options.Out = None,
) -> None:
    """Run the whole job on a simulated dam."""
    from objectives.settings import TaskSettings
    from objectives.simulation import simulate_dam
    from objectives.task import Task
    from optsvc.config.study_file import StudyFile, search_settings
    from optsvc.storage.address import command_line

    search = search_settings(SEARCH, trials=trials, workers=workers, seed=seed)
    record = simulate_dam()
    note = (
        f"A simulated dam: {len(record)} days, {len(record.roles.points)} points and "
        f"{len(record.roles.temperatures)} thermometers. No figure below is a measurement."
    )
    task = Task(record, TaskSettings(horizon=30)).settings
    file = StudyFile(name or "simulated-dam", search, task, record, notes=[note])
    show_result(optsvc.tune(file, storage=storage, out=out, command=command_line()))
