"""`optsvc refit`."""

from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import optsvc
from optsvc.cli.model_options import ISO_DATE, DayFirst, ModelFolder
from optsvc.cli.options import Plugins


def refit(
    model_folder: ModelFolder,
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE...]", help="Data that the model does not hold.")
    ] = None,
    until: Annotated[
        datetime | None,
        Option(formats=ISO_DATE, metavar="YYYY-MM-DD", help="Fit no reading after this day."),
    ] = None,
    accept_alerts: Annotated[
        bool, Option("--accept-alerts", help="Take standing alerts as explained: steps or creep.")
    ] = False,
    hold_alerts: Annotated[
        bool, Option("--hold-alerts", help="Leave the points in alert as they are, however many.")
    ] = False,
    day_first: DayFirst = None,
    plugin: Plugins = None,
    out: Annotated[
        Path | None, Option(help="Folder for the new model; one beside the old if unset.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a model that is already in that folder.")
    ] = False,
) -> None:
    """Fit a saved model's parameters on newer readings, as a new model."""
    from objectives import monitoring
    from objectives.errors import InputError
    from objectives.forecasting.model_folder import DESCRIPTION
    from objectives.monitoring.check_bands import CheckBands
    from optsvc.display.console import say, show, show_table
    from optsvc.reports.band_tables import MOST_LISTED, band_table, band_warnings
    from optsvc.reports.set_aside import set_aside_lines
    from optsvc.results.csv_files import write_csv
    from optsvc.results.destinations import beside, check_is_folder
    from optsvc.results.staging import staging

    def refuse_if_taken(folder: Path) -> None:
        check_is_folder(folder)
        if (folder / DESCRIPTION).exists() and not overwrite:
            raise InputError(f"{folder} already holds a model. Give another --out, or --overwrite.")

    old = optsvc.load_model(model_folder, plugin)
    if out:
        refuse_if_taken(out)  # Before the fit, which can be long.
    new = monitoring.refit(
        old,
        *(files or ()),
        until=until,
        accept_alerts=accept_alerts,
        hold_alerts=hold_alerts,
        day_first=day_first,
        notify=say,
    )
    out = out or beside(model_folder, f"model-{new.last_fitted_day:%Y-%m-%d}")
    refuse_if_taken(out)
    with staging(out, partial(refuse_if_taken, out)) as stage:
        new.save(stage)
    if new.load_bands:
        bands = CheckBands(new)
        table = band_table(bands, CheckBands(old))
        if len(table.rows) <= MOST_LISTED:
            show_table("Check bands (95%)", table.header, table.rows)
        else:
            write_csv(table.frame, out / "bands.csv")
            show([f"The old and new bands of {len(table.rows)} points are in {out / 'bands.csv'}"])
        show(f"Warning: {text}" for text in band_warnings(bands))
    show(set_aside_lines(new))
    say(f"Fitted to {new.last_fitted_day:%Y-%m-%d}, with new bands: {out}")
