"""`optsvc check`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import optsvc
from objectives.errors import InputError, unknown
from optsvc.cli.model_options import DayFirst, Files, From, Level, ModelFolder
from optsvc.cli.options import Plugins

EXIT_ALERT, EXIT_UNDECIDED = 3, 4
TELLING_COLUMNS = 8
"""Of a result's header: enough to tell it from any other file, in any release."""


def check(
    model_folder: ModelFolder,
    files: Files,
    start: From = None,
    level: Level = 0.95,
    run: Annotated[
        int | None,
        Option(help="Alert at so many readings in a row beyond the band, however slightly."),
    ] = None,
    retired: Annotated[
        list[str] | None,
        Option(metavar="POINT", help="A point that is out of service. Give it once for each."),
    ] = None,
    plot: Annotated[
        list[str] | None,
        Option(
            metavar="POINT", help="A point to draw in full, whatever its status. Once for each."
        ),
    ] = None,
    keep: Annotated[
        bool,
        Option("--keep", help="Store the new data with the model, so that next time needs less."),
    ] = False,
    day_first: DayFirst = None,
    plugin: Plugins = None,
    out: Annotated[
        Path | None, Option(help="Folder for the results; one beside the model if unset.")
    ] = None,
) -> None:
    """Check new readings against a frozen model.

    Exit status: 0 every point is in order, 3 alert, 4 cannot tell, 2 bad input.
    """
    from objectives import monitoring
    from objectives.forecasting.model_folder import keep as keep_record
    from objectives.monitoring.new_data import with_known_loads
    from optsvc.display.console import console, plain, say
    from optsvc.reports.check import write_check_report
    from optsvc.reports.check_summary import summary
    from optsvc.results.csv_files import with_units, write_csv
    from optsvc.results.destinations import beside, check_is_folder, check_replaceable, not_ours
    from optsvc.results.staging import staging
    from optsvc.storage.address import command_line

    model = optsvc.load_model(model_folder, plugin)
    for point in set(plot or ()) - set(model.record.roles.points):
        if point in model.left_out:
            raise InputError(f"'{point}' has no model to draw. The report shows its readings.")
        raise unknown("point", point, model.record.roles.points)
    result = monitoring.check(
        model,
        *files,
        start=start,
        level=level,
        run=run,
        retired=retired or (),
        day_first=day_first,
        notify=say,
    )
    out = out or beside(model_folder, f"check-{result.last_day:%Y-%m-%d}")
    check_is_folder(out)
    tables = {out / "readings.csv": result.readings, out / "components.csv": result.days}
    for path, table in tables.items():
        check_replaceable(path, list(table)[:TELLING_COLUMNS], files)
    if (out / "report.html").exists() and not any(path.exists() for path in tables):
        raise not_ours(out / "report.html")

    console.print(plain(summary(result)), soft_wrap=True)
    with staging(out) as stage:
        for path, table in tables.items():
            write_csv(with_units(table, model.whole_record), stage / path.name)
        report = write_check_report(stage, result, command_line(), plot or ())
    say(f"Report: {out / report.name}")
    if keep:
        known = with_known_loads(result.whole, say)
        keep_record(model_folder, known)
        say(f"Data to {known.dates[-1]:%Y-%m-%d} is kept with the model, and not fitted.")
    if result.alert:
        raise Exit(EXIT_ALERT)
    if result.unreadable:
        raise InputError("\n".join(dict.fromkeys(result.unreadable.values())))
    if result.undecided:
        raise Exit(EXIT_UNDECIDED)
