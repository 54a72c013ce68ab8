from optsvc.cli import options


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
    from optsvc.config.study_file import read_study_file
    from optsvc.tuning import tune_study

    file = read_study_file(
        study_file,
        name,
        model=model,
        sampler=sampler,
        trials=trials,
        workers=workers,
        seed=seed,
        pruner=pruner,
        time_limit=time_limit,
    )
    tune_study(file, storage, out, detach)
