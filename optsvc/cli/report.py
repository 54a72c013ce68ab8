from optsvc.cli import options


def report(
    study: options.StudyName = None, storage: options.Storage = None, out: options.Out = None
) -> None:
    """Refit a study's best trial so far, and write its results. Only the database is needed."""
    from optsvc.results.out_folder import check_folder
    from optsvc.storage.store import Store
    from optsvc.tuning import conclude

    stored = Store(storage).load(study)
    if out:
        check_folder(out)
    conclude(stored, out)
