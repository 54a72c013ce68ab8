import optsvc
from optsvc.cli import options
from optsvc.cli.tune_summary import show_result


def tune(
    study_file: options.StudyPath,
    model: options.Model = None,
    sampler: options.Sampler = None,
    trials: options.Trials = None,
    workers: options.Workers = None,
    seed: options.Seed = None,
    pruner: options.Pruner = None,
    time_limit: options.TimeLimit = None,
    name: options.Name = None,
    storage: options.Storage = None,
    out: options.Out = None,
    detach: options.Detach = False,
) -> None:
    """Search for the best model of a study file. The same command again resumes."""
    from optsvc.storage.address import command_line

    result = optsvc.tune(
        study_file,
        model=model,
        sampler=sampler,
        trials=trials,
        workers=workers,
        seed=seed,
        pruner=pruner,
        time_limit=time_limit,
        name=name,
        storage=storage,
        out=out,
        detach=detach,
        command=command_line(),
    )
    show_result(result)
