import optsvc
from optsvc.cli import options
from optsvc.cli.tune_summary import show_result


def report(
    study: options.StudyName = None,
    storage: options.Storage = None,
    out: options.Out = None,
    plugin: options.Plugins = None,
) -> None:
    """Refit a study's best trial so far, and write its results. No study file is needed."""
    from optsvc.storage.address import command_line

    show_result(
        optsvc.report(study, storage=storage, out=out, plugins=plugin, command=command_line())
    )
